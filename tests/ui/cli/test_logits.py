import json
import shutil
import sys

import numpy as np
import pytest

from tests.support.tiny_models import FLASH_NEXT


@pytest.fixture
def logits(arclight, tiny, tmp_path):
    def run(tokens, *more, model=tiny, out=tmp_path / "вывод"):
        (tmp_path / "tokens").write_bytes(tokens)
        return arclight("logits", model, "--tokens", tmp_path / "tokens", "--out", out, *more)

    return run


@pytest.mark.parametrize(
    ("form", "encoding", "more"),
    [
        (lambda ids: " ".join(map(str, ids)), "ascii", []),
        (lambda ids: "\r\n".join(map(str, ids)) + "\r\n\r\n", "utf-8-sig", ["--chunk", 7]),
        (lambda ids: "\t".join(map(str, ids)), "utf-16", ["--chunk", 1]),
        (json.dumps, "utf-32", ["--context", 4096]),
    ],
)
def test_logits_match_the_reference(logits, tiny, tmp_path, form, encoding, more):
    with np.load(tiny.with_suffix(".npz")) as reference:
        tokens, expected = reference["tokens"].tolist(), reference["logits"]
    assert logits(form(tokens).encode(encoding), "--kv", "f32", *more).result() == ""
    written = np.load(tmp_path / "вывод")
    assert (written.dtype, written.shape[0]) == (np.float32, len(tokens))
    np.testing.assert_allclose(written, expected, atol=2e-3)


def test_tokens_from_standard_input(arclight, tiny, tmp_path):
    arclight("logits", tiny, "--tokens", "-", "--out", tmp_path / "out", stdin=b"[1, 2]\n").result()
    assert len(np.load(tmp_path / "out")) == 2


@pytest.mark.parametrize(
    ("tokens", "sentence"),
    [
        (b"", "no token ids"),
        (b"1 -2", "'-2' as its item 2"),
        (b"1.5", "'1.5'"),
        (b"1,234", "'1,234'"),
        (b"1_0", "'1_0'"),
        (b"9" * 5000, "no token id"),
        (b"1 999999", "999"),
        (b"1 \xff", "not UTF-8"),
        (b"1 " * (2**20 + 1), "No context holds"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_bad_tokens_leave_the_old_output(logits, tmp_path, tokens, sentence):
    (tmp_path / "вывод").write_text("old")
    assert sentence in logits(tokens).refusal()
    assert (tmp_path / "вывод").read_text() == "old"
    assert sum(each.is_file() for each in tmp_path.iterdir()) == 2


def test_a_missing_tokens_file(arclight, tiny, tmp_path):
    outcome = arclight("logits", tiny, "--tokens", tmp_path / "no", "--out", tmp_path / "out")
    assert "check --tokens" in outcome.refusal()


@pytest.mark.parametrize("out", ["absent/out.npy", ".", "tokens", "model.gguf"])
def test_an_output_that_cannot_or_must_not_be_written(logits, tiny, tmp_path, out):
    model = shutil.copy(tiny, tmp_path / "model.gguf")
    assert "choose another --out" in logits(b"1 2", model=model, out=tmp_path / out).refusal()
    assert model.read_bytes() == tiny.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk(logits):
    assert "/dev/full cannot be written" in logits(b"1 2", out="/dev/full").refusal()


def test_the_draft_heads_logits_go_to_a_file_of_their_own(logits, tmp_path):
    reference = dict(np.load(FLASH_NEXT.with_name("reference.npz")))
    tokens, more = json.dumps(reference["tokens"].tolist()).encode(), ["--kv", "f32", "--mtp-out"]
    logits(tokens, *more, tmp_path / "draft", model=FLASH_NEXT).result()
    np.testing.assert_allclose(np.load(tmp_path / "draft"), reference["mtp_logits"], atol=2e-4)
    np.testing.assert_allclose(np.load(tmp_path / "вывод"), reference["logits"], atol=2e-4)
    assert "same file" in logits(tokens, *more, tmp_path / "вывод", model=FLASH_NEXT).refusal()
    assert "no draft head" in logits(b"1 2", *more, tmp_path / "other").refusal()
    assert not (tmp_path / "other").exists()
