"""Reads the embedding and n-gram rows of a run's tokens from the file."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from engine_ext.batch import Span
from engine_ext.devices.profiler import Floats
from engine_ext.executor.work import Input
from engine_ext.graph.graph import Lookup
from engine_ext.request import Ids
from engine_ext.weights.reading import TensorReader

READERS = 16  # an SSD gives its best with many reads in flight, however few cores there are
ROWS_PER_TASK = 512


class Lookups:
    def __init__(self, lookups: tuple[Lookup, ...]) -> None:
        self._lookups = lookups
        self._reader = TensorReader(scattered=True)
        self._pool = ThreadPoolExecutor(READERS, "arclight-rows")
        self._prefetched: dict[tuple[Lookup, bytes], list[Future[Floats]]] = {}
        for lookup in lookups:  # opens each file now, so that renaming it later does no harm
            self._reader.rows(lookup.table, np.zeros(1, np.int64))

    def of_spans(self, spans: Sequence[Span]) -> list[Input]:
        """With the vectors of any images in their tokens' places."""
        rows = self.of_tokens([(span.seq.token_ids[: span.end], span.start) for span in spans])
        first, embeddings = 0, rows[0][1]
        for span in spans:
            for image in span.seq.request.images:
                among, own = image.within(span.start, span.end)
                embeddings[first:][among] = image.vectors[own]
            first += span.length
        return rows

    def of_tokens(self, tails: Sequence[tuple[Ids, int]]) -> list[Input]:
        """Each of `tails` is a sequence, and where the wanted tokens start in it."""
        return [(each.out, self._read(each, _row_ids(each, tails))) for each in self._lookups]

    def prefetch(self, span: Span) -> None:
        """Begin to read a chunk that is likely to be the next."""
        self._drop_prefetched()
        for lookup in self._lookups:
            ids = lookup.row_ids(span.seq.token_ids[: span.end], span.start)
            if len(ids) > ROWS_PER_TASK:
                self._prefetched[lookup, ids.tobytes()] = self._begin(lookup, ids)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _read(self, lookup: Lookup, ids: Ids) -> Floats:
        if len(ids) > ROWS_PER_TASK:
            parts = self._prefetched.pop((lookup, ids.tobytes()), None) or self._begin(lookup, ids)
            rows = np.concatenate([part.result() for part in parts])
        else:
            rows = self._reader.rows(lookup.table, ids)
        return rows if lookup.scale == 1 else rows * np.float32(lookup.scale)

    def _begin(self, lookup: Lookup, ids: Ids) -> list[Future[Floats]]:
        parts = np.array_split(ids, -(-len(ids) // ROWS_PER_TASK))
        return [self._pool.submit(self._reader.rows, lookup.table, part) for part in parts]

    def _drop_prefetched(self) -> None:
        for part in (part for parts in self._prefetched.values() for part in parts):
            part.cancel()
        self._prefetched.clear()


def _row_ids(lookup: Lookup, tails: Iterable[tuple[Ids, int]]) -> Ids:
    return np.concatenate([lookup.row_ids(tokens, start) for tokens, start in tails])
