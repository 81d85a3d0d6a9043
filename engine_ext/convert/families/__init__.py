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
from engine_ext.convert.plan import Family

# By transformers' `model_type`.
FAMILIES: dict[str, Family] = {
    name: family
    for module in (
        gemma,
        glm,
        gpt_oss,
        granite,
        lfm2,
        llama,
        muse_glimmer,
        nemotron_h,
        qwen3,
        qwen35,
        qwen4,
    )
    for name, family in module.FAMILIES.items()
}
