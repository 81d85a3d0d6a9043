"""What a GGUF file leaves unsaid because its architecture implies it, and what it says in vain."""

from dataclasses import replace

import numpy as np

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.weights.metadata import Value
from engine_ext.weights.model_file import ModelFile

# Where an architecture's default is not the shared layers'.
_IMPLIED: dict[str, dict[str, Value]] = {
    "deepseek2": {"expert_weights_norm": False},
    "gpt-oss": {"rope.scaling.yarn_truncate": False},
    "qwen3next": {"ssm.v_head_reordered": False},
}
# Each changes a model's results, so a file that sets one which we did not read is refused.
_DECISIVE = (
    "attention.clamp_kqv",
    "attention.max_alibi_bias",
    "attention.output_scale",
    "attention.rope_pattern",
    "attention.temperature_scale",
    "attention.value_scale",
    "attn_logit_softcapping",
    "final_logit_softcapping",
    "num_loops",
    "realtime_delay_tokens",
    "rope.scaling.alpha",
    "rope.section_order",
    "router_logit_softcapping",
    "swiglu_clamp",
    "swiglu_clamp_exp",
    "swiglu_clamp_shexp",
)


def with_implied(file: ModelFile) -> ModelFile:
    """The file with its settings and tensors where the shared layers look for them."""
    implied = dict(_IMPLIED.get(file.architecture, {}))
    if epsilon := file.metadata.number(f"{file.architecture}.attention.layer_norm_epsilon", 0):
        implied["attention.layer_norm_rms_epsilon"] = epsilon  # Nemotron's name for it
    keys = {f"{file.architecture}.{key}": value for key, value in implied.items()}
    file = replace(file, metadata=file.metadata.with_defaults(keys))
    if file.architecture in ("lfm2", "lfm2moe"):  # whose last norm is named for the embeddings
        return file.renamed(lambda name: name.replace("token_embd_norm", "output_norm"))
    return file


def check_all_followed(model: ModelWeights) -> None:
    for name in _DECISIVE:
        key = f"{model.file.architecture}.{name}"
        if key not in model.used and np.any(np.asarray(model.file.metadata.get(key, 0), bool)):
            model.refuse(
                f"it is a variant of {model.file.architecture} with a setting that Arclight does "
                f"not follow ({name}), so choose another file"
            )
