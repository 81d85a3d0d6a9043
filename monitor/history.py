"""Readings over time, in memory of a fixed size."""

import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from monitor.readings import SCOPES, Gpu, Sample

Values = NDArray[np.float64]
ColumnKey = tuple[str, str]  # whose reading it is (a card's PCI address, or SYSTEM), and which

SYSTEM = "system"
_PLAIN = (
    "temperature_c",
    "memory_temperature_c",
    "vram_bytes_per_s",
    "clock_mhz",
    "memory_clock_mhz",
    "fan_rpm",
    "fan_percent",
    "throttled",
    "pcie_generation",
    "pcie_width",
)


@dataclass(frozen=True, eq=False)
class HistoryTable:
    """Columns over one list of times, oldest first. NaN is a gap.

    Each kind of a reading has a column of its own, such as "board_power_w" and "chip_power_w", so
    that no line joins the two.
    """

    times: Values
    columns: Mapping[ColumnKey, Values]

    def since(self, start: float) -> "HistoryTable":
        """With the row before, so that a line reaches back to `start`."""
        first = max(0, int(np.searchsorted(self.times, start)) - 1)
        return HistoryTable(
            self.times[first:], {key: each[first:] for key, each in self.columns.items()}
        )


class Ring:
    """The latest `kept` rows. Any thread may use it."""

    def __init__(self, kept: int) -> None:
        self._times = np.zeros(kept)
        self._columns: dict[ColumnKey, Values] = {}
        self._written = 0
        self._lock = threading.Lock()

    def add(self, time: float, values: Mapping[ColumnKey, float]) -> None:
        with self._lock:
            for key in values:
                if key not in self._columns:
                    self._columns[key] = np.full(len(self._times), np.nan)
            row = self._written % len(self._times)
            self._times[row] = time
            for key, column in self._columns.items():
                column[row] = values.get(key, np.nan)
            self._written += 1

    def since(self, start: float) -> HistoryTable:
        """A copy, with the row before `start`."""
        with self._lock:
            kept = len(self._times)
            rows = np.arange(max(0, self._written - kept), self._written) % kept
            rows = rows[max(0, int(np.searchsorted(self._times[rows], start)) - 1) :]
            return HistoryTable(
                self._times[rows], {key: x[rows] for key, x in self._columns.items()}
            )


def column_of(gpu: Gpu, reading: str) -> ColumnKey:
    """Where the kind of this reading that the card gives now is kept."""
    scope = getattr(gpu, SCOPES[reading].field) if reading in SCOPES else None
    return gpu.pci_address, f"{scope}_{reading}" if scope else reading


def row_of(sample: Sample) -> dict[ColumnKey, float]:
    return {key: value for key, value in _cells(sample) if value is not None}


def _cells(sample: Sample) -> Iterator[tuple[ColumnKey, float | None]]:
    yield (SYSTEM, "unix_time"), sample.unix_time
    for each in fields(sample.system):
        yield (SYSTEM, each.name), getattr(sample.system, each.name)
    for gpu in sample.gpus:
        for reading in (*SCOPES, *_PLAIN):
            yield column_of(gpu, reading), getattr(gpu, reading)
