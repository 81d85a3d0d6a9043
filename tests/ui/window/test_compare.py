import pytest

from app.library import Library
from app.service.worker import open_real_engine
from tests.support.real_models import real_model
from tests.support.scripted_engine import HOLD
from ui.window.compare.page import ComparePage


def test_two_models_answer_in_turn_and_the_chat_keeps_its_own(user, script, library):
    script.replies = [["One ", HOLD, "reply."], "Another."]
    user.click("Compare")
    user.type("Prompt for both", "Who are you?", enter=True)
    user.wait_to_see("Waiting for its turn")
    script.release.set()
    user.wait(lambda: sorted(user.reads()) == ["Another.", "One reply."])
    user.wait_to_see("50.0 tok/s")
    assert [each.file.name for each in script.engines[:2]] == ["llama3", "granitemoe"]
    assert script.prompts[0].messages == script.prompts[1].messages
    user.wait(lambda: len(script.engines) == 3 and user.window.models.loaded)
    assert (user.window.models.loaded.name, user.window.store.summaries()) == (library[0].name, [])


@pytest.mark.parametrize("clicks", [["Stop both"], ["Monitor", "Free the RAM", "Compare"]])
def test_stopping_also_ends_the_reply_that_waits(user, script, clicks):
    script.replies = [[HOLD]]
    user.click("Compare")
    user.type("Prompt for both", "Go", enter=True)
    for name in clicks:
        user.click(name)
    user.find("Send to both")
    assert len(script.engines) == 1


def test_two_quants_are_measured_on_the_users_conversations(start, script):
    entries = [Library().add(real_model("smollm2", quant)) for quant in ("Q4_0", "Q8_0")]
    user = start(script, device="cpu")
    user.patience = 120_000
    user.wait(lambda: user.window.models.entries)
    user.window.models.load(entries[0])
    user.wait_for_model()
    user.click("Compare")
    user.click("Measure")
    user.wait_to_see("have a chat first")
    user.press("Ctrl+1")
    user.ask("Why is the sky blue?")
    user.click("Compare")
    user.click("Measure")
    user.wait_to_see(f"{entries[0].name} picks the same token as {entries[1].name}")


def test_two_models_that_fit_stay_loaded_until_the_page_is_left(start):
    entries = [Library().add(real_model("smollm2", quant)) for quant in ("Q4_0", "Q8_0")]
    loads = []

    def open_engine(path, *more):
        loads.append(engine := open_real_engine(path, *more))
        return engine

    user = start(open_engine, device="cpu", context=256, threads=1)
    user.patience = 120_000
    user.wait(lambda: user.window.models.entries)
    user.window.models.load(entries[0])
    user.wait_for_model()
    user.click("Compare")
    for prompt in ("Say only: yes", "Say only: no"):
        user.type("Prompt for both", prompt, enter=True)
        user.find("Send to both")
        assert user.sees("Both are loaded")
        assert len(list(filter(None, user.reads()))) == len(loads) == 2
    spare = user.window.findChild(ComparePage)._spare
    user.press("Ctrl+1")
    user.wait(lambda: spare.model is None)
    assert (user.window.models.loaded.name, len(loads)) == (entries[0].name, 2)
