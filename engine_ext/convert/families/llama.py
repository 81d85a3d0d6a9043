"""Llama, Mistral, Ministral 3 and Phi-3."""

from engine_ext.convert import blocks
from engine_ext.convert.config import Config
from engine_ext.convert.documents import unsupported
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.rope import plan_rope


def plan_llama(config: Config, plan: Plan) -> None:
    document = config.document
    rope = plan_rope(config, plan)
    context = document.count("max_position_embeddings")
    slides = document.get("model_type", str) != "llama"  # which pays that field no heed
    if slides and document.count("sliding_window", context) < context:
        raise unsupported("sliding-window attention")
    if plan.architecture == "mistral3" and rope.fields.get("llama_4_scaling_beta"):
        plan.settings["attention.temperature_scale"] = rope.positive("llama_4_scaling_beta")
        plan.set_counts(
            rope, {"rope.scaling.original_context_length": "original_max_position_embeddings"}
        )
    for layer in plan.layers(config):
        blocks.norms(layer, blocks.USUAL_NORMS, config.width)
        blocks.attention(layer.within("self_attn"), config, adjacent_pairs=True)
        blocks.mlp(layer.within("mlp"), config.width, document.count("intermediate_size"))
    plan.last_norm(config)


def plan_phi3(config: Config, plan: Plan) -> None:
    document, width, size = config.document, config.width, config.head_size
    hidden = document.count("intermediate_size")
    plan_rope(config, plan, partial=True)
    if "sliding_window" in document:
        plan.set_counts(document, {"attention.sliding_window": "sliding_window"})
    for layer in plan.layers(config):
        blocks.norms(layer, blocks.USUAL_NORMS, width)
        heads = config.heads + 2 * config.kv_heads
        layer.copy("attn_qkv", "self_attn.qkv_proj", heads * size, width)
        layer.copy("attn_output", "self_attn.o_proj", width, config.heads * size)
        layer.copy("ffn_up", "mlp.gate_up_proj", 2 * hidden, width)
        layer.copy("ffn_down", "mlp.down_proj", width, hidden)
    plan.last_norm(config)


MODEL_TYPES = {
    "llama": ModelType("llama", plan_llama),
    "mistral": ModelType("llama", plan_llama, {"sliding_window": 4096}),
    "ministral3": ModelType("mistral3", plan_llama, {"head_dim": 128, "rms_norm_eps": 1e-5}),
    "phi3": ModelType(
        "phi3", plan_phi3, {"rms_norm_eps": 1e-5, "original_max_position_embeddings": 4096}
    ),
}
