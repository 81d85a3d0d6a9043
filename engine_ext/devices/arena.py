"""A layout's memory on a device, and the ops bound to it."""

import ctypes
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from engine_ext import _native
from engine_ext.errors import DeviceError
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.layout import HOST_CACHE, Layout, Place
from engine_ext.graph.ops import Pointer, Record
from engine_ext.graph.storage import Address, Panels, Storage

_SAMPLE_BYTES = 64


@contextmanager
def device_faults() -> Iterator[None]:
    """Turn what the native side raises for a device into the engine's own error."""
    try:
        yield
    except RuntimeError as error:
        raise DeviceError(str(error)) from error
    except MemoryError:
        raise DeviceError(
            "The computer is out of memory: close other programs, or choose a smaller model."
        ) from None


def host_array(address: int, count: int, dtype: DTypeLike) -> NDArray[Any]:
    """A view of part of a buffer that the host can reach. It must not outlive the buffer."""
    memory = (ctypes.c_uint8 * (count * np.dtype(dtype).itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype)


class Arena:
    """The memory is freed when this and the segments that it has bound are gone."""

    def __init__(self, device: _native.Device, layout: Layout) -> None:
        self.device = device
        self.layout = layout
        self._buffers = {
            slab: _native.Buffer(device, slab.nbytes, slab.use == "cache", slab.use == HOST_CACHE)
            for slab in layout.slabs
        }

    def holds(self, where: Pointer) -> bool:
        return (where.storage if isinstance(where, Address) else where) in self.layout.places

    def address(self, where: Pointer | Place) -> int:
        place = self._place(where)
        return self._buffers[place.slab].address + place.offset

    def write(self, where: Pointer | Place, array: NDArray[Any], offset: int = 0) -> None:
        place = self._place(where)
        self._buffers[place.slab].write(place.offset + offset, array)

    def read(self, where: Pointer | Place, array: NDArray[Any]) -> None:
        place = self._place(where)
        self._buffers[place.slab].read(place.offset, array)

    def sample_weights(self) -> bytes:
        """The first bytes of each dense matrix, which never change once they are loaded."""
        matrices = [each for each in self.layout.places if isinstance(each, Panels)]
        samples = np.zeros((len(matrices), _SAMPLE_BYTES), np.uint8)
        for matrix, sample in zip(matrices, samples, strict=True):
            self.read(matrix, sample[: matrix.nbytes])
        return samples.tobytes()

    def weight_spans(self) -> list[tuple[int, int]]:
        """The address and the size of each allocation of weights."""
        slabs = (slab for slab in self.layout.slabs if slab.use in ("weights", "experts"))
        return [(self._buffers[slab].address, slab.nbytes) for slab in slabs]

    def bind(
        self,
        segment: Segment,
        profiler: int = 1,
        zone_of: Callable[[Node], int] = lambda _: 0,
        moved: Mapping[Storage, int] | None = None,
    ) -> _native.Segment:
        """The segment, ready to run for as long as this arena lives.

        `moved` gives the addresses of storage that is to lie elsewhere than the layout says.
        """
        bound = _native.Segment(self.device, segment.capacity, profiler)
        for node in segment.nodes:
            bound.add(type(node.op).__name__, self._fields(node.op, moved or {}), zone_of(node))
        return bound

    def _fields(self, record: Record, moved: Mapping[Storage, int]) -> tuple[object, ...]:
        return tuple(self._lower(value, moved) for value in vars(record).values())

    def _lower(self, value: object, moved: Mapping[Storage, int]) -> object:
        if isinstance(value, Record):
            return self._fields(value, moved)
        if isinstance(value, Address):
            return (moved.get(value.storage) or self.address(value.storage)) + value.offset
        return moved.get(value) or self.address(value) if isinstance(value, Storage) else value

    def _place(self, where: Pointer | Place) -> Place:
        if isinstance(where, Place):
            return where
        if isinstance(where, Address):
            place = self.layout.places[where.storage]
            return Place(place.slab, place.offset + where.offset)
        return self.layout.places[where]
