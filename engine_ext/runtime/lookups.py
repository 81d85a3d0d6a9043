"""Reads the embedding and n-gram rows of a run's tokens from the file."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.graph import Ids, Lookup
from engine_ext.weights.reading import TensorReader

READERS = 16  # an SSD gives its best with many reads in flight, however few cores there are
ROWS_PER_TASK = 512

Floats = NDArray[np.float32]


class Fetch:
    """The rows for one run. Many are read in the background; a few are read when asked for."""

    def __init__(self, lookup: Lookup, ids: Ids, reader: TensorReader, pool: ThreadPoolExecutor):
        self.lookup = lookup
        self._ids = ids
        self._reader = reader
        self._parts: list[Future[Floats]] = []
        if len(ids) > ROWS_PER_TASK:
            parts = np.array_split(ids, -(-len(ids) // ROWS_PER_TASK))
            self._parts = [pool.submit(reader.rows, lookup.table, part) for part in parts]

    def result(self) -> Floats:
        if self._parts:
            rows = np.concatenate([part.result() for part in self._parts])
        else:
            rows = self._reader.rows(self.lookup.table, self._ids)
        return rows if self.lookup.scale == 1 else rows * np.float32(self.lookup.scale)

    def cancel(self) -> None:
        for part in self._parts:
            part.cancel()


class Lookups:
    def __init__(self, lookups: tuple[Lookup, ...]) -> None:
        self._lookups = lookups
        self._reader = TensorReader(scattered=True)
        self._pool = ThreadPoolExecutor(READERS, "arclight-rows")
        for lookup in lookups:  # opens each file now, so that renaming it later does no harm
            self._reader.rows(lookup.table, np.zeros(1, np.int64))

    def fetch(self, tokens: Ids, start: int) -> list[Fetch]:
        """Begin to read for `tokens[start:]`."""
        return [
            Fetch(lookup, lookup.row_ids(tokens, start), self._reader, self._pool)
            for lookup in self._lookups
        ]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
