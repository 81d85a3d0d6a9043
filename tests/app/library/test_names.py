from pathlib import Path

import pytest

from app.errors import AppError
from app.library import names


@pytest.mark.parametrize(
    "name",
    ["../x", "a/../../x", "/x", "a//x", r"..\x", "C:x", "x\0", "a/.. /x", "NUL.gguf", "a/com1", ""],
)
def test_file_names_that_leave_a_folder_are_unsafe(name):
    assert not names.is_safe_file(name)


@pytest.mark.parametrize("name", ["Q8_0/модель 1.gguf", "config.json", "console..gguf"])
def test_ordinary_file_names_are_safe(name):
    assert names.is_safe_file(name)


@pytest.mark.parametrize(
    ("file", "quant"),
    [
        ("Qwen3-8B-Q8_0.gguf", "Q8_0"),
        ("qwen2.5-0.5b-instruct-q4_k_m.gguf", "Q4_K_M"),
        ("Llama-3.Q4_0.gguf", "Q4_0"),
        ("model_q4_0_4_8.gguf", "Q4_0_4_8"),
        ("model-BF16.gguf", "BF16"),
        ("model-fp16.gguf", "F16"),
        ("model-NVFP4.gguf", "NVFP4"),
        ("model-F8_E4M3.gguf", "F8_E4M3"),
        ("IQ2_XS/model-00001-of-00002.gguf", "IQ2_XS"),
        ("seq2seq.gguf", "seq2seq"),
    ],
)
def test_the_quant_in_a_name(file, quant):
    assert [each.quant for each in names.gguf_variants([file])] == [quant]


def test_projectors_and_later_shards_are_no_variants():
    shards = ("m-Q4_0-00001-of-00002.gguf", "m-Q4_0-00002-of-00002.gguf")
    listing = ["mmproj-m-Q8_0.gguf", "imatrix.gguf", "README.md", *reversed(shards)]
    assert names.gguf_variants(listing) == [names.Variant("m-Q4_0", "Q4_0", shards)]


def test_two_models_of_one_quant_are_told_apart_by_name():
    variants = names.gguf_variants(["base-Q8_0.gguf", "chat-Q8_0.gguf"])
    with pytest.raises(AppError, match="base-Q8_0, chat-Q8_0"):
        names.choose_variant(variants, None)
    assert names.choose_variant(variants, "CHAT-q8_0").name == "chat-Q8_0"


def test_a_snapshot_in_the_hubs_cache_has_its_models_name():
    assert names.checkpoint_name(Path("hub/models--maker--Tiny/snapshots/12fd25")) == "Tiny"


def test_a_companion_is_chosen_by_its_name_and_then_by_its_quant():
    listing = [f"mmproj-{size}-{quant}.gguf" for size in ("2B", "7B") for quant in ("F32", "F16")]
    listing += ["MTP/mtp-Q8_0.gguf", "MTP/mtp-Q4_0.gguf", "Model-7B-MTP-Q4_0.gguf"]
    assert names.choose_projector(listing, "Model-7B-Q4_0") == "mmproj-7B-F16.gguf"
    assert names.choose_draft(listing, "Model-7B-Q8_0") == "MTP/mtp-Q4_0.gguf"
    assert [each.name for each in names.gguf_variants(listing)] == ["Model-7B-MTP-Q4_0"]
    assert names.gguf_variants(["gemma-4-law-assistant-Q4_0.gguf"])


@pytest.mark.parametrize("name", ["tiny.", "tiny ", "..", "nul.5-Q8_0", "a:b-Q8_0"])
def test_a_folders_name_is_one_that_windows_keeps(name):
    assert names.is_safe_file(names.folder_name(name))
    assert names.folder_name("Qwen3.5-9B-Q8_0") == "Qwen3.5-9B-Q8_0"
