"""The memory that holds one device's experts, and the copying of them from tier to tier."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.devices.arena import host_array
from engine_ext.devices.loading import TASK_BYTES, Task, read_packed
from engine_ext.errors import OutOfMemoryError
from engine_ext.graph.layout import SLAB_BYTES
from engine_ext.graph.moe_layers import MoELayer
from engine_ext.graph.storage import Constant
from engine_ext.offload.directory import Directory
from engine_ext.offload.policy import Rates, coldest
from engine_ext.offload.tables import Tables
from engine_ext.placement import Part, Tier
from engine_ext.placement.fitting import staging_bytes
from engine_ext.weights.reading import TensorReader

HOST_TIERS = (Tier.MIRROR, Tier.RAM)
VRAM_SLAB_BYTES = 256 << 20  # what is given back to other programs at a time
MIN_VRAM_SLABS = 8
COPIERS = 8  # threads: a disk and a staged copy both need several
PINNED, PAGED_SOURCE, PAGED_TARGET = range(3)  # `HostEnd` of device.h


@dataclass(frozen=True)
class Copy:
    """An expert's bytes, from where it is to a slot."""

    expert: int
    source: Tier
    source_address: int
    target: Tier
    address: int


@dataclass(frozen=True, eq=False)
class Slab:
    tier: Tier
    size: int  # of each slot
    slots: int
    buffer: _native.Buffer

    @property
    def nbytes(self) -> int:
        return self.size * self.slots

    @property
    def addresses(self) -> range:
        return range(self.buffer.address, self.buffer.address + self.nbytes, self.size)


class ExpertStore:
    """Tasks and copies run on other threads. All else is for the thread that runs the device."""

    def __init__(
        self,
        device: _native.Device,
        cpu: _native.Device,
        part: Part,
        layers: Sequence[MoELayer],
    ) -> None:
        self.device, self.part, self.layers = device, part, layers
        self.own = part.own_tier
        routing = layers[0].routing
        self.decode_experts = min(routing.expert_count, _native.MAX_DECODE_TOKENS * routing.used)
        self.directory = Directory([each.expert_bytes for each in layers], routing.expert_count)
        self.tables = Tables(device, layers, self.own, self.decode_experts)
        self.slabs: list[Slab] = []
        self.staging: Slab | None = None
        self.busy: set[int] = set()  # experts that another thread is copying
        self.cpu = cpu
        self._reader = TensorReader(scattered=True)
        self._pool = ThreadPoolExecutor(COPIERS, "arclight-experts")
        if part.staging:
            self.need_staging()

    @cached_property
    def adjustments(self) -> dict[Constant, NDArray[np.float32]]:
        """The experts' biases and scales in RAM, for the CPU's share of a GPU's picks."""
        named = (each for layer in self.layers for op in layer.products for each in op.storages())
        constants = (each for each in named if isinstance(each, Constant))
        return {each: np.ascontiguousarray(each.make(self._reader)) for each in constants}

    @property
    def complete(self) -> bool:
        """Whether the device has every expert."""
        return self.directory.counts[self.own] == self.directory.sizes.size

    def nbytes(self, tier: Tier) -> int:
        return sum(slab.nbytes for slab in self.slabs if slab.tier == tier)

    def slot_count(self, tier: Tier, size: int) -> int:
        return sum(slab.slots for slab in self.slabs if (slab.tier, slab.size) == (tier, size))

    def add_slab(self, tier: Tier, size: int, slots: int) -> Slab:
        """Where the driver will pin no more, the slab is ordinary RAM."""
        try:
            slab = self._allocate(tier, size, slots)
        except OutOfMemoryError:
            if tier != Tier.MIRROR:
                raise
            slab = self._allocate(Tier.RAM, size, slots)
        self.slabs.append(slab)
        self.directory.free.setdefault((slab.tier, size), []).extend(slab.addresses[::-1])
        return slab

    @property
    def staging_bytes(self) -> int:
        return staging_bytes(self.part, self.directory.shape[1], self.decode_experts)

    def need_staging(self) -> Slab:
        if self.staging is None:
            size = max(self.part.experts)
            self.staging = self._allocate(self.own, size, self.staging_bytes // size)
            self.tables.set_slots(self.staging.addresses[0], size)
        return self.staging

    def remove_slab(self, slab: Slab, rates: Rates) -> None:
        """Its experts go to the best free slots elsewhere, or else are left to the file."""
        directory, addresses = self.directory, slab.addresses
        free = directory.free[slab.tier, slab.size]
        inside = directory.members(slab.tier, slab.size)
        starts = directory.addresses[inside]
        inside = inside[(starts >= addresses.start) & (starts < addresses.stop)]
        self.device.wait()
        own_slots = [address for address in free if address in addresses]
        free[:] = [address for address in free if address not in addresses]
        copies, homeless = [], []
        for expert in coldest(-rates, inside, len(inside)):
            if slot := directory.take((Tier.VRAM, *HOST_TIERS), slab.size):
                copies.append(self.plan_copy(expert, *slot))
            else:
                homeless.append(expert)
        try:
            self.finish(copies, self.start(copies))
        except BaseException:
            free += own_slots
            raise
        for expert in homeless:
            directory.relocate(expert, Tier.FILE)
        self.tables.follow(directory)
        free[:] = [address for address in free if address not in addresses]
        self.slabs.remove(slab)

    def fill_vram(self, size: int, rates: Rates) -> None:
        """Give its free slots to the most used of the absent experts, now."""
        directory = self.directory
        absent = np.flatnonzero((directory.sizes == size) & (directory.tiers != Tier.VRAM))
        free = directory.free[Tier.VRAM, size]
        best = coldest(-rates, absent, len(free))
        copies = [self.plan_copy(expert, Tier.VRAM, free.pop()) for expert in best]
        self.finish(copies, self.start(copies))

    def allocating_tasks(self) -> Iterator[Task]:
        """They come first. Pinning takes about as long as reading, and counts as such."""
        for tier in (Tier.VRAM, *HOST_TIERS):
            for size, slots in self.part.slots.get(tier, {}).items():
                most = SLAB_BYTES // size
                if tier == Tier.VRAM:
                    most = min(VRAM_SLAB_BYTES // size, slots // MIN_VRAM_SLABS)
                most = max(1, most)
                for first in range(0, slots, most):
                    count = min(most, slots - first)
                    nbytes = size * count if tier == Tier.MIRROR else 1
                    yield Task(nbytes, partial(self.add_slab, tier, size, count))

    def loading_tasks(self, rates: Rates) -> Iterator[Task]:
        """Gives the best slots to the most used experts, and reads them in the file's order."""
        directory = self.directory
        # Of equals, each layer gets its turn.
        order = np.lexsort((np.arange(rates.size) % directory.shape[1], -rates))
        copies = []
        for expert in order.tolist():
            if slot := directory.take((Tier.VRAM, *HOST_TIERS), directory.size(expert)):
                copies.append(self.plan_copy(expert, *slot))
                directory.relocate(expert, *slot)
        self.tables.follow(directory)
        for layer in self.layers:  # opens each file now, so that renaming it later does no harm
            for run in (run for table in layer.tables for run in table.panels.runs):
                self._reader.read_into(run.tensor.path, [0], np.empty(1, np.uint8))

        copies.sort(key=lambda copy: copy.expert)
        reader, count = TensorReader(), max(1, TASK_BYTES // int(directory.sizes.max()))
        for first in range(0, len(copies), count):
            batch = copies[first : first + count]
            nbytes = sum(directory.size(copy.expert) for copy in batch)
            yield Task(nbytes, partial(self._read, batch, reader))

    def fetch(self, needed: Iterable[int], rates: Rates) -> None:
        """Read into RAM those that are only in the file. They are of one layer, and so one size."""
        needed = set(needed)
        if not (lacking := [e for e in needed if self.directory.tiers[e] == Tier.FILE]):
            return
        size = self.directory.size(lacking[0])
        self.make_room(size, len(lacking), rates, needed)
        free = self.directory.free[Tier.RAM, size]
        if len(free) < len(lacking):  # the cache has given way, with no RAM to stand in
            self.add_slab(Tier.RAM, size, len(lacking) - len(free))
        copies = [self.plan_copy(expert, Tier.RAM, free.pop()) for expert in lacking]
        self.finish(copies, self.start(copies))

    def make_room(self, size: int, count: int, rates: Rates, spared: Iterable[int] = ()) -> None:
        """Leave the least used experts in RAM to the file, until `count` slots are free."""
        if (lacking := count - len(self.directory.free[Tier.RAM, size])) <= 0:
            return
        spared = self.busy.union(spared)
        inside = self.directory.members(Tier.RAM, size)
        victims = [e for e in coldest(rates, inside, lacking + len(spared)) if e not in spared]
        for expert in victims[:lacking]:
            self.directory.relocate(expert, Tier.FILE)
        self.tables.follow(self.directory)

    def plan_copy(self, expert: int, target: Tier, address: int) -> Copy:
        source = int(self.directory.addresses[expert])
        return Copy(expert, self.directory.tier(expert), source, target, address)

    def start(self, copies: Sequence[Copy]) -> list[Future[None]]:
        """Begin the copies. They are in no order with the device's queue."""
        jobs: list[Callable[[], None]] = []
        batches: dict[int, list[tuple[int, int, int]]] = {}
        for copy in copies:
            transfer = (copy.address, copy.source_address, self.directory.size(copy.expert))
            if copy.source == Tier.FILE:
                jobs.append(partial(self._read, [copy], self._reader))
            elif Tier.VRAM not in (copy.source, copy.target):
                jobs.append(partial(self.cpu.copy_aside, [transfer], PINNED))
            else:
                batches.setdefault(_host_end(copy), []).append(transfer)
        for host_end, transfers in batches.items():
            threads = 1 if host_end == PINNED else min(COPIERS, len(transfers))
            shares = (transfers[thread::threads] for thread in range(threads))
            jobs[:0] = (partial(self.device.copy_aside, share, host_end) for share in shares)
        return [self._pool.submit(job) for job in jobs]

    def finish(self, copies: Sequence[Copy], jobs: Sequence[Future[None]]) -> None:
        """Wait for the copies, and move their experts. No queued run may need the old slots."""
        wait(jobs)
        if fault := next(filter(None, (job.exception() for job in jobs)), None):
            for copy in copies:
                free = self.directory.free[copy.target, self.directory.size(copy.expert)]
                free.append(copy.address)
            raise fault
        for copy in copies:
            self.directory.relocate(copy.expert, copy.target, copy.address)
        self.tables.follow(self.directory)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self.slabs.clear()
        self.staging = None

    def _allocate(self, tier: Tier, size: int, slots: int) -> Slab:
        device = self.cpu if tier == Tier.RAM else self.device
        buffer = _native.Buffer(device, size * slots, False, pinned=tier == Tier.MIRROR)
        return Slab(tier, size, slots, buffer)

    def _read(self, copies: Sequence[Copy], reader: TensorReader) -> None:
        for copy in copies:
            index, expert = divmod(copy.expert, self.directory.shape[1])
            layer = self.layers[index]
            if copy.target == Tier.VRAM:
                packed = np.empty(layer.expert_bytes, np.uint8)
            else:
                packed = host_array(copy.address, layer.expert_bytes, np.uint8)
            for table, offset in zip(layer.tables, layer.offsets, strict=False):
                panels = table.panels
                read_packed(reader, panels, expert, 0, packed[offset : offset + panels.nbytes])
            if copy.target == Tier.VRAM:
                transfer = (copy.address, packed.ctypes.data, packed.nbytes)
                self.device.copy_aside([transfer], PAGED_SOURCE)


def _host_end(copy: Copy) -> int:
    if copy.source == Tier.RAM:
        return PAGED_SOURCE
    return PAGED_TARGET if copy.target == Tier.RAM else PINNED
