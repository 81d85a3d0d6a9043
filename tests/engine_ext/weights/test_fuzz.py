"""Damaged files must be read or refused in one sentence. ARCLIGHT_FUZZ_ROUNDS runs longer."""

import contextlib
import json
import os
import random

import numpy as np
import pytest
from tokenizers import pre_tokenizers

from engine_ext.config import EngineConfig, KVType
from engine_ext.convert import import_checkpoint, outline_of
from engine_ext.errors import ModelFileError
from engine_ext.models import record
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.weights.model_file import open_model
from engine_ext.weights.writer import TensorData
from tests.support import vocabularies
from tests.support.checkpoints import CONFIGS, KEPT, TINY, write_checkpoint, write_checkpoint_for
from tests.support.gguf_files import f32_tensor, write_shards

ROUNDS = int(os.environ.get("ARCLIGHT_FUZZ_ROUNDS", "150"))
EDGES = [0, 1, 2, 8, 9, 31, 255, 1 << 16, (1 << 31) - 1, (1 << 32) - 1, 1 << 63, (1 << 64) - 1]
ODD_JSON = [*EDGES, -1, 10**400, 0.5, float("nan"), float("inf"), None, True, False]
ODD_JSON += ["", "a b", "\ud800", "x\ny", "\0", "F16", [], [[]], [1, "a"], [-1, 5], {}, {"type": 1}]


@contextlib.contextmanager
def read_or_refused(refusals):
    try:
        yield
    except ModelFileError as error:
        refusals.append(str(error))
    assert all(each.isprintable() and each.endswith(".") for each in refusals[-1:])
    assert all(len(each) < 600 for each in refusals[-1:])


def damage_bytes(data, rng, reach):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        # The counts and types are densest at the two ends of a header.
        near_an_end = rng.randrange(min(reach, 200))
        at = rng.choice([rng.randrange(reach), near_an_end, reach - 1 - near_an_end])
        width = rng.choice([1, 1, 4, 8])
        new = rng.choice([rng.choice(EDGES).to_bytes(8, "little"), rng.randbytes(8)])[:width]
        data[at : at + rng.choice([width] * 8 + [0, 20, len(data)])] = new
    return data


def damage_json(value, rng):
    """A copy with one value, at any depth, replaced or removed."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(ODD_JSON)
    copy = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = damage_json(value[key], rng)
    if rng.random() < 0.1:
        del copy[key]
    return copy


def use(path):
    model = open_model(path)
    for tensor in model.tensors.values():
        assert 0 < tensor.offset < tensor.offset + tensor.nbytes <= tensor.path.stat().st_size
    tokenizer = Tokenizer(model.metadata)
    tokenizer.decode(tokenizer.encode("the <s>other 12 é😀\n"))


@pytest.mark.parametrize("keys", [vocabularies.byte_level_keys, vocabularies.sentencepiece_keys])
def test_gguf(tmp_path, keys):
    metadata = {"general.architecture": "llama", "general.alignment": 32, "real": 0.5} | keys()
    quantised = TensorData("q", 8, (32, 2), 68, [bytes(68)])
    groups = [[f32_tensor("a", np.ones((2, 3))), quantised], [f32_tensor("b", [1])]]
    paths = write_shards(tmp_path / "model", metadata, groups)
    rng, refusals = random.Random(ROUNDS), []
    for _ in range(4 * ROUNDS):
        path = rng.choice([paths[0], *paths])
        whole = path.read_bytes()
        path.write_bytes(damage_bytes(whole, rng, len(whole)))
        with read_or_refused(refusals):
            use(rng.choice(paths))
        path.write_bytes(whole)
    assert ROUNDS < len(refusals) < 4 * ROUNDS


def fuzz_import(folders, names, damage):
    rng, refusals = random.Random(ROUNDS), []
    for _ in range(ROUNDS):
        path = rng.choice(folders) / rng.choice(names)
        whole, out = path.read_bytes(), path.with_name("out.gguf")
        path.write_bytes(damage(whole, rng))
        with read_or_refused(refusals):
            import_checkpoint(path.parent, out)
        if out.exists():
            use(out)  # whatever is imported must be usable
            out.unlink()
        path.write_bytes(whole)
    assert 0 < len(refusals) < ROUNDS


def damage_document(text, rng):
    return json.dumps(damage_json(json.loads(text), rng)).encode()


def test_safetensors(tmp_path):
    def damage(whole, rng):
        end = 8 + int.from_bytes(whole[:8], "little")
        if rng.random() < 0.5:
            return damage_bytes(whole, rng, rng.choice([end, len(whole)]))
        header = damage_document(whole[8:end], rng)
        return len(header).to_bytes(8, "little") + header + whole[end:]

    fuzz_import([write_checkpoint(tmp_path, "qwen3", dtype="BF16")], ["model.safetensors"], damage)


def test_config(tmp_path):
    folders = [write_checkpoint(tmp_path / name, name) for name in CONFIGS]
    fuzz_import(folders, ["config.json"], damage_document)


def test_the_configs_of_the_newer_families():
    """Whatever is foretold must be a model that runs, or is refused."""
    texts = [(TINY / name / "config.json").read_text() for name in KEPT]
    rng, refusals = random.Random(ROUNDS), []
    for _ in range(4 * ROUNDS):
        with read_or_refused(refusals):
            outline = outline_of(damage_json(json.loads(rng.choice(texts)), rng))
            record(outline, EngineConfig(64, 16, KVType.F16))
    assert ROUNDS < len(refusals) < 4 * ROUNDS


def test_tokenizer_files(tmp_path):
    metaspace = pre_tokenizers.Metaspace(split=False)
    specs = vocabularies.byte_level_spec(), vocabularies.sentencepiece_spec(pre_tokenizer=metaspace)
    folders = [write_checkpoint_for(tmp_path / str(at), spec) for at, spec in enumerate(specs)]
    template = [{"name": "default", "template": "{{ 1 }}"}]
    documents = {
        "tokenizer_config.json": {"eos_token": {"content": "</s>"}, "chat_template": template},
        "generation_config.json": {"eos_token_id": [1, 2], "top_k": 5, "temperature": 1},
    }
    for folder in folders:
        for name, document in documents.items():
            (folder / name).write_text(json.dumps(document))
    fuzz_import(folders, ["tokenizer.json"] * 4 + list(documents), damage_document)
