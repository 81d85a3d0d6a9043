"""GLM-4.7-Flash, which GGUF files under DeepSeek's architecture."""

from engine_ext.convert import blocks
from engine_ext.convert.config import Config
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.rope import plan_rope
from engine_ext.convert.tensors import Change, TensorScope


def plan_glm(config: Config, plan: Plan) -> None:
    document = config.document
    turned, rank = document.count("qk_rope_head_dim", most=4096), document.count("kv_lora_rank")
    plan_rope(config, plan, turned)
    blocks.sigmoid_router_settings(config, plan)
    kinds = document.get("mlp_layer_types", list, [])
    dense = kinds.count("dense") if kinds else document.amount("first_k_dense_replace", 1)
    plan.settings |= {
        "attention.head_count_kv": 1,
        "attention.kv_lora_rank": rank,
        "attention.key_length": rank + turned,
        "attention.value_length": rank,
        "attention.key_length_mla": document.count("qk_nope_head_dim") + turned,
        "attention.value_length_mla": document.count("v_head_dim"),
        "leading_dense_block_count": dense,
        "expert_shared_count": document.count("n_shared_experts", 1),
    }
    for index, layer in enumerate(plan.layers(config)):
        _layer(layer, config, plan, is_dense=index < dense)
    plan.last_norm(config)
    if f"model.layers.{config.layers}.eh_proj" in plan.root:
        head = plan.draft_head(config, f"model.layers.{config.layers}")
        _layer(head, config, plan, is_dense=False)
        names = {
            f"nextn.{name.replace('.', '_')}": name
            for name in ("enorm", "hnorm", "shared_head.norm")
        }
        blocks.norms(head, names, config.width)
        head.copy("nextn.eh_proj", "eh_proj", config.width, 2 * config.width)
        head.drop("embed_tokens.", "shared_head.head.")  # copies of the model's


def _layer(layer: TensorScope, config: Config, plan: Plan, *, is_dense: bool) -> None:
    width, mlp = config.width, layer.within("mlp")
    blocks.norms(layer, blocks.USUAL_NORMS, width)
    _attention(layer.within("self_attn"), config, plan)
    if is_dense:
        blocks.mlp(mlp, width, config.document.count("intermediate_size"))
        return
    count, hidden = plan.size("expert_count"), plan.size("expert_feed_forward_length")
    mlp.copy("ffn_gate_inp", "gate", count, width)
    mlp.copy("exp_probs_b.bias", "gate.e_score_correction_bias", count)
    blocks.experts(mlp.within("experts"), count, width, hidden)
    shared = hidden * plan.size("expert_shared_count")
    blocks.mlp(mlp.within("shared_experts"), width, shared, suffix="_shexp")


def _attention(scope: TensorScope, config: Config, plan: Plan) -> None:
    document, width, heads = config.document, config.width, config.heads
    rank, content, turned, value = (
        document.count(key)
        for key in ("kv_lora_rank", "qk_nope_head_dim", "qk_rope_head_dim", "v_head_dim")
    )
    if "q_lora_rank" in document:
        plan.settings["attention.q_lora_rank"] = low = document.count("q_lora_rank")
        scope.copy("attn_q_a", "q_a_proj", low, width)
        scope.copy("attn_q_a_norm", "q_a_layernorm", low)
        scope.copy("attn_q_b", "q_b_proj", heads * (content + turned), low)
    else:
        scope.copy("attn_q", "q_proj", heads * (content + turned), width)
    scope.copy("attn_kv_a_mqa", "kv_a_proj_with_mqa", rank + turned, width)
    scope.copy("attn_kv_a_norm", "kv_a_layernorm", rank)
    step = content + value
    both = [scope.take("kv_b_proj", heads * step, rank)]
    scope.add("attn_k_b", (heads, rank, content), both, Change(lambda h: h[:content].T, step))
    scope.add("attn_v_b", (heads, value, rank), both, Change(lambda h: h[content:], step))
    scope.copy("attn_output", "o_proj", width, heads * value)


MODEL_TYPES = {
    "glm4_moe_lite": ModelType(
        "deepseek2",
        plan_glm,
        {"head_dim": 64, "rms_norm_eps": 1e-5, "q_lora_rank": 768, "routed_scaling_factor": 1.8},
        {"rope_interleave": True},
    )
}
