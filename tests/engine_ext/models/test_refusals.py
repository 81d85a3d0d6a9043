"""The kernels trust a plan's sizes, so a file whose headers disagree must never get a plan."""

from dataclasses import replace

import numpy as np
import pytest

from engine_ext import load
from engine_ext.config import EngineConfig, EngineOptions, KVType
from engine_ext.errors import EngineError, ModelFileError
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.models import has_draft_head, record
from engine_ext.weights.model_file import open_model
from tests.support.tiny_models import FLASH_NEXT, TINY, with_headers

LIMITS = EngineConfig(64, 16, KVType.F16)
SOME = [FLASH_NEXT, TINY["qwen35moe"], TINY["llama3"], TINY["qwen2"], TINY["granitemoe"]]
NEWER = [TINY[name] for name in ("gemma4-moe", "gpt-oss", "nemotron_h_moe", "lfm2moe", "phi3")]


def refusal(file):
    with pytest.raises(ModelFileError) as caught:
        record(file, LIMITS, file if has_draft_head(file) else None)
    return str(caught.value)


def test_an_unknown_architecture_is_named():
    assert "'mamba'" in refusal(replace(open_model(FLASH_NEXT), architecture="mamba"))


@pytest.mark.parametrize(
    ("keys", "tensors", "words"),
    [
        ({"deepseek2.expert_group_count": 2}, {}, "by groups"),
        ({"deepseek2.expert_gating_func": 4}, {}, "scores its experts"),
        ({"deepseek2.expert_used_count": np.array([2, 1, 2])}, {}, "own number of experts"),
        ({}, {"blk.0.attn_k_b.weight": "blk.0.attn_kv_b.weight"}, "newer file"),
    ],
)
def test_a_relative_of_glm_that_we_cannot_run_is_told_why(keys, tensors, words):
    file = with_headers(open_model(TINY["deepseek2"]), keys)
    assert words in refusal(file.renamed(lambda name: tensors.get(name, name)))


def test_a_missing_tensor_is_named():
    file = with_headers(open_model(FLASH_NEXT), tensors={"blk.2.ssm_out.weight": None})
    assert "lacks the tensor blk.2.ssm_out" in refusal(file)


def test_a_tensor_that_would_be_ignored_is_named():
    file = open_model(TINY["qwen3"])
    extra = {"blk.0.attn_sinks.weight": file.tensors["output_norm.weight"]}
    assert "blk.0.attn_sinks.weight" in refusal(with_headers(file, tensors=extra))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"qwen3.rope.scaling.type": "dynamic"}, "dynamic"),
        ({"qwen3.attn_logit_softcapping": 50.0}, "attn_logit_softcapping"),
        ({"qwen3.attention.temperature_scale": 0.1}, "temperature_scale"),
        ({"qwen3.block_count": 2**31}, "qwen3.block_count"),
        ({"qwen3.attention.head_count": 0}, "qwen3.attention.head_count"),
        ({"prism.hadamard.version": 1}, "rotated"),
    ],
)
def test_a_setting_that_we_cannot_follow_is_named(keys, words):
    assert words in refusal(with_headers(open_model(TINY["qwen3"]), keys))


@pytest.mark.parametrize("path", SOME + NEWER, ids=lambda path: path.stem)
def test_any_tensor_of_another_shape_is_refused(path):
    file = open_model(path)
    for name, tensor in file.tensors.items():
        if name.startswith(("blk.0.", "blk.2.")) and path == FLASH_NEXT:
            continue  # layers 1 and 3 have every kind of tensor
        is_tied = name == "token_embd.weight" and "output.weight" not in file.tensors
        for axis, size in enumerate(tensor.shape[:1] if is_tied else tensor.shape):
            shape = (*tensor.shape[:axis], size // 2, *tensor.shape[axis + 1 :])
            refusal(with_headers(file, tensors={name: replace(tensor, shape=shape)}))


@pytest.mark.parametrize("path", SOME, ids=lambda path: path.stem)
def test_any_other_setting_is_refused_or_runs(path, monkeypatch):
    file, refused = open_model(path), 0
    for key, stored in file.metadata.items():
        if not key.startswith(file.architecture) or np.asarray(stored).dtype.kind not in "iu":
            continue
        value = np.asarray(stored).astype(np.int64)
        for other in (
            value * 0,
            value * 0 + 1,
            value // 2,
            value + 1,
            value * 2,
            -value,
            value << 30,
        ):
            changed = with_headers(file, {key: other if other.ndim else int(other)})
            monkeypatch.setattr(load, "open_model", lambda _, changed=changed: changed)
            try:
                with load_engine(path, EngineOptions(device="cpu", context=32)) as engine:
                    assert np.isfinite(all_logits(engine, range(30), 13)).all()
            except EngineError:
                refused += 1
    assert refused > 20
