"""From counters to rates. Counters wrap, restart, stall and jump, and none of that is a rate."""

import math
from collections import deque

from monitor.readings import PowerScope

_MAX_WATTS = 1000.0  # for a card that does not say what its limit is
_ACTIVITY_SECONDS = 0.9  # a second, less a timer's jitter; over less, activity jumps about


class Rate:
    """A counter's growth for each unit of its clock, over at least `span` once that has passed."""

    def __init__(self, span: float = 0) -> None:
        self.moved = False  # whether the last count differed from the one before
        self._span = span
        self._points: deque[tuple[float, float]] = deque(maxlen=16)

    def update(
        self, count: float | None, clock: float | None, most: float = math.inf
    ) -> float | None:
        """If the counter falls or passes `most`, there is no rate, and it starts from there."""
        points = self._points
        if count is None or clock is None or not math.isfinite(count + clock):
            self.moved = False
            points.clear()
            return None
        last_count, last_clock = points[-1] if points else (count, -math.inf)
        self.moved = count != last_count
        if clock == last_clock:
            return None
        if clock < last_clock or not 0 <= (count - last_count) / (clock - last_clock) <= most:
            points.clear()
        points.append((count, clock))
        while len(points) > 2 and clock - points[1][1] >= self._span:
            points.popleft()
        return (count - points[0][0]) / (clock - points[0][1]) if len(points) > 1 else None


class Power:
    """Watts from a card's two energy counters: the board's if that moves, or else the chip's."""

    def __init__(self) -> None:
        self._rates: dict[PowerScope, Rate] = {"board": Rate(), "chip": Rate()}

    def update(
        self,
        board: tuple[float | None, float | None],
        chip: tuple[float | None, float | None],
        limit_w: float | None,
    ) -> tuple[float | None, PowerScope | None]:
        """Each counter is in joules, with its own clock in seconds."""
        # The limit may be the chip's alone, and bursts go over it.
        most = 2 * limit_w + 100 if limit_w else _MAX_WATTS
        rates = self._rates
        watts = [rates["board"].update(*board, most), rates["chip"].update(*chip, most)]
        for (scope, rate), value in zip(rates.items(), watts, strict=True):
            if rate.moved:
                return (value, scope) if value else (None, None)
        return None, None


class Busy:
    """The percentage of time for which an engine worked, over a second or more."""

    def __init__(self) -> None:
        self._busy, self._clock = Rate(_ACTIVITY_SECONDS), Rate(_ACTIVITY_SECONDS)

    def update(
        self, busy: float | None, clock: float | None, seconds: float | None = None
    ) -> float | None:
        """`busy` and `clock` share a unit. If that is not the second, `seconds` gives the time."""
        seconds = clock if seconds is None else seconds
        known = busy is not None and clock is not None
        busy_rate = self._busy.update(busy if known else None, seconds)
        clock_rate = self._clock.update(clock if known else None, seconds)
        if busy_rate is None or not clock_rate:
            return None
        return min(100.0, 100 * busy_rate / clock_rate)


def highest(values: list[float | None]) -> float | None:
    return max((each for each in values if each is not None), default=None)
