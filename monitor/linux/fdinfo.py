"""What this user's programs ask of each card, from the fdinfo of their DRM descriptors."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from monitor.linux.files import Files
from monitor.rates import Busy, highest

_SEARCH_SECONDS = 15  # between walks over every process; our own is looked at each time
_BUSY_KEY = re.compile(r"drm-(?:cycles|engine)-(?!capacity-)(.+)")
_UNITS = {"KiB": 1 << 10, "MiB": 1 << 20}

_Client = dict[str, str]


@dataclass(frozen=True)
class Usage:
    vram_bytes: int | None
    activity_percent: float | None


class Clients:
    def __init__(self, proc: Path) -> None:
        self._proc = proc
        self._others: list[tuple[str, Path]] = []
        self._next_search = float("-inf")
        self._engines: defaultdict[str, _Engines] = defaultdict(_Engines)

    def read(self, files: Files, nodes: Collection[str], now: float) -> dict[str, Usage]:
        """By PCI address, for those of the cards with these nodes that some program has open."""
        if now >= self._next_search:
            self._next_search = now + _SEARCH_SECONDS
            self._others = [file for each in self._proc.glob("[0-9]*") for file in _drm_files(each)]
        by_gpu: defaultdict[str, dict[str, _Client]] = defaultdict(dict)
        for node, path in (*self._others, *_drm_files(self._proc / "self")):
            client = files.pairs(path, ":") if node in nodes else {}
            if "drm-pdev" in client and "drm-client-id" in client:
                # Several descriptors, also of different processes, can be one client.
                by_gpu[client["drm-pdev"]][client["drm-client-id"]] = client
        return {
            address: Usage(_vram(clients), self._engines[address].busiest(clients, now))
            for address, clients in by_gpu.items()
        }


class _Engines:
    """One card's busy time, summed over clients that come and go.

    A class's capacity is not divided out, so one busy engine of four reads 100%.
    """

    def __init__(self) -> None:
        self._counts: dict[tuple[str, str], int] = {}  # by client and class of engine
        self._totals: Counter[str] = Counter()
        self._busy: defaultdict[str, Busy] = defaultdict(Busy)

    def busiest(self, clients: dict[str, _Client], now: float) -> float | None:
        counts, clocks = {}, {}
        for name, client in clients.items():
            for match in filter(None, map(_BUSY_KEY.fullmatch, client)):
                engine, count = match[1], _amount(client[match[0]])
                before = self._counts.get((name, engine), count)
                counts[name, engine] = max(count, before)  # it may step back for a moment
                self._totals[engine] += counts[name, engine] - before
                # xe counts cycles, against a total that all clients share; i915, nanoseconds.
                cycles = client.get(f"drm-total-cycles-{engine}")
                clocks[engine] = _amount(cycles) if cycles else now * 1e9
        self._counts = counts
        return highest([self._busy[e].update(self._totals[e], clocks[e], now) for e in clocks])


def _drm_files(process: Path) -> Iterator[tuple[str, Path]]:
    """The node of each DRM descriptor, and its fdinfo."""
    with suppress(OSError), os.scandir(process / "fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                target = os.readlink(descriptor)  # noqa: PTH115 (there are thousands)
                if target.startswith("/dev/dri/"):
                    yield target.removeprefix("/dev/dri/"), process / "fdinfo" / descriptor.name


def _vram(clients: dict[str, _Client]) -> int | None:
    """Clients count the buffers that they share, so only the largest such count is kept."""

    def total(client: _Client, kind: str) -> int:
        starts = f"drm-{kind}-vram", f"drm-{kind}-local"
        return sum(_amount(value) for key, value in client.items() if key.startswith(starts))

    resident = [total(client, "resident") for client in clients.values()]
    shared = list(map(min, resident, (total(client, "shared") for client in clients.values())))
    return sum(resident) - sum(shared) + max(shared) or None


def _amount(text: str) -> int:
    number, _, unit = text.partition(" ")
    return int(number) * _UNITS.get(unit, 1) if number.isdecimal() else 0
