"""The tiny models under the names that Ollama's converter, or its published files, give them."""

import re
from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.errors import ModelFileError
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.weights.model_file import open_model
from engine_ext.weights.reading import TensorReader
from engine_ext.weights.writer import write_gguf
from tests.support.gguf_files import copied_tensor, f32_tensor
from tests.support.seeing import PROJECTORS, reference_of, tiny_spans
from tests.support.tiny_models import TINY

CPU = EngineOptions(device="cpu", kv="f32", context=128)
# A fixture: patterns for its keys' and tensors' names, and keys to set or, with None, take out.
FORMS = {
    "gpt-oss": (
        {"^gpt-oss": "gptoss", "attn_output": "attn_out", "sinks.weight": "sinks"}
        | {"post_attention_norm": "ffn_norm"},
        {"general.architecture": "gptoss", "gptoss.rope.scaling.type": None}
        | {"gptoss.rope.scaling.yarn_truncate": None},
    ),
    "gemma3": (
        {"freq_base_swa": "local.freq_base", "rope.freq_base": "rope.global.freq_base"},
        {"gemma3.rope.scaling.type": None, "gemma3.rope.scaling.factor": None}
        | {"gemma3.context_length": 131072, "gemma3.final_logit_softcapping": 30.0}
        | {"gemma3.attention.layer_norm_rms_epsilon": None},
    ),
    "gemma4-moe": ({"ffn_down_exps.scale": "ffn_gate_inp.per_expert_scale"}, {}),
    "mistral3": (
        {"yarn_beta": "beta", "yarn_log_multiplier": "mscale_all_dim"}
        | {"attention.temperature_scale": "rope.scaling_beta"},
        {},
    ),
    "deepseek2": (
        {"^deepseek2": "glm4moelite"},
        {"general.architecture": "glm4moelite", "glm4moelite.attention.head_count_kv": 3}
        | {"glm4moelite.attention.key_length": 48, "glm4moelite.attention.key_length_mla": 576},
    ),
    "nemotron_h_moe": ({"latent_down": "latent_in", "latent_up": "latent_out"}, {}),
    "lfm2": ({"token_embd_norm": "output_norm"}, {"lfm2.feed_forward_length": 90}),
    "qwen35": (
        {"ssm_dt.bias": "ssm_dt"},
        {"qwen35.attention.head_count_kv": np.array([0, 1, 0, 1], np.uint32)}
        | {"qwen35.ssm.v_head_reordered": True},
    ),
    "qwen3next": ({"ssm_dt.bias": "ssm_dt"}, {}),
}


# The same for the tensors of the vision encoders that its files hold, and their further keys.
TOWERS = {
    "gemma3": (
        {"_embd": "_embedding", "post_ln": "post_layernorm", r"\.ln": ".layer_norm"}
        | {
            "attn_out": "attn_output",
            "ffn_up": "mlp.fc1",
            "ffn_down": "mlp.fc2",
            r"^mm\.": "mm.mm_",
        },
        {},
    ),
    "gemma4-small": ({}, {}),
    "mistral3": (
        {"patch_embd": "patch_conv", "pre_ln": "encoder_norm", "attn_out": "attn_output"}
        | {"ln1": "attn_norm", "ln2": "ffn_norm", r"^mm\.(\d)": r"mm.linear_\1"}
        | {"patch_merger": "patch_merger.merging_layer", "input_norm": "norm"},
        {"mistral3.spatial_merge_size": 2, "mistral3.vision.spatial_merge_size": None},
    ),
    "qwen3vl": (
        {"position_embd": "pos_embed", "patch_embd": "patch_embed", "post_ln": "merger.norm"}
        | {"^mm.0": "v.merger.linear_fc1", "^mm.2": "v.merger.linear_fc2", r"\.ln": ".norm"}
        | {r"\.fc": ".linear_fc", "ffn_up": "mlp.linear_fc1", "ffn_down": "mlp.linear_fc2"}
        | {"deepstack": "deepstack_merger"},
        {"qwen3vl.vision.deepstack_visual_indexes": np.array([0, 1], np.int32)},
    ),
}


def renamed(name, names):
    for pattern, replacement in names.items():
        name = re.sub(pattern, replacement, name)
    return name


def as_ollama(path, name, names, keys, companions=()):
    file = open_model(TINY[name])
    keys = {renamed(key, names): value for key, value in file.metadata.items()} | keys
    tensors = [
        replace(copied_tensor(x), name=renamed(x.name, names)) for x in file.tensors.values()
    ]
    write_gguf(path, {k: v for k, v in keys.items() if v is not None}, [*tensors, *companions])
    return path


@pytest.mark.parametrize("name", FORMS)
def test_its_files_match_transformers(name, tmp_path):
    companions = [f32_tensor(f"{each}.unknown.weight", np.ones(4)) for each in ("v", "a", "mtp")]
    path = as_ollama(tmp_path / "sha256-0a", name, *FORMS[name], companions)
    reference = dict(np.load(TINY[name].with_suffix(".npz")))
    with load_engine(path, CPU) as engine:
        logits = all_logits(engine, reference["tokens"].tolist())
    np.testing.assert_allclose(logits, reference["logits"], atol=1e-4)


def in_its_layout(name, weights):
    for key in list(weights):
        if name == "mistral3" and re.search("attn_[qk]", key):
            weights[key] = weights[key].reshape(2, -1, 2, 24).swapaxes(1, 2).reshape(24, 24)
        elif "attn_qkv" in key:
            parts = zip("qkv", np.split(weights.pop(key), 3), strict=True)
            weights |= {key.replace("qkv", part): values for part, values in parts}
    if (second := weights.pop("v.patch_embd.weight.1", None)) is not None:
        frames = np.stack([weights["v.patch_embd.weight"], second], axis=2)
        weights["v.patch_embd.weight"] = frames.reshape(-1, *frames.shape[2:])
    return weights


@pytest.mark.parametrize("name", TOWERS)
def test_the_vision_encoder_within_its_file_matches_transformers(name, tmp_path):
    (names, more), projector = TOWERS[name], open_model(PROJECTORS[name])
    read = TensorReader().floats
    weights = {key: read(x).reshape(x.shape[::-1]) for key, x in projector.tensors.items()}
    weights = in_its_layout(name, weights)
    keys = {
        key.replace("clip", open_model(TINY[name]).architecture): value
        for key, value in projector.metadata.items()
        if re.match(r"clip\.vision\.(?!image_mean|image_std|projection|projector_|is_deep)", key)
    }
    tensors = [f32_tensor(renamed(key, names), values) for key, values in weights.items()]
    with load_engine(
        as_ollama(tmp_path / "sha256-0a", name, {}, keys | more, tensors), CPU
    ) as engine:
        vectors = np.vstack([each.vectors for each in tiny_spans(engine.image_processor, name)])
    np.testing.assert_allclose(vectors, reference_of(name)["image_vectors"], atol=5e-5)


@pytest.mark.parametrize(
    ("name", "kind", "key", "expected"),
    [("gpt-oss", "gpt2", "pre", "gpt-4o"), ("gemma4-moe", "llama", "model", "gemma4")],
)
def test_a_vocabulary_is_given_its_real_kind(name, kind, key, expected, tmp_path):
    names, keys = FORMS[name]
    keys = keys | {"tokenizer.ggml.model": kind, "tokenizer.ggml.pre": "default"}
    file = open_model(as_ollama(tmp_path / "blob", name, names, keys))
    assert file.metadata[f"tokenizer.ggml.{key}"] == expected


def test_its_first_gpt_oss_is_refused_with_the_remedy(tmp_path):
    names, keys = FORMS["gpt-oss"]
    path = as_ollama(tmp_path / "blob", "gpt-oss", names | {"gate_exps": "gate_up_exps"}, keys)
    with pytest.raises(ModelFileError, match="ollama pull"):
        open_model(path)
