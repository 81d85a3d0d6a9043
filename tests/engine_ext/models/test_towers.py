from dataclasses import replace

import gguf
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from engine_ext.config import EngineOptions
from engine_ext.engine import Engine
from engine_ext.errors import ModelFileError
from engine_ext.models.encoders import tower
from engine_ext.vision import DETAILS, encoding, network
from engine_ext.vision.picture import read_picture
from engine_ext.vision.projector import find_tower
from engine_ext.vision.sight import Sight
from engine_ext.weights.formats import format_named
from engine_ext.weights.model_file import open_model
from engine_ext.weights.writer import TensorData
from tests.engine_ext.test_parity_real import mean_kl
from tests.support.gguf_files import copied_tensor, f32_tensor, f32_values
from tests.support.real_models import real_model
from tests.support.seeing import PROJECTOR, WORD, drawn, showing
from tests.support.tiny_models import FIXTURES, FLASH_NEXT, rewritten

TINY = dict(np.load(FLASH_NEXT.with_name("reference.npz")))
SMOLVLM = dict(np.load(FIXTURES / "real" / "smolvlm.npz"))
QUESTION = "What word is written in the picture?"


def tiny_spans(sight):
    picture = read_picture(FLASH_NEXT.with_name("picture.png"))
    return sight.encode([sight.fill(TINY["image_tokens"], picture)])


def tiny_vectors(tmp_path, tensors):
    projector = rewritten(PROJECTOR, tmp_path / "changed.gguf", tensors=tensors)
    sight = Sight(open_model(FLASH_NEXT), EngineOptions(mmproj=str(projector)))
    return tiny_spans(sight)[0].vectors


@pytest.fixture(scope="module")
def smolvlm():
    with Engine(real_model("smolvlm"), EngineOptions(device="cpu", context=256)) as engine:
        yield engine


def test_flash_next_matches_transformers(backend):
    with Engine(FLASH_NEXT, replace(backend, kv="f32")) as engine:
        spans = tiny_spans(engine.sight)
        logits = engine.logits(TINY["image_tokens"].tolist(), 50, pictures=spans)
    error = np.abs(spans[0].vectors - TINY["image_vectors"]).max()
    print(f"largest error of the vectors: {error:.2g}")  # pytest -rP shows it
    assert error < 2e-5
    np.testing.assert_allclose(logits, TINY["image_logits"], atol=5e-4)


@pytest.mark.parametrize(("name", "within"), [("F16", 4e-3), ("BF16", 5e-2), ("Q8_0", 5e-2)])
def test_projectors_of_the_usual_types_agree(tmp_path, name, within):
    def stored(info):
        data = gguf.quantize(f32_values(info), gguf.GGMLQuantizationType[name])
        return TensorData(info.name, format_named(name).id, info.shape, data.nbytes, [data])

    tensors = open_model(PROJECTOR).tensors.values()
    matrices = [
        stored(each) for each in tensors if len(each.shape) == 2 and "embd" not in each.name
    ]
    np.testing.assert_allclose(tiny_vectors(tmp_path, matrices), TINY["image_vectors"], atol=within)


def test_a_large_picture_is_the_same_when_its_rows_are_taken_in_parts(tmp_path, monkeypatch):
    for module in (tower, network):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", 75)
    np.testing.assert_allclose(tiny_vectors(tmp_path, ()), TINY["image_vectors"], atol=2e-5)


def test_an_old_file_with_swapped_names_gives_the_same(tmp_path):
    def renamed(name):
        return name.replace("_up", "_down") if "_up" in name else name.replace("_down", "_up")

    tensors = open_model(PROJECTOR).tensors.values()
    swapped = [replace(copied_tensor(each), name=renamed(each.name)) for each in tensors]
    np.testing.assert_allclose(tiny_vectors(tmp_path, swapped), TINY["image_vectors"], atol=2e-5)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("v.blk.1.attn_qkv.weight", np.zeros((128, 64))),
        ("v.blk.0.ln2.bias", np.zeros(63)),
        ("v.position_embd.weight", np.zeros((35, 64))),
        ("mm.2.weight", np.zeros((64, 256))),
        ("mm.0.bias", np.full(256, np.nan)),
    ],
)
def test_a_damaged_projector_is_refused_by_name(tmp_path, name, values):
    with pytest.raises(ModelFileError, match=r"^changed.gguf .* download it again"):
        tiny_vectors(tmp_path, [f32_tensor(name, values)])


@pytest.mark.parametrize(
    ("size", "detail", "grid"),
    [
        ((640, 480), "low", (15, 20)),
        ((1920, 1080), "full", (34, 60)),
        ((1920, 1080), "standard", (24, 42)),
        ((1920, 1080), "low", (12, 23)),
        ((1, 1), "standard", (8, 8)),
        ((257, 27), "standard", (3, 25)),
        ((4000, 6), "standard", (1, 125)),
    ],
)
def test_flash_next_takes_the_published_number_of_tokens(size, detail, grid):
    picture = replace(drawn(1, 1), width=size[0], height=size[1])
    layout = encoding.lay_out(find_tower(open_model(FLASH_NEXT)), picture, DETAILS[detail])
    assert layout.grid == grid


@pytest.mark.parametrize(("most", "tiles"), [(64, 1), (300, 3), (600, 9), (1024, 13), (16384, 13)])
def test_the_cap_limits_smolvlms_tiles(smolvlm, most, tiles):
    assert smolvlm.sight.tower.lay_out(1920, 1080, most).spans == tiles


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.integers(1, 60_000), st.integers(1, 4000), st.booleans(), st.integers(64, 16384))
def test_no_picture_takes_more_tokens_than_it_may(smolvlm, long, short, upright, most):
    width, height = (short, long) if upright else (long, short)
    picture = replace(drawn(1, 1), width=width, height=height)
    for each in (smolvlm.sight.tower, find_tower(open_model(FLASH_NEXT))):
        assert 0 < encoding.lay_out(each, picture, most).tokens <= most


@pytest.mark.parametrize("size", [(640, 480), (257, 27), (333, 1000), (1, 1)])
def test_smolvlm_has_the_tiles_and_markers_of_transformers(smolvlm, size, tmp_path):
    with Image.open(WORD) as word:
        word.resize(size, Image.Resampling.NEAREST).save(tmp_path / "sized.png")
    picture, key = read_picture(tmp_path / "sized.png"), "{}x{}".format(*size)
    prompt = smolvlm.prompt([showing(picture, text=QUESTION, max_tokens=DETAILS["full"])])
    assert prompt.tokens == SMOLVLM[f"tokens_{key}"].tolist()
    idefics3 = smolvlm.sight.tower
    tiles = idefics3.tiles(picture.decode(), prompt.pictures[0].layout)
    means = [idefics3.patches(each).mean(dtype=float) for each in tiles]
    np.testing.assert_allclose(means, SMOLVLM[f"means_{key}"], atol=1e-6)


def test_smolvlm_matches_transformers():
    with Engine(real_model("smolvlm", "F16"), EngineOptions(device="cpu", context=256)) as engine:
        prompt = engine.prompt([showing(read_picture(WORD), text=QUESTION, max_tokens=200)])
        spans = engine.sight.encode(prompt.pictures)
        logits = engine.logits(prompt.tokens, pictures=spans)
    assert prompt.tokens == SMOLVLM["tokens"].tolist()
    ours, theirs = np.vstack([each.vectors for each in spans])[:, ::4], SMOLVLM["vectors"]
    error = np.std(ours - theirs) / np.std(theirs, dtype=float)
    divergence = mean_kl(logits[-16:], SMOLVLM["likeliest"], SMOLVLM["log_probabilities"])
    print(f"relative error of the vectors: {error:.2g}, mean KL: {divergence:.2g}")
    assert error < 2e-3
    assert divergence < 1e-3
