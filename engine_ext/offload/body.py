"""Runs layers that have routed experts, in the way that suits where those are."""

import time
from collections.abc import Sequence
from functools import partial

import numpy as np

from engine_ext import _native
from engine_ext._native import MAX_WINDOW, Cancel
from engine_ext.devices.arena import Arena, device_faults
from engine_ext.devices.profiler import WAIT_FOR_CPU, WAIT_FOR_DISK, WAIT_FOR_LINK, Floats, Profiler
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.ops import Pointer
from engine_ext.graph.partition import Partition
from engine_ext.graph.storage import Address, Port, Storage
from engine_ext.offload.cache import ExpertCache
from engine_ext.offload.misses import Misses
from engine_ext.offload.sharing import MAX_TOKENS, Sharing
from engine_ext.offload.streaming import Stream

STEPS_PER_LOOK = 4  # at the picks, while nothing is absent and they only feed the ranking


class RoutedBody:
    """Each way of running is bound when it is first needed."""

    def __init__(
        self,
        partition: Partition,
        arena: Arena,
        profiler: Profiler,
        cache: ExpertCache,
        route: str,
    ) -> None:
        self.cache = cache
        self.segments: list[_native.Segment] = []
        self.misses: Misses | None = None
        self._partition, self._arena, self._profiler = partition, arena, profiler
        self._route = route
        self._sharing: Sharing | None = None
        self._used = partition.blocks[0].routing.used
        # A window's picks of every layer lie together, for one read to fetch.
        self._picks = np.zeros((len(partition.blocks), MAX_WINDOW * self._used), np.int32)
        self._log = _native.Buffer(arena.device, self._picks.nbytes, False)
        self._log_port = Port(self._picks.nbytes)
        self._logged = self._steps = 0
        self._moved = cache.store.tables.on_device() | {self._log_port: self._log.address}
        self._whole: dict[bool, _native.Segment] = {}
        self._pieces: list[tuple[_native.Segment, _native.Segment]] = []
        self._rest: _native.Segment | None = None

    def prepare(self) -> None:
        """Bind what the present placement needs, so that its memory is taken at load."""
        if self.cache.store.complete and self._partition.whole:
            for is_window in (False, True):
                self._bind_whole(is_window)
            return
        self._bind_pieces()
        if self.cache.store.part.on_gpu:
            self._bind_misses()

    def run(self, tokens: int, cancel: Cancel, seconds: Floats | None) -> None:
        began = time.perf_counter()
        self.collect()
        self.cache.between_steps()
        if seconds is not None:
            seconds[-1, 0] += time.perf_counter() - began
        store, is_window = self.cache.store, tokens <= MAX_WINDOW
        if store.complete and self._partition.whole:
            self._profiler.run(self._bind_whole(is_window), tokens, cancel, seconds)
            self._steps += 1
            self._logged = tokens if is_window and self._steps % STEPS_PER_LOOK == 0 else 0
        elif not is_window:
            self._stream(tokens, cancel, seconds)
        elif store.part.on_gpu:
            self._bind_misses().run(tokens, seconds)
            self._logged = tokens
        else:
            self._read_as_needed(tokens, cancel, seconds)

    def collect(self) -> None:
        """Count the picks of the latest window."""
        if tokens := self._logged:
            self._logged = 0
            with device_faults():
                self._log.read(0, self._picks)
            self.cache.observe(self._picks[:, : tokens * self._used], tokens)

    def close(self) -> None:
        self.misses = None  # which refers back to this
        self.cache.close()

    def _stream(self, tokens: int, cancel: Cancel, seconds: Floats | None) -> None:
        cache, profiler, blocks = self.cache, self._profiler, self._partition.blocks
        sharing, rest = self._sharing_for(tokens), self._bind_pieces()
        counts = np.zeros(cache.shape, np.int64)
        picks = np.empty(tokens * self._used, np.int32)
        # What the processor may take is not sent on a guess.
        with Stream(cache.store, cache.likelihoods() * (sharing is None), tokens) as stream:
            for index, (before, experts) in enumerate(self._pieces):
                layer = blocks[index].layer
                profiler.run(before, tokens, cancel, seconds)
                self._arena.read(blocks[index].routing.experts, picks)
                counts[index] = np.bincount(picks, minlength=cache.shape[1])
                shared = sharing.choose(index, counts[index]) if sharing else counts[index] < 0
                for turn, _ in enumerate(stream.passes(index, (counts[index] > 0) & ~shared)):
                    profiler.run(experts, tokens, cancel, seconds)
                    if sharing and turn == 0 and shared.any():  # while the waves are on their way
                        began = time.perf_counter()
                        sharing.compute(index, np.where(shared[picks], picks, -1), tokens, cancel)
                        profiler.add(seconds, layer, WAIT_FOR_CPU, time.perf_counter() - began)
                if sharing and shared.any():
                    profiler.run(sharing.taking[index], tokens, cancel, seconds)
                profiler.add(seconds, layer, WAIT_FOR_LINK, stream.waits[index, 0])
                profiler.add(seconds, layer, WAIT_FOR_DISK, stream.waits[index, 1])
        profiler.run(rest, tokens, cancel, seconds)
        cache.observe_prompt(counts, tokens)

    def _sharing_for(self, tokens: int) -> Sharing | None:
        """Not in a split, whose stations run at once and cannot all have the processor."""
        store, partition = self.cache.store, self._partition
        is_alone = store.part.on_gpu and store.part.layers.start == 0 and not partition.outgoing
        if not is_alone or tokens > MAX_TOKENS or self._route == "mirror":
            return None
        if self._sharing is None:
            bind, costs = partial(self._bind, is_window=False), self._bind_misses().costs
            self._sharing = Sharing(store, self._arena, partition.capacity, bind, costs)
        return self._sharing

    def _read_as_needed(self, tokens: int, cancel: Cancel, seconds: Floats | None) -> None:
        """On the processor, where a read from the disk outweighs the Python around it."""
        cache, profiler, hits = self.cache, self._profiler, 0
        tiers = cache.store.directory.tiers.reshape(cache.shape)
        all_picks = self._picks[:, : tokens * self._used]
        rest = self._bind_pieces()
        for index, (before, experts) in enumerate(self._pieces):
            block, picks = self._partition.blocks[index], all_picks[index]
            profiler.run(before, tokens, cancel, seconds)
            began = time.perf_counter()
            self._arena.read(block.routing.experts, picks)
            hits += int(np.count_nonzero(tiers[index, picks] == cache.store.own))
            cache.fetch(index, picks)
            profiler.add(seconds, block.layer, WAIT_FOR_DISK, time.perf_counter() - began)
            profiler.run(experts, tokens, cancel, seconds)
        profiler.run(rest, tokens, cancel, seconds)
        cache.observe(all_picks, tokens, hits)

    def _bind(
        self, nodes: Sequence[Node], moved: dict[Storage, int], *, is_window: bool = True
    ) -> _native.Segment:
        capacity = (
            min(self._partition.capacity, MAX_WINDOW) if is_window else self._partition.capacity
        )
        segment = Segment(capacity, list(nodes))
        bound = self._arena.bind(
            segment, self._profiler.count, self._profiler.of, self._moved | moved
        )
        self.segments.append(bound)
        return bound

    def _bind_whole(self, is_window: bool) -> _native.Segment:
        if is_window not in self._whole:
            places = zip(self._partition.blocks, self._log_places(), strict=True)
            moved = {_whole(b.routing.experts): self._log.address + at.offset for b, at in places}
            nodes = self._partition.whole
            self._whole[is_window] = self._bind(
                nodes, moved if is_window else {}, is_window=is_window
            )
        return self._whole[is_window]

    def _bind_pieces(self) -> _native.Segment:
        """Gives the segment that follows them."""
        if self._rest is None:
            self._pieces = [
                (self._bind(before, {}, is_window=False), self._bind(experts, {}, is_window=False))
                for before, experts in self._partition.pieces
            ]
            self._rest = self._bind(self._partition.rest, {}, is_window=False)
        return self._rest

    def _bind_misses(self) -> Misses:
        self.misses = self.misses or Misses(
            self._partition,
            self.cache,
            self._profiler,
            self._bind,
            self._log_places(),
            self._route,
        )
        return self.misses

    def _log_places(self) -> list[Address]:
        return [
            Address(self._log_port, at)
            for at in range(0, self._picks.nbytes, self._picks.strides[0])
        ]


def _whole(pointer: Pointer) -> Storage:
    assert not isinstance(pointer, Address)
    return pointer
