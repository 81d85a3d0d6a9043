"""What a reply took of the cards' energy. Their idle power and other programs' work are in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.history import HistoryTable, Values
from monitor.readings import PowerScope

_MIN_COVERED = 0.5  # of the time; the rest is taken to be like it
_SCOPES: tuple[PowerScope, ...] = ("board", "chip")


@dataclass(frozen=True)
class Energy:
    joules: float
    scope: PowerScope  # "chip" if any card tells only that


def energy_between(
    history: HistoryTable, addresses: Sequence[str], start: float, end: float
) -> Energy | None:
    """None unless the power of all these cards, given by PCI address, is known."""
    # A sample's power is the mean since the sample before.
    overlaps = np.diff(np.clip(history.times, start, end))
    parts = [_of_gpu(history, address, overlaps, end - start) for address in addresses]
    known = [part for part in parts if part]
    if not known or len(known) < len(parts):
        return None
    scope = max((part.scope for part in known), key=_SCOPES.index)
    return Energy(sum(part.joules for part in known), scope)


def _of_gpu(history: HistoryTable, address: str, overlaps: Values, seconds: float) -> Energy | None:
    for scope in _SCOPES:
        if (column := history.columns.get((address, f"{scope}_power_w"))) is not None:
            watts = column[1:]
            covered = float(overlaps[~np.isnan(watts)].sum())
            if covered > _MIN_COVERED * seconds:
                return Energy(float(np.nansum(watts * overlaps)) / covered * seconds, scope)
    return None
