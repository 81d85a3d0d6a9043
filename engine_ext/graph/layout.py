"""Decides where each piece of a graph's storage lies. It is arithmetic alone, with no device."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

from engine_ext.errors import DeviceError
from engine_ext.graph.graph import Segment
from engine_ext.graph.storage import (
    Constant,
    ExpertTable,
    Panels,
    Pool,
    Port,
    Scratch,
    State,
    Storage,
    Transient,
)
from engine_ext.graph.streaming import streams_of

ALIGNMENT = 256
SLAB_BYTES = 1 << 30
MAX_BUFFER = (1 << 32) - ALIGNMENT  # Arc's kernels address a buffer with 32 bits
HOST_CACHE = "streamed cache"  # in pinned RAM, unlike the others

_Steps = list[list[Scratch | Port]]  # the scratch and the ports that each op of a segment names


@dataclass(eq=False)
class Slab:
    """One allocation. `use` is "weights", "experts", "cache", "buffers" or `HOST_CACHE`."""

    use: str
    nbytes: int = 0


@dataclass(frozen=True)
class Place:
    slab: Slab
    offset: int


@dataclass
class Layout:
    slabs: list[Slab] = field(default_factory=list)
    places: dict[Storage, Place] = field(default_factory=dict)
    experts: dict[ExpertTable, list[Place]] = field(default_factory=dict)
    slot: dict[State, int] = field(default_factory=dict)  # offsets in each sequence's own buffer
    slot_bytes: int = 0
    _open: dict[str, Slab] = field(default_factory=dict)

    def bytes_by_use(self) -> dict[str, int]:
        """In the device's own memory, without any slot."""
        totals = Counter({"weights": 0, "experts": 0, "cache": 0, "buffers": 0})
        for slab in (each for each in self.slabs if each.use != HOST_CACHE):
            totals[slab.use] += slab.nbytes
        return dict(totals)

    def reserve(self, use: str, nbytes: int) -> Place:
        nbytes = _checked(use, nbytes)
        slab = self._open.get(use)
        if slab is None or slab.nbytes + nbytes > SLAB_BYTES:
            slab = self._open[use] = Slab(use)
            self.slabs.append(slab)
        slab.nbytes += nbytes
        return Place(slab, slab.nbytes - nbytes)


def aligned(nbytes: int) -> int:
    return -(-nbytes // ALIGNMENT) * ALIGNMENT


def lay_out(segments: Sequence[Segment], kept: Sequence[Storage]) -> Layout:
    """All that `segments` name, for a graph that has a single pass."""
    return lay_out_pass(segments, kept, layout=lay_out_lasting(segments, also=kept))


def lay_out_lasting(
    segments: Sequence[Segment], elsewhere: Container[Storage] = (), also: Iterable[Storage] = ()
) -> Layout:
    """The weights, KV pools and recurrent state, but for what lies `elsewhere`."""
    layout = Layout()
    streams = [op for segment in segments for op in streams_of(segment.nodes)]
    on_host = {cache.whole for op in streams for cache in (op.keys, op.values)}
    for storage in dict.fromkeys([*also, *(s for segment in segments for s in segment.storages())]):
        if isinstance(storage, Transient) or storage in elsewhere:
            continue
        if isinstance(storage, State):
            layout.slot[storage] = layout.slot_bytes
            layout.slot_bytes += aligned(storage.nbytes)
            continue
        use = HOST_CACHE if storage in on_host else use_of(storage)
        layout.places[storage] = layout.reserve(use, storage.nbytes)
        if isinstance(storage, ExpertTable):
            size = storage.panels.nbytes
            layout.experts[storage] = [
                layout.reserve("experts", size) for _ in range(storage.count)
            ]
    return layout


def lay_out_pass(
    segments: Sequence[Segment],
    kept: Sequence[Storage],
    variants: Sequence[Segment] = (),
    layout: Layout | None = None,
) -> Layout:
    """The scratch and the ports of segments that each run to their end before another begins.

    The host reads or writes `kept`, so none of it is reused. `variants` have the first segment's
    ops in other orders, and may be run in its stead.
    """
    layout = layout or Layout()
    steps = [
        [[s for s in node.op.storages() if isinstance(s, Scratch | Port)] for node in segment.nodes]
        for segment in (*segments, *variants)
    ]
    sizes: dict[Storage, int] = {}
    uses = Counter(2 * list(kept))
    for segment, run in zip(segments, steps, strict=False):
        for each in dict.fromkeys(each for step in run for each in step):
            sizes[each] = max(sizes.get(each, 0), each.size(segment.capacity))
            uses[each] += 1
    for storage, count in uses.items():
        if isinstance(storage, Port) or (isinstance(storage, Scratch) and count > 1):
            nbytes = sizes.get(storage) or storage.size(segments[0].capacity)
            layout.places[storage] = layout.reserve("buffers", nbytes)
    _share_scratch(steps, sizes, layout)
    return layout


def use_of(storage: Storage) -> str:
    if isinstance(storage, Pool | State):
        return "cache"
    return "weights" if isinstance(storage, Panels | Constant | ExpertTable) else "buffers"


def _checked(use: str, nbytes: int) -> int:
    if nbytes > MAX_BUFFER:
        raise DeviceError(
            f"One of the model's {use} would need {nbytes / 2**30:.1f} GiB, and the limit is "
            "4 GiB: choose a smaller context or prompt chunk."
        )
    return aligned(nbytes)


def _share_scratch(runs: Sequence[_Steps], sizes: dict[Storage, int], layout: Layout) -> None:
    """The largest first, each takes the lowest gap among those that are alive with it."""
    lives: dict[Scratch | Port, list[int]] = defaultdict(
        list
    )  # steps, counted through all the runs
    count = 0
    for run in runs:
        named = [(each, index) for index, step in enumerate(run, count) for each in step]
        firsts = dict(reversed(named))
        for scratch, last in dict(named).items():
            if scratch not in layout.places:
                lives[scratch] += range(firsts[scratch], last + 1)
        count += len(run)

    # Spans are counted along slabs of the largest size, laid end to end.
    taken: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    slabs: dict[int, Slab] = defaultdict(lambda: Slab("buffers"))
    for scratch in sorted(lives, key=lambda each: (-sizes[each], -len(lives[each]))):
        nbytes = _checked("buffers", sizes[scratch])
        start = _first_gap({span for index in lives[scratch] for span in taken[index]}, nbytes)
        for index in lives[scratch]:
            taken[index].append((start, start + nbytes))
        number, offset = divmod(start, MAX_BUFFER)
        slabs[number].nbytes = max(slabs[number].nbytes, offset + nbytes)
        layout.places[scratch] = Place(slabs[number], offset)
    layout.slabs += slabs.values()


def _first_gap(spans: set[tuple[int, int]], nbytes: int) -> int:
    gap = 0
    for start, end in sorted(spans):
        if gap + nbytes <= start:
            break
        gap = max(gap, end)
        if gap % MAX_BUFFER + nbytes > MAX_BUFFER:
            gap += -gap % MAX_BUFFER
    return gap
