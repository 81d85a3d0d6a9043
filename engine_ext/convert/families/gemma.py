"""Gemma 3 and 4."""

from dataclasses import replace

from engine_ext.convert import blocks
from engine_ext.convert.config import Config
from engine_ext.convert.documents import unsupported
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.rope import plan_rope
from engine_ext.convert.tensors import PLUS_ONE, TensorScope

_PERIOD = 6
_EXPERT_NORMS = {
    "post_ffw_norm_1": "post_feedforward_layernorm_1",
    "pre_ffw_norm_2": "pre_feedforward_layernorm_2",
    "post_ffw_norm_2": "post_feedforward_layernorm_2",
    "ffn_gate_inp.scale": "router.scale",
}


def plan_gemma3(config: Config, plan: Plan) -> None:
    document = config.document
    plan_rope(config, plan)
    _common_settings(config, plan, document.count("sliding_window_pattern", _PERIOD))
    plan.settings["attention.scale"] = document.positive("query_pre_attn_scalar") ** -0.5
    for layer in plan.layers(config):
        blocks.norms(layer, blocks.SANDWICH_NORMS, config.width, PLUS_ONE)
        blocks.attention(layer.within("self_attn"), config)
        blocks.head_norms(layer.within("self_attn"), config, PLUS_ONE)
        blocks.mlp(layer.within("mlp"), config.width, document.count("intermediate_size"))
    plan.last_norm(config, PLUS_ONE)


def plan_gemma4(config: Config, plan: Plan) -> None:
    document, width = config.document, config.width
    slides, full = _common_settings(config, plan, _PERIOD), _full_layers(config)
    if slides[-1]:
        raise unsupported("a last layer that slides")
    plan_rope(config, plan, full.head_size)
    sharing, own_inputs = (
        document.amount(key, 0) for key in ("num_kv_shared_layers", "hidden_size_per_layer_input")
    )
    plan.settings |= {
        **dict.fromkeys(("attention.key_length", "attention.value_length"), full.head_size),
        **dict.fromkeys(
            ("attention.key_length_swa", "attention.value_length_swa"), config.head_size
        ),
        "rope.dimension_count_swa": config.head_size,
        "attention.shared_kv_layers": sharing,
        "attention.whole_images": document.fields.get("use_bidirectional_attention") == "vision",
        "embedding_length_per_layer_input": own_inputs,
    }
    if full.kv_heads != config.kv_heads:
        plan.set_list("attention.head_count_kv", [(config if s else full).kv_heads for s in slides])
    hidden = [document.count("intermediate_size")] * config.layers
    if sharing and document.get("use_double_wide_mlp", bool, False):
        hidden[-sharing:] = [2 * each for each in hidden[-sharing:]]
        plan.set_list("feed_forward_length", hidden)

    for index, layer in enumerate(plan.layers(config)):
        blocks.norms(layer, blocks.SANDWICH_NORMS, width)
        layer.copy("layer_output_scale", "layer_scalar", 1)
        keys_are_values = not slides[index] and document.get("attention_k_eq_v", bool, False)
        parts = "" if index >= config.layers - sharing else "k" if keys_are_values else "kv"
        _attention(layer.within("self_attn"), config if slides[index] else full, parts)
        blocks.mlp(layer.within("mlp"), width, hidden[index])
        if document.get("enable_moe_block", bool, False):
            _experts(layer, config, plan)
        if own_inputs:
            layer.copy("inp_gate", "per_layer_input_gate", own_inputs, width)
            layer.copy("proj", "per_layer_projection", width, own_inputs)
            layer.copy("post_norm", "post_per_layer_input_norm", width)
    if own_inputs:
        model, wide = plan.root.within("model"), config.layers * own_inputs
        model.copy("per_layer_token_embd", "embed_tokens_per_layer", config.vocabulary, wide)
        model.copy("per_layer_model_proj", "per_layer_model_projection", wide, width)
        model.copy("per_layer_proj_norm", "per_layer_projection_norm", own_inputs)
    plan.last_norm(config)


def _common_settings(config: Config, plan: Plan, period: int) -> list[bool]:
    """Gives which layers slide."""
    document, slides = config.document, config.sliding_layers(period)
    if document.fields.get("use_bidirectional_attention") in (True, "all"):
        raise unsupported("attention to later tokens")
    local = document.part("rope_parameters").part("sliding_attention")
    local.require({"rope_type": "default"})
    base = local.positive("rope_theta", document.positive("rope_local_base_freq", 10_000))
    plan.settings["rope.freq_base_swa"] = base
    plan.set_counts(document, {"attention.sliding_window": "sliding_window"})
    plan.set_list("attention.sliding_window_pattern", slides)
    if "final_logit_softcapping" in document:
        plan.settings["final_logit_softcapping"] = document.positive("final_logit_softcapping")
    return slides


def _full_layers(config: Config) -> Config:
    """Their sizes, which newer configs give for each of those layers, and the last is one."""
    document = config.document
    kv_heads = config.kv_heads
    if document.get("attention_k_eq_v", bool, False):
        kv_heads = document.count("num_global_key_value_heads", kv_heads)
    size, layers = document.count("global_head_dim", 512, 4096), document.part("per_layer_config")
    if layers.fields:
        last = layers.part(max(layers.fields, key=lambda key: key.zfill(8)))
        size = last.count("head_dim", config.head_size, 4096)
        kv_heads = last.count("num_key_value_heads", config.kv_heads)
    return replace(config, head_size=size, kv_heads=kv_heads)


def _attention(scope: TensorScope, config: Config, parts: str) -> None:
    """`parts` has the letters of the projections for KV that the layer uses."""
    size, width = config.head_size, config.width
    scope.copy("attn_q", "q_proj", config.heads * size, width)
    scope.copy("attn_q_norm", "q_norm", size)
    scope.copy("attn_output", "o_proj", width, config.heads * size)
    for part in parts:
        scope.copy(f"attn_{part}", f"{part}_proj", config.kv_heads * size, width)
    if parts:
        scope.copy("attn_k_norm", "k_norm", size)
    else:
        scope.drop("k_proj.", "v_proj.", "k_norm.")


def _experts(layer: TensorScope, config: Config, plan: Plan) -> None:
    document, width = config.document, config.width
    count = blocks.expert_settings(config, plan, "top_k_experts")
    hidden = document.count(document.first("expert_intermediate_size", "moe_intermediate_size"))
    plan.settings["expert_feed_forward_length"] = hidden
    blocks.norms(layer, _EXPERT_NORMS, width)
    layer.copy("ffn_gate_inp", "router.proj", count, width)
    layer.copy("ffn_down_exps.scale", "router.per_expert_scale", count)
    layer.copy("ffn_gate_up_exps", "experts.gate_up_proj", count, 2 * hidden, width)
    layer.copy("ffn_down_exps", "experts.down_proj", count, width, hidden)


_DEFAULTS = {
    "num_attention_heads": 8,
    "num_key_value_heads": 4,
    "head_dim": 256,
    "max_position_embeddings": 131072,
    "tie_word_embeddings": True,
    "rope_theta": 1e6,
    "eos_token_id": 1,
    "bos_token_id": 2,
}
_FIXED = {
    "hidden_act": "gelu_pytorch_tanh",
    "hidden_activation": "gelu_pytorch_tanh",
    "attn_logit_softcapping": None,
}
_GEMMA4_DEFAULTS = _DEFAULTS | {
    "vocab_size": 262144,
    "sliding_window": 512,
    "rope_scaling": {"rope_type": "proportional", "partial_rotary_factor": 0.25},
}
MODEL_TYPES = {
    "gemma3_text": ModelType(
        "gemma3",
        plan_gemma3,
        _DEFAULTS | {"vocab_size": 262208, "sliding_window": 4096, "query_pre_attn_scalar": 256},
        _FIXED,
    ),
    "gemma4_text": ModelType(
        "gemma4", plan_gemma4, _GEMMA4_DEFAULTS | {"hidden_size_per_layer_input": 256}, _FIXED
    ),
    "gemma4_unified_text": ModelType("gemma4", plan_gemma4, _GEMMA4_DEFAULTS, _FIXED),
}
