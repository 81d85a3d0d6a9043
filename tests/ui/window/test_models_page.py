import shutil

import pytest
from PySide6.QtWidgets import QFileDialog, QLabel

from app.library import Library, catalogue, discovery
from engine_ext import placement
from tests.support.described_pcs import A770, B580, pc
from tests.support.hub import REPOSITORY, Fault, hub_in_use
from tests.support.window_user import TINY_MODELS

TINY = (TINY_MODELS / "llama3.gguf").read_bytes()
STARTER = "starter-Q8_0.gguf"


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    with hub_in_use(monkeypatch) as running:
        running.repositories[catalogue.starter().repository] = {STARTER: TINY}
        running.files |= {"tiny-Q8_0.gguf": TINY, "tiny-Q4_0.gguf": TINY + bytes(1)}
        yield running


@pytest.fixture
def own(monkeypatch):
    """Makes this PC the described one."""

    def describe(machine, free=1 << 40):
        monkeypatch.setattr(placement, "find_machine", lambda *_, **__: machine)
        monkeypatch.setattr(Library, "free_bytes", lambda _: free)

    return describe


def search(user, text):
    user.click("Models")
    user.click("Hugging Face")
    user.type("Search the hub", text, enter=True)


def texts(user):
    return [each.text() for each in user.visible(QLabel)]


class TestFirstScreen:
    def test_it_advises_for_this_pc_and_asks_no_hub(self, start, script, hub, own):
        own(pc(64, A770))
        user = start(script)
        user.patience = 60_000  # the whole catalogue is planned
        user.wait_to_see("Arc A770, 16 GiB · 64 GiB RAM")
        assert user.sees("Qwen3.8-Flash-Next")
        assert user.sees("Experts in RAM")
        assert user.sees("est. ")
        user.click("Browse all models")
        user.wait(lambda: len(user.named("Memory plan")) == len(catalogue.suggestions()))
        user.click("Memory plan", 0)
        user.wait_to_see("% of the experts in VRAM")
        assert hub.requests == []

    def test_a_failed_download_says_why_and_a_second_try_loads_the_model(self, start, script, hub):
        hub.faults["listing"] = [Fault(status=404)]
        user = start(script)
        user.click("Get the starter model")
        user.wait_to_see("The hub lacks")
        user.click("Try again")
        user.wait_to_see("CPU · Scripted processor")
        user.find("Get a better model than the starter")
        user.ask("Hello")
        assert user.reads() == ["Hello", "Fine."]

    def test_a_download_is_paused_and_resumed_and_goes_on_after_a_restart(self, start, script, hub):
        stall = [Fault(), Fault(stall_after=10_240)]
        hub.faults[STARTER] = stall * 2
        user = start(script)
        user.click("Get the starter model")
        user.wait_to_see("10.0 KiB of ")
        user.click("Pause")
        user.wait_to_see("Paused · 10.0 KiB")
        user.click("Resume")
        user.wait_to_see("20.0 KiB of ")
        start(script).wait_for_model()
        assert hub.ranges(STARTER)[-1] == "bytes=20480-"

    def test_cancelling_asks_before_it_deletes_what_has_come(self, start, script, hub):
        hub.faults[STARTER] = [Fault(), Fault(stall_after=10_240)]
        user = start(script)
        user.click("Get the starter model")
        user.wait_to_see("10.0 KiB of ")
        user.find("Cancel").setFocus()
        user.press("Space")
        assert user.find("Cancel it").property("kind") == "danger"
        assert user.window.models.arrivals.downloads
        user.click("Cancel it")
        user.find("Get the starter model")
        user.press("x")
        assert user.find("Message").text() == "x"

    def test_a_stalled_download_can_be_cancelled_at_once(self, start, script, hub):
        hub.faults["listing"] = [Fault(stall_after=1)]
        user = start(script)
        user.click("Get the starter model")
        user.wait(lambda: hub.requests)
        user.click("Cancel")
        user.find("Get the starter model")
        assert Library().entries() == []

    def test_another_programs_model_is_one_click_away(self, start, script, tmp_path, monkeypatch):
        (store := tmp_path / "store").mkdir()
        shutil.copy(TINY_MODELS / "llama3.gguf", store)
        monkeypatch.setattr(discovery, "stores", lambda: {"LM Studio": [store]})
        user = start(script)
        user.wait_to_see("From LM Studio")
        user.click("Use it")
        user.wait_for_model()
        assert user.window.models.loaded.path == store / "llama3.gguf"


class TestCatalogue:
    def test_every_entry_has_its_fit_and_all_four_kinds_occur(self, start, script, own):
        own(pc(12, B580), free=70 << 30)
        user = start(script)
        user.click("Models")
        user.wait_to_see("Best for this PC")
        kinds = [
            "All in VRAM",
            "Experts in RAM",
            "Partly in RAM",
            "Partly from disk",
            "Does not fit",
        ]
        assert sum(map(texts(user).count, kinds)) == len(catalogue.suggestions()) + 1
        assert texts(user).count("Too little disk space") == 2

    def test_a_model_that_does_not_fit_is_fetched_only_on_a_second_word(
        self, start, script, hub, own
    ):
        own(pc(5))
        user = start(script)
        user.click("Models")
        user.wait_to_see("Does not fit")
        user.click("Download", 0)
        user.wait_to_see("needs at least")
        assert hub.requests == []
        user.click("Download anyway")
        user.wait_to_see("The hub lacks ISTA-DASLab")


class TestHub:
    def test_a_search_leads_to_a_quant_and_that_to_the_chat(self, user, hub):
        search(user, "tiny")
        user.click("See files")
        user.wait_to_see("est. ")
        assert user.sees("Licence: mit")
        assert (hub.ranges("tiny-Q8_0.gguf"), hub.gets("tiny-Q4_0.gguf")) == (["bytes=0-65535"], [])
        user.click("Download")
        user.wait_to_see("tiny-Q4_0 is ready")
        assert user.window.models.loaded.name == "llama3"
        user.click("Load")
        user.find("Back to the results")
        user.wait(lambda: user.named("In use"))

    def test_a_pasted_link_to_an_unsupported_model_costs_only_its_header(self, user, hub):
        hub.files["tiny-Q4_0.gguf"] = TINY.replace(b"llama", b"mamba") + bytes(1)
        search(user, f" https://huggingface.co/{REPOSITORY}/blob/main/tiny-Q4_0.gguf")
        user.wait_to_see("architecture 'mamba'")
        assert [each.isEnabled() for each in user.named("Download")] == [True, False]
        assert hub.ranges("tiny-Q4_0.gguf") == ["bytes=0-65535"]

    def test_a_gated_model_asks_for_the_token(self, user, hub):
        hub.token = "hf_the_right_one"
        search(user, REPOSITORY)
        user.click("Give a token")
        user.type("Token", "no", enter=True)
        user.wait_to_see("That is no access token")
        user.type("Token", hub.token, enter=True)
        user.wait_to_see("est. ")

    def test_a_hub_that_is_away_is_told_and_can_be_tried_again(self, user, hub):
        hub.faults["search"] = [Fault(503)] * 7
        search(user, "tiny")
        user.wait_to_see("check the connection")
        user.click("Try again")
        user.find("See files")


class TestOnThisPc:
    def test_a_dropped_model_loads_and_removing_it_keeps_the_file(self, start, script, tmp_path):
        (bad := tmp_path / "bad.gguf").write_text("This is a note and no model at all.")
        good = shutil.copy(TINY_MODELS / "llama3.gguf", tmp_path / "моя модель.gguf")
        user = start(script)
        user.drop(bad)
        user.wait_to_see("bad.gguf is not a GGUF file")
        user.drop(good)
        user.wait_for_model()
        user.click("Models")
        user.click("Remove")
        user.wait_to_see("The file stays")
        user.click("Remove")
        user.wait_to_see("No models yet")
        assert script.engines[0].closed
        assert good.exists()

    def test_a_dropped_folder_adds_all_that_it_can(self, start, script, tmp_path):
        (folder := tmp_path / "модели").mkdir()
        for name in ("llama3", "qwen3"):
            shutil.copy(TINY_MODELS / f"{name}.gguf", folder)
        (folder / "empty.gguf").touch()
        user = start(script)
        user.drop(folder)
        user.wait_to_see("Added 2 models.")
        assert user.sees("Left out: empty.gguf is empty")

    def test_settings_are_remembered_for_each_model_and_change_its_plan(self, user, start, script):
        user.click("Models")
        user.click("Memory plan and settings", 0)
        user.wait_to_see("Weights")
        user.type("Context", "96", enter=True)
        user.find("Cache precision").setCurrentText("F32")
        user.wait_to_see("Context of 96 tokens")
        user.click("Reload with these settings")
        user.wait(lambda: Library().entries()[0].options == {"context": 96, "kv": "f32"})
        user = start(script)
        user.wait_for_model()
        models = user.window.models
        assert models.loaded.options.context == 96
        models.load(models.entries[1])
        user.wait_for_model()
        assert models.loaded.options.context is None

    def test_downloads_go_to_the_folder_that_was_chosen(self, user, tmp_path, monkeypatch):
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "D"))
        user.click("Models")
        user.click("Change…")
        user.wait_to_see(f"{tmp_path / 'D'} · ")
        assert Library().pull(REPOSITORY).path.is_relative_to(tmp_path / "D")
