"""Granite 3 and 4: dense, with experts, and with Mamba-2."""

from engine_ext.convert import blocks
from engine_ext.convert.config import Config
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.rope import plan_rope
from engine_ext.convert.tensors import TensorScope

_SCALES = {
    "attention.scale": "attention_multiplier",
    "embedding_scale": "embedding_multiplier",
    "residual_scale": "residual_multiplier",
    "logit_scale": "logits_scaling",
}
_IS_MAMBA = {"mamba": True, "linear_attention": True, "attention": False, "full_attention": False}


def plan_granite(config: Config, plan: Plan) -> None:
    document, width = config.document, config.width
    plan_rope(config, plan)
    plan.settings |= {key: document.positive(name, 1) for key, name in _SCALES.items()}
    hidden, is_hybrid = document.count("intermediate_size"), plan.architecture == "granitehybrid"
    has_experts = plan.architecture != "granite" and document.fields.get("num_local_experts")
    count = blocks.expert_settings(config, plan) if has_experts else 0
    is_mamba = _hybrid_settings(config, plan) if is_hybrid else [False] * config.layers
    for layer, recurs in zip(plan.layers(config), is_mamba, strict=True):
        blocks.norms(layer, blocks.USUAL_NORMS, width)
        if recurs:
            conv_bias = document.get("mamba_conv_bias", bool, True)
            blocks.mamba2(layer.within("mamba"), plan, width, conv_bias=conv_bias)
        else:
            blocks.attention(layer.within("self_attn"), config, adjacent_pairs=True)
        if count:
            moe = layer.within("block_sparse_moe")
            moe.copy("ffn_gate_inp", "router.layer", count, width)
            blocks.stacked_experts(moe, count, width, hidden, "input_linear", "output_linear")
        if is_hybrid:
            _shared_mlp(layer.within("shared_mlp"), config, "_shexp" if count else "")
        elif not count:
            blocks.mlp(layer.within("mlp"), width, hidden)
    plan.last_norm(config)


def _hybrid_settings(config: Config, plan: Plan) -> list[bool]:
    """Gives which layers are Mamba's."""
    document = config.document
    blocks.check_time_steps(config)
    is_mamba = config.layer_kinds(_IS_MAMBA, [True] * config.layers)
    plan.set_list("attention.head_count_kv", [0 if each else config.kv_heads for each in is_mamba])
    plan.set_counts(
        document,
        {
            "expert_shared_feed_forward_length": "shared_intermediate_size",
            "ssm.conv_kernel": "mamba_d_conv",
            "ssm.state_size": "mamba_d_state",
            "ssm.group_count": "mamba_n_groups",
            "ssm.time_step_rank": "mamba_n_heads",
        },
    )
    plan.settings["ssm.inner_size"] = document.count("mamba_expand") * config.width
    rotates = document.get("position_embedding_type", str, "") == "rope"
    plan.settings["rope.scaling.finetuned"] = rotates
    return is_mamba


def _shared_mlp(scope: TensorScope, config: Config, suffix: str) -> None:
    width, hidden = config.width, config.document.count("shared_intermediate_size")
    both = scope.take("input_linear", 2 * hidden, width)
    scope.add(f"ffn_gate{suffix}", (hidden, width), [both.take(0, hidden)])
    scope.add(f"ffn_up{suffix}", (hidden, width), [both.take(hidden, hidden)])
    scope.copy(f"ffn_down{suffix}", "output_linear", width, hidden)


MODEL_TYPES = {
    "granite": ModelType("granite", plan_granite),
    "granitemoe": ModelType("granitemoe", plan_granite, {"num_local_experts": 8}),
    "granitemoehybrid": ModelType(
        "granitehybrid",
        plan_granite,
        {"num_local_experts": 8, "mamba_d_conv": 4, "mamba_expand": 2, "mamba_n_groups": 1},
    ),
}
