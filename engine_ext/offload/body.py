"""Runs layers that have routed experts, in the way that suits where those are."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from engine_ext import _native
from engine_ext._native import MAX_DECODE_TOKENS, Cancel
from engine_ext.devices.arena import Arena
from engine_ext.devices.body import Body
from engine_ext.devices.profiler import (
    NEVER,
    WAIT_FOR_CPU,
    WAIT_FOR_DISK,
    WAIT_FOR_LINK,
    Floats,
    Profiler,
)
from engine_ext.events import Phase
from engine_ext.graph.partition import Partition
from engine_ext.graph.storage import Address, Port
from engine_ext.offload.cache import ExpertCache
from engine_ext.offload.misses import Misses
from engine_ext.offload.sharing import MAX_TOKENS, Sharing
from engine_ext.offload.streaming import Stream

STEPS_PER_LOOK = 4  # at the picks, while nothing is absent and they only feed the ranking


class _Pieces(NamedTuple):
    layers: list[tuple[_native.Segment, _native.Segment]]  # before the experts, and those
    rest: _native.Segment


class RoutedBody(Body):
    """A chunk must find the experts complete, or lacking, through all of its layers."""

    def __init__(
        self,
        partition: Partition,
        arenas: Mapping[Phase, Arena],
        profiler: Profiler,
        cache: ExpertCache,
        route: str,
    ) -> None:
        super().__init__(partition, arenas, profiler)
        self.cache = cache
        self.misses: Misses | None = None
        self._route = route
        self._sharing: Sharing | None = None
        self._pieces: dict[Phase, _Pieces] = {}
        self._used = partition.moe_layers[0].routing.used
        self._chunk_counts = np.zeros(cache.shape, np.int64)
        # A decode run's picks of every layer lie together, for one read to fetch.
        self._picks = np.zeros((cache.shape[0], MAX_DECODE_TOKENS * self._used), np.int32)
        self._log = _native.Buffer(cache.store.device, self._picks.nbytes, False)
        self._logged = self._steps = 0
        port, offsets = (
            Port(self._picks.nbytes),
            range(0, self._picks.nbytes, self._picks.strides[0]),
        )
        self._log_places = [Address(port, at) for at in offsets]
        self._moved = cache.store.tables.on_device() | {port: self._log.address}
        self._moved_in_decode = {
            layer.routing.topk_ids: self._log.address + at
            for layer, at in zip(partition.moe_layers, offsets, strict=True)
        }

    def prepare(self) -> None:
        if self._is_whole:
            return super().prepare()
        self._bind_pieces("prefill")
        if self.cache.store.part.on_gpu:
            self._bind_misses()
        return None

    def decode(self, tokens: int, seconds: Floats | None, write_late: Callable[[], None]) -> None:
        self._between_runs(seconds)
        if self._is_whole:
            super().decode(tokens, seconds, write_late)
            self._steps += 1
            self._logged = 0 if self._steps % STEPS_PER_LOOK else tokens
        elif self.cache.store.part.on_gpu:
            self._bind_misses().run(tokens, seconds, write_late)
            self._logged = tokens
        else:
            write_late()
            self._read_as_needed(tokens, seconds)

    def prefill(self, tokens: int, layers: range, cancel: Cancel, seconds: Floats | None) -> None:
        self._between_runs(seconds)
        if self._is_whole:
            return super().prefill(tokens, layers, cancel, seconds)
        moe_layers = self._partition.moe_layers
        if indices := [at for at, each in enumerate(moe_layers) if each.layer in layers]:
            self._stream(tokens, range(indices[0], indices[-1] + 1), cancel, seconds)
        if layers.stop == self._partition.layers.stop:
            self._profiler.run(self._bind_pieces("prefill").rest, tokens, cancel, seconds)
            self.cache.observe_prompt(self._chunk_counts, tokens)
        return None

    def collect(self) -> None:
        """Count the picks of the latest decode run."""
        if tokens := self._logged:
            self._logged = 0
            self._log.read(0, self._picks)
            self.cache.observe(self._picks[:, : tokens * self._used], tokens)

    def close(self) -> None:
        super().close()
        self.misses = None  # which refers back to this
        self.cache.close()

    @property
    def _is_whole(self) -> bool:
        return self.cache.store.complete and self._partition.complete

    def _between_runs(self, seconds: Floats | None) -> None:
        began = time.perf_counter()
        self.collect()
        self.cache.between_steps()
        if seconds is not None:
            seconds[-1, 0] += time.perf_counter() - began

    def _stream(self, tokens: int, indices: range, cancel: Cancel, seconds: Floats | None) -> None:
        cache, profiler, pieces = self.cache, self._profiler, self._bind_pieces("prefill")
        sharing, picks = self._sharing_for(tokens), np.empty(tokens * self._used, np.int32)
        # What the CPU may take is not sent on a guess.
        expected = cache.likelihoods() * tokens * (sharing is None)
        with Stream(cache.store, expected, indices) as stream:
            for index in indices:
                (before, experts), moe = pieces.layers[index], self._partition.moe_layers[index]
                profiler.run(before, tokens, cancel, seconds)
                self._arenas["prefill"].read(moe.routing.topk_ids, picks)
                counts = self._chunk_counts[index] = np.bincount(picks, minlength=cache.shape[1])
                shared = sharing.choose(index, counts) if sharing else counts < 0
                for turn, _ in enumerate(stream.passes(index, (counts > 0) & ~shared)):
                    profiler.run(experts, tokens, cancel, seconds)
                    if sharing and turn == 0 and shared.any():  # while the waves are on their way
                        began = time.perf_counter()
                        sharing.compute(index, np.where(shared[picks], picks, -1), tokens, cancel)
                        profiler.add(seconds, moe.layer, WAIT_FOR_CPU, time.perf_counter() - began)
                if sharing and shared.any():
                    profiler.run(sharing.taking[index], tokens, cancel, seconds)
                profiler.add(seconds, moe.layer, WAIT_FOR_LINK, stream.waits[index, 0])
                profiler.add(seconds, moe.layer, WAIT_FOR_DISK, stream.waits[index, 1])

    def _sharing_for(self, tokens: int) -> Sharing | None:
        """Not in a split, whose devices run at once and cannot all have the CPU."""
        store, partition = self.cache.store, self._partition
        is_alone = store.part.on_gpu and partition.layers.start == 0 and not partition.outgoing
        if not is_alone or tokens > MAX_TOKENS or self._route == "mirror":
            return None
        if self._sharing is None:
            bind, costs = partial(self.bind, "prefill"), self._bind_misses().costs
            self._sharing = Sharing(store, self._arenas["prefill"], partition.chunk, bind, costs)
        return self._sharing

    def _read_as_needed(self, tokens: int, seconds: Floats | None) -> None:
        """On the CPU, where a read from the disk outweighs the Python around it."""
        cache, profiler, pieces, hits = self.cache, self._profiler, self._bind_pieces("decode"), 0
        tiers = cache.store.directory.tiers.reshape(cache.shape)
        all_picks = self._picks[:, : tokens * self._used]
        for index, (before, experts) in enumerate(pieces.layers):
            moe, picks = self._partition.moe_layers[index], all_picks[index]
            profiler.run(before, tokens, NEVER, seconds)
            began = time.perf_counter()
            self._arenas["decode"].read(moe.routing.topk_ids, picks)
            hits += int(np.count_nonzero(tiers[index, picks] == cache.store.own))
            cache.fetch(index, picks)
            profiler.add(seconds, moe.layer, WAIT_FOR_DISK, time.perf_counter() - began)
            profiler.run(experts, tokens, NEVER, seconds)
        profiler.run(pieces.rest, tokens, NEVER, seconds)
        cache.observe(all_picks, tokens, hits)

    def _bind_pieces(self, phase: Phase) -> _Pieces:
        if phase not in self._pieces:
            bind = partial(self.bind, phase)
            layers = [(bind(before), bind(experts)) for before, experts in self._partition.pieces]
            self._pieces[phase] = _Pieces(layers, bind(self._partition.rest))
        return self._pieces[phase]

    def _bind_misses(self) -> Misses:
        bind = partial(self.bind, "decode")
        self.misses = self.misses or Misses(
            self._partition, self.cache, self._profiler, bind, self._log_places, self._route
        )
        return self.misses
