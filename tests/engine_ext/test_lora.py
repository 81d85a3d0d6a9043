"""A model with LoRA adapters against the same model with them merged in."""

from dataclasses import replace

import numpy as np
import pytest

from engine_ext import Adapter, EngineError, EngineOptions, SamplingParams
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.weights.model_file import open_model
from engine_ext.weights.writer import TensorData, write_gguf
from tests.support.gguf_files import f32_tensor, f32_values
from tests.support.tiny_models import TINY, reply_ids, rewritten

TOKENS = list(range(20, 44))
CPU = EngineOptions(device="cpu", kv="f32", context=128, spec=0)


def write_adapter(path, model, parts, rank, alpha=None, dtype="f4", keys=None):
    """Gives what it adds to each of the model's matrices whose name has one of `parts`."""
    rng, tensors, changes = np.random.default_rng(rank), [], {}
    for name, info in model.tensors.items():
        if name.split(".")[-2] not in parts or not name.endswith("weight"):
            continue
        shapes = (rank, info.shape[0]), (info.shape[1], rank)
        a, b = (rng.normal(0, 0.05, shape).astype(dtype) for shape in shapes)
        changes[name] = np.float64(b) @ a * (alpha / rank if alpha else 1)
        tensors += [
            TensorData(f"{name}.lora_{part}", int(dtype == "f2"), x.shape[::-1], x.nbytes, [x])
            for part, x in (("a", a), ("b", b))
        ]
    metadata = {"general.architecture": model.architecture, "adapter.type": "lora"}
    metadata |= {"adapter.lora.alpha": float(alpha)} if alpha else {}
    write_gguf(path, metadata | (keys or {}), tensors)
    return changes


def logits_of(path, options, chunk=None):
    with load_engine(path, options) as engine:
        return all_logits(engine, TOKENS, chunk)


@pytest.mark.parametrize(("name", "dtype"), [("llama3", "f2"), ("qwen35moe", "f4")])
def test_two_adapters_give_the_merged_models_logits(backend, name, dtype, tmp_path):
    model, options = open_model(TINY[name]), replace(backend, kv="f32", context=64, spec=0)
    adapters = Adapter(tmp_path / "one.gguf", 0.5), Adapter(tmp_path / "two.gguf", -1)
    parts = ("attn_q", "attn_v", "attn_gate", "ffn_up", "ffn_down", "ffn_down_shexp", "output")
    one = write_adapter(adapters[0].path, model, parts, 16, 32, dtype)
    two = write_adapter(adapters[1].path, model, ("attn_q", "attn_output"), 3, None, dtype)
    tensors = [
        f32_tensor(key, f32_values(model.tensors[key]) + 0.5 * one.get(key, 0) - two.get(key, 0))
        for key in one | two
    ]
    expected = logits_of(rewritten(model.path, tmp_path / "merged.gguf", tensors=tensors), CPU)

    assert np.abs(logits_of(model.path, CPU) - expected).max() > 0.1
    with load_engine(model.path, replace(options, lora=adapters)) as engine:
        for chunk in (None, 5):
            np.testing.assert_allclose(all_logits(engine, TOKENS, chunk), expected, atol=3e-4)


@pytest.mark.parametrize(
    ("trained_on", "parts", "keys", "message"),
    [
        ("qwen3moe", ["attn_q"], {"adapter.type": "control_vector"}, "not a LoRA adapter"),
        (
            "qwen3moe",
            ["attn_q"],
            {"adapter.alora.invocation_tokens": np.array([1])},
            "activated LoRA",
        ),
        ("llama3", ["attn_q"], {}, "it is for llama"),
        ("qwen3", ["ffn_up"], {"general.architecture": "qwen3moe"}, "has no blk.0.ffn_up"),
        ("qwen35", ["attn_q"], {"general.architecture": "qwen3moe"}, "not an adapter for"),
        ("qwen3moe", ["ffn_up_exps"], {}, "merge the adapter"),
        ("qwen3moe", ["token_embd"], {}, "merge the adapter"),
    ],
)
def test_an_adapter_that_does_not_fit_is_refused(trained_on, parts, keys, message, tmp_path):
    path = tmp_path / "adapter.gguf"
    write_adapter(path, open_model(TINY[trained_on]), parts, 4, keys=keys)
    with pytest.raises(EngineError, match=message):
        load_engine(TINY["qwen3moe"], replace(CPU, lora=(Adapter(path),)))


@pytest.mark.parametrize("scale", [float("nan"), 1e9, "1"])
def test_a_scale_must_be_a_modest_number(scale, tmp_path):
    with pytest.raises(EngineError, match="scale must be a number"):
        Adapter(tmp_path, scale)


def test_snapshots_serve_only_the_adapters_that_made_them(tmp_path):
    path, prompt = tmp_path / "adapter.gguf", TOKENS * 4
    write_adapter(path, open_model(TINY["llama3"]), ["attn_v"], 8)

    def reused(*adapters):
        options = replace(CPU, block_size=32, lora=adapters)
        with load_engine(TINY["llama3"], options, snapshots=tmp_path / "snapshots") as engine:
            _, end = reply_ids(engine, prompt, SamplingParams(max_tokens=1), owner="someone")
        return end.reused_tokens > 0

    choices = (), (Adapter(path),), (Adapter(path, 2),)
    assert [reused(*each) for each in choices * 2] == [False] * 3 + [True] * 3
