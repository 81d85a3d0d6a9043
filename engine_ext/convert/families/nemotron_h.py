"""Nemotron-H and Nemotron 3."""

from engine_ext.convert import blocks
from engine_ext.convert.config import Config
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.tensors import TensorScope

_LETTERS = {
    **dict.fromkeys(("mamba", "linear_attention"), "M"),
    **dict.fromkeys(("attention", "full_attention"), "*"),
    "mlp": "-",
    "moe": "E",
}


def plan_nemotron_h(config: Config, plan: Plan) -> None:
    document, width, pattern = config.document, config.width, _pattern(config)
    blocks.check_time_steps(config)
    plan.set_counts(
        document,
        {
            "ssm.conv_kernel": "conv_kernel",
            "ssm.state_size": "ssm_state_size",
            "ssm.group_count": "n_groups",
            "ssm.time_step_rank": "mamba_num_heads",
        },
    )
    plan.settings |= {
        "ssm.inner_size": document.count("mamba_num_heads") * document.count("mamba_head_dim"),
        "attention.layer_norm_epsilon": plan.settings["attention.layer_norm_rms_epsilon"],
        "rope.scaling.finetuned": False,
    }
    hidden = document.count("moe_intermediate_size" if "E" in pattern else "intermediate_size")
    for layer, letter in zip(plan.layers(config), pattern, strict=True):
        layer.copy("attn_norm", "norm", width)
        mixer = layer.within("mixer")
        if letter == "M":
            blocks.mamba2(mixer, plan, width, conv_bias=document.get("use_conv_bias", bool, True))
        elif letter == "*":
            blocks.attention(mixer, config, adjacent_pairs=True)
        elif letter == "E":
            _experts(mixer, config, plan)
        else:
            blocks.mlp(mixer, width, document.count("intermediate_size"), blocks.UNGATED)
    plan.root.copy("output_norm", "model.norm_f", width)
    letters = [*pattern]
    if "mtp.layers.0.eh_proj" in plan.root:
        _draft_head(config, plan)
        letters.append("*E")
    plan.set_list("attention.head_count_kv", [config.kv_heads * ("*" in x) for x in letters])
    plan.set_list("feed_forward_length", [hidden * (x[-1] in "E-") for x in letters])


def _pattern(config: Config) -> str:
    """A letter for each layer."""
    document = config.document
    key = document.first("hybrid_override_pattern", "layers_block_type")
    if key == "layers_block_type":
        pattern = "".join(_LETTERS.get(str(each), "?") for each in document.get(key, list))
    else:
        pattern = document.get(key, str)
    if len(pattern) != config.layers or not set(pattern) <= set(_LETTERS.values()):
        raise document.invalid(key)
    return pattern


def _experts(scope: TensorScope, config: Config, plan: Plan) -> None:
    document, width = config.document, config.width
    plan.architecture, count = "nemotron_h_moe", blocks.sigmoid_router_settings(config, plan)
    shared = document.count("moe_shared_expert_intermediate_size")
    plan.settings |= {"expert_shared_feed_forward_length": shared, "expert_shared_count": 1}
    scope.copy("ffn_gate_inp", "gate", count, width)
    scope.copy("exp_probs_b.bias", "gate.e_score_correction_bias", count)
    blocks.mlp(scope.within("shared_experts"), width, shared, blocks.UNGATED, "_shexp")
    latent, hidden = (
        document.count("moe_latent_size", width),
        plan.size("expert_feed_forward_length"),
    )
    if "moe_latent_size" in document:
        plan.settings["moe_latent_size"] = latent
        scope.copy("ffn_latent_down", "fc1_latent_proj", latent, width)
        scope.copy("ffn_latent_up", "fc2_latent_proj", width, latent)
    blocks.experts(scope.within("experts"), count, latent, hidden, blocks.UNGATED)


def _draft_head(config: Config, plan: Plan) -> None:
    width = config.width
    first, second = (plan.draft_head(config, f"mtp.layers.{each}") for each in range(2))
    names = {"nextn.enorm": "enorm", "nextn.hnorm": "hnorm", "attn_norm": "norm"}
    blocks.norms(first, names, width)
    first.copy("nextn.eh_proj", "eh_proj", width, 2 * width)
    blocks.attention(first.within("mixer"), config, adjacent_pairs=True)
    names = {"post_attention_norm": "norm", "nextn.shared_head_norm": "final_layernorm"}
    blocks.norms(second, names, width)
    _experts(second.within("mixer"), config, plan)


MODEL_TYPES = {
    "nemotron_h": ModelType(
        "nemotron_h",
        plan_nemotron_h,
        {"head_dim": 128, "layer_norm_epsilon": 1e-5, "conv_kernel": 4, "n_groups": 8},
        {"mlp_hidden_act": "relu2", "mamba_hidden_act": "silu", "sliding_window": None},
    )
}
