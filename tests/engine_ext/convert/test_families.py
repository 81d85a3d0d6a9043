"""Each family's import, from the checkpoints that transformers wrote."""

import json
import re

import gguf
import numpy as np
import pytest

from engine_ext.config import EngineConfig, EngineOptions, KVType
from engine_ext.convert import check_config, import_checkpoint, outline_of, projector_path
from engine_ext.errors import ModelFileError
from engine_ext.graph.ops import Attention
from engine_ext.load import load_engine
from engine_ext.logits import all_logits, draft_logits
from engine_ext.models import record
from engine_ext.weights.model_file import open_model
from engine_ext.weights.reading import TensorReader
from tests.support.checkpoints import (
    KEPT,
    TINY,
    kept_checkpoint,
    stored_weights,
    write_safetensors,
)
from tests.support.gguf_files import tensor_bytes

CONVERTED = [name for name in KEPT if (TINY / f"{name}.gguf").exists()]
# What llama.cpp's converter writes that no result depends on, and that we leave out or put right.
OWN_WAY = re.compile(
    r"expert_group_|full_attention_interval|nextn\.(embed_tokens|shared_head_head)|audio|mm\.a\."
    r"|nemotron.*rope\.dimension_count|clip\.vision\.projector_type"
)


def imported(folder, quant="F16"):
    import_checkpoint(folder, folder.parent / "out.gguf", quant)
    return open_model(folder.parent / "out.gguf")


def assert_same(ours, theirs):
    assert ours.architecture == theirs.architecture
    for key, value in theirs.metadata.items():
        if key.startswith(theirs.architecture) and not OWN_WAY.search(key):
            assert np.all(ours.metadata[key] == value), key
    assert ours.tensors.keys() == {name for name in theirs.tensors if not OWN_WAY.search(name)}
    reader = TensorReader()
    for name, tensor in ours.tensors.items():
        other = theirs.tensors[name]
        assert tensor.shape == other.shape, name
        np.testing.assert_allclose(reader.floats(tensor), reader.floats(other), 1e-6, err_msg=name)


@pytest.mark.parametrize("name", KEPT)
def test_logits_match_transformers(tmp_path, name):
    model = imported(kept_checkpoint(tmp_path / name, name))
    reference = dict(np.load(TINY / f"{name}.npz"))
    with load_engine(model.path, EngineOptions(device="cpu", kv="f32", context=128)) as engine:
        for chunk in 1, 37:
            logits = all_logits(engine, reference["tokens"].tolist(), chunk)
            np.testing.assert_allclose(logits, reference["logits"], atol=1e-4)
        if "mtp_logits" in reference and name != "gemma4":  # whose head is a file of its own
            logits = draft_logits(engine, reference["tokens"])
            np.testing.assert_allclose(logits, reference["mtp_logits"], atol=1e-4)


@pytest.mark.parametrize("name", CONVERTED)
def test_writes_what_the_converter_of_llama_cpp_writes(tmp_path, name):
    ours = imported(kept_checkpoint(tmp_path / name, name))
    assert_same(ours, open_model(TINY / f"{name}.gguf"))
    sees = (TINY / name / "mmproj.gguf").exists()
    assert projector_path(ours.path).exists() == sees
    if sees:
        assert_same(open_model(projector_path(ours.path)), open_model(TINY / name / "mmproj.gguf"))


@pytest.mark.parametrize("name", KEPT)
def test_the_config_alone_foretells_the_file(tmp_path, name):
    folder = kept_checkpoint(tmp_path / name, name)
    outline, real = check_config(folder, "tiny", "Q4_0"), imported(folder, "Q4_0")
    record(outline, EngineConfig(64, 16, KVType.F16))
    draft_head = f"blk.{outline.metadata[f'{real.architecture}.block_count']}."
    for key, tensor in real.tensors.items():
        if not key.startswith(draft_head) and (name, key) != (
            "qwen4_moe",
            "per_layer_token_embd.weight",
        ):
            foretold = outline.tensors[key]
            assert (foretold.shape, foretold.format) == (tensor.shape, tensor.format), key
    assert outline.tensors.keys() <= real.tensors.keys()


def test_gpt_oss_keeps_its_published_mxfp4(tmp_path):
    folder = kept_checkpoint(
        tmp_path / "a", "gpt-oss", quantization_config={"quant_method": "mxfp4"}
    )
    weights, rng, expected = stored_weights(folder), np.random.default_rng(0), {}
    magnitudes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    for name in [name for name in weights if name.endswith("_proj")]:
        experts, columns, rows = weights.pop(name).shape
        codes = rng.integers(0, 16, (experts, rows, columns // 32, 32), np.uint8)
        scales = weights[f"{name}_scales"] = rng.integers(120, 130, codes.shape[:3], np.uint8)
        weights[f"{name}_blocks"] = codes[..., 0::2] | codes[..., 1::2] << 4
        values = np.r_[magnitudes, -magnitudes][codes] * 2.0 ** (scales[..., None] - 127.0)
        expected[name] = values.reshape(experts, rows, columns)
    write_safetensors(folder / "model.safetensors", weights)

    tensors = imported(folder, "Q8_0").tensors
    both, down = (expected[f"model.layers.1.mlp.experts.{x}_proj"] for x in ("gate_up", "down"))
    for part, values in ("gate", both[:, 0::2]), ("up", both[:, 1::2]), ("down", down):
        tensor = tensors[f"blk.1.ffn_{part}_exps.weight"]
        assert tensor.format.name == "MXFP4"
        ours = gguf.dequantize(tensor_bytes(tensor), gguf.GGMLQuantizationType.MXFP4)
        np.testing.assert_array_equal(ours.reshape(values.shape), values)


def test_gemma_3_goes_by_the_scale_that_its_config_states(tmp_path):
    model = imported(kept_checkpoint(tmp_path / "a", "gemma3", query_pre_attn_scalar=4))
    assert model.metadata.number("gemma3.attention.scale") == 0.5


@pytest.mark.parametrize("setting", ["vision", None])
def test_a_pictures_tokens_see_each_other_as_gemma_4s_config_says(setting):
    config = json.loads((TINY / "gemma4" / "config.json").read_text())
    config["text_config"]["use_bidirectional_attention"] = setting
    graph = record(outline_of(config), EngineConfig(64, 16, KVType.F16))
    layers = [each.op.whole_images for each in graph.body.nodes if isinstance(each.op, Attention)]
    assert layers == [bool(setting), bool(setting), False]


def test_a_config_that_leaves_out_the_defaults_of_transformers():
    text = {"hidden_size": 2560, "intermediate_size": 10240, "num_hidden_layers": 34}
    text |= {"model_type": "gemma3_text", "sliding_window": 1024}
    model = outline_of({"model_type": "gemma3", "text_config": text})
    assert model.tensors["blk.33.attn_k.weight"].shape == (2560, 4 * 256)
    assert model.tensors["token_embd.weight"].shape == (2560, 262208)
    assert "output.weight" not in model.tensors
    assert model.metadata["gemma3.rope.freq_base"] == 1e6


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        ("gemma3", {"attn_logit_softcapping": 50}, "attn_logit_softcapping"),
        ("gemma4", {"use_bidirectional_attention": "all"}, "attention to later tokens"),
        ("gemma4", {"layer_types": ["sliding_attention"]}, "layer_types is not valid"),
        ("gpt-oss", {"swiglu_limit": 5}, "swiglu_limit"),
        ("gpt-oss", {"quantization_config": {"quant_method": "awq"}}, "already quantised"),
        ("deepseek2", {"n_group": 2}, "picked by groups"),
        ("muse-glimmer", {"layer_rope_theta": [500] * 4}, "rotation in other layers"),
        ("nemotron_h", {"hybrid_override_pattern": "M-*?"}, "hybrid_override_pattern"),
        ("nemotron_h", {"time_step_limit": [0, 0.1]}, "time steps"),
        ("lfm2moe", {"layer_types": ["conv", "sliding_attention", "conv"]}, "sliding_attention"),
        ("phi3", {"rope_scaling": {"type": "longrope", "long_factor": [1]}}, "long_factor"),
        ("qwen3vl", {"rope_scaling": {"mrope_interleaved": False}}, "mrope_interleaved"),
        ("qwen4_moe", {"ple_layer_ids": [1, 2]}, "several layers"),
    ],
)
def test_what_a_gguf_could_not_say_is_refused_from_the_config(name, change, fault):
    config = json.loads((TINY / name / "config.json").read_text())
    config.get("text_config", config).update(change)
    with pytest.raises(ModelFileError, match=fault):
        outline_of(config)
