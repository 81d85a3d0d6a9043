import shutil

import numpy as np
import pytest

from engine_ext.config import EngineOptions
from engine_ext.convert import projector_path
from engine_ext.errors import ModelFileError
from engine_ext.load import load_engine
from engine_ext.vision.processor import ImageProcessor
from engine_ext.vision.projector import find_projector, mismatch
from engine_ext.weights.model_file import open_model
from tests.support.real_models import real_model
from tests.support.seeing import PROJECTOR
from tests.support.tiny_models import FLASH_NEXT, rewritten

WRONG = [
    ({"clip.vision.projection_dim": 2560}, "vectors of 2,560 values, not 128"),
    ({"clip.projector_type": "idefics3"}, "of the kind idefics3"),
    ({"clip.projector_type": "gemma3"}, "of the kind gemma3"),
    ({"clip.has_vision_encoder": False}, "no vision encoder"),
    ({"clip.vision.is_deepstack_layers": np.array([False, True])}, "deepstack"),
    ({"clip.vision.patch_size": None}, "no value for clip.vision.patch_size"),
]


def model_in(folder, name="Tiny"):
    folder.mkdir(exist_ok=True)
    return open_model(rewritten(FLASH_NEXT, folder / "Tiny-Q4.gguf", {"general.name": name}))


@pytest.mark.parametrize("place", ["Q4/mmproj-F16.gguf", "Q4/Tiny.MMPROJ.GGUF", "mmproj.gguf"])
def test_a_projector_beside_the_model_or_its_folder_is_paired(tmp_path, place):
    model = model_in(tmp_path / "Q4")
    assert find_projector(model) is None
    shutil.copy(PROJECTOR, tmp_path / place)
    assert find_projector(model) == tmp_path / place


def test_of_several_the_one_that_fits_and_has_the_nearest_name_is_taken(tmp_path):
    (tmp_path / "Tiny-Q4-mmproj.gguf").write_bytes(PROJECTOR.read_bytes()[:50_000])
    rewritten(PROJECTOR, tmp_path / "mmproj-Tiny-Q4.gguf", WRONG[0][0])
    for name in ("mmproj-Another.gguf", "mmproj-Tiny-F16.gguf"):
        shutil.copy(PROJECTOR, tmp_path / name)
    assert find_projector(model_in(tmp_path)).name == "mmproj-Tiny-F16.gguf"


@pytest.mark.parametrize(("keys", "cause"), WRONG)
def test_a_wrong_one_is_refused_by_name(tmp_path, keys, cause):
    model, wrong = model_in(tmp_path), rewritten(PROJECTOR, tmp_path / "mmproj-x.gguf", keys)
    with pytest.raises(ModelFileError, match=f"^mmproj-x.gguf .*{cause}") as refusal:
        load_engine(model.path, EngineOptions(device="cpu", mmproj=str(wrong)))
    with load_engine(model.path, EngineOptions(device="cpu")) as engine:  # text still works
        assert (
            engine.image_processor.why_blind
            == str(refusal.value)
            == mismatch(model, open_model(wrong))
        )


def test_one_from_another_release_is_taken_only_when_it_is_named(tmp_path):
    model = model_in(tmp_path, "Qwen3.8-Flash-Next")
    older = rewritten(PROJECTOR, tmp_path / "mmproj.gguf", {"general.name": "Qwen3.5 4B"})
    assert "mmproj.gguf was made for Qwen3.5 4B" in ImageProcessor(model, EngineOptions()).why_blind
    assert not ImageProcessor(model, EngineOptions(mmproj=str(older))).why_blind


def test_smolvlms_does_not_go_with_the_text_model_of_the_same_sizes():
    projector = open_model(projector_path(real_model("smolvlm")))
    assert mismatch(open_model(real_model("smolvlm")), projector) == ""
    assert "no token for pictures" in mismatch(open_model(real_model("smollm2")), projector)
