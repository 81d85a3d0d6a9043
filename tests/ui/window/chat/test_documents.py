import threading
import time

import pytest

from app.conversations import attachments
from tests.support.pdfs import SCAN, lines, pdf
from tests.support.scripted_engine import Script


@pytest.fixture
def scanned(tmp_path):
    (file := tmp_path / "bill.pdf").write_bytes(pdf(lines("Cover"), SCAN, SCAN))
    return file


def test_a_model_that_sees_gets_scanned_pages_as_pictures(start, library, scanned):
    (script := Script()).why_blind = ""
    user = start(script)
    user.wait_for_model()
    user.drop(scanned)
    user.send("Sum it")
    user.wait(lambda: script.prompts)
    *pictures, text = script.prompts[-1].messages[-1]["content"]
    assert [each["image"].name for each in pictures] == ["bill.pdf, page 2", "bill.pdf, page 3"]
    assert text["text"].startswith('<file name="bill.pdf">\n[Page 1]\n\nCover')


def test_else_the_user_is_told_before_it_is_sent(user, script, scanned):
    user.drop(scanned)
    user.send("Sum it")
    user.wait_to_see("bill.pdf has no text on pages 2–3")
    assert (user.sees("In part"), script.prompts) == (True, [])


def test_a_broken_file_is_named_and_the_next_is_still_read(user, tmp_path):
    (broken := tmp_path / "broken.docx").write_text("junk")
    (sound := tmp_path / "sound.txt").write_text("words")
    user.drop(broken, sound)
    user.find("File: sound.txt")
    user.find("Remove the file")
    assert user.sees("broken.docx is damaged")


def test_a_slow_file_shows_its_progress_and_can_be_stopped(user, scanned, monkeypatch):
    ended = threading.Event()

    def endless(_path, max_scans, progress):
        try:
            while True:
                progress(0.25)
                time.sleep(0.01)
        finally:
            ended.set()

    monkeypatch.setattr(attachments, "read_document", endless)
    user.drop(scanned)
    user.wait_to_see("Reading bill.pdf")
    assert user.find("Reading the file").value() == 250
    user.click("Stop reading the file")
    user.wait(lambda: ended.is_set() and not user.sees("Reading bill.pdf"))
    assert (user.window.notices.texts(), user.named("Remove the file")) == ([], [])
