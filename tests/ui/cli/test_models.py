import json
import shutil

import pytest

from app.library import Library, catalogue, discovery
from engine_ext import placement
from tests.support.described_pcs import B580, pc
from tests.support.hub import REPOSITORY, Fault, hub_in_use


@pytest.fixture
def hub(monkeypatch, tiny):
    with hub_in_use(monkeypatch) as running:
        running.files |= {f"tiny-{quant}.gguf": tiny.read_bytes() for quant in ("Q4_0", "Q8_0")}
        yield running


def test_the_catalogue_gives_each_fit_without_the_hub(arclight, hub, monkeypatch):
    monkeypatch.setattr(placement, "find_machine", lambda _: pc(16, B580))
    listed = json.loads(arclight("models", "catalogue", "--json").result())
    assert len(listed) == len(catalogue.suggestions())
    (best,) = (each for each in listed if each["recommended"])
    assert best["fit"] in ("vram", "ram")
    assert f"models pull {best['address']}\n" in arclight("models", "catalogue").result()
    assert hub.requests == []


def test_search_show_and_pull(arclight, hub):
    assert REPOSITORY in arclight("models", "search", "tiny").result()
    shown = arclight("models", "show", f"{REPOSITORY}:Q4_0", "--device", "cpu").result()
    assert "tiny-Q8_0" in shown
    assert "Q4_0: It runs on the processor" in shown
    assert arclight("models", "pull", f"hf.co/{REPOSITORY}:q4_0").result() == "tiny-Q4_0\n"


def test_a_model_that_does_not_fit_is_refused_by_its_header(arclight, hub, monkeypatch):
    monkeypatch.setattr(placement, "find_machine", lambda _: pc(4))
    assert "--anyway" in arclight("models", "pull", REPOSITORY).refusal()
    assert hub.ranges("tiny-Q8_0.gguf") == ["bytes=0-65535"]
    assert arclight("models", "pull", REPOSITORY, "--anyway").result() == "tiny-Q8_0\n"


def test_an_unfinished_download_is_removed_by_its_repository(arclight, hub, tmp_path):
    folder = arclight("models", "folder", tmp_path / "drive").result().strip()
    hub.faults["tiny-Q8_0.gguf"] = [Fault(), Fault(drop_after=1000), Fault(404)]
    assert arclight("models", "pull", REPOSITORY).status
    assert list(tmp_path.joinpath(folder).rglob("*.part"))
    assert "unfinished" in arclight("models", "remove", REPOSITORY).err
    assert not list(tmp_path.joinpath(folder).rglob("*.part"))


def test_find_lists_and_then_adds(arclight, tiny, tmp_path, monkeypatch):
    (store := tmp_path / "store").mkdir()
    shutil.copy(tiny, store)
    monkeypatch.setattr(discovery, "stores", lambda: {"LM Studio": [store]})
    assert str(store) in arclight("models", "find").result()
    assert arclight("models", "list", "--json").result() == "[]\n"
    assert arclight("models", "find", "--add").result() == "llama3\n"
    assert arclight("models", "add", store).result() == "llama3\n"


def test_a_named_model_has_its_own_settings_under_the_flags(arclight, tiny):
    Library().set_option(Library().add(tiny).name, "context", 96)

    def context(*arguments):
        return json.loads(arclight("plan", *arguments, "--device=cpu", "--json").result())[
            "context"
        ]

    assert (context("llama3"), context("llama3", "--context=64")) == (96, 64)
