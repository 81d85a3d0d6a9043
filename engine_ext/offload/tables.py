"""The tables of addresses through which the kernels find experts."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine_ext import _native
from engine_ext.graph.moe_layers import MoELayer
from engine_ext.graph.storage import Address, Port, Storage
from engine_ext.offload.directory import Directory
from engine_ext.placement import Tier

_FEW_LAYERS = 4  # beyond this, one write of everything costs less than one for each


class Tables:
    """For each layer, a row for each of an expert's matrices, and then one for the mirror.

    A row has an entry for each expert, null if it is not there, and then one for each staging slot.
    The host's rows are for the CPU, and name the experts that are anywhere in RAM.
    """

    def __init__(self, device: _native.Device, layers: Sequence[MoELayer], own: Tier, slots: int):
        self._layers, self._own = layers, own
        self._experts = layers[0].routing.expert_count
        matrices = max(len(layer.tables) for layer in layers)
        self._offsets = np.zeros((len(layers), matrices), np.uint64)
        for offsets, layer in zip(self._offsets, layers, strict=True):
            offsets[: len(layer.tables)] = layer.offsets[:-1]
        self._rows = np.zeros((len(layers), matrices + 1, self._experts + slots), np.uint64)
        self._host_rows = np.zeros((len(layers), matrices, self._experts), np.uint64)
        self._port = Port(self._rows.nbytes)
        self._buffer = _native.Buffer(device, self._rows.nbytes, False)

    @property
    def nbytes(self) -> int:
        return self._rows.nbytes

    def on_device(self) -> dict[Storage, int]:
        """Where the graph's tables lie, and what `mirror` and `slots` point into."""
        return self._places(self._buffer.address, self._rows.strides) | {
            self._port: self._buffer.address
        }

    def on_host(self) -> dict[Storage, int]:
        return self._places(self._host_rows.ctypes.data, self._host_rows.strides)

    def mirror(self, layer: int) -> Address:
        return Address(self._port, (layer + 1) * self._rows.strides[0] - self._rows.strides[1])

    def slots(self, layer: int) -> Address:
        return Address(self._port, layer * self._rows.strides[0] + 8 * self._experts)

    def set_slots(self, first: int, stride: int) -> None:
        count = self._rows.shape[2] - self._experts
        slots = np.uint64(first) + np.uint64(stride) * np.arange(count, dtype=np.uint64)
        self._rows[:, :-1, self._experts :] = slots + self._offsets[:, :, None]
        self._buffer.write(0, self._rows)

    def follow(self, directory: Directory) -> None:
        """Take in what has moved. Runs that are queued after this see it."""
        if not len(moved := directory.take_moved()):
            return
        layers, experts = np.divmod(moved, self._experts)
        tiers, starts = directory.tiers[moved, None], directory.addresses[moved, None]
        matrices = starts + self._offsets[layers]
        in_ram = (tiers == Tier.MIRROR) | (tiers == Tier.RAM)
        self._host_rows[layers, :, experts] = matrices * in_ram
        rows = np.hstack([matrices * (tiers == self._own), starts * (tiers == Tier.MIRROR)])
        changed = set(layers[(self._rows[layers, :, experts] != rows).any(axis=1)].tolist())
        self._rows[layers, :, experts] = rows
        if len(changed) > _FEW_LAYERS:
            self._buffer.write(0, self._rows)
        else:
            for layer in changed:
                self.restore(layer)

    def show(self, layer: int, staged: Mapping[int, int], *, with_resident: bool) -> None:
        """Until `restore`, the layer's kernels compute the staged experts and skip the rest."""
        rows = self._rows[layer].copy() if with_resident else np.zeros_like(self._rows[layer])
        starts = np.fromiter(staged.values(), np.uint64)
        rows[:-1, np.fromiter(staged, np.intp)] = starts + self._offsets[layer, :, None]
        self._buffer.write(layer * self._rows.strides[0], rows)

    def restore(self, layer: int) -> None:
        self._buffer.write(layer * self._rows.strides[0], self._rows[layer])

    def _places(self, start: int, strides: tuple[int, ...]) -> dict[Storage, int]:
        return {
            table: start + index * strides[0] + matrix * strides[1]
            for index, layer in enumerate(self._layers)
            for matrix, table in enumerate(layer.tables)
        }
