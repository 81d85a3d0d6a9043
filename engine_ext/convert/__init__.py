"""Imports a safetensors checkpoint as a GGUF file, without torch and in bounded memory.

Whatever the GGUF could not express faithfully is refused.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from engine_ext.convert.config import (
    CONFIG_FILE,
    model_metadata,
    read_config,
    rope_factors,
    sampling_metadata,
)
from engine_ext.convert.documents import Document
from engine_ext.convert.projector import PROCESSOR_FILE, plan_projector, projector_metadata
from engine_ext.convert.quantise import ENCODERS
from engine_ext.convert.safetensors import (
    INDEX_FILE,
    SINGLE_FILE,
    find_tensors,
    is_plain_name,
)
from engine_ext.convert.tensors import Recipe, Source, plan_tensors
from engine_ext.convert.vocabulary import VOCABULARY_FILES, vocabulary_metadata
from engine_ext.errors import EngineError, ModelFileError
from engine_ext.weights.formats import Format, format_named
from engine_ext.weights.metadata import Value
from engine_ext.weights.writer import Piece, TensorData, write_gguf

__all__ = [
    "QUANTS",
    "check_config",
    "check_vocabulary",
    "checkpoint_files",
    "import_checkpoint",
    "projector_path",
]

_FILE_TYPES = {"F16": 1, "Q8_0": 7, "Q4_0": 2}  # general.file_type
QUANTS = tuple(_FILE_TYPES)

_GENERATION_FILE = "generation_config.json"
# Small matrices. A router's rounding would change its choices, and other engines expect the
# embeddings of a vision tower in F32.
_KEPT_EXACT = ("ffn_gate_inp.weight", "patch_embd.weight", "position_embd.weight")
_F16_LIMIT = float(np.finfo(np.float16).max)


def checkpoint_files(listing: Iterable[str]) -> list[str]:
    """Which of a repository's files an import needs: none if it has no safetensors weights."""
    names = {name for name in listing if is_plain_name(name)}
    if SINGLE_FILE in names:
        weights = [SINGLE_FILE]
    elif INDEX_FILE in names:
        shards = (name for name in names if name.endswith(".safetensors"))
        weights = [INDEX_FILE, *sorted(name for name in shards if name.startswith("model"))]
    else:
        return []
    documents = (CONFIG_FILE, _GENERATION_FILE, PROCESSOR_FILE, *VOCABULARY_FILES)
    return [name for name in documents if name in names] + weights


def check_config(folder: Path) -> None:
    """Refuse a model from its config.json alone, before its weights are downloaded."""
    config = read_config(folder)
    model_metadata(config)
    rope_factors(config)


def check_vocabulary(folder: Path) -> None:
    """Refuse a model for its tokenizer, from every file but the weights."""
    generation = Document.read(folder / _GENERATION_FILE, optional=True)
    vocabulary_metadata(folder, read_config(folder), generation)


def projector_path(out: Path) -> Path:
    """Where the projector of the model at `out` is written."""
    return out.with_name(f"mmproj-{out.name}")


def import_checkpoint(
    folder: Path, out: Path, quant: str = "Q8_0", progress: Callable[[float], None] | None = None
) -> None:
    """Write `out`, and the projector of a model that sees, whole or not at all.

    `progress` gets the share done, and may raise to cancel.
    """
    if quant not in QUANTS:
        raise EngineError(f"A model can be imported as {', '.join(QUANTS)}, but not as {quant}.")
    try:
        _import(folder, out, quant, progress or (lambda _: None))
    except OSError as error:
        raise ModelFileError(
            f"{out.name} could not be made from {folder} ({error.strerror}): "
            "check the free space and the permissions of both places."
        ) from error


def _import(folder: Path, out: Path, quant: str, progress: Callable[[float], None]) -> None:
    progress(0)
    config = read_config(folder)
    factors = rope_factors(config)
    metadata: dict[str, Value] = {
        "general.architecture": config.architecture,
        "general.type": "model",
        "general.file_type": _FILE_TYPES[quant],
        "general.quantization_version": 2,
        **model_metadata(config),
    }
    source = Source(find_tensors(folder))
    recipes = plan_tensors(config, source)
    tower = plan_projector(config, source)
    source.check_all_used()
    generation = Document.read(folder / _GENERATION_FILE, optional=True)
    metadata |= sampling_metadata(generation) | vocabulary_metadata(folder, config, generation)

    encode = _Encoder(recipes + tower, progress)
    tensors = []
    if factors is not None:
        f32 = format_named("F32").id
        tensors.append(
            TensorData("rope_freqs.weight", f32, factors.shape, factors.nbytes, [factors])
        )
    output = recipes[-1] if recipes[-1].name == "output.weight" else recipes[0]
    tensors += [encode(each, quant, makes_logits=each is output) for each in recipes]
    with ExitStack() as undo:
        if tower:  # first, so that the model is never seen without it
            keys = projector_metadata(folder, config) | {"general.file_type": _FILE_TYPES["F16"]}
            write_gguf(projector_path(out), keys, [encode(each, "F16") for each in tower])
            undo.callback(projector_path(out).unlink)
        write_gguf(out, metadata, tensors)
        undo.pop_all()


class _Encoder:
    """Makes tensors of recipes, and reports progress as their pieces are written."""

    def __init__(self, recipes: list[Recipe], progress: Callable[[float], None]) -> None:
        self._done, self._total = 0, sum(math.prod(recipe.shape) for recipe in recipes)
        self._progress = progress

    def __call__(self, recipe: Recipe, quant: str, *, makes_logits: bool = False) -> TensorData:
        format = _choose_format(recipe, quant, makes_logits=makes_logits)
        nbytes = format.row_bytes(math.prod(recipe.shape))
        pieces = self._pieces(recipe, format)
        return TensorData(recipe.name, format.id, recipe.shape[::-1], nbytes, pieces)

    def _pieces(self, recipe: Recipe, format: Format) -> Iterator[Piece]:
        for values in recipe.pieces():
            # Also false for NaN. The quantised types keep their scales in F16.
            if not -_F16_LIMIT <= values.min() <= values.max() <= _F16_LIMIT:
                raise ModelFileError(
                    f"The weights for {recipe.name} are not all finite and within the range of "
                    "F16: download the model again, or look for a GGUF file of it."
                )
            yield ENCODERS[format.name](values)
            self._done += values.size
            self._progress(self._done / self._total)


def _choose_format(recipe: Recipe, quant: str, *, makes_logits: bool) -> Format:
    if len(recipe.shape) == 1 or recipe.name.endswith(_KEPT_EXACT):
        return format_named("F32")
    format = format_named("Q8_0" if makes_logits and quant == "Q4_0" else quant)
    return format_named("F16") if recipe.shape[-1] % format.block_values else format
