"""The tables of addresses through which the kernels find experts."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine_ext import _native
from engine_ext.graph.moe_layers import MoELayer
from engine_ext.graph.storage import Address, Port, Storage
from engine_ext.offload.directory import Directory
from engine_ext.placement import Tier

_FEW_BLOCKS = 4  # beyond this, one write of everything costs less than one for each


class Tables:
    """For each block, a row for each of an expert's matrices, and then one for the mirror.

    A row has an entry for each expert, null if it is not there, and then one for each staging slot.
    The host's rows are for the processor, and name the experts that are anywhere in RAM.
    """

    def __init__(self, device: _native.Device, blocks: Sequence[MoELayer], own: Tier, slots: int):
        self._blocks, self._own = blocks, own
        self._experts = blocks[0].routing.expert_count
        matrices = max(len(block.tables) for block in blocks)
        self._offsets = np.zeros((len(blocks), matrices), np.uint64)
        for offsets, block in zip(self._offsets, blocks, strict=True):
            offsets[: len(block.tables)] = block.offsets[:-1]
        self._rows = np.zeros((len(blocks), matrices + 1, self._experts + slots), np.uint64)
        self._host_rows = np.zeros((len(blocks), matrices, self._experts), np.uint64)
        self._port = Port(self._rows.nbytes)
        self._buffer = _native.Buffer(device, self._rows.nbytes, False)

    @property
    def nbytes(self) -> int:
        return self._rows.nbytes

    def on_device(self) -> dict[Storage, int]:
        """Where the plan's tables lie, and what `mirror` and `slots` point into."""
        return self._places(self._buffer.address, self._rows.strides) | {
            self._port: self._buffer.address
        }

    def on_host(self) -> dict[Storage, int]:
        return self._places(self._host_rows.ctypes.data, self._host_rows.strides)

    def mirror(self, block: int) -> Address:
        return Address(self._port, (block + 1) * self._rows.strides[0] - self._rows.strides[1])

    def slots(self, block: int) -> Address:
        return Address(self._port, block * self._rows.strides[0] + 8 * self._experts)

    def set_slots(self, first: int, stride: int) -> None:
        count = self._rows.shape[2] - self._experts
        slots = np.uint64(first) + np.uint64(stride) * np.arange(count, dtype=np.uint64)
        self._rows[:, :-1, self._experts :] = slots + self._offsets[:, :, None]
        self._buffer.write(0, self._rows)

    def follow(self, directory: Directory) -> None:
        """Take in what has moved. Runs that are queued after this see it."""
        if not len(moved := directory.take_moved()):
            return
        blocks, experts = np.divmod(moved, self._experts)
        tiers, starts = directory.tiers[moved, None], directory.addresses[moved, None]
        matrices = starts + self._offsets[blocks]
        in_ram = (tiers == Tier.MIRROR) | (tiers == Tier.RAM)
        self._host_rows[blocks, :, experts] = matrices * in_ram
        rows = np.hstack([matrices * (tiers == self._own), starts * (tiers == Tier.MIRROR)])
        changed = set(blocks[(self._rows[blocks, :, experts] != rows).any(axis=1)].tolist())
        self._rows[blocks, :, experts] = rows
        if len(changed) > _FEW_BLOCKS:
            self._buffer.write(0, self._rows)
        else:
            for block in changed:
                self.restore(block)

    def show(self, block: int, staged: Mapping[int, int], *, with_resident: bool) -> None:
        """Until `restore`, the block's kernels compute the staged experts and skip the rest."""
        rows = self._rows[block].copy() if with_resident else np.zeros_like(self._rows[block])
        starts = np.fromiter(staged.values(), np.uint64)
        rows[:-1, np.fromiter(staged, np.intp)] = starts + self._offsets[block, :, None]
        self._buffer.write(block * self._rows.strides[0], rows)

    def restore(self, block: int) -> None:
        self._buffer.write(block * self._rows.strides[0], self._rows[block])

    def _places(self, start: int, strides: tuple[int, ...]) -> dict[Storage, int]:
        return {
            table: start + index * strides[0] + matrix * strides[1]
            for index, block in enumerate(self._blocks)
            for matrix, table in enumerate(block.tables)
        }
