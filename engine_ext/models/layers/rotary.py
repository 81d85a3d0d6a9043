"""Rotary positions: plain, with Llama 3's factors, and interleaved over time, row and column."""

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.graph.storage import Constant
from engine_ext.weights.metadata import printable
from engine_ext.weights.reading import TensorReader


def head_size(model: ModelWeights) -> int:
    even_share = model.size("embedding_length") // model.size("attention.head_count")
    return model.size("attention.key_length", even_share)


def rotary_angles(net: Recorder, model: ModelWeights) -> Rows:
    """Each token's cosines and sines, which all the layers share."""
    width = model.size("rope.dimension_count", head_size(model))
    model.require(width % 2 == 0, "rotary positions")
    base, stretch = model.number("rope.freq_base", 10000), _stretch(model)
    factors = model.vector("rope_freqs", width // 2) if "rope_freqs" in model else None
    sections = [*model.integers("rope.dimension_sections"), 0, 0, 0]

    def frequencies(reader: TensorReader) -> NDArray[np.float32]:
        plain = base ** -(np.arange(0, width, 2) / width) / stretch
        return np.asarray(plain / factors.make(reader) if factors else plain, np.float32)

    def axes(_: TensorReader) -> NDArray[np.int32]:
        turns = [pair % 3 if pair < 3 * sections[pair % 3] else 0 for pair in range(width // 2)]
        return np.array(turns, np.int32)

    return net.rope_angles(Constant(2 * width, frequencies), Constant(2 * width, axes))


def _stretch(model: ModelWeights) -> float:
    metadata = model.file.metadata
    scaling = metadata.text(model.key("rope.scaling.type"), "linear")
    if scaling not in ("none", "linear"):
        model.refuse(
            f"it stretches its context with {printable(scaling)}, which Arclight lacks, "
            "so choose the model's ordinary version"
        )
    if scaling == "none" or metadata.number(model.key("rope.scaling.factor"), 0) == 0:
        return 1
    return model.number("rope.scaling.factor")
