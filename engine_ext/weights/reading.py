"""Reads the contents of tensors, by positional reads that release the GIL."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine_ext import _native
from engine_ext.errors import ModelFileError
from engine_ext.weights.formats import Format
from engine_ext.weights.header import TensorInfo


class TensorReader:
    """Keeps the files that it has read from open. Several threads may use it at once."""

    def __init__(self, *, scattered: bool = False) -> None:
        self._scattered = scattered
        self._files: dict[Path, _native.File] = {}

    def read_into(
        self, path: Path, offsets: Sequence[int] | NDArray[np.uint64], out: NDArray[np.uint8]
    ) -> None:
        """Fill `out` with a piece from each offset, all of one length."""
        try:
            if path not in self._files:
                self._files[path] = _native.File(path, self._scattered)
            self._files[path].read(np.asarray(offsets, np.uint64), out)
        except _native.FileError as error:
            raise ModelFileError(
                f"{path.name} cannot be read ({error}): check its drive, and load the model again."
            ) from None

    def floats(self, tensor: TensorInfo) -> NDArray[np.float32]:
        """All of a tensor's values, in one dimension."""
        blocks = np.empty(tensor.nbytes, np.uint8)
        self.read_into(tensor.path, [tensor.offset], blocks)
        return dequantize(tensor.format, blocks)

    def rows(
        self, tensor: TensorInfo, indices: NDArray[np.int64], out: NDArray[np.float32] | None = None
    ) -> NDArray[np.float32]:
        """Some rows of a matrix, which may be far larger than memory."""
        row_bytes = tensor.format.row_bytes(tensor.shape[0])
        blocks = np.empty(len(indices) * row_bytes, np.uint8)
        offsets = indices.astype(np.uint64) * np.uint64(row_bytes) + np.uint64(tensor.offset)
        self.read_into(tensor.path, offsets, blocks)
        return dequantize(tensor.format, blocks, out).reshape(len(indices), -1)


def dequantize(
    format: Format, blocks: NDArray[np.uint8], out: NDArray[np.float32] | None = None
) -> NDArray[np.float32]:
    """The values of whole blocks, in one dimension."""
    count = blocks.size // format.block_bytes * format.block_values
    values = np.empty(count, np.float32) if out is None else out.reshape(count)
    _native.dequantize(format.id, blocks, values)
    return values
