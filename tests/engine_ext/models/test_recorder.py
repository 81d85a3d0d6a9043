"""What the recorder allows, and no architecture here uses yet."""

from dataclasses import replace

import numpy as np
import pytest

from engine_ext import models
from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.graph.ops import Activation
from engine_ext.graph.partition import Target, partition_graph
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.models.layers.residual import output_matrix
from engine_ext.placement import ModelSizes, plan_memory
from engine_ext.request import Request
from engine_ext.weights.model_file import open_model
from tests.support.described_pcs import B60, pc
from tests.support.placements import GPUS, PAIRS
from tests.support.tiny_models import TINY, quantised, replies_together, reply_ids, with_headers

TOKENS = np.random.default_rng(0).integers(0, 60, 70)


@pytest.fixture
def architecture(monkeypatch):
    """Records the tiny Llama's weights with another layer."""

    def use(layer):
        def forward(net, model):
            x, shared = net.embed(), {}
            for weights in net.layers():
                layer(net, weights, x, shared)
            return net.linear(net.outputs(x), output_matrix(model))

        monkeypatch.setitem(models.ARCHITECTURES, "llama", forward)
        monkeypatch.setattr(models.ModelWeights, "check_all_used", lambda _: None)

    return use


def test_a_product_reads_a_stream_as_an_add_has_left_it(architecture, tmp_path):
    def layer(net, weights, x, _shared, *, copies):
        for _ in range(2):
            y = net.linear(net.repeat(x, 1) if copies else x, weights.matrix("attn_output"))
            net.add(x, net.activate(Activation.SIGMOID, y))

    path, found = quantised(TINY["llama3"], tmp_path / "model.gguf"), []
    for copies in False, True:
        architecture(lambda *given, copies=copies: layer(*given, copies=copies))
        with load_engine(path, EngineOptions(device="cpu")) as engine:
            found.append(all_logits(engine, TOKENS))
    np.testing.assert_array_equal(*found)


def attending(window=0, *, shares=False):
    def layer(net, weights, x, shared):
        own = net.repeat(x, 1)
        if not (shares and shared):
            shared["kv"] = net.kv_write(own, own, 16, window=window)
        net.add(x, net.attention(own, shared["kv"], 0.05))

    return layer


@pytest.mark.parametrize("gpu", GPUS)
def test_kv_that_is_shared_across_a_split_is_written_on_both_devices(architecture, gpu):
    architecture(attending(shares=True))
    found = []
    for device in gpu, PAIRS[gpu]:
        with load_engine(TINY["llama3"], EngineOptions(device=device, context=128)) as engine:
            found.append([all_logits(engine, TOKENS, chunk) for chunk in (30, 3)])
            planned = sum(part.cache for part in engine.placement.parts)
            assert engine.memory["cache"] == pytest.approx(planned, rel=0.01)
    np.testing.assert_array_equal(*found)


def test_a_sliding_window_sees_only_its_latest_tokens(architecture, backend):
    architecture(attending(window=6))
    options = replace(backend, context=400, block_size=4, prefill_chunk=20, parallel=2)
    with load_engine(TINY["llama3"], options) as engine:
        reach = engine.layers * 5 + 1
        whole, short, shorter = (all_logits(engine, TOKENS[-n:])[-1] for n in (70, reach, 5))
        assert engine.scheduler.cache.pools[1].size < 30
    np.testing.assert_allclose(whole, short, atol=1e-4)
    assert np.abs(whole - shorter).max() > 1e-3


def test_a_sliding_window_works_in_company_and_from_the_prefix_cache(architecture, backend):
    architecture(attending(window=6))
    options = replace(backend, context=400, block_size=4, prefill_chunk=20, kv="f32")
    sampling, prompts = SamplingParams(seed=1, max_tokens=20), [TOKENS[:50], TOKENS[20:]]
    with load_engine(TINY["llama3"], options) as engine:
        together = replies_together(engine, [Request(each, sampling) for each in prompts])
        for prompt, (tokens, _) in zip(prompts, together, strict=True):
            again, finished = reply_ids(engine, prompt, sampling)
            assert (again, finished.reused_tokens) == (tokens, 49)


def test_the_plan_counts_scratch_that_only_a_late_layer_needs(architecture):
    def layer(net, weights, x, shared):
        if weights.index == 6:
            shared["held"] = net.repeat(x, 300)
        wide = net.repeat(x, 500 if weights.index == 9 else 2)
        source = shared["held"] if weights.index == 11 else wide
        net.add(x, source.columns(0, x.width))

    architecture(layer)
    file = with_headers(open_model(TINY["llama3"]), {"llama.block_count": 14})
    plan = plan_memory(ModelSizes.of(file), EngineOptions(), pc(64, B60))
    (partition,) = partition_graph(models.record(file, plan.config), [Target(range(14), True)])
    needed = sum(partition.pass_layout(p).bytes_by_use()["buffers"] for p in ("prefill", "decode"))
    assert plan.parts[0].buffers == pytest.approx(needed, rel=0.01)
