"""Muse Glimmer."""

import numpy as np

from engine_ext.convert import blocks
from engine_ext.convert.config import Config
from engine_ext.convert.documents import unsupported
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.rope import plan_rope
from engine_ext.convert.tensors import PLUS_ONE

_PERIOD = 4


def plan_muse_glimmer(config: Config, plan: Plan) -> None:
    document, width, size = config.document, config.width, config.head_size
    base = plan_rope(config, plan).positive("rope_theta", 10_000)
    usual = [(config.layers - 1 - index) % _PERIOD != 0 for index in range(config.layers)]
    slides = config.layer_kinds({"sliding_attention": True, "full_attention": False}, usual)
    bases = document.get("layer_rope_theta", list, [base * each for each in usual])
    if bases != [base * each for each in slides]:
        raise unsupported("a rotation in other layers than the sliding ones")
    plan.set_list("attention.sliding_window_pattern", slides)
    plan.settings |= {
        "attention.sliding_window": document.count("sliding_window", 2048),
        "final_logit_softcapping": document.positive("final_logit_softcapping", 20),
        "logit_scale": document.positive("output_multiplier", 26**-0.5),
        "post_norm_epsilon": document.positive("post_norm_eps", 1e-8),
    }
    scale = document.positive("qk_scale_factor", 3.87)
    for layer in plan.layers(config):
        blocks.norms(layer, blocks.SANDWICH_NORMS, width, PLUS_ONE)
        blocks.attention(layer.within("self_attn"), config, adjacent_pairs=True)
        layer.copy("attn_gate", "self_attn.gate_proj", config.heads * size, width)
        layer.add("attn_q_norm", (size,), [np.full(size, scale, np.float32)])
        layer.add("attn_k_norm", (size,), [np.ones(size, np.float32)])
        blocks.mlp(layer.within("mlp"), width, document.count("intermediate_size"))
    plan.last_norm(config)


MODEL_TYPES = {
    "muse_glimmer_text": ModelType(
        "muse-glimmer",
        plan_muse_glimmer,
        {"head_dim": 128, "num_key_value_heads": 2, "rms_norm_eps": 1e-5},
        {"hidden_activation": "silu"},
    )
}
