"""A snapshot as files: CSV for spreadsheets, and Chrome's trace format for Perfetto."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from app.errors import AppError
from app.files import write_whole
from app.monitoring.snapshot import SPEED, Snapshot, TimedStep
from monitor.history import SYSTEM, ColumnKey, HistoryTable, Values

ExportFormat = Callable[[Snapshot], str]

_UNIX_TIME = SYSTEM, "unix_time"
_BEFORE_THE_LAYERS = ("drafts", "embed")
_ENGINE, _PHASES, _STEPS = 1, 1, 2  # the trace's first process, and its two tracks

_Event = dict[str, Any]


def export(snapshot: Snapshot, format: ExportFormat, path: Path) -> None:
    try:
        write_whole(path, format(snapshot))
    except OSError as error:
        raise AppError(
            f"{path} cannot be written ({error.strerror}): choose another place."
        ) from error


def readings_csv(snapshot: Snapshot) -> str:
    """A row for each sample. A cell is empty where the reading is unknown."""
    times, columns = snapshot.hardware.times, _columns(snapshot.hardware)
    phases = np.full(len(times), "", object)
    for span in snapshot.spans:  # a row stands for the time since the one before
        phases[(times > span.start) & (np.append(-math.inf, times[:-1]) < span.end)] = span.phase
    names = [name if owner == SYSTEM else f"{owner} {name}" for owner, name in columns]
    unix_times = snapshot.hardware.columns.get(_UNIX_TIME, times)
    speeds = np.where(phases == "decode", _speeds_at(snapshot), np.nan)
    cells = zip(unix_times, phases, speeds, *columns.values(), strict=True)
    rows = ([_iso(moment), phase, *map(_number, values)] for moment, phase, *values in cells)
    return _csv(["time", "phase", SPEED[1], *names], rows)


def timings_csv(snapshot: Snapshot) -> str:
    """A row for each layer and stage of the last prompt, and of a mean step of decoding."""
    rows = (
        [phase, timings.tokens, layer, stage, f"{1000 * seconds:.6f}"]
        for phase, timings in snapshot.work.timings.items()
        for layer, row in zip([*range(len(timings.seconds) - 1), ""], timings.seconds, strict=True)
        for stage, seconds in zip(timings.stages, row, strict=True)
        if seconds
    )
    return _csv(["phase", "tokens", "layer", "stage", "milliseconds"], rows)


def trace(snapshot: Snapshot) -> str:
    events = [*_engine_events(snapshot), *_counter_events(snapshot)]
    origin = min((event["ts"] for event in events if "ts" in event), default=0)
    for event in events:
        if "ts" in event:
            event["ts"] -= origin
    return json.dumps({"displayTimeUnit": "ms", "traceEvents": events}, separators=(",", ":"))


def _columns(table: HistoryTable) -> dict[ColumnKey, Values]:
    known = (key for key, column in table.columns.items() if not np.isnan(column).all())
    return {key: table.columns[key] for key in sorted(known) if key != _UNIX_TIME}


def _speeds_at(snapshot: Snapshot) -> Values:
    """For each sample, the mean of the points since the one before."""
    count = len(snapshot.hardware.times)
    speeds = snapshot.speeds.columns.get(SPEED, np.full(len(snapshot.speeds.times), np.nan))
    known = ~np.isnan(speeds)
    rows = np.searchsorted(snapshot.hardware.times, snapshot.speeds.times[known])
    sums, points = (np.bincount(rows, each, count)[:count] for each in (speeds[known], None))
    return np.where(points, sums / np.maximum(points, 1), np.nan)


def _iso(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time, UTC).astimezone().isoformat(timespec="milliseconds")


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.2f}".rstrip("0").rstrip(".")


def _csv(heading: list[str], rows: Iterable[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([heading, *rows])
    return text.getvalue()


def _engine_events(snapshot: Snapshot) -> Iterator[_Event]:
    model = snapshot.model
    yield _name("process", _ENGINE, 0, f"Engine: {model.name}" if model else "Engine")
    yield _name("thread", _ENGINE, _PHASES, "Phases")
    yield _name("thread", _ENGINE, _STEPS, "Timed steps")
    for span in snapshot.spans:
        start, end = _microseconds(span.start), _microseconds(span.end)
        yield _slice(_PHASES, span.phase, start, end - start, tokens=span.tokens)
    free_from = 0
    for step in snapshot.steps:
        events = _step_events(step, free_from)
        free_from = events[0]["ts"] + events[0]["dur"]
        yield from events


def _step_events(step: TimedStep, earliest: int) -> list[_Event]:
    """The step, its layers, and their stages. Only lengths are measured, so they lie end to end."""
    timings = step.timings
    *layers, outside = (
        [(stage, n) for stage, n in zip(timings.stages, row, strict=True) if n]
        for row in np.round(timings.seconds * 1e6).astype(int).tolist()
    )
    before = [each for each in outside if each[0] in _BEFORE_THE_LAYERS]
    after = [each for each in outside if each not in before]
    total = sum(length for stages in (outside, *layers) for _, length in stages)
    length = max(total, _microseconds(timings.elapsed))
    at = max(earliest, _microseconds(step.end) - length)
    events = [_slice(_STEPS, f"{timings.phase} step", at, length, tokens=timings.tokens)]
    for layer, stages in [(None, before), *enumerate(layers), (None, after)]:
        if layer is not None and stages:
            events.append(_slice(_STEPS, f"layer {layer}", at, sum(n for _, n in stages)))
        for stage, length in stages:
            events.append(_slice(_STEPS, stage, at, length))
            at += length
    return events


def _counter_events(snapshot: Snapshot) -> Iterator[_Event]:
    owners = {SYSTEM: "System"}
    owners |= {gpu.pci_address: f"{gpu.name} at {gpu.pci_address}" for gpu in snapshot.sample.gpus}
    processes = {owner: number for number, owner in enumerate([SPEED[0], *owners], _ENGINE)}
    for owner, name in owners.items():
        yield _name("process", processes[owner], 0, name)
    for table in (snapshot.speeds, snapshot.hardware):
        for (owner, name), column in _columns(table).items():
            # A counter has no gaps. The engine's speed is truly 0 in its own.
            values = np.nan_to_num(column) if (owner, name) == SPEED else column
            for moment, value in zip(table.times.tolist(), values.tolist(), strict=True):
                if not math.isnan(value) and owner in processes:
                    when = {"ts": _microseconds(moment), "pid": processes[owner]}
                    yield {"ph": "C", "name": name, **when, "args": {"value": round(value, 2)}}


def _microseconds(seconds: float) -> int:
    return round(seconds * 1e6)


def _name(kind: str, process: int, track: int, name: str) -> _Event:
    return {"ph": "M", "name": f"{kind}_name", "pid": process, "tid": track, "args": {"name": name}}


def _slice(track: int, name: str, start: int, length: int, **facts: object) -> _Event:
    event = {"ph": "X", "name": name, "pid": _ENGINE, "tid": track, "ts": start, "dur": length}
    return event | ({"args": facts} if facts else {})
