from pathlib import Path

import pytest

from app.errors import AppError
from app.models.loadable import UnlistedModel
from app.models.manager import ModelManager
from app.models.options import OptionLayers
from app.service.service import ChatService
from engine_ext.config import EngineOptions
from engine_ext.errors import DeviceError
from tests.support.scripted_engine import Script

FIRST = UnlistedModel(Path("first.gguf"), {"context": 64, "threads": 2})
ABSENT = UnlistedModel(Path("absent.gguf"), online=False)


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def settings():
    return {"context": 32, "threads": 1, "kv": "f32"}


@pytest.fixture
def models(script, settings):
    with ChatService(None, script) as service:
        options = OptionLayers({"threads": 3}, lambda: settings)
        yield ModelManager(service, options, lambda: [FIRST, ABSENT])


def test_flags_go_over_a_models_own_options_and_those_over_the_settings(models, settings):
    models.load(FIRST)
    assert models.wait().options == EngineOptions(kv="f32", context=64, threads=3)
    settings["context"] = 16
    assert not models.needs_reload()
    models.options.drop_flag("threads")
    assert (models.needs_reload(), models.options_for(FIRST).threads) == (True, 2)


def test_a_failed_load_is_told_and_the_model_stays_chosen(models, script):
    script.load_failure, told = DeviceError("It does not fit."), []
    models.failed.connect(lambda *failure: told.append(failure))
    models.load(FIRST)
    with pytest.raises(AppError, match="It does not fit"):
        models.wait()
    assert told == [("first", "It does not fit.")]
    assert (models.in_use(), models.usual().name) == (False, "first")


def test_an_idle_model_is_unloaded_after_its_timeout(models):
    models.load(FIRST)
    models.wait()
    assert 0 < models.unload_if_idle(3600) <= 3600
    assert models.in_use()
    assert models.unload_if_idle(0) is None
    models.poll()  # the service may still hold it
    assert (models.in_use(), models.chosen) == (False, FIRST)


def test_a_request_can_switch_only_to_a_model_whose_file_is_there(models):
    assert [each.name for each in models.alternatives()] == ["first"]
    assert models.usual() is None
