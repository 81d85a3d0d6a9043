"""gpt-oss. Its experts are published in MXFP4, and stay so."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from engine_ext.convert import blocks
from engine_ext.convert.config import CONFIG_FILE, Config
from engine_ext.convert.documents import damaged
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.rope import plan_rope
from engine_ext.convert.tensors import (
    Change,
    Recipe,
    TensorScope,
)

_BLOCK = 32
_HALVES = (slice(0, None, 2), slice(1, None, 2))  # a gate's row and an up's take turns


def plan_gpt_oss(config: Config, plan: Plan) -> None:
    document, width = config.document, config.width
    plan_rope(config, plan)
    count, hidden = blocks.expert_settings(config, plan), document.count("intermediate_size")
    plan.settings["expert_feed_forward_length"] = hidden
    plan.set_counts(document, {"attention.sliding_window": "sliding_window"})
    plan.set_list("attention.sliding_window_pattern", config.sliding_layers(2))
    for layer in plan.layers(config):
        layer.copy("attn_norm", "input_layernorm", width)
        blocks.attention(layer.within("self_attn"), config, bias="qkvo")
        layer.copy("attn_sinks", "self_attn.sinks", config.heads)
        layer.copy("post_attention_norm", "post_attention_layernorm", width)
        layer.copy("ffn_gate_inp", "mlp.router", count, width, bias=True)
        experts = layer.within("mlp.experts")
        if "quantization_config" in document:
            _mxfp4(experts, "gate_up_proj", (count, 2 * hidden, width), ("gate", "up"))
            _mxfp4(experts, "down_proj", (count, width, hidden), ("down",))
        else:
            blocks.transposed_experts(experts, count, width, hidden, _HALVES)
        both = experts.take("gate_up_proj_bias", count, 2 * hidden)
        experts.add("ffn_gate_exps.bias", (count, hidden), [both], Change(lambda b: b[:, 0::2]))
        experts.add("ffn_up_exps.bias", (count, hidden), [both], Change(lambda b: b[:, 1::2]))
        experts.copy("ffn_down_exps.bias", "down_proj_bias", count, width)
    plan.last_norm(config)


def _mxfp4(
    scope: TensorScope, name: str, shape: tuple[int, int, int], parts: tuple[str, ...]
) -> None:
    """The `parts` take turns among the rows."""
    count, rows, columns = shape
    blocks_a_row = columns // _BLOCK
    if columns % _BLOCK:
        raise damaged(CONFIG_FILE, "its experts' rows are not whole blocks")
    codes = scope.take(f"{name}_blocks", count, rows, blocks_a_row, _BLOCK // 2, types=["U8"])
    scales = scope.take(f"{name}_scales", count, rows, blocks_a_row, types=["U8"])

    def packed(turn: int) -> Iterator[NDArray[np.uint8]]:
        own = slice(turn, None, len(parts))
        for expert in range(count):
            exponents = scales.stored.raw(expert * rows, rows)[own, :, None]
            pairs = codes.stored.raw(expert * rows * blocks_a_row, rows * blocks_a_row)
            pairs = pairs.reshape(rows, blocks_a_row, -1)[own]
            # A byte holds two neighbours in the checkpoint, and in GGUF one of each half.
            values = np.stack([pairs & 15, pairs >> 4], axis=-1).reshape(*pairs.shape[:2], 2, -1)
            yield np.concatenate([exponents, values[:, :, 0] | values[:, :, 1] << 4], axis=-1)

    for turn, part in enumerate(parts):
        target, own_shape = scope.target(f"ffn_{part}_exps"), (count, rows // len(parts), columns)
        scope.recipes.append(Recipe(target, own_shape, [], packed=("MXFP4", partial(packed, turn))))


MODEL_TYPES = {
    "gpt_oss": ModelType(
        "gpt-oss",
        plan_gpt_oss,
        {"head_dim": 64, "rms_norm_eps": 1e-5, "rope_theta": 150_000, "sliding_window": 128},
        {"attention_bias": True, "swiglu_limit": 7, "swiglu_alpha": 1.702},
    )
}
