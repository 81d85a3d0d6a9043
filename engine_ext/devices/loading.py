"""Fills memory with weights from the file, in pieces and on several threads."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.devices.arena import Arena
from engine_ext.errors import CancelledError
from engine_ext.graph.layout import Place
from engine_ext.graph.model_weights import Weight
from engine_ext.graph.storage import Constant, Panels
from engine_ext.weights.formats import PANEL_ROWS
from engine_ext.weights.reading import TensorReader

PIECE_BYTES = 1 << 20  # read, packed and written while it is still in the cache
TASK_BYTES = 16 << 20


@dataclass(frozen=True)
class Task:
    nbytes: int
    run: Callable[[], object]


@dataclass(frozen=True)
class _Piece:
    """Whole panels of one matrix."""

    panels: Panels
    expert: int
    place: Place
    first_row: int
    nbytes: int


def load_weights(arena: Arena, threads: int) -> None:
    run_tasks(list(weight_tasks(arena)), threads)


def run_tasks(
    tasks: Sequence[Task],
    threads: int,
    progress: Callable[[float], None] | None = None,
    cancel: _native.Cancel | None = None,
) -> None:
    """`progress` gets the share that is done, on the calling thread."""
    total, done = sum(task.nbytes for task in tasks), 0
    waiting = deque(tasks)
    running: deque[tuple[Task, Future[object]]] = deque()
    with ThreadPoolExecutor(threads, "arclight-load") as pool:
        while waiting or running:
            while waiting and len(running) < 2 * threads:
                running.append((waiting[0], pool.submit(waiting.popleft().run)))
            task, job = running.popleft()
            job.result()
            done += task.nbytes
            if cancel and cancel.is_set():
                raise CancelledError
            if progress:
                progress(done / total)


def weight_tasks(arena: Arena) -> Iterator[Task]:
    """Writes the small arrays at once, and gives the work of reading the matrices."""
    reader, layout = TensorReader(), arena.layout
    for storage in layout.places:
        if isinstance(storage, Constant):
            arena.write(storage, np.ascontiguousarray(storage.make(reader)))
    for table, places in layout.experts.items():
        arena.write(table, np.array([arena.address(place) for place in places], np.uint64))

    pieces, nbytes = [], 0
    for piece in _pieces(arena):
        pieces.append(piece)
        nbytes += piece.nbytes
        if nbytes >= TASK_BYTES:
            yield Task(nbytes, partial(_load, arena, reader, pieces))
            pieces, nbytes = [], 0
    if pieces:
        yield Task(nbytes, partial(_load, arena, reader, pieces))


def read_packed(
    reader: TensorReader, panels: Panels, expert: int, first_row: int, out: NDArray[np.uint8]
) -> None:
    """Fill `out` with whole panels, from `first_row` on."""
    format, columns = panels.format, panels.columns
    rows = out.nbytes // format.panel_bytes(PANEL_ROWS, columns) * PANEL_ROWS
    rows = min(rows, panels.rows - first_row)
    stored, row = np.empty((rows, format.row_bytes(columns)), np.uint8), 0
    for run in Weight(panels.runs).take(first_row, rows).runs:
        reader.read_into(run.tensor.path, [run.offset(expert)], stored[row : row + run.count])
        row += run.count
    _native.pack(format.id, columns, stored, out)


def drop_cached_pages(paths: Iterable[Path]) -> None:
    """Ask the system to let go of its own copy of the files. Windows cannot be asked."""
    if sys.platform == "win32" or not hasattr(os, "posix_fadvise"):
        return
    for path in paths:
        with suppress(OSError), path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _pieces(arena: Arena) -> Iterator[_Piece]:
    layout = arena.layout
    matrices = [(each, [at]) for each, at in layout.places.items() if isinstance(each, Panels)]
    matrices += [(table.panels, places) for table, places in layout.experts.items()]
    for panels, places in matrices:
        format, columns, rows = panels.format, panels.columns, panels.rows
        step = PANEL_ROWS * max(1, PIECE_BYTES // format.panel_bytes(PANEL_ROWS, columns))
        for expert, place in enumerate(places):
            for first in range(0, rows, step):
                nbytes = format.panel_bytes(min(step, rows - first), columns)
                yield _Piece(panels, expert, place, first, nbytes)


def _load(arena: Arena, reader: TensorReader, pieces: list[_Piece]) -> None:
    for piece in pieces:
        panels, packed = piece.panels, np.empty(piece.nbytes, np.uint8)
        read_packed(reader, panels, piece.expert, piece.first_row, packed)
        arena.write(piece.place, packed, panels.format.panel_bytes(piece.first_row, panels.columns))
