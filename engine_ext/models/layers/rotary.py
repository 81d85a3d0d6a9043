"""Rotary positions: plain, interleaved over time, row and column, and stretched to a longer
context by one factor, by a factor for each pair (Llama 3, LongRoPE), or by YaRN.
"""

import math

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.graph.storage import Constant
from engine_ext.weights.metadata import printable
from engine_ext.weights.reading import TensorReader

USUAL_BASE = 10_000


def head_size(model: ModelWeights) -> int:
    even_share = model.size("embedding_length") // model.size("attention.head_count")
    return model.size("attention.key_length", even_share)


def rotary_angles(
    net: Recorder, model: ModelWeights, *, gain: float | None = None, growth: float = 0
) -> Rows:
    """Each token's cosines and sines, which all the layers share.

    They are `gain` times as large, by default as the file's scaling asks, and larger by `growth`
    for each e-fold of the original context.
    """
    base = model.number("rope.freq_base", USUAL_BASE)
    plain = _frequencies(model, model.size("rope.dimension_count", head_size(model)), base)
    stretched, factors = plain * _slowing(model, plain, base), _factors(net, model, len(plain))

    def frequencies(reader: TensorReader) -> NDArray[np.float32]:
        return np.asarray(stretched / factors.make(reader) if factors else stretched, np.float32)

    return net.rope_angles(
        Constant(4 * len(plain), frequencies),
        _axes(model, len(plain)),
        gain or _gain(model),
        growth=growth,
        period=_original_context(model) if growth else 1,
    )


def sliding_angles(net: Recorder, model: ModelWeights) -> Rows:
    """For sliding layers with a rotation of their own, which no longer context stretches."""
    width = model.size("rope.dimension_count_swa", head_size(model))
    plain = _frequencies(model, width, model.number("rope.freq_base_swa", USUAL_BASE))
    frequencies = Constant(4 * len(plain), lambda _: plain.astype(np.float32))
    return net.rope_angles(frequencies, _axes(model, len(plain)))


def yarn_gain(model: ModelWeights, slope: float = 0.1) -> float:
    """What YaRN multiplies queries and keys by, to keep attention as sharp in a longer context."""
    return 1 + slope * math.log(max(_stretch(model), 1)) if _scaling(model) == "yarn" else 1


def _frequencies(model: ModelWeights, width: int, base: float) -> NDArray[np.float64]:
    model.require(width % 2 == 0 and width <= 4096 and base > 1, "rotary positions")
    return base ** -(np.arange(0, width, 2) / width)


def _axes(model: ModelWeights, pairs: int) -> Constant:
    sections = [*model.integers("rope.dimension_sections"), 0, 0, 0]
    turns = [pair % 3 if pair < 3 * sections[pair % 3] else 0 for pair in range(pairs)]
    return Constant(4 * pairs, lambda _: np.array(turns, np.int32))


def _scaling(model: ModelWeights) -> str:
    scaling = model.file.metadata.text(model.key("rope.scaling.type"), "linear")
    if scaling not in ("none", "linear", "yarn", "longrope"):
        model.refuse(
            f"it stretches its context with {printable(scaling)}, which Arclight lacks, "
            "so choose the model's ordinary version"
        )
    return scaling


def _stretch(model: ModelWeights) -> float:
    stretches = _scaling(model) in ("linear", "yarn")
    return (model.optional("rope.scaling.factor") if stretches else 0) or 1


def _original_context(model: ModelWeights) -> int:
    return model.size("rope.scaling.original_context_length", model.size("context_length"))


def _slowing(model: ModelWeights, plain: NDArray[np.float64], base: float) -> NDArray[np.float64]:
    """YaRN slows only the pairs that turn seldom within the original context."""
    pairs, share = len(plain), np.ones_like(plain)
    if _scaling(model) == "yarn":
        low, high = (
            pairs * math.log(_original_context(model) / (math.tau * turns), base)
            for turns in (
                model.optional("rope.scaling.yarn_beta_fast") or 32,
                model.optional("rope.scaling.yarn_beta_slow") or 1,
            )
        )
        if model.flag("rope.scaling.yarn_truncate", default=True):
            low, high = math.floor(low), math.ceil(high)
        low, high = max(low, 0), min(high, 2 * pairs - 1)
        ramp = np.clip((np.arange(pairs) - low) / (high - low or 0.001), 0, 1)
        share = 1 - (1 - ramp) * model.number("rope.scaling.yarn_ext_factor", 1)
    return 1 - share + share / _stretch(model)


def _gain(model: ModelWeights) -> float:
    gain = yarn_gain(model)
    if slope := model.optional("rope.scaling.yarn_log_multiplier"):
        gain /= yarn_gain(model, slope / 10)
    if stated := model.optional("rope.scaling.yarn_attn_factor"):
        # Converters put two settings under this key: the gain itself, which is never below 1, and
        # a factor that lowers it.
        gain = stated if stated >= 1 else gain * stated
    return gain * model.number("rope.scaling.attn_factor", 1)


def _factors(net: Recorder, model: ModelWeights, pairs: int) -> Constant | None:
    """What each frequency is divided by. A cache cannot change LongRoPE's midway, so those go by
    the context's size and not by the sequence's length.
    """
    if "rope_factors_long" in model or _scaling(model) == "longrope":
        short, long = (model.vector(f"rope_factors_{each}", pairs) for each in ("short", "long"))
        return long if net.context > _original_context(model) else short
    return model.vector("rope_freqs", pairs) if "rope_freqs" in model else None
