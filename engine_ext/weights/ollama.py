"""Gives the files that Ollama converts itself the names that llama.cpp's converter would have.

They hold their vision encoder too. Its tensors stay as they are, for `vision/` to find.
"""

import re
from collections.abc import Collection

import numpy as np

from engine_ext.errors import ModelFileError
from engine_ext.weights.metadata import Metadata, Value

# Beside the language model: encoders of images and sound, and a draft head as it was trained.
COMPANIONS = ("v.", "a.", "mm.", "mtp.", "model.vision_tower.")

_ARCHITECTURES = {
    "glm4moelite": "deepseek2",
    "gptoss": "gpt-oss",
    "nemotron_h_omni": "nemotron_h_moe",
}
_KEYS = {
    "rope.global.freq_base": "rope.freq_base",
    "rope.local.freq_base": "rope.freq_base_swa",
    "rope.scaling.beta_fast": "rope.scaling.yarn_beta_fast",
    "rope.scaling.beta_slow": "rope.scaling.yarn_beta_slow",
    "rope.scaling.mscale_all_dim": "rope.scaling.yarn_log_multiplier",
    "rope.scaling_beta": "attention.temperature_scale",
}
_TENSORS = {
    "gemma4": {"ffn_gate_inp.per_expert_scale": "ffn_down_exps.scale"},
    "gpt-oss": {"attn_out": "attn_output", "ffn_norm": "post_attention_norm"},
    "nemotron_h_moe": {"ffn_latent_in": "ffn_latent_down", "ffn_latent_out": "ffn_latent_up"},
    **{each: {"ssm_dt$": "ssm_dt.bias"} for each in ("qwen35", "qwen35moe", "qwen3next")},
}
# Where the file says "default", or nothing.
_SPLIT_RULES = {"glm4moelite": "glm4", "gptoss": "gpt-4o", "lfm2": "lfm2", "mistral3": "tekken"}


def translated(metadata: Metadata, tensors: Collection[str]) -> Metadata:
    """The keys of a file with these tensors. Those of any other converter come back as they are."""
    theirs = metadata.text("general.architecture")
    if theirs == "gptoss" and "blk.0.ffn_gate_up_exps.weight" in tensors:
        raise ModelFileError(
            f"{metadata.source} is Ollama's first form of gpt-oss, with its experts' rows mixed: "
            "run `ollama pull` for it again, or download a GGUF file of it."
        )
    ours = _ARCHITECTURES.get(theirs, theirs)
    keys = {_key(key, theirs, ours): value for key, value in metadata.items()}
    keys |= {"general.architecture": ours} | _vocabulary(metadata, theirs)
    wrong, missing = _settings(metadata, theirs, tensors)
    keys |= {f"{ours}.{key}": value for key, value in wrong.items()}
    defaults = {f"{ours}.{key}": value for key, value in missing.items()}
    return Metadata(keys, metadata.source).with_defaults(defaults)


def tensor_name(architecture: str, name: str) -> str:
    """`architecture` is the translated one."""
    for old, new in _TENSORS.get(architecture, {}).items():
        name = re.sub(rf"^(blk\.\d+\.){old}\b", rf"\g<1>{new}", name)
    return name


def _key(key: str, theirs: str, ours: str) -> str:
    architecture, _, name = key.partition(".")
    return f"{ours}.{_KEYS.get(name, name)}" if architecture == theirs else key


def _vocabulary(metadata: Metadata, theirs: str) -> dict[str, Value]:
    kind = metadata.text("tokenizer.ggml.model", "")
    if (theirs, kind) == ("gemma4", "llama"):
        return {"tokenizer.ggml.model": "gemma4"}
    is_unnamed = kind == "gpt2" and metadata.text("tokenizer.ggml.pre", "default") == "default"
    rule = _SPLIT_RULES.get(theirs)
    return {"tokenizer.ggml.pre": rule} if rule and is_unnamed else {}


def _settings(
    metadata: Metadata, theirs: str, tensors: Collection[str]
) -> tuple[dict[str, Value], dict[str, Value]]:
    """Those that the file has wrong, and those that it may lack."""
    wrong: dict[str, Value] = {}
    missing: dict[str, Value] = {}
    match theirs:
        case "gemma3" if "tokenizer.ggml.add_padding_token" in metadata or any(
            name.startswith(COMPANIONS) for name in tensors
        ):
            wrong = {"final_logit_softcapping": 0.0}  # Gemma 2's, which some files kept
            missing = {"attention.layer_norm_rms_epsilon": 1e-6, "rope.freq_base": 1e6}
            if metadata.integer("gemma3.context_length", 0) > 32768:  # all but the 1B
                missing["rope.scaling.factor"] = 8.0
        case "glm4moelite":
            wrong = {"attention.key_length_mla": metadata.integer(f"{theirs}.attention.key_length")}
        case "gptoss":
            missing = {"rope.scaling.type": "yarn"}
        case "mistral3" if not metadata.text("mistral3.rope.scaling.type", "none"):
            wrong = {"rope.scaling.type": "none"}
        case "qwen3vl" | "qwen3vlmoe":
            missing = {"rope.dimension_sections": np.array([24, 20, 20], np.int32)}
    return wrong, missing
