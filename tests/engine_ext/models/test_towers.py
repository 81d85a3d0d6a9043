"""Each family's vision encoder against transformers, from the picture's file to the logits."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine_ext.config import EngineOptions
from engine_ext.convert import import_checkpoint, projector_path
from engine_ext.errors import ModelFileError
from engine_ext.graph import encoder_recorder
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.models.encoders import ENCODERS, transformer
from engine_ext.models.encoders.encoder import EncoderWeights
from engine_ext.vision import encoding
from engine_ext.vision.processor import ImageProcessor
from engine_ext.vision.projector import mismatch, open_encoder
from engine_ext.weights.model_file import open_model
from tests.support.checkpoints import kept_checkpoint
from tests.support.gguf_files import f32_tensor
from tests.support.seeing import PROJECTORS, drawn, reference_of, tiny_spans
from tests.support.tiny_models import TINY, rewritten, with_headers

PUBLISHED = {
    "gemma4": {"patch_size": 16},
    "mistral3": {"patch_size": 14, "image_size": 1540},
    "muse-glimmer": {"patch_size": 14},
    "lfm2": {"preproc_tile_size": 512, "preproc_max_pixels_tolerance": 2.0},
}


def vectors_of(name, projector):
    processor = ImageProcessor(open_model(TINY[name]), EngineOptions(mmproj=str(projector)))
    return np.vstack([each.vectors for each in tiny_spans(processor, name)])


def at_published_sizes(name):
    keys = {f"clip.vision.{key}": value for key, value in PUBLISHED[name].items()}
    kind = type(open_encoder(open_model(TINY[name]), PROJECTORS[name]))
    return kind(EncoderWeights(with_headers(open_model(PROJECTORS[name]), keys)))


def layout(encoder, size, most):
    return encoding.layout_of(encoder, replace(drawn(1, 1), width=size[0], height=size[1]), most)


def test_every_encoder_has_a_model():
    kinds = {type(open_encoder(open_model(TINY[name]), path)) for name, path in PROJECTORS.items()}
    assert kinds | {ENCODERS["idefics3"]} == set(ENCODERS.values())


@pytest.mark.parametrize("name", PROJECTORS)
def test_vectors_match_transformers(name):
    expected = reference_of(name)["image_vectors"]
    ours = vectors_of(name, PROJECTORS[name])
    if name == "muse-glimmer":  # whose last norm we leave to the language model
        ours /= np.sqrt(np.mean(ours**2, axis=1, keepdims=True) + 1e-5)
    error = np.abs(ours - expected).max()
    print(f"largest error of the vectors: {error:.2g}")  # pytest -rP shows it
    assert error < 5e-5


@pytest.mark.parametrize("name", PROJECTORS)
def test_logits_after_a_picture_match_transformers(backend, name):
    reference = reference_of(name)
    options = replace(backend, kv="f32", context=512, mmproj=str(PROJECTORS[name]))
    options = replace(options, image_device="cpu" if backend.device == "cpu" else "gpu")
    with load_engine(TINY[name], options) as engine:
        spans = tiny_spans(engine.image_processor, name)
        for chunk in None, 19:
            logits = all_logits(engine, reference["image_tokens"].tolist(), chunk, images=spans)
            after = logits[-len(reference["image_logits"]) :]
            np.testing.assert_allclose(after, reference["image_logits"], atol=1e-4)


def test_qwen4_sees_through_the_importer(tmp_path):
    out, reference = tmp_path / "out.gguf", reference_of("qwen4")
    import_checkpoint(kept_checkpoint(tmp_path / "a", "qwen4"), out, "F16")
    keys = {"tokenizer.ggml.tokens": None, "tokenizer.ggml.model": "none"}
    options = EngineOptions(device="cpu", kv="f32", context=512, mmproj=str(projector_path(out)))
    with load_engine(rewritten(out, tmp_path / "bare.gguf", keys), options) as engine:
        spans = tiny_spans(engine.image_processor, "qwen4")
        logits = all_logits(engine, reference["image_tokens"].tolist(), images=spans)
    np.testing.assert_allclose(logits[-12:], reference["image_logits"], atol=1e-3)


@pytest.mark.parametrize("name", ["gemma4-small", "muse-glimmer", "qwen3vl"])
def test_rows_taken_in_parts_give_the_same(name, monkeypatch):
    whole = vectors_of(name, PROJECTORS[name])
    for module in (transformer, encoder_recorder):
        monkeypatch.setattr(module, "MAX_ROWS", 50)
    np.testing.assert_allclose(vectors_of(name, PROJECTORS[name]), whole, atol=2e-5)


def test_a_tensor_that_a_layer_would_ignore_is_named(tmp_path):
    extra = [f32_tensor("v.blk.1.ls1.weight", np.ones(24))]
    with pytest.raises(ModelFileError, match=r"v\.blk\.1\.ls1\.weight"):
        vectors_of("gemma3", rewritten(PROJECTORS["gemma3"], tmp_path / "x.gguf", tensors=extra))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gemma3", "a\n\n<start_of_image>" + "<pad>" * 36 + "<end_of_image>\n\nb"),
        ("gemma4", "a<|image>" + "<|image|>" * 63 + "<image|>b"),
        ("muse-glimmer", "a<|image_start|>" + "<|patch|>" * 63 + "<|image_end|>b"),
        ("mistral3", "a" + "[IMG_BREAK]".join(["[IMG]" * 9] * 7) + "[IMG_END]b"),
        ("lfm2", "a<|image_start|>" + "<image>" * 63 + "<|image_end|>b"),
    ],
    ids=lambda each: each[:12],
)
def test_a_picture_stands_among_its_familys_markers(name, expected):
    def tokenize(text):
        return re.findall(r"(?s)<.*?>|\[.*?\]|.", text)

    processor = ImageProcessor(open_model(TINY[name]), EngineOptions(mmproj=str(PROJECTORS[name])))
    prompt = tokenize(f"a{processor.encoder.placeholder}b")
    tokens, (placed,) = processor.place(prompt, [(drawn(320, 256), 70)], tokenize)
    assert "".join(tokens) == expected
    for start, count in zip(placed.starts, placed.layout.spans, strict=True):
        assert tokens[start : start + count] == [processor.encoder.span_token] * count


def test_lfm2_marks_each_tile_and_the_overview():
    ours = layout(at_published_sizes("lfm2"), (2000, 1000), 1024)
    tiles = "<|img_row_1_col_1|><image><|img_row_1_col_2|><image>"
    assert ours.text == f"<|image_start|>{tiles}<|img_thumbnail|><image><|image_end|>"
    assert ours.spans == (256, 256, 242)


def test_a_deepstack_must_be_the_models_own():
    assert "deepstack" in mismatch(open_model(TINY["qwen3vl"]), open_model(PROJECTORS["qwen36"]))


@pytest.mark.parametrize(
    ("name", "size", "most", "scaled", "tokens"),
    [
        ("gemma4", (1920, 1080), 300, (1056, 576), 264),
        ("gemma4", (1920, 1080), 1024, (1488, 816), 527),
        ("gemma4", (1920, 1080), 16384, (2112, 1200), 1100),
        ("mistral3", (1920, 1080), 16384, (1540, 868), 1705),
        ("muse-glimmer", (1920, 1080), 1024, (1176, 672), 1008),
        ("lfm2", (1920, 1080), 16384, (2048, 1024), 2300),
        ("mistral3", (640, 480), 16384, (644, 504), 414),
        ("muse-glimmer", (640, 480), 1024, (644, 476), 391),
        ("lfm2", (640, 480), 16384, (576, 416), 234),
        ("mistral3", (333, 1000), 16384, (336, 1008), 432),
        ("muse-glimmer", (333, 1000), 1024, (336, 1008), 432),
        ("lfm2", (333, 1000), 16384, (288, 864), 243),
    ],
)
def test_published_encoders_scale_as_transformers_does(name, size, most, scaled, tokens):
    ours = layout(at_published_sizes(name), size, most)
    assert (ours.size, ours.tokens) == (scaled, tokens)


@pytest.mark.parametrize("name", PUBLISHED)
def test_no_picture_takes_more_tokens_than_it_may(name):
    encoder = at_published_sizes(name)

    @settings(derandomize=True, deadline=None, database=None, max_examples=60)
    @given(st.integers(1, 60_000), st.integers(1, 4000), st.booleans(), st.integers(64, 16384))
    def check(long, short, upright, most):
        ours = layout(encoder, (short, long) if upright else (long, short), most)
        assert 0 < min(ours.spans) <= ours.tokens <= most
        assert ours.text.count(encoder.span_token) == len(ours.spans)

    check()
