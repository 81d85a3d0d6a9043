"""The `.scale` tensors that come with NVFP4 and 8-bit floats."""

from dataclasses import replace

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.errors import ModelFileError
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.weights.model_file import open_model
from tests.support.gguf_files import f32_tensor, f32_values
from tests.support.tiny_models import TINY, rewritten

CPU = EngineOptions(device="cpu", context=32, spec=0)
# Which axes of a weight its scale runs along: none, the rows, or the experts.
AXES = {"attn_q": 1, "attn_k": 0, "ssm_out": 1, "ffn_up_exps": 1, "ffn_down_exps": 1, "output": 0}


def test_weights_with_scales_give_the_logits_of_their_products(backend, tmp_path):
    source, rng, tensors = TINY["qwen35moe"], np.random.default_rng(0), []
    for name, info in open_model(source).tensors.items():
        stem = name.removesuffix(".weight")
        if (axes := AXES.get(stem.split(".")[-1])) is not None:
            values = f32_values(info)
            scale = rng.uniform(0.2, 5, values.shape[:axes] + (1,) * (values.ndim - axes))
            tensors += [
                f32_tensor(name, values / scale),
                f32_tensor(f"{stem}.scale", scale.ravel()),
                f32_tensor(f"{stem}.input_scale", [7]),
            ]
    path = rewritten(source, tmp_path / "scaled.gguf", tensors=tensors)
    reference = dict(np.load(source.with_suffix(".npz")))

    with load_engine(path, replace(backend, kv="f32", context=32, spec=0)) as engine:
        for chunk in None, 5:
            logits = all_logits(engine, reference["tokens"][:20].tolist(), chunk)
            np.testing.assert_allclose(logits, reference["logits"][:20], atol=2e-4)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [("blk.0.attn_q.scale", [1, 2, 3], "do not agree"), ("token_embd.scale", [2], "a scale")],
)
def test_a_scale_that_cannot_be_applied_is_refused(name, values, message, tmp_path):
    path = rewritten(TINY["gemma3"], tmp_path / "odd.gguf", tensors=[f32_tensor(name, values)])
    with pytest.raises(ModelFileError, match=message):
        load_engine(path, CPU)
