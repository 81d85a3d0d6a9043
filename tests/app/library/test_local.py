import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from app.errors import AppError
from app.library import catalogue, discovery, recognition
from engine_ext.errors import ModelFileError
from engine_ext.weights.writer import write_gguf
from tests.support.gguf_files import f32_tensor, write_shards

FLASH_NEXT = Path(__file__).parents[2] / "fixtures" / "flash-next-tiny"
CHAT = {"general.architecture": "llama", "tokenizer.chat_template": "{{ tools }}<think>"}


def gguf(path, metadata=CHAT, tensors=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_gguf(path, metadata, [f32_tensor("blk.0.weight", np.ones(4))][:tensors])
    return path


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(discovery, "_OLLAMA_SERVICE", tmp_path / "service")
    caches = ("HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME")
    for name in ("OLLAMA_MODELS", "LOCALAPPDATA", *caches):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def ollama_model(store, name, tag, **blobs):
    layers = []
    (store / "blobs").mkdir(parents=True, exist_ok=True)
    for kind, source in blobs.items():
        digest = f"{len(list((store / 'blobs').iterdir())):064x}"
        shutil.copy(source, store / "blobs" / f"sha256-{digest}")
        layers += [
            {"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digest}"}
        ]
    manifest = store / "manifests" / "registry.ollama.ai" / "library" / name / tag
    manifest.parent.mkdir(parents=True, exist_ok=True)
    manifest.write_text(json.dumps({"layers": layers}))
    return manifest


@pytest.mark.parametrize(
    ("make", "sentence"),
    [
        (lambda path: shutil.copy(FLASH_NEXT / "mmproj-tiny.gguf", path), "is a projector"),
        (lambda path: shutil.copy(FLASH_NEXT / "mtp-tiny.gguf", path), "is a draft head"),
        (lambda path: gguf(path, CHAT | {"llama.pooling_type": 1}), "a model for search"),
        (lambda path: gguf(path, CHAT | {"general.type": "adapter"}), "a LoRA adapter"),
        (lambda path: gguf(path, tensors=0), "a vocabulary and no weights"),
    ],
)
def test_a_file_is_recognised_by_its_header_whatever_its_name(library, tmp_path, make, sentence):
    with pytest.raises(ModelFileError, match=f"^model.gguf .*{sentence}"):
        library.add(make(tmp_path / "model.gguf"))
    assert library.entries() == []


def test_abilities_come_from_the_template(library, tmp_path):
    chat = library.add(gguf(tmp_path / "chat-Q4_K_M.gguf"))
    base = library.add(gguf(tmp_path / "base.gguf", {"general.architecture": "llama"}))
    assert (chat.abilities, chat.note, chat.quant) == (("thinking", "tools"), "", "Q4_K_M")
    assert (base.abilities, base.quant) == ((), "F32")
    assert "no chat template" in base.note


def test_a_folder_gives_its_models_once_each_and_says_what_else_it_holds(library, tmp_path):
    folder = tmp_path / "модели"
    shutil.copytree(FLASH_NEXT, folder / "deep" / "er")
    write_shards(folder / "big", CHAT, [[f32_tensor(name, np.ones(4))] for name in "ab"])
    gguf(folder / "other.GGUF", {"general.architecture": "mamba"})
    gguf(folder / ".Trash" / "deleted.gguf")
    (folder / "half.gguf").write_bytes((FLASH_NEXT / "tiny.gguf").read_bytes()[:20_000])
    if os.name == "posix":
        (folder / "deep" / "loop").symlink_to(folder)
        (folder / "deep" / "same.gguf").symlink_to(folder / "big-00001-of-00002.gguf")
    added = library.add_all(folder)
    assert {x.name: "pictures" in x.abilities for x in added.models} == {"big": False, "tiny": True}
    assert [each.split()[0] for each in added.passed_over] == ["half.gguf", "other.GGUF"]
    assert library.add_all(folder).models == library.entries() == added.models
    tiny = next(each for each in added.models if each.name == "tiny")
    assert tiny.bytes >= tiny.path.stat().st_size + (FLASH_NEXT / "mmproj-tiny.gguf").stat().st_size


def test_a_folder_without_models_is_refused(library, tmp_path):
    with pytest.raises(AppError, match="holds no model"):
        library.add_all(tmp_path)


def test_the_stores_of_other_programs_are_found_and_used_in_place(library, user):
    moved = user / "Диск D" / "lm"
    (user / ".lmstudio").mkdir()
    settings = json.dumps({"downloadsFolder": str(moved)})
    (user / ".lmstudio" / "settings.json").write_text(settings, "utf-8-sig")
    gguf(moved / "maker" / "Repo" / "studio-Q4_0.gguf")
    gguf(user / ".cache/huggingface/hub/models--a--b/snapshots/1f/cached.gguf")
    store = user / ".ollama" / "models"
    ollama_model(store, "llama3", "latest", model=gguf(user / "x.gguf"))
    ollama_model(store, "broken", "1b").write_text("{")
    ollama_model(store, "bert", "1b", model=gguf(user / "x.gguf", {"general.architecture": "bert"}))
    before = sorted(user.rglob("*"))

    found = library.find()
    assert {each.name: each.source for each in found.models} == {
        "studio-Q4_0": "LM Studio",
        "llama3": "Ollama",
        "cached": "Hugging Face cache",
    }
    assert found.passed_over[0].startswith("bert:1b has the architecture")
    assert library.entries() == []
    library.keep(found.models)
    assert library.find().models == []
    for entry in library.entries():
        library.remove(entry.name)
    assert set(before) <= set(user.rglob("*"))


def test_an_ollama_model_gets_the_projector_that_its_manifest_names(library, user):
    blobs = {"model": FLASH_NEXT / "tiny.gguf", "projector": FLASH_NEXT / "mmproj-tiny.gguf"}
    ollama_model(user / "elsewhere", "seer", "7b", **blobs)
    (entry,) = library.add_all(user / "elsewhere").models
    assert (entry.name, entry.abilities) == ("seer:7b", ("pictures",))
    assert Path(entry.options["mmproj"]).read_bytes() == blobs["projector"].read_bytes()


def test_an_ollama_model_with_an_adapter_is_skipped_and_does_not_hide_its_base(library, user):
    store = user / ".ollama" / "models"
    tuned = ollama_model(store, "a-tuned", "latest", model=gguf(user / "x"), adapter=user / "x")
    base = ollama_model(store, "base", "latest")
    base.write_text(json.dumps({"layers": json.loads(tuned.read_text())["layers"][:1]}))
    found = library.find()
    assert [each.name for each in found.models] == ["base"]
    (reason,) = found.passed_over
    assert reason.startswith("a-tuned needs a LoRA adapter")


def test_an_entry_follows_its_model_when_ollama_replaces_the_blob(library, user):
    store = user / ".ollama" / "models"
    ollama_model(store, "seer", "7b", model=gguf(user / "x"), projector=user / "x")
    (old,) = library.keep(library.find().models)
    library.set_option("seer:7b", "context", 512)
    ollama_model(store, "seer", "7b", model=gguf(user / "x", CHAT | {"general.name": "New"}))
    old.path.unlink()
    (entry,) = library.entries()
    assert (entry.name, entry.online, entry.options) == ("seer:7b", True, {"context": 512})
    assert library.find().models == []


def test_the_folders_that_ollamas_app_and_the_hubs_older_variable_name_are_searched(
    library, user, monkeypatch
):
    ollama_model(user / "big disk", "moved", "latest", model=gguf(user / "x"))
    (user / ".ollama").mkdir()
    with closing(sqlite3.connect(user / ".ollama" / "db.sqlite")) as database, database:
        database.execute("CREATE TABLE settings AS SELECT ? AS models", [str(user / "big disk")])
    monkeypatch.setenv("HUGGINGFACE_HUB_CACHE", str(gguf(user / "old" / "cached.gguf").parent))
    assert [each.name for each in library.find().models] == ["moved", "cached"]


def test_a_companion_that_is_taken_for_a_model_names_the_model_beside_it():
    for name, role in ("mmproj-tiny.gguf", "projector"), ("mtp-tiny.gguf", "draft head"):
        with pytest.raises(ModelFileError, match=f"^{name} is the {role} of tiny.gguf"):
            recognition.require_model_at(FLASH_NEXT / name)


def test_the_nearest_model_is_of_the_same_line_and_a_like_size():
    assert catalogue.nearest("qwen2moe", 3_200_000_000).title == "Qwen3.5 4B"
    assert catalogue.nearest("gemma3n", 4_500_000_000).title == "Gemma 4 E4B"
    assert catalogue.nearest("glm4moe", 70_000_000_000).title == "GLM-4.7-Flash"
    assert catalogue.nearest("rwkv7", 500_000_000).title == "Qwen3 0.6B"
