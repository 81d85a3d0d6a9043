from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import gguf
import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from engine_ext._native import Cancel
from engine_ext.config import DETAILS, EngineOptions
from engine_ext.errors import CancelledError, ModelFileError
from engine_ext.graph import encoder_recorder
from engine_ext.graph.layout import lay_out
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.models.encoders import transformer
from engine_ext.vision import encoding
from engine_ext.vision.image import read_image
from engine_ext.vision.processor import ImageJob, ImageProcessor, PlacedImage
from engine_ext.vision.projector import find_encoder
from engine_ext.weights.formats import format_named
from engine_ext.weights.model_file import open_model
from engine_ext.weights.writer import TensorData
from tests.engine_ext.test_parity_real import mean_kl
from tests.support.api import wait_until
from tests.support.gguf_files import copied_tensor, f32_tensor, f32_values
from tests.support.real_models import real_model
from tests.support.seeing import PROJECTOR, WORD, drawn, showing
from tests.support.tiny_models import FIXTURES, FLASH_NEXT, rewritten

TINY = dict(np.load(FLASH_NEXT.with_name("reference.npz")))
SMOLVLM = dict(np.load(FIXTURES / "real" / "smolvlm.npz"))
QUESTION = "What word is written in the picture?"


def tiny_spans(processor):
    picture = read_image(FLASH_NEXT.with_name("picture.png"))
    return processor.encode([processor.fill(TINY["image_tokens"], picture)])


def tiny_vectors(tmp_path, tensors):
    projector = rewritten(PROJECTOR, tmp_path / "changed.gguf", tensors=tensors)
    processor = ImageProcessor(open_model(FLASH_NEXT), EngineOptions(mmproj=str(projector)))
    return tiny_spans(processor)[0].vectors


def placed(processor, image):
    layout = processor.lay_out(image)
    return PlacedImage(image, layout, (0,), layout.tokens)


@pytest.fixture(scope="module")
def smolvlm():
    with load_engine(real_model("smolvlm"), EngineOptions(device="cpu", context=256)) as engine:
        yield engine


def test_flash_next_matches_transformers(backend):
    with load_engine(FLASH_NEXT, replace(backend, kv="f32")) as engine:
        spans = tiny_spans(engine.image_processor)
        logits = all_logits(engine, TINY["image_tokens"].tolist(), 50, images=spans)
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
    for module in (transformer, encoder_recorder):
        monkeypatch.setattr(module, "MAX_ROWS", 75)
    np.testing.assert_allclose(tiny_vectors(tmp_path, ()), TINY["image_vectors"], atol=2e-5)


def test_jobs_take_turns_on_any_thread_and_give_what_each_would_alone():
    processor, alone = (ImageProcessor(open_model(FLASH_NEXT), EngineOptions()) for _ in range(2))
    first, second = (placed(processor, drawn(seed=seed)) for seed in range(2))
    prompts = [[first, second], [second], [first, first]]
    jobs, shares = [processor.start(each) for each in prompts], []
    with ThreadPoolExecutor(len(jobs)) as pool:
        while running := [job for job in jobs if not job.done]:
            list(pool.map(ImageJob.step, running))
            shares.append(jobs[0].progress)
    assert shares == sorted(shares)
    assert len(set(shares)) > processor.encoder.model.size("block_count")
    for job, images in zip(jobs, prompts, strict=True):
        assert job.progress == 1
        assert [each.key for each in job.result] == [each.key for each in alone.encode(images)]
    assert processor.start([first]).done


def test_a_job_that_is_dropped_frees_its_threads_at_once():
    processor = ImageProcessor(open_model(FLASH_NEXT), EngineOptions(threads=5))
    job, process = processor.start([placed(processor, drawn())]), psutil.Process()
    before = {each.id for each in process.threads()}
    while not job.progress:
        job.step()
    own = {each.id for each in process.threads()} - before
    assert len(own) >= 4
    del job
    wait_until(lambda: len(own - {each.id for each in process.threads()}) >= 4, 5)


def test_a_cancel_stops_the_next_step():
    processor, cancel = ImageProcessor(open_model(FLASH_NEXT), EngineOptions()), Cancel()
    job = processor.start([placed(processor, drawn())], cancel)
    job.step()
    cancel.set()
    with pytest.raises(CancelledError):
        job.step()


def test_memory_does_not_grow_with_the_layers(smolvlm):
    idefics3, image = smolvlm.image_processor.encoder, drawn()
    net = encoder_recorder.EncoderRecorder(idefics3.model)
    graph = net.finish(idefics3.forward(net, image.decode(), idefics3.lay_out(256, 256, 64)))
    needed = sum(lay_out([graph.as_one_segment()], []).bytes_by_use().values())
    assert needed < idefics3.model.file.path.stat().st_size / 4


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
    layout = encoding.layout_of(find_encoder(open_model(FLASH_NEXT)), picture, DETAILS[detail])
    assert layout.grid == grid


@pytest.mark.parametrize(("most", "tiles"), [(64, 1), (300, 3), (600, 9), (1024, 13), (16384, 13)])
def test_the_cap_limits_smolvlms_tiles(smolvlm, most, tiles):
    assert len(smolvlm.image_processor.encoder.lay_out(1920, 1080, most).spans) == tiles


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.integers(1, 60_000), st.integers(1, 4000), st.booleans(), st.integers(64, 16384))
def test_no_picture_takes_more_tokens_than_it_may(smolvlm, long, short, upright, most):
    width, height = (short, long) if upright else (long, short)
    picture = replace(drawn(1, 1), width=width, height=height)
    for each in (smolvlm.image_processor.encoder, find_encoder(open_model(FLASH_NEXT))):
        assert 0 < encoding.layout_of(each, picture, most).tokens <= most


@pytest.mark.parametrize("size", [(640, 480), (257, 27), (333, 1000), (1, 1)])
def test_smolvlm_has_the_tiles_and_markers_of_transformers(smolvlm, size, tmp_path):
    with Image.open(WORD) as word:
        word.resize(size, Image.Resampling.NEAREST).save(tmp_path / "sized.png")
    picture, key = read_image(tmp_path / "sized.png"), "{}x{}".format(*size)
    prompt = smolvlm.prompt([showing(picture, text=QUESTION, max_tokens=DETAILS["full"])])
    assert prompt.tokens == SMOLVLM[f"tokens_{key}"].tolist()
    idefics3 = smolvlm.image_processor.encoder
    tiles = idefics3.tiles(picture.decode(), prompt.images[0].layout)
    means = [idefics3.patches(each).mean(dtype=float) for each in tiles]
    np.testing.assert_allclose(means, SMOLVLM[f"means_{key}"], atol=1e-6)


def test_smolvlm_matches_transformers():
    with load_engine(
        real_model("smolvlm", "F16"), EngineOptions(device="cpu", context=256)
    ) as engine:
        prompt = engine.prompt([showing(read_image(WORD), text=QUESTION, max_tokens=200)])
        spans = engine.image_processor.encode(prompt.images)
        logits = all_logits(engine, prompt.tokens, images=spans)
    assert prompt.tokens == SMOLVLM["tokens"].tolist()
    ours, theirs = np.vstack([each.vectors for each in spans])[:, ::4], SMOLVLM["vectors"]
    error = np.std(ours - theirs) / np.std(theirs, dtype=float)
    divergence = mean_kl(logits[-16:], SMOLVLM["likeliest"], SMOLVLM["log_probabilities"])
    print(f"relative error of the vectors: {error:.2g}, mean KL: {divergence:.2g}")
    assert error < 2e-3
    assert divergence < 1e-3
