"""Qwen2, Qwen3 and Qwen3-VL, dense or with experts."""

from engine_ext.convert import blocks
from engine_ext.convert.config import Config
from engine_ext.convert.documents import Document, unsupported
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.rope import plan_rope
from engine_ext.convert.tensors import TensorScope

_ROUTED = ("_moe", "_next", "_exp")  # how the model types that have experts end


def plan_qwen3(config: Config, plan: Plan) -> None:
    document = config.document
    context, rope = document.count("max_position_embeddings"), plan_rope(config, plan)
    slides = document.get("use_sliding_window", bool, False)
    if slides and document.count("sliding_window", context) < context:
        raise unsupported("sliding-window attention")
    if plan.architecture.startswith("qwen3vl"):
        position_axes(plan, rope, [24, 20, 20])
    for layer in plan.layers(config):
        blocks.norms(layer, blocks.USUAL_NORMS, config.width)
        if plan.architecture == "qwen2":
            blocks.attention(layer.within("self_attn"), config, bias="qkv")
        else:
            blocks.attention(layer.within("self_attn"), config)
            blocks.head_norms(layer.within("self_attn"), config)
        feed_forward(layer.within("mlp"), config, plan)
    plan.last_norm(config)


def position_axes(plan: Plan, rope: Document, usual: list[int]) -> None:
    """How many of a head's pairs turn with time, with an image's rows, and with its columns."""
    rope.require({"mrope_interleaved": True})
    sections = rope.numbers("mrope_section", 3, usual)
    plan.set_list("rope.dimension_sections", [*(min(int(each), 4096) for each in sections), 0])


def feed_forward(scope: TensorScope, config: Config, plan: Plan) -> None:
    """Dense, or experts with or without a shared one."""
    document, width = config.document, config.width
    if not document.get("model_type", str).removesuffix("_text").endswith(_ROUTED):
        blocks.mlp(scope, width, document.count("intermediate_size"))
        return
    if not document.get("norm_topk_prob", bool, True):
        raise unsupported("expert weights that are not normalised")
    count = blocks.expert_settings(config, plan)
    plan.settings["expert_feed_forward_length"] = hidden = document.count("moe_intermediate_size")
    scope.copy("ffn_gate_inp", "gate", count, width)
    blocks.experts(scope.within("experts"), count, width, hidden)
    if document.fields.get("shared_expert_intermediate_size"):
        shared = document.count("shared_expert_intermediate_size")
        plan.settings["expert_shared_feed_forward_length"] = shared
        scope.copy("ffn_gate_inp_shexp", "shared_expert_gate", 1, width)
        blocks.mlp(scope.within("shared_expert"), width, shared, suffix="_shexp")


EVERY_LAYER = {"decoder_sparse_step": 1, "mlp_only_layers": []}
_VL = {"head_dim": 128, "rope_theta": 500_000}
MODEL_TYPES = {
    "qwen2": ModelType("qwen2", plan_qwen3, {"sliding_window": 4096}),
    "qwen3": ModelType("qwen3", plan_qwen3, {"sliding_window": 4096, "head_dim": 128}),
    "qwen3_moe": ModelType(
        "qwen3moe", plan_qwen3, {"sliding_window": 4096, "norm_topk_prob": False}, EVERY_LAYER
    ),
    "qwen3_vl_text": ModelType("qwen3vl", plan_qwen3, _VL),
    "qwen3_vl_moe_text": ModelType("qwen3vlmoe", plan_qwen3, _VL, EVERY_LAYER),
}
