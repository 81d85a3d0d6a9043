"""How many threads the processor can really give us."""

import math
import os
import sys
from pathlib import Path

import psutil

# Efficiency cores help, because threads take over each other's tasks. But every op waits for its
# last task, so a core that is slower than this share of the fastest costs more than it brings.
SLOWEST_USEFUL = 0.6


def default_threads(root: Path = Path("/")) -> int:
    """One for each useful physical core that we may use, within any quota. `root` holds /sys."""
    cores = _useful_cores(root) if hasattr(os, "sched_getaffinity") else _physical_cores()
    return max(1, int(min(cores, _quota(root))))


def _useful_cores(root: Path) -> int:
    speeds = {}
    for cpu in os.sched_getaffinity(0):  # type: ignore[attr-defined, unused-ignore]
        folder = root / f"sys/devices/system/cpu/cpu{cpu}"
        core = _text(folder / "topology/thread_siblings_list") or cpu
        clock = _text(folder / "cpufreq/cpuinfo_max_freq")
        speeds[core] = int(clock) if clock.isdecimal() else None
    fastest = max(filter(None, speeds.values()), default=0)
    return sum(speed is None or speed >= SLOWEST_USEFUL * fastest for speed in speeds.values())


def _physical_cores() -> int:
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    return min(cores, len(psutil.Process().cpu_affinity())) if sys.platform == "win32" else cores


def _quota(root: Path) -> float:
    """The tightest quota, in cores, of our cgroup and those above it."""
    mount = root / "sys/fs/cgroup"
    lines = _text(root / "proc/self/cgroup").splitlines()
    own = next((Path(line[4:]) for line in lines if line.startswith("0::/")), Path())
    limits = [_text(mount / group / "cpu.max").split() for group in (own, *own.parents)]
    limits.append([_text(mount / f"cpu/cpu.cfs_{part}_us") for part in ("quota", "period")])
    numeric = (each for each in limits if len(each) == 2 and all(map(str.isdecimal, each)))
    return min((int(quota) / int(period) for quota, period in numeric), default=math.inf)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""
