"""LoRA adapters in GGUF files, checked against the model that they are to change."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple, NoReturn

from engine_ext.config import Adapter
from engine_ext.errors import ModelFileError
from engine_ext.weights.metadata import printable
from engine_ext.weights.model_file import ModelFile, TensorInfo, open_model

MAX_RANK = 1024


class LowRank(NamedTuple):
    """What an adapter adds to a matrix: scale * b . a"""

    a: TensorInfo
    b: TensorInfo
    scale: float

    @property
    def rank(self) -> int:
        return self.a.shape[1]


Updates = Mapping[str, list[LowRank]]  # by the name of the model's tensor


def open_adapters(adapters: Iterable[Adapter], model: ModelFile) -> Updates:
    """From the headers alone. Raises `ModelFileError` for one that does not fit the model."""
    updates: dict[str, list[LowRank]] = {}
    for adapter in adapters:
        file = open_model(adapter.path)
        alpha = _checked_alpha(file, model)
        for name in sorted({name.rpartition(".")[0] for name in file.tensors}):
            a, b = _checked_pair(file, model, name)
            scale = adapter.scale * (alpha / a.shape[1] if alpha else 1)
            updates.setdefault(name, []).append(LowRank(a, b, scale))
    return updates


def refuse_target(update: LowRank) -> NoReturn:
    """For a tensor that is no plain matrix of the model's."""
    raise ModelFileError(
        f"{update.a.path.name} changes {printable(update.a.name.removesuffix('.lora_a'))}, and "
        "Arclight adapts neither embeddings, routed experts nor per-head matrices: merge the "
        "adapter into the model first."
    )


def _checked_alpha(file: ModelFile, model: ModelFile) -> float:
    metadata, name = file.metadata, file.path.name
    if metadata.text("adapter.type", "") != "lora" or not file.tensors:
        raise ModelFileError(f"{name} is not a LoRA adapter: choose one in the GGUF format.")
    if "adapter.alora.invocation_tokens" in metadata:
        raise ModelFileError(
            f"{name} is an activated LoRA, which Arclight cannot run: choose a plain one."
        )
    if file.architecture != model.architecture:
        raise _foreign(file, model, f"it is for {file.architecture}")
    if not math.isfinite(alpha := metadata.number("adapter.lora.alpha", 0)):
        raise ModelFileError(f"{name} is damaged (its alpha is {alpha}): download it again.")
    return alpha


def _checked_pair(file: ModelFile, model: ModelFile, name: str) -> tuple[TensorInfo, TensorInfo]:
    a, b = (file.tensors.get(f"{name}.lora_{part}") for part in "ab")
    if not (a and b):
        raise ModelFileError(
            f"{file.path.name} has a tensor that is not one of a LoRA pair ({printable(name)}): "
            "merge the adapter into the model first."
        )
    if (base := model.tensors.get(name)) is None:
        raise _foreign(file, model, f"the model has no {printable(name)}")
    if len(base.shape) != 2 or "token_embd" in name:
        refuse_target(LowRank(a, b, 1))
    (columns, rows), rank = base.shape, a.shape[-1]
    if (a.shape, b.shape) != ((columns, rank), (rank, rows)) or not 0 < rank <= MAX_RANK:
        raise _foreign(file, model, f"their {printable(name)} differ in size")
    return a, b


def _foreign(file: ModelFile, model: ModelFile, cause: str) -> ModelFileError:
    return ModelFileError(
        f"{file.path.name} is not an adapter for {model.path.name} ({cause}): choose one that "
        "was trained on this model."
    )
