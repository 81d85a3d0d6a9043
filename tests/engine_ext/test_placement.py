"""Placement must not change the answer: every route, cache size and split against all-resident."""

from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.errors import CancelledError
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.placement import Tier
from tests.support.placements import GPUS, PAIRS, loaded, short_of_ram, short_of_vram
from tests.support.real_models import real_model
from tests.support.tiny_models import FLASH_NEXT, TINY

TOLERANCE = 2e-4
MAX_KL = 0.01
PROSE = Path(__file__).parents[1] / "fixtures" / "real" / "granite.npz"
TOKENS = np.load(FLASH_NEXT.with_name("reference.npz"))["tokens"][:26].tolist()
CHUNKS = (None, 13, 8, 1)  # a prompt, overlapping chunks, and decode runs
# The tiny Flash-Next has 3 MiB of experts.
CACHES = [
    {"expert_cache_mib": size, "miss_route": route}
    for size in (0, 1, 2)
    for route in ("mirror", "cpu", "both", "auto")
    if route != "auto" or size == 1
]


def options_for(device, **changes):
    return replace(EngineOptions(device=device, kv="f32", context=64, spec=0, threads=2), **changes)


@cache
def resident_logits(path, device):
    with load_engine(path, options_for(device)) as engine:
        assert all(part.complete for part in engine.placement.parts)
        return all_logits(engine, tokens_for(engine))


def tokens_for(engine):
    return [token % engine.vocabulary for token in TOKENS]


def assert_same_answer(engine, path, device, chunks=CHUNKS):
    for chunk in chunks:
        logits = all_logits(engine, tokens_for(engine), chunk)
        assert np.abs(logits - resident_logits(path, device)).max() < TOLERANCE, chunk


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("changes", CACHES, ids=lambda each: "-".join(map(str, each.values())))
def test_every_route_and_cache_size(gpu, changes):
    with load_engine(FLASH_NEXT, options_for(gpu, **changes)) as engine:
        assert_same_answer(engine, FLASH_NEXT, gpu)
        hits, picks = engine.executor.experts.tally()
        assert hits < picks
        assert (hits > 0) == (changes["expert_cache_mib"] > 0)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("cache_mib", [0, 1])
def test_experts_from_the_file(gpu, cache_mib):
    with loaded(FLASH_NEXT, options_for(gpu, expert_cache_mib=cache_mib), short_of_ram) as engine:
        assert engine.placement.fit == "disk"
        assert_same_answer(engine, FLASH_NEXT, gpu)


@pytest.mark.parametrize("gpu", GPUS)
def test_a_mirror_that_holds_only_some(gpu, monkeypatch):
    monkeypatch.setattr("engine_ext.placement.machine.total_ram", lambda: 2 << 20)
    with load_engine(
        FLASH_NEXT, options_for(gpu, expert_cache_mib=1, miss_route="mirror")
    ) as engine:
        (part,) = engine.placement.parts
        assert min(part.expert_bytes(Tier.MIRROR), part.expert_bytes(Tier.RAM)) > 0
        assert_same_answer(engine, FLASH_NEXT, gpu)


def test_the_processor_alone_with_a_model_larger_than_ram():
    with loaded(FLASH_NEXT, options_for("cpu"), short_of_ram) as engine:
        assert engine.placement.fit == "disk"
        assert_same_answer(engine, FLASH_NEXT, "cpu")


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"layer_split": "1"},
        {"layer_split": "3", "expert_cache_mib": 1, "miss_route": "both"},
    ],
    ids=["auto", "1", "3-cached"],
)
def test_every_split(gpu, changes):
    with load_engine(FLASH_NEXT, options_for(PAIRS[gpu], **changes)) as engine:
        assert len(engine.placement.parts) == 2
        assert_same_answer(engine, FLASH_NEXT, gpu)


@pytest.mark.parametrize("gpu", GPUS)
def test_three_cards(gpu):
    with load_engine(FLASH_NEXT, options_for(PAIRS[gpu] + ",0")) as engine:
        assert len(engine.placement.parts) == 3
        assert_same_answer(engine, FLASH_NEXT, gpu, (13, 1))


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("name", ["llama3", "qwen35", "qwen4exp"])
def test_layers_on_the_processor(gpu, name):
    with loaded(TINY[name], options_for(gpu), short_of_vram) as engine:
        assert [part.on_gpu for part in engine.placement.parts] == [False, True]
        assert "too large" in " ".join(engine.device.warnings)
        assert_same_answer(engine, TINY[name], gpu, (13, 1))


@pytest.mark.parametrize("borrows", [True, False])
@pytest.mark.parametrize("gpu", GPUS)
def test_long_chunks_take_the_processors_layers_on_the_gpu(gpu, borrows, monkeypatch):
    """In turn with short chunks and decode runs, which must find the KV and the state in RAM."""
    if not borrows:
        monkeypatch.setattr("engine_ext.placement.fitting.SLAB_BYTES", 0)
    name, options = "qwen35", options_for(gpu, context=160, block_size=16)
    tokens, lengths = np.random.default_rng(0).integers(0, 100, 130), (37, 1, 12, 40, 35, 4, 1)
    with load_engine(TINY[name], options) as engine:
        expected = all_logits(engine, tokens)

    with loaded(TINY[name], options, short_of_vram) as engine, closing(engine.feeder()) as feeder:
        host, card = engine.executor.runners
        assert card.partition.streamed
        assert bool(engine.placement.parts[1].displaced) == borrows
        with patch.object(host, "run", wraps=host.run) as on_the_host:
            runs = np.split(tokens, np.cumsum(lengths)[:-1])
            logits = [feeder.logits(step) for run in runs for step in feeder.feed(run)]
        assert engine.executor.streamed.nbytes <= 1.05 * engine.placement.parts[1].streamed_layers

    assert [call.args[0].tokens for call in on_the_host.call_args_list] == [1, 12, 4, 1]
    assert np.abs(np.concatenate(logits) - expected).max() < TOLERANCE


@pytest.mark.parametrize("gpu", GPUS)
def test_borrowed_weights_come_back_after_a_cancel(gpu):
    options, tokens = options_for(gpu, context=160), np.arange(40)
    with loaded(TINY["qwen35"], options, short_of_vram) as engine:
        before = all_logits(engine, tokens[:4])
        cancelling = patch.object(engine.executor.profiler, "run", side_effect=CancelledError)
        with closing(engine.feeder()) as feeder, cancelling, pytest.raises(CancelledError):
            list(feeder.feed(tokens))
        np.testing.assert_array_equal(all_logits(engine, tokens[:4]), before)


@pytest.mark.parametrize("gpu", GPUS)
def test_the_mirror_route_decodes_the_bits_of_the_all_resident_run(gpu):
    def decoded(**changes):
        with load_engine(FLASH_NEXT, options_for(gpu, **changes)) as engine:
            return all_logits(engine, TOKENS[:16], 4)

    np.testing.assert_array_equal(decoded(expert_cache_mib=1, miss_route="mirror"), decoded())


@pytest.mark.parametrize("gpu", GPUS)
def test_a_token_gets_the_same_bits_in_any_run_while_placement_is_fixed(gpu):
    with load_engine(FLASH_NEXT, options_for(gpu, expert_cache_mib=1, miss_route="both")) as engine:
        engine.executor.experts.hold_still()
        single, *wider = (all_logits(engine, TOKENS[:16], chunk) for chunk in (1, 3, 8))
    for logits in wider:
        np.testing.assert_array_equal(logits, single)


@cache
@cache
def granite_log_probabilities(device, short=False, **changes):
    """Some prose as a prompt, and then as a decode run.

    A rounding can tip one token far, so there are as many as SYCL's CPU device has time for.
    """
    options = EngineOptions(device=device, context=32, **changes)
    tokens = np.load(PROSE)["tokens"][:30].tolist()
    with loaded(real_model("granite", "Q8_0"), options, short and short_of_ram) as engine:
        logits = all_logits(engine, tokens, 29).astype(np.float64)
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize(
    "changes",
    [
        {"expert_cache_mib": 0, "miss_route": "cpu"},
        {"expert_cache_mib": 400, "miss_route": "both", "split": True},
        {"expert_cache_mib": 400, "short": True},
    ],
    ids=["cpu-none", "both-split", "file"],
)
def test_granite_on_prose(gpu, changes):
    changes = dict(changes)
    ours = granite_log_probabilities(PAIRS[gpu] if changes.pop("split", False) else gpu, **changes)
    resident = granite_log_probabilities(gpu)
    divergence = (np.exp(resident) * (resident - ours)).sum(axis=1).mean()
    print(f"mean KL: {divergence:.2g}")  # pytest -rP shows it
    assert divergence < MAX_KL


def test_granite_from_the_file_on_the_processor():
    from_file = granite_log_probabilities("cpu", short=True)
    np.testing.assert_array_equal(from_file, granite_log_probabilities("cpu"))
