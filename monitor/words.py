"""Readings as people read them, the same in the terminal and in the window."""

import json
import sys
from collections.abc import Mapping

from monitor.readings import Gpu, Raw, Sample, System

SCOPE_NOTES = {
    "board": "board",
    "chip": "chip only",
    "user": "your programs",
    "awake": "time awake",
}
_MAIN_READINGS = {
    "power_w": "Power",
    "temperature_c": "Temperature",
    "vram_used_bytes": "VRAM",
    "activity_percent": "Activity",
}


def amount(nbytes: float) -> str:
    return f"{nbytes / 2**30:,.1f} GiB" if nbytes >= 2**30 else f"{nbytes / 2**20:,.0f} MiB"


def describe_gpu(gpu: Gpu) -> dict[str, str]:
    """By label. What is unknown is left out, unless a source has said why."""
    limit = _given(" of {:.0f} W", gpu.power_limit_w)
    total = _given(" of {:.1f}", _gib(gpu.vram_total_bytes))
    fan = _given("{:,.0f} rpm", gpu.fan_rpm) or _given("{:.0f}%", gpu.fan_percent)
    throttling = gpu.throttle_reasons
    facts = {
        "Power": _given(f"{{:.0f}} W{limit}{_note(gpu.power_scope)}", gpu.power_w),
        "Temperature": _given("{:.0f} °C", gpu.temperature_c),
        "Memory temperature": _given("{:.0f} °C", gpu.memory_temperature_c),
        "VRAM": _given(f"{{:.1f}}{total} GiB{_note(gpu.vram_scope)}", _gib(gpu.vram_used_bytes)),
        "VRAM traffic": _speed(gpu.vram_bytes_per_s),
        "Activity": _given(f"{{:.0f}}%{_note(gpu.activity_scope)}", gpu.activity_percent),
        "Clock": "asleep" if gpu.clock_mhz == 0 else _given("{:,.0f} MHz", gpu.clock_mhz),
        "Memory clock": _given("{:,.0f} MHz", gpu.memory_clock_mhz),
        "Fan": fan,
        "Throttling": "" if throttling is None else ", ".join(throttling) or "none",
        "PCIe link": describe_link(gpu),
        "Resizable BAR": {True: "on", False: "off", None: ""}[gpu.resizable_bar],
    }
    facts |= {label: "unavailable" for x, label in _MAIN_READINGS.items() if x in gpu.unavailable}
    return {label: text for label, text in facts.items() if text}


def describe_link(gpu: Gpu) -> str:
    now, best = (gpu.pcie_generation, gpu.pcie_width), (gpu.pcie_max_generation, gpu.pcie_max_width)
    if None in now:
        return ""
    template = "{}.0 ×{}"
    could = "" if None in best or best == now else f" (up to {template.format(*best)})"
    return template.format(*now) + could


def describe_system(system: System) -> dict[str, str]:
    def share(used: int | None, total: int | None) -> str:
        return f"{_gib(used):.1f} of {_gib(total):.1f} GiB" if used is not None and total else ""

    facts = {
        "CPU": _given("{:.0f}%", system.cpu_percent),
        "RAM": share(system.ram_used_bytes, system.ram_total_bytes),
        "Swap": share(system.swap_used_bytes, system.swap_total_bytes),
        "Disk reading": _speed(system.disk_read_bytes_per_s),
        "Disk writing": _speed(system.disk_write_bytes_per_s),
    }
    return {label: text for label, text in facts.items() if text}


def explain_gaps(gpu: Gpu) -> str:
    return " ".join(dict.fromkeys(gpu.unavailable.values()))


def explain_problems(sample: Sample) -> str:
    return "; ".join(f"{name} {problem}" for name, problem in sample.problems.items())


def explain_silence(sample: Sample) -> str:
    reasons = explain_problems(sample)
    return f"No Intel or NVIDIA driver gives readings{f': {reasons}' if reasons else ''}."


def driver_advice(sample: Sample) -> str:
    """What to install, if a driver seems to be missing."""
    intel = "the Arc graphics driver" if sys.platform == "win32" else "libze1 and libze-intel-gpu1"
    is_absent = sample.problems.get("Sysman", "").startswith("is not installed")
    if is_absent and any("sysfs" in gpu.sources for gpu in sample.gpus):
        return (
            "Level Zero, the driver through which Intel's cards compute, is missing. "
            f"Install {intel}, then start Arclight again."
        )
    if sample.system != System() and not sample.gpus:  # once there is a sample
        return (
            "No graphics card gives readings. If this PC has one, install its driver and start "
            f"Arclight again: {intel} for Intel's, or NVIDIA's own."
        )
    return ""


def describe_raw(readings: Mapping[str, Raw]) -> str:
    """Each source's raw answers, as sections of the doctor's report."""
    sections = []
    for source, raw in readings.items():
        lines = [
            f"  {subject}: {json.dumps(answer, ensure_ascii=False)}"
            for subject, answer in raw.items()
            if subject != "problem"
        ]
        state = raw.get("problem") or ("" if lines else "finds no card")
        sections.append("\n".join([f"Raw readings: {source} {state}".rstrip(), *lines]))
    return "\n".join(sections)


def _given(template: str, value: float | None) -> str:
    return "" if value is None else template.format(value)


def _gib(nbytes: int | None) -> float | None:
    return None if nbytes is None else nbytes / 2**30


def _speed(rate: float | None) -> str:
    if rate is None:
        return ""
    return f"{rate / 1e9:,.1f} GB/s" if rate >= 1e9 else f"{rate / 1e6:.0f} MB/s"


def _note(scope: str | None) -> str:
    return f" ({SCOPE_NOTES[scope]})" if scope in SCOPE_NOTES else ""
