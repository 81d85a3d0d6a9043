"""Reads the embedding and n-gram rows of a run's tokens from the file."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine_ext.batch import Span
from engine_ext.devices.profiler import Floats
from engine_ext.executor.work import Input
from engine_ext.graph.graph import Lookup
from engine_ext.graph.storage import Port
from engine_ext.request import Ids
from engine_ext.weights.reading import TensorReader

READERS = 16  # an SSD gives its best with many reads in flight, however few cores there are
MIN_TASK_VALUES, MAX_TASK_ROWS = 1 << 16, 512


@dataclass(eq=False)
class _Read:
    """Many rows are read in the background, in `parts`. A few are read when they are asked for."""

    lookup: Lookup
    ids: Ids
    rows: Floats
    parts: list[Future[None]]
    is_filled: bool = False

    def result(self, reader: TensorReader) -> Floats:
        for part in self.parts:
            part.result()
        if not (self.parts or self.is_filled):
            self.fill(reader, slice(None))
            self.is_filled = True
        return self.rows

    def fill(self, reader: TensorReader, part: slice) -> None:
        rows = reader.rows(self.lookup.table, self.ids[part], self.rows[part])
        if self.lookup.scale != 1:
            rows *= np.float32(self.lookup.scale)


class Lookups:
    def __init__(self, lookups: tuple[Lookup, ...]) -> None:
        self._lookups = lookups
        self._reader = TensorReader(scattered=True)
        self._pool = ThreadPoolExecutor(READERS, "arclight-rows")
        self._prefetched: list[_Read] = []
        for lookup in lookups:  # opens each file now, so that renaming it later does no harm
            self._reader.rows(lookup.table, np.zeros(1, np.int64))

    def of_spans(self, spans: Sequence[Span], deepstack: Port | None = None) -> list[Input]:
        """With the vectors of any images in their tokens' places.

        Rows that no image changes may be left until they are needed.
        """
        tails = [(span.seq.token_ids[: span.end], span.start) for span in spans]
        reads = [self._begin(lookup, tails) for lookup in self._lookups]  # side by side
        first, embeddings = 0, reads[0].result(self._reader)
        changed = [each for each in reads if each.lookup.image_id is not None]
        rows = [self._input(each, waits=each in changed) for each in reads[1:]]
        width = embeddings.shape[1]
        deep = np.zeros((len(embeddings), deepstack.token_bytes // 4 if deepstack else 0), "f4")
        for span in spans:
            for image in span.seq.request.images:
                among, own = image.within(span.start, span.end)
                embeddings[first:][among] = image.vectors[own, :width]
                further = image.vectors[own, width : width + deep.shape[1]]
                deep[first:][among, : further.shape[1]] = further
                for read in changed if len(further) else ():
                    row = self._reader.rows(read.lookup.table, np.array([read.lookup.image_id]))
                    read.rows[first:][among] = row * np.float32(read.lookup.scale)
            first += span.length
        rows.insert(0, (reads[0].lookup.out, embeddings))
        return [*rows, (deepstack, deep)] if deepstack else rows

    def of_tokens(self, tails: Sequence[tuple[Ids, int]]) -> list[Input]:
        """Each of `tails` is a sequence, and where the wanted tokens start in it."""
        reads = [self._begin(lookup, tails) for lookup in self._lookups]
        return [self._input(each, waits=True) for each in reads]

    def prefetch(self, span: Span) -> None:
        """Begin to read a chunk that is likely to be the next."""
        for part in (part for read in self._prefetched for part in read.parts):
            part.cancel()
        self._prefetched = []
        tails = [(span.seq.token_ids[: span.end], span.start)]
        self._prefetched = [self._begin(lookup, tails) for lookup in self._lookups]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _input(self, read: _Read, *, waits: bool) -> Input:
        if waits or (read.parts and all(part.done() for part in read.parts)):
            return read.lookup.out, read.result(self._reader)
        return read.lookup.out, partial(read.result, self._reader)

    def _begin(self, lookup: Lookup, tails: Sequence[tuple[Ids, int]]) -> _Read:
        ids = np.concatenate([lookup.row_ids(tokens, start) for tokens, start in tails])
        for read in self._prefetched:
            if read.lookup is lookup and np.array_equal(read.ids, ids):
                self._prefetched.remove(read)
                return read
        width = lookup.table.shape[0]
        read = _Read(lookup, ids, np.empty((len(ids), width), np.float32), [])
        size = min(max(MIN_TASK_VALUES // width, len(ids) // READERS, 1), MAX_TASK_ROWS)
        if len(ids) > size:
            parts = (slice(start, start + size) for start in range(0, len(ids), size))
            read.parts.extend(self._pool.submit(read.fill, self._reader, part) for part in parts)
        return read
