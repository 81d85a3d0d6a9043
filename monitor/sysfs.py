"""Intel cards on Linux, from the kernel's own files. It is the main source, and needs no root."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from monitor.linux.fdinfo import Clients, Usage
from monitor.linux.files import Files, is_suspended
from monitor.linux.hwmon import Hwmon
from monitor.linux.link import has_resized_bar, read_link
from monitor.linux.xe_query import query_vram
from monitor.rates import Busy
from monitor.readings import Gpu, Raw, Throttle, positive

_NAMES = {
    "56A0": "Arc A770",
    "56A1": "Arc A750",
    "56A2": "Arc A580",
    "56A5": "Arc A380",
    "56A6": "Arc A310",
    "E209": "Arc B580",
    "E20B": "Arc B580",
    "E20C": "Arc B570",
    "E211": "Arc Pro B60",
    "E212": "Arc Pro B50",
    "E222": "Arc Pro B65",
    "E223": "Arc Pro B70",
}
_THROTTLES: dict[Throttle, tuple[str, ...]] = {
    "heat": ("thermal", "prochot", "ratl", "vr_thermalert", "soc_thermal", "mem_thermal"),
    "power": ("pl1", "pl2", "psys_pl1", "psys_pl2"),
    "current": ("pl4", "vr_tdc", "iccmax"),
}
_ASLEEP = dict.fromkeys(("power_w", "temperature_c", "activity_percent"), "The card is asleep.")


@dataclass(frozen=True)
class _Paths:
    """Where a driver keeps the files of the engines that compute, from the card's folder."""

    clock: str
    idle: str
    throttled: str
    reason: str  # its name follows


_DRIVERS = {
    "xe": _Paths(
        "device/tile0/gt0/freq0/act_freq",
        "device/tile0/gt0/gtidle/idle_residency_ms",
        "device/tile0/gt0/freq0/throttle/status",
        "device/tile0/gt0/freq0/throttle/reason_",
    ),
    "i915": _Paths(
        "gt_act_freq_mhz",
        "gt/gt0/rc6_residency_ms",
        "gt/gt0/throttle_reason_status",
        "gt/gt0/throttle_reason_",
    ),
}


class SysfsSource:
    """`root` stands for /sys, and what stands for /proc and /dev lies beside it."""

    name = "sysfs"

    def __init__(
        self, root: Path = Path("/sys"), clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._root, self._clock = root, clock
        self._clients = Clients(root.parent / "proc")
        self._readers: dict[tuple[str, str], _GpuReader] = {}

    def read(self, raw: Raw | None = None) -> list[Gpu]:
        files, gpus, awake = Files(raw), [], []
        for folder in sorted(self._root.glob("class/drm/card*")):
            is_gpu = re.fullmatch(r"card\d+", folder.name)  # and not one of its connectors
            facts = files.pairs(folder / "device/uevent", "=") if is_gpu else {}
            if (driver := facts.get("DRIVER", "")) not in _DRIVERS:
                continue
            gpu = _identity(folder, facts)
            if is_suspended(folder / "device", files):
                gpus.append(replace(gpu, unavailable=_ASLEEP))
            else:
                awake.append((gpu, driver, folder))
        # Reading a client's fdinfo wakes its card too.
        nodes = {node.name for *_, folder in awake for node in folder.glob("device/drm/*")}
        usage = self._clients.read(files, nodes, self._clock()) if nodes else {}
        for gpu, driver, folder in awake:
            if (key := (gpu.pci_address, driver)) not in self._readers:
                self._readers[key] = _GpuReader(driver, self._root.parent / "dev/dri", self._clock)
            gpus.append(self._readers[key].read(gpu, folder, files, usage.get(gpu.pci_address)))
        return gpus

    def close(self) -> None:
        pass


def _identity(folder: Path, facts: dict[str, str]) -> Gpu:
    address = facts.get("PCI_SLOT_NAME") or (folder / "device").resolve().name
    device_id = facts.get("PCI_ID", "").upper().partition(":")[2]
    integrated = address[-7:-5] == "00" and device_id not in _NAMES  # it sits on the root bus
    unlisted = "integrated graphics" if integrated else f"GPU {device_id}".strip()
    return Gpu(
        name=f"Intel {_NAMES.get(device_id, unlisted)}",
        pci_address=address.lower(),
        integrated=integrated,
        sources=(SysfsSource.name,),
    )


class _GpuReader:
    def __init__(self, driver: str, nodes: Path, clock: Callable[[], float]) -> None:
        self._driver, self._nodes, self._clock = driver, nodes, clock
        self._paths = _DRIVERS[driver]
        self._hwmon, self._idle = Hwmon(driver), Busy()

    def read(self, gpu: Gpu, folder: Path, files: Files, usage: Usage | None) -> Gpu:
        device = folder / "device"
        values = self._hwmon.read(device, files, self._clock())
        values |= self._activity(folder, files, usage)
        if not gpu.integrated:
            values |= read_link(device, files) | self._vram(device, files, usage)
            values["unavailable"]["vram_used_bytes"] = (
                "The kernel shows VRAM use only on xe, from Linux 6.18."
            )
        return replace(
            gpu,
            clock_mhz=files.number(folder / self._paths.clock),
            throttle_reasons=self._throttles(folder, files),
            **values,
        )

    def _activity(self, folder: Path, files: Files, usage: Usage | None) -> dict[str, Any]:
        idle = self._idle.update(files.number(folder / self._paths.idle, 1e3), self._clock())
        if usage and usage.activity_percent is not None:
            return {"activity_percent": usage.activity_percent, "activity_scope": "user"}
        return {} if idle is None else {"activity_percent": 100 - idle, "activity_scope": "awake"}

    def _throttles(self, folder: Path, files: Files) -> tuple[Throttle, ...] | None:
        if not (throttled := files.number(folder / self._paths.throttled)):
            return None if throttled is None else ()
        reasons = tuple(
            reason
            for reason, names in _THROTTLES.items()
            if any(files.number(folder / (self._paths.reason + name)) for name in names)
        )
        return reasons or ("other",)

    def _vram(self, device: Path, files: Files, usage: Usage | None) -> dict[str, Any]:
        values: dict[str, Any] = {"resizable_bar": has_resized_bar(device, files)}
        if usage and usage.vram_bytes:
            values |= {"vram_used_bytes": usage.vram_bytes, "vram_scope": "user"}
        node = next(device.glob("drm/renderD*"), None) if self._driver == "xe" else None
        if node is None:
            return values
        try:
            vram = query_vram(self._nodes / node.name)
        except OSError as error:
            files.note(node.name, error.strerror)
            return values
        files.note(node.name, str(vram))
        if vram:
            values["vram_total_bytes"] = positive(vram.total)
            if values["resizable_bar"] is None:
                values["resizable_bar"] = vram.visible >= vram.total
            if vram.used:
                values |= {"vram_used_bytes": vram.used, "vram_scope": "card"}
        return values
