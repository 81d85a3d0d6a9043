from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication

from engine_ext.errors import DeviceError
from tests.support.scripted_engine import HOLD


def test_a_question_is_saved_first_and_its_answer_streams(user, script):
    script.replies = [["It **is**", HOLD, " four."]]
    user.send("<b>2 + 2</b>?")
    user.wait(lambda: user.reads() == ["<b>2 + 2</b>?", "It is"])
    store, conversation = user.window.store, user.window.session.conversation.id
    user.wait(lambda: store.load(conversation).branch()[-1].content == "It **is**")
    script.release.set()
    user.wait_to_see("50.0 tok/s · 5 tokens · 100 ms to first · llama3")
    assert user.reads()[-1] == "It is four."
    user.click("Copy")
    assert QGuiApplication.clipboard().text() == "It **is** four."
    assert user.titles() == ["Today", "<b>2 + 2</b>?"]


def test_stop_and_continue(user, script):
    script.replies = [["One", HOLD, " never"], " two"]
    user.send("Count")
    user.wait(lambda: user.reads()[-1] == "One")
    user.click("Stop")
    user.wait_to_see("Stopped")
    user.click("Continue")
    user.wait(lambda: user.reads() == ["Count", "One two"])
    assert script.prompts[-1].continue_last


def test_regenerating_and_editing_make_branches(user, script):
    script.replies = ["First", "Second", "Third"]
    user.ask("Hello")
    user.click("Regenerate")
    user.wait_to_see("2 / 2")
    assert user.reads() == ["Hello", "Second"]
    user.click("Edit", 0)
    user.type("Edit the message", "Goodbye", enter=True)
    user.wait(lambda: user.reads() == ["Goodbye", "Third"])
    assert script.prompts[-1].messages == [{"role": "user", "content": "Goodbye"}]
    user.click("Previous version")
    assert user.reads() == ["Hello", "Second"]
    user.click("Previous version")
    assert user.reads() == ["Hello", "First"]


def test_deleting_a_message_can_be_undone(user):
    user.ask("One")
    user.ask("Two")
    user.click("Delete from here", 1)
    assert user.reads() == ["One"]
    assert user.named("Get a reply")
    user.click("Undo")
    assert user.reads() == ["One", "Fine.", "Two", "Fine."]


def test_a_failed_reply_says_why_and_can_be_tried_again(user, script):
    script.replies = [[DeviceError("The card is gone.")], "Back"]
    user.ask("Hello")
    user.wait_to_see("The card is gone.")
    user.click("Regenerate")
    user.wait(lambda: user.reads() == ["Hello", "Back"])
    assert not user.sees("The card is gone.")
    assert not user.sees("2 / 2")


def test_reasoning_is_folded_and_can_be_switched_off(start, script, library):
    script.template_source, script.opens_reasoning = "enable_thinking", True
    script.replies = ["Let me see.</think>Four."]
    user = start(script)
    user.click("Think")
    user.ask("Sum")
    assert script.prompts[0].enable_thinking is False
    assert not user.named("Reasoning effort")
    assert user.reads() == ["Sum", "Four."]
    user.click("Thought for 100 ms")
    assert user.reads() == ["Sum", "Let me see.", "Four."]


def test_a_reply_goes_on_while_another_conversation_is_open(user, script):
    script.replies = [["Half", HOLD, " and whole"], [HOLD, "Fine."]]
    user.send("Slow")
    user.wait(lambda: "Half" in user.reads())
    user.click("New chat")
    user.send("Meanwhile")
    listed, _ = user.row("Meanwhile")
    assert [not listed.item(n).icon().isNull() for n in range(3)] == [False, True, True]
    script.release.set()
    user.wait_for_reply()
    assert user.reads() == ["Meanwhile", "Fine."]
    assert listed.item(1).icon().isNull()
    user.open("Slow")
    assert user.reads() == ["Slow", "Half and whole"]


def test_each_conversation_keeps_its_draft_across_a_restart(user, start, script):
    user.ask("Hello")
    user.type("Message", "line")
    user.qtbot.keyClick(user.find("Message"), Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    user.click("New chat")
    user.type("Message", "three more words")
    user.wait_to_see("3 / 4,096")
    user = start(script)
    assert user.find("Message").text() == "three more words"
    user.open("Hello")
    assert user.find("Message").text() == "line\n"


def test_a_system_prompt_and_sampling_belong_to_one_conversation(user, script):
    user.click("Chat settings")
    user.type("System prompt", "Be brief.")
    assert user.find("Temperature").placeholderText() == "0.6"
    user.type("Temperature", "hot")
    user.click("Apply")
    assert user.sees("Temperature must be a number")
    user.type("Temperature", "0,25")
    user.type("Name of a new preset", "Brief")
    user.click("Apply")
    user.ask("One")
    user.click("New chat")
    user.ask("Two")
    user.click("Chat settings")
    user.qtbot.keyClicks(user.find("Preset"), "B")
    user.click("Apply")
    user.ask("Three")
    assert [each.temperature for each in script.samplings] == [0.25, 0.6, 0.25]
    firsts = [each.messages[0]["content"] for each in script.prompts]
    assert firsts == ["Be brief.", "Two", "Be brief."]


def test_dropped_files_show_their_cost_and_go_to_the_model(user, script, tmp_path):
    (tmp_path / "a.bin").write_bytes(bytes(range(256)))
    (tmp_path / "b.txt").write_text("three small words", "utf-16")
    user.drop(tmp_path / "a.bin", tmp_path / "b.txt")
    user.wait_to_see("3 tokens")
    assert user.sees("a.bin is not text")
    user.ask("Read")
    content = script.prompts[0].messages[0]["content"]
    assert content == '<file name="b.txt">\nthree small words\n</file>\n\nRead'
    assert not user.named("Remove the file")
    assert not user.sees("a.bin is not text")


def test_a_messages_files_take_two_rows_and_little_of_a_small_window(user, tmp_path):
    files = [tmp_path / f"{number}.txt" for number in range(6)]
    for file in files:
        file.write_text("word")
    user.drop(*files)
    user.wait(lambda: len(user.named("Remove the file")) == 6)
    user.reads()
    assert len({each.mapToGlobal(QPoint()).y() for each in user.named("Remove the file")}) == 2
    assert user.window.chat.composer.height() < 640 / 3


def test_a_long_paste_becomes_an_attachment(user):
    QGuiApplication.clipboard().setText("word " * 10_000)
    user.find("Message").paste()
    user.wait_to_see("10,000 tokens")
    assert user.find("Message").text() == ""
    user.click("Remove the file")
    user.wait_to_see("0 / 4,096")


def test_a_message_that_has_the_model_loaded_leaves_the_composer(user):
    user.window.models.unload()
    user.ask("Hello")
    assert (user.reads(), user.find("Message").text()) == (["Hello", "Fine."], "")


def test_a_reply_that_was_stopped_in_its_reasoning_goes_on_there(start, script, library):
    script.opens_reasoning = True
    script.replies = [["Let me", HOLD], "\n\nsee.</think>Four."]
    user = start(script)
    user.wait_for_model()
    user.send("Sum")
    user.wait(lambda: user.window.session.conversation.branch()[-1].reasoning)
    user.click("Stop")
    user.click("Continue")
    user.wait_for_reply()
    reply = user.window.session.conversation.branch()[-1]
    assert (reply.reasoning, reply.content) == ("Let me\n\nsee.", "Four.")
    assert script.prompts[-1].continue_last
    assert script.prompts[-1].messages[-1]["reasoning_content"] == "Let me"


def test_new_chats_begin_with_the_default_system_prompt_and_show_it(user, script, start):
    user.ask("Before")
    user.click("New chat")
    user.type("Message", "A draft")
    user.click("Settings")
    user.type("Default system prompt", "Be brief.")
    user.press("Ctrl+1")
    assert "Be brief." in user.find("System prompt").toolTip()
    user.ask("One")
    user = start(script)
    user.wait_for_model()
    user.click("New chat")
    user.ask("Two")
    assert [x.messages[0]["content"] for x in script.prompts] == ["Before", *["Be brief."] * 2]
    user.open("Before")
    assert not user.named("System prompt")


def test_a_files_text_can_be_looked_at_before_and_after_it_is_sent(user, tmp_path):
    (tmp_path / "notes.txt").write_text("<b>three</b> small words")
    user.drop(tmp_path / "notes.txt")
    for _ in range(2):
        user.click("File: notes.txt")
        assert user.find("Text of the file").toPlainText() == "<b>three</b> small words"
        user.click("Close")
        user.ask("Read")
