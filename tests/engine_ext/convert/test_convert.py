import hashlib
import json
import tracemalloc

import gguf
import numpy as np
import pytest
import tokenizers
from tokenizers import normalizers, pre_tokenizers

from engine_ext.convert import (
    check_config,
    check_vocabulary,
    checkpoint_files,
    import_checkpoint,
    projector_path,
)
from engine_ext.convert.quantise import ENCODERS
from engine_ext.errors import CancelledError, EngineError, ModelFileError
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.weights.model_file import open_model
from tests.support import vocabularies
from tests.support.checkpoints import (
    CONFIGS,
    TINY,
    tiny_weights,
    write_checkpoint,
    write_checkpoint_for,
    write_safetensors,
)
from tests.support.gguf_files import f32_values, tensor_bytes
from tests.support.real_models import checkpoint, real_model

NORM = "model.norm.weight"
EMBEDDING = "model.embed_tokens.weight"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "a check point é 模型"


def imported(folder, quant="F16"):
    import_checkpoint(folder, folder.parent / "out.gguf", quant)
    return open_model(folder.parent / "out.gguf")


def imported_bytes(folder):
    return imported(folder).path.read_bytes()


@pytest.mark.parametrize("name", CONFIGS)
def test_writes_what_the_converter_of_llama_cpp_writes(folder, name):
    ours, theirs = imported(write_checkpoint(folder, name)), open_model(TINY / f"{name}.gguf")
    assert ours.architecture == theirs.architecture
    for key, value in theirs.metadata.items():
        if key.startswith(theirs.architecture):
            assert ours.metadata[key] == value, key
    assert ours.tensors.keys() == theirs.tensors.keys()
    for tensor in ours.tensors.values():
        expected = f32_values(theirs.tensors[tensor.name])
        dtype = np.float32 if expected.ndim == 1 or "gate_inp" in tensor.name else np.float16
        values = tensor_bytes(tensor).view(dtype).reshape(tensor.shape[::-1])
        np.testing.assert_allclose(values, expected.astype(dtype), rtol=1e-6, err_msg=tensor.name)


@pytest.mark.parametrize(
    ("name", "quant", "digest"),
    [("smollm2", "Q8_0", "96da8743b80e0874"), ("granite", "F16", "07fe7e404c69ab36")],
)
def test_real_models_have_the_bytes_that_llama_cpp_gives_them(name, quant, digest):
    # The digests are of the converter's own output: layer 7 and the tensors outside the layers.
    tensors, seen = open_model(real_model(name, quant)).tensors, hashlib.sha256()
    for key in sorted(tensors):
        if key.startswith("blk.7.") or not key.startswith("blk."):
            seen.update(tensor_bytes(tensors[key]))
    assert seen.hexdigest().startswith(digest)


@pytest.mark.parametrize("quant", ["Q8_0", "Q4_0"])
def test_quantising_matches_the_gguf_package(quant):
    values = np.random.default_rng(0).standard_normal((200, 64), np.float32)
    values[0] = 0
    values[1, :32] = [127, *np.arange(-15, 15) + 0.5, np.nextafter(np.float32(0.5), 0)]
    expected = gguf.quantize(values, gguf.GGMLQuantizationType[quant])
    assert ENCODERS[quant](values).tobytes() == expected.tobytes()


def test_q4_0_spares_the_tensors_that_it_would_hurt_most(folder):
    tensors = imported(write_checkpoint(folder, "granitemoe"), "Q4_0").tensors
    names = ("token_embd", "blk.0.ffn_gate_inp", "blk.0.ffn_up_exps")
    assert [tensors[f"{name}.weight"].format.name for name in names] == ["Q8_0", "F32", "Q4_0"]


def test_rows_that_are_not_whole_blocks_stay_f16(folder):
    weights = {
        name: values[:, :40] if "down" in name else values[:40] if "mlp" in name else values
        for name, values in tiny_weights("qwen3").items()
    }
    model = imported(
        write_checkpoint(folder, "qwen3", weights=weights, intermediate_size=40), "Q8_0"
    )
    formats = [model.tensors[f"blk.0.ffn_{part}.weight"].format.name for part in ("up", "down")]
    assert formats == ["Q8_0", "F16"]


def test_shards_of_every_float_type_give_the_same_file(folder):
    weights = {name: np.round(each * 32) / 32 for name, each in tiny_weights("mistral").items()}
    expected = imported_bytes(write_checkpoint(folder, "mistral", weights=weights))
    (folder / "model.safetensors").unlink()
    places = {}
    for index, dtype in enumerate(("BF16", "F16", "F32")):
        part = dict(list(weights.items())[index::3])
        write_safetensors(folder / f"model-{index}.safetensors", part, dtype)
        places |= dict.fromkeys(part, f"model-{index}.safetensors")
    index = folder / "model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": places}))
    assert imported_bytes(folder) == expected

    (folder / "model-1.safetensors").unlink()
    with pytest.raises(ModelFileError, match=r"has no model-1\.safetensors"):
        imported(folder)
    index.write_text(json.dumps({"weight_map": {NORM: "../model.safetensors"}}))
    with pytest.raises(ModelFileError, match="is not a file in its folder"):
        imported(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_editors_save_them_give_the_same_file(folder, encoding):
    write_checkpoint(folder, "qwen3")
    (folder / "chat_template.jinja").write_text("{{ 'é' }}\n{{ 2 }}\n", "utf-8")
    expected = imported_bytes(folder)
    for name in "config.json", "tokenizer.json", "chat_template.jinja":
        text = (folder / name).read_text("utf-8")
        (folder / name).write_text(text, encoding, newline="\r\n")
    assert imported_bytes(folder) == expected


def test_a_tied_output_is_dropped_only_if_it_is_a_copy(folder):
    weights = tiny_weights("qwen3")
    for scale in 1, 2:
        head = {"lm_head.weight": weights[EMBEDDING] * scale}
        model = imported(write_checkpoint(folder, "qwen3", weights=weights | head))
        assert ("output.weight" in model.tensors) == (scale == 2)


def test_memory_does_not_grow_with_a_tensor(folder):
    weights = tiny_weights("qwen3")
    for name in [name for name in weights if "mlp" in name]:
        weights[name] = np.ones((64, 1 << 16) if "down" in name else (1 << 16, 64), np.float32)
    write_checkpoint(folder, "qwen3", weights=weights, dtype="F16", intermediate_size=1 << 16)
    tracemalloc.start()
    try:
        imported(folder, "Q8_0")
        assert tracemalloc.get_traced_memory()[1] < 8 << 20  # half of one tensor in float32
    finally:
        tracemalloc.stop()


def test_progress_rises_to_one_and_cancelling_leaves_nothing(folder):
    write_checkpoint(folder, "qwen3")
    out, shares = folder.parent / "out.gguf", []

    def cancel(share):
        if share > 0.5:
            raise CancelledError

    with pytest.raises(CancelledError):
        import_checkpoint(folder, out, progress=cancel)
    assert list(folder.parent.iterdir()) == [folder]
    import_checkpoint(folder, out, progress=shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"model_type": "gemma"}, "the architecture gemma"),
        ({"architectures": ["MistralForTokenClassification"]}, "MistralForTokenClassification"),
        ({"rope_scaling": {"type": "dynamic", "factor": 4}}, "rope scaling of the type dynamic"),
        ({"rope_parameters": {"partial_rotary_factor": 0.5}}, "a part of each head"),
        ({"hidden_act": "gelu"}, "hidden_act set to gelu"),
        ({"attention_bias": True}, "attention_bias"),
        ({"sliding_window": 100}, "sliding-window"),
        ({"quantization_config": {"bits": 4}}, "already quantised"),
        ({"model_type": "qwen3_moe"}, "not normalised"),
        ({"num_hidden_layers": 10**12}, "num_hidden_layers is not valid"),
        ({"hidden_size": None}, "hidden_size is missing"),
        ({"num_key_value_heads": 4}, "heads do not fit"),
    ],
)
def test_a_model_that_cannot_be_kept_faithful_is_refused_from_its_config(folder, change, fault):
    write_checkpoint(folder, "mistral", **change)
    (folder / "model.safetensors").unlink()
    for action in check_config, imported:
        with pytest.raises(ModelFileError, match=fault):
            action(folder)


@pytest.mark.parametrize(
    ("name", "values", "fault"),
    [
        (NORM, None, "lacks the tensor model.norm.weight"),
        (NORM, np.ones(65), r"shape \[65\] where config.json implies \[64\]"),
        (NORM, np.full(64, np.nan), "not all finite"),
        (EMBEDDING, np.full((101, 64), 1e6), "within the range of F16"),
        ("model.norm.bias", np.ones(64), "the tensor model.norm.bias"),
    ],
)
def test_wrong_weights_are_refused(folder, name, values, fault):
    weights = {k: v for k, v in (tiny_weights("qwen3") | {name: values}).items() if v is not None}
    with pytest.raises(ModelFileError, match=fault):
        imported(write_checkpoint(folder, "qwen3", weights=weights))
    assert list(folder.parent.iterdir()) == [folder]


def test_other_faults_are_one_sentence_too(folder):
    weights = write_checkpoint(folder, "qwen3") / "model.safetensors"
    with pytest.raises(EngineError, match="not as Q5_K"):
        imported(folder, "Q5_K")
    with pytest.raises(ModelFileError, match="could not be made"):
        import_checkpoint(folder, folder / "absent" / "out.gguf")
    weights.write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(ModelFileError, match="cut short"):
        imported(folder)
    weights.write_text("<html>Not found</html>")
    with pytest.raises(ModelFileError, match="not a safetensors file"):
        imported(folder)


LEGACY = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
TOKENIZERS = {
    "byte-level": vocabularies.byte_level_spec(),
    "normalising": vocabularies.byte_level_spec() | {"normalizer": {"type": "NFC"}},
    "gemma": vocabularies.sentencepiece_spec(
        normalizer=normalizers.Replace(" ", "▁"),
        pre_tokenizer=pre_tokenizers.Split(" ", "merged_with_previous"),
    ),
    "legacy": vocabularies.sentencepiece_spec(normalizer=LEGACY),
    **{
        scheme: vocabularies.sentencepiece_spec(
            pre_tokenizer=pre_tokenizers.Metaspace(prepend_scheme=scheme, split=False)
        )
        for scheme in ("first", "always", "never")
    },
}


@pytest.mark.parametrize("kind", TOKENIZERS)
def test_an_imported_vocabulary_gives_the_ids_of_the_original(folder, kind):
    ours = Tokenizer(imported(write_checkpoint_for(folder, TOKENIZERS[kind])).metadata)
    theirs = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    for text in "the other", " there   are 12\n", "<s>the</s>a<think>", "cafe\u0301 😀":
        assert ours.encode(text) == theirs.encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"pre_tokenizer": {"type": "Whitespace"}}, "pre-tokenizer of an unknown kind"),
        ({"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": True}}, "unknown kind"),
        ({"normalizer": {"type": "Lowercase"}}, "normalises by Lowercase"),
        ({"model": {"type": "Unigram"}}, "a Unigram tokenizer"),
        ({"added_tokens": [{"id": 304, "content": "<x>"}]}, "no row for the token <x>"),
        ({"added_tokens": [{"id": 300, "content": "<x>", "rstrip": True}]}, "spacing rules"),
    ],
)
def test_a_tokenizer_that_cannot_be_kept_faithful_is_refused(folder, change, fault):
    write_checkpoint_for(folder, vocabularies.byte_level_spec() | change)
    with pytest.raises(ModelFileError, match=fault):
        imported(folder)
    (folder / "model.safetensors").unlink()
    with pytest.raises(ModelFileError, match=fault):
        check_vocabulary(folder)


def test_end_tokens_sampling_and_templates_come_along(folder):
    write_checkpoint_for(folder, vocabularies.byte_level_spec())
    templates = [{"name": "default", "template": "D"}, {"name": "tool_use", "template": "T"}]
    settings = {"bos_token": {"content": "<s>"}, "eos_token": "</s>", "chat_template": templates}
    generation = {"eos_token_id": [291, 7], "temperature": 0.5, "top_k": 20}
    generation["suppress_tokens"] = [5, 9]
    (folder / "tokenizer_config.json").write_text(json.dumps(settings | {"add_bos_token": True}))
    (folder / "generation_config.json").write_text(json.dumps(generation))
    keys = imported(folder).metadata
    tokenizer = Tokenizer(keys)
    assert (tokenizer.special_id("bos"), tokenizer.adds_bos) == (290, True)
    assert keys.integers("tokenizer.ggml.suppress_tokens") == [5, 9]
    assert {291, 7} <= tokenizer.end_ids
    assert (keys["general.sampling.temp"], keys["general.sampling.top_k"]) == (0.5, 20)
    assert (keys["tokenizer.chat_template"], keys["tokenizer.chat_template.tool_use"]) == ("D", "T")


def test_only_the_needed_files_of_a_repository_are_chosen():
    needed = [
        "config.json",
        "tokenizer.json",
        "model.safetensors.index.json",
        "model-1.safetensors",
    ]
    others = ["README.md", "consolidated.safetensors", "model/../x.safetensors", "onnx/config.json"]
    assert checkpoint_files(others + needed) == needed
    assert checkpoint_files([*needed, "model.safetensors"]) == [*needed[:2], "model.safetensors"]
    assert checkpoint_files(["config.json", "pytorch_model.bin"]) == []


def test_a_model_that_sees_gets_the_projector_that_llama_cpp_gives_it():
    projector, seen = open_model(projector_path(real_model("smolvlm"))), hashlib.sha256()
    for key in sorted(projector.tensors):
        seen.update(tensor_bytes(projector.tensors[key]))
    assert seen.hexdigest().startswith("d3e469b3e6527393")
    assert projector.metadata["clip.vision.preproc_image_size"] == 2048


def test_cancelling_leaves_no_projector_without_its_model(tmp_path):
    def progress(_):
        if projector_path(tmp_path / "out.gguf").exists():
            raise CancelledError

    with pytest.raises(CancelledError):
        import_checkpoint(checkpoint("smolvlm"), tmp_path / "out.gguf", progress=progress)
    assert not list(tmp_path.iterdir())
