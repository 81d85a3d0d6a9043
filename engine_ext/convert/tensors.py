"""Says which rows of which checkpoint tensors make up each GGUF tensor."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine_ext.convert.documents import unsupported
from engine_ext.convert.quantise import Floats
from engine_ext.convert.safetensors import FLOAT_TYPES, StoredTensor
from engine_ext.errors import ModelFileError
from engine_ext.weights.metadata import printable

PIECE_VALUES = 1 << 18  # small enough for a piece's temporaries to stay in the cache

# GGUF names that end so have no ".weight".
_BARE = (".bias", ".scale", ".weight.1", "ssm_a", "ssm_d", "_min", "_max", "std_bias", "std_scale")


@dataclass(frozen=True)
class StoredRows:
    """Consecutive rows of a tensor, counted through all axes but the last."""

    stored: StoredTensor
    first: int
    count: int

    def take(self, first: int, count: int) -> "StoredRows":
        return StoredRows(self.stored, self.first + first, count)

    def pieces(self, step: int) -> Iterator[Floats]:
        step = step or max(1, PIECE_VALUES // self.stored.columns)
        for done in range(0, self.count, step):
            yield self.stored.rows(self.first + done, min(step, self.count - done))


@dataclass(frozen=True)
class Change:
    """What is done to the values, `step` rows at a time, or to any number of rows."""

    apply: Callable[[Floats], Floats]
    step: int = 0


UNCHANGED = Change(lambda values: values)
PLUS_ONE = Change(lambda weights: weights + 1)  # for norms that store their weight less 1
DECAY = Change(lambda logarithms: -np.exp(logarithms))


def interleaved(head_size: int) -> Change:
    """transformers rotates value i of a head with value i + half. Llama's GGUF layout puts the two
    side by side.
    """
    return Change(lambda rows: rows.reshape(2, head_size // 2, -1).swapaxes(0, 1), head_size)


@dataclass(frozen=True)
class Recipe:
    name: str
    shape: tuple[int, ...]  # slowest axis first
    sources: Sequence[StoredRows | Floats]
    change: Change = UNCHANGED
    # In place of sources: the format that the checkpoint has it in, and what gives its bytes.
    packed: tuple[str, Callable[[], Iterator[NDArray[np.uint8]]]] | None = None

    def pieces(self) -> Iterator[Floats]:
        for source in self.sources:
            step = self.change.step
            for piece in source.pieces(step) if isinstance(source, StoredRows) else iter([source]):
                yield np.ascontiguousarray(self.change.apply(piece))


class Source:
    """A checkpoint's tensors. A missing, misshapen or unexplained one refuses the checkpoint."""

    def __init__(self, stored: Mapping[str, StoredTensor]) -> None:
        self.unused = dict(stored)

    def rename(self, renamed: Callable[[str], str]) -> None:
        self.unused = {renamed(name): tensor for name, tensor in self.unused.items()}

    def drop(self, *prefixes: str) -> None:
        self.unused = {name: x for name, x in self.unused.items() if not name.startswith(prefixes)}

    def check_all_used(self) -> None:
        # Old checkpoints store the rotary frequencies, which follow from the config.
        if unused := [name for name in self.unused if not name.endswith("rotary_emb.inv_freq")]:
            raise unsupported(f"the tensor {printable(min(unused))}")

    def take(
        self, name: str, shape: tuple[int, ...], types: Sequence[str] = FLOAT_TYPES
    ) -> StoredRows:
        tensor = self.unused.pop(name, None)
        if tensor is None:
            raise ModelFileError(f"The checkpoint lacks the tensor {name}: download it again.")
        if tensor.dtype not in types:
            raise unsupported(f"the tensor {name} in the type {tensor.dtype}")
        if tensor.shape != shape:
            raise ModelFileError(
                f"The tensor {name} has the shape {list(tensor.shape)} where config.json implies "
                f"{list(shape)}: download the whole model again."
            )
        return StoredRows(tensor, 0, math.prod(shape[:-1]))

    def whole(self, target: str, name: str, shape: tuple[int, ...]) -> Recipe:
        return Recipe(target, shape, [self.take(name, shape)])

    def repeats(self, name: str, original: Recipe) -> bool:
        """Whether a tied tensor is absent or a mere copy, in which case it is dropped."""
        if name not in self.unused:
            return True
        tensor = self.unused[name]
        copy = self.whole(name, name, original.shape)
        if all(map(np.array_equal, copy.pieces(), original.pieces())):
            return True
        self.unused[name] = tensor
        return False


class ImaginedSource(Source):
    """Has whatever is taken from it, so that a model can be planned from its config alone."""

    def __init__(self) -> None:
        super().__init__({})

    def take(
        self, name: str, shape: tuple[int, ...], types: Sequence[str] = FLOAT_TYPES
    ) -> StoredRows:
        return StoredRows(StoredTensor(Path(name), 0, types[0], shape), 0, math.prod(shape[:-1]))


@dataclass(frozen=True)
class TensorScope:
    """Pairs a prefix of the checkpoint's names with one of the GGUF's, and gathers recipes.

    Names on both sides are given without their ".weight".
    """

    source: Source
    recipes: list[Recipe] = field(default_factory=list)
    stored_prefix: str = ""
    prefix: str = ""

    def within(self, name: str, target: str = "") -> "TensorScope":
        prefix = f"{self.prefix}{target}." if target else self.prefix
        return replace(self, stored_prefix=f"{self.stored_prefix}{name}.", prefix=prefix)

    def __contains__(self, name: str) -> bool:
        return self._stored_name(name) in self.source.unused

    def shape(self, name: str) -> tuple[int, ...]:
        """Empty if there is no such tensor."""
        return self.source.unused[self._stored_name(name)].shape if name in self else ()

    def take(self, name: str, *shape: int, types: Sequence[str] = FLOAT_TYPES) -> StoredRows:
        return self.source.take(self._stored_name(name), shape, types)

    def drop(self, *names: str) -> None:
        self.source.drop(*(self.stored_prefix + name for name in names))

    def target(self, name: str) -> str:
        return self.prefix + (name if name.endswith(_BARE) else f"{name}.weight")

    def add(
        self,
        target: str,
        shape: tuple[int, ...],
        sources: Sequence[StoredRows | Floats],
        change: Change = UNCHANGED,
    ) -> None:
        self.recipes.append(Recipe(self.target(target), shape, sources, change))

    def copy(
        self, target: str, name: str, *shape: int, bias: bool = False, change: Change = UNCHANGED
    ) -> None:
        self.add(target, shape, [self.take(name, *shape)], change)
        if bias:
            rows = self.take(f"{name}.bias", shape[0])
            self.add(f"{target}.bias", shape[:1], [rows], _for_bias(change))

    def _stored_name(self, name: str) -> str:
        name = self.stored_prefix + name
        return name if name in self.source.unused or name.endswith(".bias") else f"{name}.weight"


def _for_bias(change: Change) -> Change:
    """A bias is one row, whose values must move as the matrix's rows do."""
    if not change.step:
        return UNCHANGED
    return Change(
        lambda bias: np.stack([change.apply(each) for each in bias.reshape(-1, change.step, 1)])
    )
