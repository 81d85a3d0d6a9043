"""Every architecture against transformers, on the random F32 models of tests/fixtures."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.models import gemma3
from engine_ext.weights.model_file import open_model
from engine_ext.weights.writer import write_gguf
from tests.support.gguf_files import f32_tensor, f32_values, write_shards
from tests.support.tiny_models import TINY, with_headers

FIXTURES = Path(__file__).parents[1] / "fixtures"
TOLERANCE = 1e-4
NAMES = ["flash-next", *TINY]
CPU = EngineOptions(device="cpu")
# A setting, or the end of some tensors' names, with the value that takes its feature out.
FEATURES = [
    ("gemma4", "attention.sliding_window", 25),
    ("gemma4", "final_logit_softcapping", 0.0),
    ("gemma4", "rope_freqs.weight", 1),
    ("gemma4", "rope.freq_base_swa", 1e4),
    ("gemma4", "layer_output_scale.weight", 1),
    ("gemma4-moe", "ffn_down_exps.scale", 1),
    ("gemma4-moe", "ffn_gate_inp.scale", 1),
    ("gemma4-small", "per_layer_token_embd.weight", 0),
    ("gemma4-small", "per_layer_model_proj.weight", 0),
    ("gemma3", "attention.sliding_window_pattern", 7),
    ("gemma3", "rope.scaling.factor", 1.0),
    ("gpt-oss", "attention.sliding_window", 25),
    ("gpt-oss", "attn_sinks.weight", -100),
    ("gpt-oss", "ffn_gate_inp.bias", 0),
    ("gpt-oss", "ffn_up_exps.bias", 0),
    ("gpt-oss", "ffn_down_exps.bias", 0),
    ("gpt-oss", "rope.scaling.yarn_truncate", True),
    ("gpt-oss", "rope.scaling.yarn_beta_fast", 32.0),
    ("qwen3-yarn", "rope.scaling.type", "linear"),
    ("qwen3-yarn", "rope.scaling.yarn_attn_factor", 1.0),
    ("qwen3next", "ssm.v_head_reordered", True),
    ("mistral3", "attention.temperature_scale", 0.0),
    ("mistral3", "rope.scaling.yarn_log_multiplier", 0.0),
    ("muse-glimmer", "post_norm_epsilon", 1e-5),
    ("muse-glimmer", "logit_scale", 1.0),
    ("nemotron_h", "ssm_conv1d.bias", 0),
    ("nemotron_h", "ssm_d", 1),
    ("nemotron_h_moe", "expert_weights_scale", 1.0),
    ("deepseek2", "exp_probs_b.bias", 0),
    ("deepseek2", "expert_weights_norm", False),
    ("lfm2moe", "exp_probs_b.bias", 0),
    ("granitehybrid", "rope.scaling.finetuned", True),
    ("granitehybrid", "ffn_down_shexp.weight", 0),
    ("phi3", "rope.scaling.attn_factor", 1.0),
    ("phi3", "attention.sliding_window", 40),
]
# Newer conversions join these by rows.
FUSED = {
    "hc_attn_down_inject": ("hc_attn_down", "hc_attn_inject"),
    "hc_ffn_down_inject": ("hc_ffn_down", "hc_ffn_inject"),
    "attn_qkv_gate": ("attn_qkv", "attn_gate"),
    "ssm_beta_alpha": ("ssm_beta", "ssm_alpha"),
    "ffn_gate_up_exps": ("ffn_gate_exps", "ffn_up_exps"),
}


class Fixture:
    """A tiny model, which a test may change and then save."""

    def __init__(self, name):
        self.path = FIXTURES / "tiny" / f"{name}.gguf"
        reference = self.path.with_suffix(".npz")
        if name == "flash-next":
            self.path = FIXTURES / "flash-next-tiny" / "tiny.gguf"
            reference = self.path.with_name("reference.npz")
        with np.load(reference) as arrays:
            self.tokens, self.logits = arrays["tokens"].tolist(), arrays["logits"]
        model = open_model(self.path)
        self.metadata = dict(model.metadata)
        self.weights = {key: f32_values(info) for key, info in model.tensors.items()}

    def tensors(self):
        return [f32_tensor(name, values) for name, values in self.weights.items()]

    def save(self, folder):
        self.path = folder / "changed.gguf"
        write_gguf(self.path, self.metadata, self.tensors())

    def errors(self, backend, chunks=(None,), context=128):
        """For each chunk size, the largest difference from the reference after each token."""
        with load_engine(self.path, replace(backend, kv="f32", context=context)) as engine:
            results = [all_logits(engine, self.tokens, chunk) for chunk in chunks]
        return np.abs(np.stack(results) - self.logits).max(axis=-1)


@pytest.mark.parametrize("name", NAMES)
def test_logits_match_whole_and_in_chunks(backend, name):
    worst = Fixture(name).errors(backend, chunks=(None, 1, 3, 37)).max(axis=1)
    assert (worst < TOLERANCE).all(), worst


def test_longrope_takes_its_short_factors_for_a_short_context():
    model = Fixture("phi3")
    with np.load(model.path.with_suffix(".npz")) as arrays:
        model.tokens, model.logits = model.tokens[:32], arrays["short_logits"]
    assert model.errors(CPU, context=32).max() < TOLERANCE
    assert model.errors(CPU, context=64).max() > 100 * TOLERANCE


@pytest.mark.parametrize(("name", "key", "value"), FEATURES)
def test_the_reference_shows_each_feature(name, key, value, tmp_path):
    model = Fixture(name)
    if tensors := [each for each in model.weights if each.endswith(key)]:
        model.weights |= {each: np.full_like(model.weights[each], value) for each in tensors}
    else:
        model.metadata[f"{model.metadata['general.architecture']}.{key}"] = value
    model.save(tmp_path)
    assert model.errors(CPU).max() > 10 * TOLERANCE


@pytest.mark.parametrize(("layers", "size"), [(48, 256), (62, 168)])
def test_gemma_3_27b_scales_its_scores_by_a_share_of_its_width(layers, size):
    keys = {"block_count": layers, "embedding_length": 5376}
    keys |= {"attention.head_count": 32, "attention.key_length": 256}
    file = with_headers(open_model(TINY["gemma3"]), {f"gemma3.{k}": v for k, v in keys.items()})
    assert gemma3.attention_scale(ModelWeights(file)) == size**-0.5


def test_the_first_conversions_of_qwen3_next(tmp_path):
    model = Fixture("qwen3next")
    qkv, gate = (model.weights.pop(f"blk.0.attn_{each}.weight") for each in ("qkv", "gate"))
    by_key_head = [part.reshape(2, -1, 32) for part in (*np.split(qkv, [32, 64]), gate)]
    model.weights["blk.0.ssm_in.weight"] = np.concatenate(by_key_head, axis=1).reshape(-1, 32)
    model.save(tmp_path)
    assert model.errors(CPU).max() < TOLERANCE


def test_gemma_4_passes_over_the_projections_of_layers_that_share_kv(tmp_path):
    model = Fixture("gemma4-small")
    for part in "k", "v", "k_norm":
        model.weights[f"blk.3.attn_{part}.weight"] = model.weights[f"blk.0.attn_{part}.weight"]
    model.save(tmp_path)
    assert model.errors(CPU).max() < TOLERANCE


@pytest.mark.parametrize("fusions", [list(FUSED)[:4], list(FUSED)], ids=["pairs", "experts too"])
def test_fused_tensor_names(backend, fusions, tmp_path):
    model = Fixture("flash-next")
    for fused in fusions:
        layers = [
            each for each in range(4) if f"blk.{each}.{FUSED[fused][0]}.weight" in model.weights
        ]
        assert layers
        for layer in layers:
            halves = [model.weights.pop(f"blk.{layer}.{half}.weight") for half in FUSED[fused]]
            model.weights[f"blk.{layer}.{fused}.weight"] = np.concatenate(halves, axis=-2)
    model.save(tmp_path)
    assert model.errors(backend).max() < TOLERANCE


def test_shards_opened_by_the_last(backend, tmp_path):
    model = Fixture("flash-next")
    tensors = model.tensors()
    groups = [[], tensors[0::3], tensors[2::3], tensors[1::3][::-1]]
    model.path = write_shards(tmp_path / "крошка model", model.metadata, groups)[-1]
    assert model.errors(backend).max() < TOLERANCE


def test_the_keys_of_older_conversions(backend, tmp_path):
    model = Fixture("flash-next")
    for key in "attention.recurrent_layers", "ple.image_token_id", "vocab_size":
        del model.metadata[f"qwen4exp.{key}"]
    for name in [name for name in model.weights if "ffn_gate_inp_shexp" in name]:
        model.weights[name] = model.weights[name].ravel()
    model.save(tmp_path)
    assert model.errors(backend).max() < TOLERANCE


def test_an_indexer_whose_ratio_the_converter_lost_still_works(backend, tmp_path):
    model = Fixture("flash-next")
    model.metadata["qwen4exp.attention.compress_ratios"] = np.zeros(4, np.int32)
    model.save(tmp_path)
    assert model.errors(backend).max() < TOLERANCE


def test_a_draft_block_in_the_file_is_not_run_as_a_layer(backend, tmp_path):
    model = Fixture("qwen35moe")
    model.metadata["qwen35moe.block_count"] = 4
    model.metadata["qwen35moe.nextn_predict_layers"] = 1
    model.metadata["qwen35moe.attention.recurrent_layers"] = np.array([True, False, True, False])
    attention = {name: each for name, each in model.weights.items() if name.startswith("blk.1.")}
    model.weights |= {name.replace("blk.1", "blk.3"): each for name, each in attention.items()}
    model.weights["blk.3.nextn.eh_proj.weight"] = np.ones((32, 64))
    model.save(tmp_path)
    assert model.errors(backend).max() < TOLERANCE


def test_the_reference_tells_the_indexer_from_dense_attention(backend, tmp_path):
    model = Fixture("flash-next")
    model.metadata["qwen4exp.attention.indexer.top_k"] = 128
    model.save(tmp_path)
    (errors,) = model.errors(backend)
    assert errors[:19].max() < TOLERANCE  # until then, the indexer takes every token
    assert errors[19:].max() > 100 * TOLERANCE
