import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.errors import EngineError, ModelFileError
from engine_ext.executor.draft_head import RIVALS
from engine_ext.load import load_engine
from engine_ext.logits import draft_logits
from tests.support.tiny_models import FLASH_NEXT, TINY

HEAD = FLASH_NEXT.with_name("mtp-tiny.gguf")
ASSISTANT = TINY["gemma4"].with_suffix("") / "assistant.gguf"
REFERENCE = dict(np.load(FLASH_NEXT.with_name("reference.npz")))
TOKENS = REFERENCE["tokens"]
CPU = EngineOptions(device="cpu", context=96, kv="f32")


def test_the_side_files_logits_match_transformers(backend):
    with load_engine(FLASH_NEXT, replace(backend, context=96, kv="f32")) as engine:
        for chunk in (None, 3, 37):
            logits = draft_logits(engine, TOKENS, chunk)
            np.testing.assert_allclose(logits, REFERENCE["mtp_logits"], atol=2e-4)


@pytest.mark.parametrize(
    "name", ["qwen35", "qwen35moe", "qwen3next", "deepseek2", "nemotron_h_moe"]
)
def test_a_last_blocks_logits_match_transformers(backend, name):
    reference = dict(np.load(TINY[name].with_suffix(".npz")))
    with load_engine(TINY[name], replace(backend, context=96, kv="f32")) as engine:
        for chunk in (None, 3):
            logits = draft_logits(engine, reference["tokens"], chunk)
            np.testing.assert_allclose(logits, reference["mtp_logits"], atol=2e-4)


def test_gemmas_assistant_is_found_and_matches_transformers(backend, tmp_path):
    reference = dict(np.load(TINY["gemma4"].with_suffix(".npz")))
    shutil.copy(ASSISTANT, tmp_path / "gemma-4-it-Assistant-Q8_0.gguf")
    model, tokens = Path(shutil.copy(TINY["gemma4"], tmp_path)), reference["tokens"]
    with load_engine(model, replace(backend, context=96, kv="f32")) as engine:
        for chunk in (None, 3):
            logits = draft_logits(engine, tokens, chunk)
            np.testing.assert_allclose(logits, reference["mtp_logits"], atol=2e-4)

        feeder = engine.feeder()
        list(feeder.feed(tokens[:-1], chunk=65))  # as a prompt does, it ends with a decode run
        feeder.seq.token_ids[len(feeder)] = tokens[-1]
        rounds = engine.executor.draft.drafts([feeder.seq])
        for expected in reference["mtp_logits"][-1], reference["second_draft_logits"]:
            ((token, probability),) = next(rounds)
            rivals = np.sort(expected)[-RIVALS:] if backend.device != "cpu" else expected
            assert token == expected.argmax()
            assert probability == pytest.approx(1 / np.exp(rivals - expected.max()).sum(), rel=1e-3)


def test_an_assistant_serves_only_its_own_model_and_cannot_chat():
    with pytest.raises(ModelFileError, match="not a draft head for"):
        load_engine(TINY["gemma3"], replace(CPU, mtp=str(ASSISTANT)))
    with pytest.raises(ModelFileError, match="is a draft head"):
        load_engine(ASSISTANT, CPU)


def test_the_disputed_norm_is_a_switch():
    with load_engine(FLASH_NEXT, replace(CPU, mtp_norm="whole")) as engine:
        assert np.abs(draft_logits(engine, TOKENS) - REFERENCE["mtp_logits"]).max() > 2e-3


@pytest.mark.parametrize("chunk", [1, 5, 96])
def test_drafting_and_taking_back_leave_the_head_as_if_it_had_only_read(backend, chunk):
    expected = REFERENCE["mtp_logits"].argmax(axis=1)
    options = replace(backend, context=96, kv="f32", prefill_chunk=chunk, block_size=8)
    with load_engine(FLASH_NEXT, options) as engine:
        feeder, head, width = engine.feeder(), engine.executor.draft, min(chunk, 8)
        list(feeder.feed(TOKENS[:20]))
        for turn in range(14):
            start, kept = len(feeder), 1 + turn % width
            if turn % 3:
                feeder.seq.token_ids[start] = TOKENS[start]
                rounds = head.drafts([feeder.seq])
                first, *_ = (next(rounds)[0][0] for _ in range(7))
                assert first == expected[start - 1]
            list(feeder.feed(np.append(TOKENS[start : start + kept], [7] * 7)[:width]))
            feeder.rewind(start + kept)
        end = len(feeder)
        list(feeder.feed(TOKENS[end : end + 1]))
        *_, logits = head.logits(feeder.seq)
        np.testing.assert_allclose(logits[-1], REFERENCE["mtp_logits"][end - 1], atol=2e-4)


@pytest.mark.parametrize(
    ("model", "head", "found"),
    [
        ("Q4/m.gguf", "Q4/mtp-a.gguf", True),
        ("Q4/m.gguf", "MTP-a.GGUF", True),
        ("Q4/m.gguf", "Q4/other.gguf", False),
    ],
)
def test_a_side_file_is_found_beside_the_model(tmp_path, model, head, found):
    (tmp_path / "Q4").mkdir()
    (tmp_path / "Q4" / "mtp-0.gguf").write_bytes(b"not a model")
    shutil.copy(FLASH_NEXT, tmp_path / model)
    shutil.copy(HEAD, tmp_path / head)
    with load_engine(tmp_path / model, CPU) as engine:
        assert (tmp_path / head in engine.paths) == found == bool(engine.executor.draft)


def test_another_models_head_is_passed_over_unless_it_is_named(tmp_path):
    model = shutil.copy(TINY["qwen4exp"], tmp_path / "m.gguf")
    shutil.copy(HEAD, tmp_path)
    with load_engine(model, CPU) as engine, pytest.raises(EngineError, match="has no draft head"):
        draft_logits(engine, [1, 2])
    with pytest.raises(ModelFileError, match=r"mtp-tiny\.gguf is not a draft head for m\.gguf"):
        load_engine(model, replace(CPU, mtp=str(HEAD)))


def test_the_head_shares_the_output_matrix_and_costs_nothing_when_off():
    with load_engine(FLASH_NEXT, CPU) as on, load_engine(FLASH_NEXT, replace(CPU, spec=0)) as off:
        plan = on.executor.graph
        assert plan.draft.head.nodes[-1].op.weight == plan.head.nodes[-1].op.weight
        assert off.executor.graph.draft is None
