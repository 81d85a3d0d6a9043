"""One file for each family of language models, with its settings and its tensors' names."""

from engine_ext.convert.families import (
    gemma,
    glm,
    gpt_oss,
    granite,
    lfm2,
    llama,
    muse_glimmer,
    nemotron_h,
    qwen3,
    qwen4,
    qwen35,
)
from engine_ext.convert.plan import ModelType

# By transformers' `model_type`.
MODEL_TYPES: dict[str, ModelType] = {
    **gemma.MODEL_TYPES,
    **glm.MODEL_TYPES,
    **gpt_oss.MODEL_TYPES,
    **granite.MODEL_TYPES,
    **lfm2.MODEL_TYPES,
    **llama.MODEL_TYPES,
    **muse_glimmer.MODEL_TYPES,
    **nemotron_h.MODEL_TYPES,
    **qwen3.MODEL_TYPES,
    **qwen35.MODEL_TYPES,
    **qwen4.MODEL_TYPES,
}
