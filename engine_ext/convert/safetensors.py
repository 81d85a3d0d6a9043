"""Finds and reads the tensors of a safetensors checkpoint, in one file or in shards."""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine_ext.convert.documents import Document, damaged, file_size, unsupported
from engine_ext.errors import ModelFileError
from engine_ext.weights.metadata import printable

SINGLE_FILE = "model.safetensors"
INDEX_FILE = "model.safetensors.index.json"
MAX_HEADER_BYTES = 32 << 20

_STORAGE: dict[str, np.dtype[Any]] = {
    "F32": np.dtype("<f4"),
    "F16": np.dtype("<f2"),
    "BF16": np.dtype("<u2"),
    "U8": np.dtype("u1"),  # blocks of MXFP4
    "I64": np.dtype("<i8"),  # the constants of a hash
}
FLOAT_TYPES = ("F32", "F16", "BF16")


@dataclass(frozen=True)
class StoredTensor:
    path: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]  # slowest axis first

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * _STORAGE[self.dtype].itemsize

    @property
    def columns(self) -> int:
        return (1, *self.shape)[-1]

    def rows(self, first: int, count: int) -> NDArray[np.float32]:
        values = self.raw(first, count)
        if self.dtype == "BF16":
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)

    def raw(self, first: int, count: int) -> NDArray[Any]:
        """Some rows as they are stored, counting through all axes but the last.

        They are read and not mapped, so that memory use stays at one piece.
        """
        storage, columns = _STORAGE[self.dtype], self.columns
        values = np.empty((count, columns), storage)
        with self.path.open("rb") as file:
            file.seek(self.offset + first * columns * storage.itemsize)
            if file.readinto(values.data) != values.nbytes:
                raise damaged(self.path.name, "it became shorter while it was read")
        return values


def find_tensors(folder: Path) -> dict[str, StoredTensor]:
    # The single file comes first, as it does in transformers.
    if (folder / SINGLE_FILE).exists() or not (folder / INDEX_FILE).exists():
        return read_header(folder / SINGLE_FILE)
    places = Document.read(folder / INDEX_FILE).part("weight_map")
    tensors: dict[str, StoredTensor] = {}
    for name in sorted({places.get(tensor, str) for tensor in places.fields}):
        if not is_plain_name(name):
            raise damaged(INDEX_FILE, f"{printable(name)} is not a file in its folder")
        shard = read_header(folder / name)
        if repeated := shard.keys() & tensors.keys():
            raise damaged(name, f"{printable(min(repeated))} is also in another shard")
        tensors |= shard
    return tensors


def is_plain_name(name: str) -> bool:
    """Whether a name stays inside the checkpoint's folder, on any system."""
    return 0 < len(name.encode("utf-8", "replace")) < 256 and (
        name.isprintable() and not set(name) & set("/\\:")
    )


def read_header(path: Path) -> dict[str, StoredTensor]:
    size = file_size(path)
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if not 2 <= length <= MAX_HEADER_BYTES:
            raise ModelFileError(f"{path.name} is not a safetensors file: download it again.")
        if 8 + length > size:
            raise ModelFileError(f"{path.name} is cut short in its header: download it again.")
        header = Document.parse(file.read(length), path.name)
    tensors = {
        name: _entry(header.part(name), printable(name), path, 8 + length)
        for name in header.fields
        if name != "__metadata__" and not name.endswith(".position_ids")  # BERT's: 0, 1, 2…
    }
    spans = sorted((tensor.offset, tensor.offset + tensor.nbytes) for tensor in tensors.values())
    if any(end > start for (_, end), (start, _) in itertools.pairwise(spans)):
        raise damaged(path.name, "two tensors overlap")
    if spans and spans[-1][1] > size:
        raise ModelFileError(
            f"{path.name} is cut short ({size:,} of {spans[-1][1]:,} bytes): download it again."
        )
    return tensors


def _entry(entry: Document, name: str, path: Path, data_start: int) -> StoredTensor:
    dtype = entry.get("dtype", str)
    if dtype not in _STORAGE:
        raise unsupported(f"the tensor {name} in the type {printable(dtype)}")
    shape, span = entry.get("shape", list), entry.get("data_offsets", list)
    are_sizes = all(type(each) is int and 0 <= each < 1 << 60 for each in (*shape, *span))
    if not are_sizes or len(shape) > 8 or len(span) != 2:
        raise damaged(path.name, f"the shape or place of {name} is not valid")
    tensor = StoredTensor(path, data_start + span[0], dtype, tuple(shape))
    if span[1] - span[0] != tensor.nbytes:
        raise damaged(path.name, f"the size of {name} does not fit its shape")
    return tensor
