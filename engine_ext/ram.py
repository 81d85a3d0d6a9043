"""How much RAM this process may still take before the machine swaps, or a limit is enforced.

Each figure is the system's own account, so an integrated GPU's memory and pinned buffers are in
it once. Cached pages of files, which the system gives up at need, count as free.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import psutil

_ROOT = Path("/")
_LOWEST_FLOOR, _HIGHEST_FLOOR = 64 << 20, 1 << 30


@dataclass(frozen=True)
class _Dialect:
    """Where one version of Linux's control groups keeps its figures."""

    mount: str
    limits: tuple[str, ...]
    usage: str
    reclaimable: tuple[str, ...]  # not "file" or "cache", which include shared memory


_DIALECTS = {
    "": _Dialect(
        "sys/fs/cgroup",
        ("memory.max", "memory.high"),
        "memory.current",
        ("active_file", "inactive_file", "slab_reclaimable"),
    ),
    "memory": _Dialect(
        "sys/fs/cgroup/memory",
        ("memory.limit_in_bytes",),
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def total_ram() -> int:
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _group_accounts())])


def available_ram() -> int:
    rooms = [psutil.virtual_memory().available, *(x - used for x, used in _group_accounts())]
    if sys.platform == "win32":
        rooms.append(_available_commit())
    return max(0, min(rooms))


def ram_floor() -> int:
    """What must stay available for the machine to go on answering."""
    return min(max(total_ram() // 50, _LOWEST_FLOOR), _HIGHEST_FLOOR)


def _group_accounts() -> Iterator[tuple[int, int]]:
    """The limit and the use of each control group that holds this process and has a limit."""
    try:
        memberships = (_ROOT / "proc/self/cgroup").read_text(errors="replace").splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, name = membership.split(":", 2)
        if dialect := _DIALECTS.get("memory" if "memory" in controllers else controllers):
            # In a container the mount begins part-way down the path, so some of these are absent.
            group = PurePosixPath(name.lstrip("/"))
            for each in (group, *group.parents):
                with suppress(OSError, ValueError):
                    yield _account(_ROOT / dialect.mount / each, dialect)


def _account(folder: Path, dialect: _Dialect) -> tuple[int, int]:
    """Raises `ValueError` for a group that has no limit."""
    texts = ((folder / name).read_text().strip() for name in dialect.limits)
    limit = min(int(text) for text in texts if text != "max")
    figures = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    reclaimable = sum(int(figures.get(name, 0)) for name in dialect.reclaimable)
    return limit, max(0, int((folder / dialect.usage).read_text()) - reclaimable)


if sys.platform == "win32":

    def _available_commit() -> int:
        """Windows refuses an allocation past this, however much RAM is free."""
        status = (ctypes.c_uint64 * 8)()  # MEMORYSTATUSEX, whose first field is its size
        status[0] = ctypes.sizeof(status)
        if not ctypes.windll.kernel32.GlobalMemoryStatusEx(status):
            return sys.maxsize
        return int(status[4])  # ullAvailPageFile
