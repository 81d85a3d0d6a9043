"""Qwen3-Next, Qwen3.5 and 3.6: layers of a gated delta net, and some of gated attention."""

from collections.abc import Iterator

import numpy as np

from engine_ext.convert import blocks
from engine_ext.convert.config import CONFIG_FILE, Config
from engine_ext.convert.documents import damaged
from engine_ext.convert.families.qwen3 import EVERY_LAYER, feed_forward, position_axes
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.quantise import Floats
from engine_ext.convert.rope import plan_rope
from engine_ext.convert.tensors import DECAY, PLUS_ONE, Change, StoredRows, TensorScope

_NORMS = {"attn_norm": "input_layernorm", "post_attention_norm": "post_attention_layernorm"}
_DRAFT_NORMS = {
    "nextn.enorm": "pre_fc_norm_embedding",
    "nextn.hnorm": "pre_fc_norm_hidden",
    "nextn.shared_head_norm": "norm",
}
_RECURS = {"linear_attention": True, "full_attention": False, "indexed_attention": False}


def plan_qwen35(config: Config, plan: Plan) -> None:
    recurrent = hybrid_settings(config, plan)
    layers = list(plan.layers(config))
    if "mtp.fc" in plan.root:
        head = plan.draft_head(config, "mtp")
        blocks.norms(head, _DRAFT_NORMS, config.width, PLUS_ONE)
        head.copy("nextn.eh_proj", "fc", config.width, 2 * config.width)
        layers.append(head.within("layers.0"))
        recurrent.append(False)
    plan.set_list("attention.recurrent_layers", recurrent)
    for layer, recurs in zip(layers, recurrent, strict=True):
        blocks.norms(layer, _NORMS, config.width, PLUS_ONE)
        mix_and_feed_forward(layer, config, plan, recurs=recurs)
    plan.last_norm(config, PLUS_ONE)


def hybrid_settings(config: Config, plan: Plan) -> list[bool]:
    """Gives which layers are a delta net."""
    document, rope = config.document, plan_rope(config, plan, partial=True)
    if plan.architecture != "qwen3next":
        position_axes(plan, rope, [11, 11, 10])
    plan.set_counts(
        document,
        {
            "ssm.conv_kernel": "linear_conv_kernel_dim",
            "ssm.state_size": "linear_key_head_dim",
            "ssm.group_count": "linear_num_key_heads",
            "ssm.time_step_rank": "linear_num_value_heads",
            "full_attention_interval": "full_attention_interval",
        },
    )
    heads, interval = plan.size("ssm.time_step_rank"), plan.size("full_attention_interval")
    if heads % plan.size("ssm.group_count") or heads > 256:
        raise damaged(CONFIG_FILE, "its delta net's heads do not fit together")
    plan.settings["ssm.inner_size"] = heads * document.count("linear_value_head_dim")
    return config.layer_kinds(
        _RECURS, [(each + 1) % interval != 0 for each in range(config.layers)]
    )


def mix_and_feed_forward(layer: TensorScope, config: Config, plan: Plan, *, recurs: bool) -> None:
    if recurs:
        _delta_net(layer.within("linear_attn"), plan, config.width)
    else:
        blocks.attention(layer.within("self_attn"), config, gated=True)
        blocks.head_norms(layer.within("self_attn"), config, PLUS_ONE)
    feed_forward(layer.within("mlp"), config, plan)


def _delta_net(scope: TensorScope, plan: Plan, width: int) -> None:
    """Checkpoints keep the value heads of one key head together. GGUF deals them out, so that
    value head h goes with key head h mod their number, except in Qwen3-Next.
    """
    groups, heads, inner, taps = (
        plan.size(f"ssm.{key}")
        for key in ("group_count", "time_step_rank", "inner_size", "conv_kernel")
    )
    keys, size, is_next = (
        groups * plan.size("ssm.state_size"),
        inner // heads,
        plan.architecture == "qwen3next",
    )
    channels = 2 * keys + inner
    order = np.arange(heads) if is_next else np.arange(heads).reshape(groups, -1).T.ravel()

    def by_head(rows: StoredRows, before: int, size: int) -> list[StoredRows]:
        return [rows.take(0, before), *(rows.take(before + h * size, size) for h in order.tolist())]

    def columns(values: Floats) -> Floats:
        return values.reshape(len(values), heads, -1)[:, order]

    if is_next:
        stored = scope.take("in_proj_qkvz", channels + inner, width)
        q, k, v, z = _by_part(stored, groups, keys, keys, inner, inner)
        scope.add("attn_qkv", (channels, width), [*q, *k, *v])
        scope.add("attn_gate", (inner, width), z)
        scope.copy("ssm_ba", "in_proj_ba", 2 * heads, width)
    else:
        for target, name, before, each in (
            ("attn_qkv", "in_proj_qkv", 2 * keys, size),
            ("attn_gate", "in_proj_z", 0, size),
            ("ssm_beta", "in_proj_b", 0, 1),
            ("ssm_alpha", "in_proj_a", 0, 1),
        ):
            shape = (before + heads * each, width)
            scope.add(target, shape, by_head(scope.take(name, *shape), before, each))
    kernel = scope.take("conv1d", channels, 1, taps)
    scope.add("ssm_conv1d", (channels, taps), by_head(kernel, 2 * keys, size))
    scope.copy("ssm_a", "A_log", heads, change=Change(lambda each: DECAY.apply(columns(each))))
    scope.copy("ssm_dt.bias", "dt_bias", heads, change=Change(columns))
    scope.copy("ssm_norm", "norm", size)
    scope.copy("ssm_out", "out_proj", width, inner, change=Change(columns))


def _by_part(rows: StoredRows, groups: int, *totals: int) -> Iterator[list[StoredRows]]:
    """Of a matrix that holds all its parts for one key head, then for the next."""
    first = 0
    for count in (total // groups for total in totals):
        yield [
            rows.take(first + start, count) for start in range(0, rows.count, rows.count // groups)
        ]
        first += count


HYBRID_DEFAULTS = {"head_dim": 256, "linear_conv_kernel_dim": 4, "full_attention_interval": 4}
_DEFAULTS = HYBRID_DEFAULTS | {"partial_rotary_factor": 0.25}
MODEL_TYPES = {
    "qwen3_next": ModelType("qwen3next", plan_qwen35, _DEFAULTS, EVERY_LAYER),
    "qwen3_5_text": ModelType("qwen35", plan_qwen35, _DEFAULTS),
    "qwen3_5_moe_text": ModelType("qwen35moe", plan_qwen35, _DEFAULTS, EVERY_LAYER),
}
