"""One file for each kind of vision tower. It becomes a projector file beside the model."""

from collections.abc import Callable

from engine_ext.convert.towers import gemma4, muse_glimmer, pixtral, qwen3vl, siglip
from engine_ext.convert.towers.tower import Tower

# By the `model_type` of a config that holds both a tower's and a language model's.
TOWERS: dict[str, Callable[[Tower], None]] = {
    "gemma3": siglip.plan_gemma3,
    "gemma4": gemma4.plan_gemma4,
    "gemma4_unified": gemma4.plan_gemma4_unified,
    "idefics3": siglip.plan_idefics3,
    "lfm2_vl": siglip.plan_lfm2,
    "mistral3": pixtral.plan_pixtral,
    "muse_glimmer": muse_glimmer.plan_muse_glimmer,
    "smolvlm": siglip.plan_idefics3,
    **dict.fromkeys(
        ("qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe", "qwen4", "qwen4_moe", "qwen4_exp"),
        qwen3vl.plan_qwen3vl,
    ),
}
