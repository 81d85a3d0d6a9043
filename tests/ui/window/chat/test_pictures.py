import base64

import pytest
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QGuiApplication, QImage

from tests.support.seeing import drawn
from ui.window.chat.pictures import Viewer
from ui.window.widgets import Button


@pytest.fixture
def script(script):
    script.why_blind = ""
    return script


@pytest.fixture
def files(tmp_path):
    """Their names do not say that they are pictures."""
    for seed, name in enumerate(("first", "second")):
        (tmp_path / name).write_bytes(drawn(64, 48, seed).data)
    return tmp_path / "first", tmp_path / "second"


def shown_to_model(script):
    contents = (message["content"] for message in script.prompts[-1].messages)
    parts = [part for each in contents if not isinstance(each, str) for part in each]
    return [(part["image"].name, part["max_tokens"]) for part in parts if "image" in part]


def stored(user):
    return user.window.store._query("SELECT count(*) FROM pictures")[0][0]


def test_pictures_are_encoded_at_the_drop_and_sent_in_order(user, script, files):
    script.holds_encoding = True
    user.drop(*files)
    user.wait(lambda: user.named("Picture: second") and user.sees(" tokens"))
    user.type("Message", "Typed meanwhile")
    script.release.set()
    user.wait(lambda: len(script.encoded) == 2)
    user.qtbot.keyClicks(user.find("Picture detail"), "L")
    user.wait(lambda: len(script.encoded) == 4)
    user.click("Send")
    user.wait_for_reply()
    user.ask("And?")
    assert shown_to_model(script) == [("first", 300), ("second", 300)]
    assert (len(script.encoded), user.reads()[0]) == (4, "Typed meanwhile")


def test_enter_waits_for_a_picture_that_is_still_being_read(user, script, files):
    user.drop(files[0])
    user.send("Quick")
    user.wait(lambda: script.prompts)
    assert shown_to_model(script) == [("first", 1024)]


def test_pictures_are_kept_with_their_conversation_and_go_with_it(user, start, script, files):
    user.drop(files[0])
    user.send("Look")
    user.wait(lambda: "Fine." in user.reads())
    user.drop(files[1])
    user.find("Picture: second")
    for file in files:
        file.unlink()
    user = start(script)
    user.click("Picture: first")
    (viewer,) = user.visible(Viewer)
    user.wait(lambda: viewer.canvas.pixmap.width() == 64)
    user.click("Close")
    user.click("Remove the picture")
    assert stored(user) == 1
    user.click("Delete from here", 0)
    assert stored(user) == 0
    user.click("Undo")
    conversation = user.window.session.conversation.id
    user.wait_for_model()
    user.menu_of("Look")
    user.pick("Delete")
    assert stored(user) == 0
    user.wait(lambda: script.forgotten == [conversation])
    user.click("Undo")
    user.ask("Again")
    assert shown_to_model(script) == [("first", 1024)]


def from_a_browser(kind):
    data, file = QMimeData(), drawn(64, 48).data
    if kind == "inline":
        data.setText("data:image/bmp;base64," + base64.b64encode(file).decode())
        return data
    data.setUrls([QUrl("https://example.invalid/cats/tabby.bmp")])
    data.setHtml('<img src="https://example.invalid/cats/tabby.bmp">')
    if kind:
        data.setData(kind, file)
    return data


@pytest.mark.parametrize(
    "kind",
    [
        "image/bmp",
        'application/octet-stream;name="tabby.bmp"',
        'application/x-qt-windows-mime;value="FileContents"',
        "inline",
    ],
)
def test_a_drop_from_a_browser(user, kind):
    user.drop_data(from_a_browser(kind))
    thumbnail = user.find("Picture: Pasted picture" if kind == "inline" else "Picture: tabby.bmp")
    user.wait(lambda: thumbnail.pixmap.width() == 64)


def test_an_address_alone_is_not_fetched(user):
    user.drop_data(from_a_browser(None))
    user.wait_to_see("Only the picture's address")


def test_a_pasted_screenshot_is_a_picture_and_pasted_cells_are_text(user):
    image = QImage(40, 30, QImage.Format.Format_RGB32)
    image.fill(0x336699)
    QGuiApplication.clipboard().setImage(image)
    user.find("Message").paste()
    user.find("Picture: Pasted picture")
    cells = QMimeData()
    cells.setImageData(image)
    cells.setText("1\t2")
    user.find("Message").insertFromMimeData(cells)
    assert user.find("Message").text() == "1\t2"


def test_a_broken_picture_is_refused_and_the_text_stays(user, tmp_path):
    (tmp_path / "cut.bmp").write_bytes(drawn().data[:5000])
    user.drop(tmp_path / "cut.bmp")
    user.send("My words")
    user.wait_to_see("cut.bmp")
    assert (user.find("Message").text(), stored(user)) == ("My words", 0)
    user.click("Send")
    user.wait(lambda: user.reads() == ["My words", "Fine."])


def test_a_model_that_cannot_see_says_so_and_offers_one_that_can(user, script, files, monkeypatch):
    user.drop(files[0])
    user.send("Look")
    user.wait(lambda: "Fine." in user.reads())
    script.why_blind = "It reads only text."
    user.window.models.reload()
    user.wait_to_see("It reads only text. It gets only the names")
    user.ask("And now?")
    assert script.prompts[-1].messages[0]["content"].startswith("[The picture first")
    user.drop(files[1])
    user.find("Remove the picture")
    assert not user.named("Send")[0].isEnabled()
    monkeypatch.setattr(user.window.models, "fetch", (fetched := []).append)
    (offer,) = (x for x in user.visible(Button) if "SmolVLM" in x.text() and "MiB)" in x.text())
    offer.click()
    assert [each.repository for each in fetched] == ["HuggingFaceTB/SmolVLM-256M-Instruct"]
    user.click("Close the hint")
    user.click("Remove the picture")
    assert not user.sees("It reads only text.")
    user.drop(files[1])
    user.wait_to_see("It reads only text.")


def test_a_reply_shows_the_encoding_that_it_waits_for_and_stops_it(user, script, files):
    script.holds_encoding = True
    user.drop(files[0])
    user.wait(lambda: user.named("Reading the picture") and user.sees(" tokens"))
    user.send("Look")
    user.wait_to_see("Looking at the picture")
    user.click("Stop")
    user.wait(lambda: user.window._service.idle_seconds)
    assert script.encoded == []


def test_a_picture_sent_while_a_text_only_model_loads_is_left_out_and_said_to_be(
    user, script, files
):
    script.why_blind, script.holds_load = "It reads only text.", True
    user.window.models.reload()
    user.drop(files[0])
    user.send("Look")
    user.wait_to_see("Loading the model…")
    script.release.set()
    user.wait(lambda: user.reads() == ["Look", "Fine."])
    assert user.sees("llama3 reads only text, so the picture was left out.")
    assert script.prompts[-1].messages[0]["content"].startswith("[The picture first")


def test_an_edit_shows_the_pictures_and_files_and_sends_those_that_are_left(
    user, script, files, tmp_path
):
    (tmp_path / "notes.txt").write_text("words")
    user.drop(*files, tmp_path / "notes.txt")
    user.find("Remove the file")
    user.ask("Look")
    user.press("Ctrl+Up")
    user.click("Remove the picture", 0)
    user.click("Remove the file")
    user.type("Edit the message", "Again", enter=True)
    user.wait(lambda: len(script.prompts) == 2)
    assert shown_to_model(script) == [("second", 1024)]
    assert script.prompts[-1].messages[0]["content"][-1]["text"] == "Again"


def test_the_time_to_the_first_token_counts_the_wait_for_a_picture(user, script, files):
    script.holds_encoding = True
    user.drop(files[0])
    user.send("Look")
    user.wait_to_see("Looking at the picture")
    user.qtbot.wait(300)
    script.release.set()
    user.wait_for_reply()
    assert user.window.session.conversation.branch()[-1].statistics.first_token_seconds >= 0.3
