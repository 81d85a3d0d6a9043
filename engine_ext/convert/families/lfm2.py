"""LFM2, dense or with experts."""

from engine_ext.convert import blocks
from engine_ext.convert.config import Config
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.rope import plan_rope
from engine_ext.convert.tensors import TensorScope

_MLP = {"gate": "w1", "up": "w3", "down": "w2"}


def plan_lfm2(config: Config, plan: Plan) -> None:
    document, width = config.document, config.width
    plan_rope(config, plan)
    listed = document.get("full_attn_idxs", list, [*range(config.layers)])
    usual = [index in listed for index in range(config.layers)]
    attends = config.layer_kinds({"full_attention": True, "conv": False}, usual)
    plan.set_list("attention.head_count_kv", [config.kv_heads * each for each in attends])
    plan.settings["shortconv.l_cache"] = taps = document.count("conv_L_cache", 3)
    dense, hidden = (
        config.layers,
        document.count(document.first("block_ff_dim", "intermediate_size")),
    )
    if plan.architecture == "lfm2moe":
        blocks.sigmoid_router_settings(config, plan)
        plan.settings["leading_dense_block_count"] = dense = document.amount("num_dense_layers", 2)
    elif document.get("block_auto_adjust_ff_dim", bool, True):
        hidden = int(document.positive("block_ffn_dim_multiplier", 1) * (2 * hidden // 3))
        hidden += -hidden % document.count("block_multiple_of", 256)
    plan.settings["feed_forward_length"] = hidden

    for index, layer in enumerate(plan.layers(config)):
        blocks.norms(layer, {"attn_norm": "operator_norm", "ffn_norm": "ffn_norm"}, width)
        if attends[index]:
            attention = layer.within("self_attn")
            blocks.attention(attention, config, output="out_proj")
            names = {"attn_q_norm": "q_layernorm", "attn_k_norm": "k_layernorm"}
            blocks.norms(attention, names, config.head_size)
        else:
            conv = layer.within("conv", "shortconv")
            conv.copy("in_proj", "in_proj", 3 * width, width)
            conv.add("conv", (width, taps), [conv.take("conv", width, 1, taps)])
            conv.copy("out_proj", "out_proj", width, width)
        if index < dense:
            blocks.mlp(layer.within("feed_forward"), width, hidden, _MLP)
        else:
            _experts(layer.within("feed_forward"), config, plan)
    plan.root.copy("token_embd_norm", "model.embedding_norm", width)


def _experts(scope: TensorScope, config: Config, plan: Plan) -> None:
    count, hidden = plan.size("expert_count"), plan.size("expert_feed_forward_length")
    scope.copy("ffn_gate_inp", "gate", count, config.width)
    if config.document.get("use_expert_bias", bool, True):
        scope.copy("exp_probs_b.bias", "expert_bias", count)
    blocks.experts(scope.within("experts"), count, config.width, hidden, _MLP)


_DEFAULTS = {"norm_eps": 1e-5, "rope_theta": 1e6, "tie_word_embeddings": True}
MODEL_TYPES = {
    "lfm2": ModelType("lfm2", plan_lfm2, _DEFAULTS, {"conv_bias": False}),
    "lfm2_moe": ModelType("lfm2moe", plan_lfm2, _DEFAULTS, {"conv_bias": False}),
}
