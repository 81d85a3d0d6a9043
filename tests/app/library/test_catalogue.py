import hashlib
import re
from dataclasses import replace
from pathlib import Path

import pytest

from app.errors import AppError
from app.library import catalogue, names, recognition
from app.library.catalogue import KnownFile
from app.library.outline import outline
from engine_ext.weights.model_file import open_model
from tests.support.hub import REPOSITORY

FIXTURES = Path(__file__).parents[2] / "fixtures"
FLASH_NEXT = FIXTURES / "flash-next-tiny"


@pytest.mark.parametrize("each", catalogue.suggestions(), ids=lambda each: each.title)
def test_an_outline_can_be_planned_and_weighs_what_the_published_files_do(each):
    model, draft = each.outlines()
    recognition.require_plan(model)
    if draft:
        recognition.require_companion(model, draft, "draft head")
    assert model.architecture == each.architecture
    if each.draft_types:
        assert draft.nbytes == pytest.approx(each.draft.bytes, rel=0.025)
    if not each.converts:
        table = sum(file.bytes for file in each.files[1:])
        assert model.nbytes - table == pytest.approx(each.files[0].bytes, rel=0.025)


@pytest.mark.parametrize("each", catalogue.suggestions(), ids=lambda each: each.title)
def test_an_entry_is_found_by_its_address_and_pins_all_or_nothing(each):
    assert catalogue.suggestion_for(each.address) is each
    for file in each.files:
        assert each.converts or names.quant_in(file.name) == each.quant
        pins = f"{each.revision or ''} {file.sha256 or ''}"
        assert re.fullmatch(r"[0-9a-f]{40} [0-9a-f]{64}| ", pins)


def test_a_family_is_said_to_see_exactly_if_its_models_come_with_a_projector():
    for family in catalogue.families():
        sees = {bool(each.projector) for each in family.models if not each.converts}
        assert sees <= {"pictures" in family.abilities}, family.title


def test_flash_nexts_five_variants_share_their_second_shard_and_companions():
    variants = catalogue.families()[0].models
    assert len({each.files[0].sha256 for each in variants}) == 5
    assert len({(x.files[1].sha256, x.projector.sha256, x.draft.sha256) for x in variants}) == 1


@pytest.mark.parametrize(
    "name",
    [
        *(f"tiny/{each}" for each in ("granitemoe", "mistral", "qwen3", "qwen3moe")),
        *("flash-next-tiny/tiny", "flash-next-tiny/mtp-tiny"),
    ],
)
def test_an_outline_has_the_tensors_that_the_converter_writes(name):
    file = open_model(FIXTURES / f"{name}.gguf")
    prefix = f"{file.architecture}."
    settings = {
        key.removeprefix(prefix): value.tolist()
        for key, value in file.metadata.items()
        if key.startswith(prefix) and not isinstance(value, str)
    }
    tied, draft_only = "output.weight" not in file.tensors, "mtp" in name
    made = outline("x", file.architecture, settings, {"*": "F32"}, tied=tied, draft_only=draft_only)

    def shapes(model):  # the n-gram table is padded with a few rows
        return {
            x.name: x.shape[: 1 if "per_layer" in x.name else 4] for x in model.tensors.values()
        }

    assert shapes(made) == shapes(file)


class TestPull:
    @pytest.fixture
    def known(self, hub, monkeypatch):
        def file(name, repository=None):
            data = (FLASH_NEXT / name).read_bytes()
            hub.offer(FLASH_NEXT / name, repository=repository or REPOSITORY)
            commit = repository and "d" * 40
            return KnownFile(name, len(data), hashlib.sha256(data).hexdigest(), repository, commit)

        entry = replace(
            catalogue.suggestions()[0],
            repository=REPOSITORY,
            revision="c" * 40,
            files=(file("tiny.gguf"),),
            projector=KnownFile(file("mmproj-tiny.gguf").name, 1),  # the hub has the last word
            draft=file("mtp-tiny.gguf", "another/Heads"),
        )
        monkeypatch.setattr(catalogue, "suggestions", lambda: [entry])
        return entry

    def test_one_call_brings_the_pinned_files_of_two_repositories(self, library, known):
        entry = library.pull(known.address)
        assert (entry.revision, len(entry.own_files)) == ("c" * 40, 3)
        assert known.matches(entry)

    def test_a_hub_that_lists_other_bytes_is_refused_before_the_download(self, hub, library, known):
        hub.files["tiny.gguf"] = hub.files["tiny.gguf"][:-1] + b"!"
        with pytest.raises(AppError, match=f"ask for {REPOSITORY}@main"):
            library.pull(known.address)
        assert not hub.gets("tiny.gguf")
        assert library.pull(f"{REPOSITORY}@main").revision == hub.revision

    def test_our_hash_holds_where_the_hub_lists_none(self, hub, library, known):
        hub.files["tiny.gguf"], hub.lists_sizes = hub.files["tiny.gguf"][:-1] + b"!", False
        with pytest.raises(AppError, match="arrived damaged"):
            library.pull(known.address)

    def test_an_unpinned_file_is_found_under_a_new_name(self, hub, library, known, monkeypatch):
        unpinned = replace(known, revision=None)
        monkeypatch.setattr(catalogue, "suggestions", lambda: [unpinned])
        hub.files[f"renamed-{known.quant}.gguf"] = hub.files.pop("tiny.gguf")
        assert unpinned.matches(library.pull(known.address))

    def test_so_is_its_projector(self, hub, library, known, monkeypatch):
        unpinned = replace(known, revision=None)
        monkeypatch.setattr(catalogue, "suggestions", lambda: [unpinned])
        hub.files["mmproj-BF16.gguf"] = hub.files.pop("mmproj-tiny.gguf")
        assert "pictures" in library.pull(known.address).abilities

    def test_the_model_comes_also_if_its_draft_head_has_gone(self, hub, library, known):
        del hub.repositories["another/Heads"]
        assert "without its draft head. The hub lacks" in library.pull(known.address).note
