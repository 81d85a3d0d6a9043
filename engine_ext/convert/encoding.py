"""Chooses each recipe's tensor type, and makes its bytes."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine_ext.convert.quantise import ENCODERS
from engine_ext.convert.tensors import Recipe
from engine_ext.errors import ModelFileError
from engine_ext.weights.formats import Format, format_named
from engine_ext.weights.writer import Piece, TensorData

# Small matrices. A router's rounding would change its choices, and other engines expect the
# embeddings of a vision tower, and those of positions and types, in F32.
_KEPT_EXACT = (
    ".bias",
    "ffn_gate_inp.weight",
    "ffn_gate_inp_shexp.weight",
    "conv1d.weight",
    "conv.weight",
    "ssm_a",
    "ssm_d",
    "ssm_norm.weight",
    "patch_embd.weight",
    "patch_embd.weight.1",
    "position_embd.weight",
    "token_types.weight",
    "cls.weight",
    "cls.output.weight",
)


class RecipeEncoder:
    """Makes tensors of recipes, and reports progress as their pieces are written."""

    def __init__(self, recipes: list[Recipe], progress: Callable[[float], None]) -> None:
        self._done, self._total = 0, sum(math.prod(recipe.shape) for recipe in recipes)
        self._progress = progress

    def __call__(self, recipe: Recipe, format: Format) -> TensorData:
        nbytes = format.row_bytes(math.prod(recipe.shape))
        pieces = self._pieces(recipe, format)
        return TensorData(recipe.name, format.id, recipe.shape[::-1], nbytes, pieces)

    def _pieces(self, recipe: Recipe, format: Format) -> Iterator[Piece]:
        for piece in recipe.packed[1]() if recipe.packed else _encoded(recipe, format):
            yield piece
            self._done += piece.nbytes // format.block_bytes * format.block_values
            self._progress(self._done / self._total)


def _encoded(recipe: Recipe, format: Format) -> Iterator[NDArray[Any]]:
    # The quantised types keep their scales in F16.
    limit = np.finfo(np.float32 if format.name == "F32" else np.float16).max.item()
    for values in recipe.pieces():
        if not -limit <= values.min() <= values.max() <= limit:  # also for NaN
            raise ModelFileError(
                f"The weights for {recipe.name} are not all finite and within the range of "
                "F16: download the model again, or look for a GGUF file of it."
            )
        yield ENCODERS[format.name](values)


def with_formats(recipes: list[Recipe], quant: str) -> Iterator[tuple[Recipe, Format]]:
    for recipe in recipes:
        makes_logits = recipe is recipes[-1 if recipes[-1].name == "output.weight" else 0]
        format = format_named("Q8_0" if makes_logits and quant == "Q4_0" else quant)
        if recipe.packed:
            format = format_named(recipe.packed[0])
        elif len(recipe.shape) == 1 or recipe.name.endswith(_KEPT_EXACT):
            format = format_named("F32")
        elif recipe.shape[-1] % format.block_values:
            format = format_named("F16")
        yield recipe, format
