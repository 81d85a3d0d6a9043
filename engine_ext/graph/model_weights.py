"""A model file as a model's code sees it: settings and weights by their short names."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NoReturn

import numpy as np

from engine_ext.errors import ModelFileError
from engine_ext.graph.storage import Constant, Run
from engine_ext.weights.header import TensorInfo
from engine_ext.weights.metadata import printable
from engine_ext.weights.model_file import ModelFile
from engine_ext.weights.ollama import COMPANIONS

_MAX_SIZE = 1 << 24
# For engines that round activations, keys and values to small floats.
_ACTIVATION_SCALES = (".input_scale", ".k_scale", ".v_scale")


@dataclass(frozen=True)
class Weight:
    """A matrix made of runs of the file's rows. Joining and slicing cost nothing at run time."""

    runs: tuple[Run, ...]

    @property
    def rows(self) -> int:
        return sum(run.count for run in self.runs)

    @staticmethod
    def join(parts: Iterable["Weight"]) -> "Weight":
        """One matrix whose outputs are those of `parts`, in order."""
        return Weight(tuple(run for part in parts for run in part.runs))

    def take(self, first: int, count: int) -> "Weight":
        """`count` of the rows."""
        runs = []
        for run in self.runs:
            start, end = max(first, 0), min(first + count, run.count)
            if start < end:
                runs.append(replace(run, first=run.first + start, count=end - start))
            first -= run.count
        return Weight(tuple(runs))

    def deal(self, *counts: int) -> list["Weight"]:
        """A matrix for each of `counts`. So many rows go to each in turn, until none is left."""
        rounds, starts = range(0, self.rows, sum(counts)), accumulate(counts, initial=0)
        return [
            Weight.join(self.take(first + start, count) for first in rounds)
            for start, count in zip(starts, counts, strict=False)
        ]


@dataclass(frozen=True)
class ModelWeights:
    """The whole model, or one layer of it. Whatever it hands out has been checked."""

    file: ModelFile
    prefix: str = ""
    index: int | None = None  # the layer's
    used: set[str] = field(default_factory=set)  # the names of tensors, and keys

    def layer(self, index: int) -> "ModelWeights":
        return replace(self, prefix=f"blk.{index}.", index=index)

    def refuse(self, cause: str) -> NoReturn:
        raise ModelFileError(f"{self.file.path.name} cannot be run: {cause}.")

    def require(self, holds: bool, subject: str) -> None:
        """Refuse the file unless `holds`. The kernels trust the sizes, so this guards memory."""
        if not holds:
            where = "" if self.index is None else f" in layer {self.index}"
            self.refuse(f"the sizes of its {subject}{where} do not agree, so download it again")

    def key(self, name: str) -> str:
        self.used.add(key := f"{self.file.architecture}.{name}")
        return key

    def size(self, name: str, default: int | None = None) -> int:
        """A setting that counts something, and so is at least 1. Layers may each have their own."""
        metadata, key = self.file.metadata, self.key(name)
        if self.is_per_layer(name):
            value = self.of_layer(name)
        else:
            value = metadata.integer(key) if default is None else metadata.integer(key, default)
        if not 1 <= value <= _MAX_SIZE:
            self.refuse(f"it gives {key} as {value:,}, so download it again")
        return value

    def number(self, name: str, default: float | None = None) -> float:
        """A setting that scales something, and so is above 0."""
        metadata, key = self.file.metadata, self.key(name)
        value = metadata.number(key) if default is None else metadata.number(key, default)
        if not 1e-30 < value < 1e30:
            self.refuse(f"it gives {key} as {value}, so download it again")
        return value

    def optional(self, name: str) -> float:
        """The same, or 0 if the file does without it."""
        return self.number(name) if self.file.metadata.number(self.key(name), 0) else 0

    def flag(self, name: str, *, default: bool) -> bool:
        return self.file.metadata.flag(self.key(name), default)

    def is_per_layer(self, name: str) -> bool:
        return isinstance(self.file.metadata.get(self.key(name)), np.ndarray)

    def of_layer(self, name: str) -> int:
        """This layer's value in a list, or for the whole model the largest."""
        values = self.integers(name)
        self.require((self.index or 0) < len(values), "layers")
        return max(values) if self.index is None else values[self.index]

    def layer_count(self) -> int:
        """Without the draft head, which follows the layers and is counted among them."""
        drafting = self.file.metadata.integer(self.key("nextn_predict_layers"), 0)
        self.require(0 <= drafting < self.size("block_count"), "layers")
        return self.size("block_count") - drafting

    def integers(self, name: str) -> list[int]:
        """A list of settings; empty if the file has none."""
        return self.file.metadata.integers(self.key(name), [])

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def tensor(self, name: str) -> TensorInfo:
        tensor = self._find(name)
        if tensor is None:
            self.refuse(f"it lacks the tensor {self.prefix}{name}, so download it again")
        self.require(math.prod(tensor.shape) > 0, f"tensor {name}")
        self.used.add(tensor.name)
        return tensor

    def ignore(self, *names: str) -> None:
        """Tensors that some files hold, though the model has no use for them."""
        self.used.update(tensor.name for name in names if (tensor := self._find(name)))

    def vector(self, name: str, size: int, scale: float = 1) -> Constant:
        """A small tensor, as floats."""
        tensor = self.tensor(name)
        self.require(math.prod(tensor.shape) == size, f"tensor {name}")
        return Constant(4 * size, lambda reader: reader.floats(tensor) * np.float32(scale))

    def matrix(self, *names: str, fused: str | None = None) -> Weight:
        """The named matrices joined by rows, or the one that some converters store them as."""
        if fused is not None and fused in self:
            names = (fused,)
        return Weight(tuple(self._whole(name) for name in names))

    def check_all_used(self) -> None:
        """A tensor that we would ignore means a variant that we would run wrongly."""
        for name in self.file.tensors.keys() - self.used:
            kind, number, *_ = (*name.split("."), "")
            is_draft_head = kind == "blk" and number == str(self.layer_count())
            is_apart = is_draft_head or name.startswith(COMPANIONS)
            if not (is_apart or name.endswith(_ACTIVATION_SCALES)):
                self.refuse_tensor(name)

    def refuse_tensor(self, name: str) -> NoReturn:
        self.refuse(
            f"it is a variant of {self.file.architecture} with a tensor that Arclight "
            f"does not know ({printable(name)}), so choose another file"
        )

    def _find(self, name: str) -> TensorInfo | None:
        tensors = self.file.tensors
        return tensors.get(f"{self.prefix}{name}.weight") or tensors.get(self.prefix + name)

    def _whole(self, name: str) -> Run:
        tensor = self.tensor(name)
        rows = (*tensor.shape, 1)[1]
        bias = self.tensor(f"{name}.bias") if f"{name}.bias" in self else None
        outputs = math.prod(tensor.shape[1:])
        self.require(bias is None or math.prod(bias.shape) == outputs, f"tensor {name}")
        # A router's is Gemma's, and scales its input.
        is_scaled = f"{name}.scale" in self and name != "ffn_gate_inp"
        return Run(tensor, 0, rows, bias, self.tensor(f"{name}.scale") if is_scaled else None)
