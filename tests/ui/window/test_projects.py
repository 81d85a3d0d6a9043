import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QMenu, QTextBrowser

from app import paths
from app.library.downloads import Downloads
from app.models.encoders import SUGGESTED
from tests.support.pdfs import SCAN, lines, pdf
from tests.support.project_files import FACT, write_folder
from tests.support.real_models import real_model
from tests.support.tools import call_of, unconstrained


@pytest.fixture
def project(user, tmp_path):
    user.patience = 60_000
    user.click("Projects")
    user.click("New project")
    user.type("Name of the project", "Harbour", enter=True)
    user.drop(write_folder(tmp_path / "docs"))
    user.wait_to_see("2 files, 3 passages")
    return user.window.session.projects.listed()[0]


def click_text(user, text):
    view = next(each for each in user.visible(QTextBrowser) if text in each.toPlainText())
    cursor = QTextCursor(view.document())
    cursor.setPosition(view.toPlainText().index(text) + 1)
    place = view.cursorRect(cursor).center()
    user.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)


@pytest.mark.usefixtures("project")
def test_a_citation_opens_its_passage_also_after_a_restart(user, script, start):
    script.replies = ["It is Ingrid [3], and not [9]."]
    user.type("Instructions", "Be brief.")
    user.click("New chat here")
    user.ask("Who keeps the light?")
    system = script.prompts[-1].messages[0]["content"]
    assert (FACT in system, system.endswith("Be brief.")) == (True, True)

    user = start(script)
    user.find("Project: Harbour")
    user.click("What the model was given")
    assert user.find("Text of the source").toPlainText() == system
    user.click("Close")
    for follow in (
        lambda: click_text(user, "[3]"),
        lambda: user.click("Source 3: docs/staff.pdf, page 2"),
    ):
        follow()
        assert user.find("Text of the source").toPlainText() == FACT
        assert user.sees("docs/staff.pdf, page 2")
        user.click("Close")
    assert not any(each.accessibleName().startswith("Source 9") for each in user.visible())


def test_a_chat_moves_into_a_project_and_a_new_one_is_outside(user, project):
    user.click("New chat here")
    user.find("Project: Harbour")
    user.click("New chat")
    assert not user.named("Project: Harbour")
    user.ask("Hello")
    user.menu_of("Hello")
    (menu,) = user.visible(QMenu)
    menu.findChild(QMenu).actions()[0].trigger()
    menu.close()
    user.click("Project: Harbour")
    user.click("Hello")
    assert user.window.session.project is project


@pytest.mark.parametrize("with_chats", [False, True])
def test_removal_keeps_the_chats_unless_told(user, project, with_chats):
    user.click("New chat here")
    user.ask("Hello")
    user.click("Project: Harbour")
    user.find("Hello")
    user.click("Remove the project")
    if with_chats:
        user.click("Delete its chats too")
    user.click("Remove")
    user.click("Projects")
    user.wait_to_see("No projects yet")
    user.wait(lambda: not any(paths.projects_folder().iterdir()))
    assert len(user.window.store.summaries()) == (not with_chats)


def test_one_click_fetches_the_search_models_and_the_project_takes_them_up(
    user, project, monkeypatch
):
    asked = []
    monkeypatch.setattr(Downloads, "add", lambda _, address, *__: asked.append(address))
    user.click("Get them")
    assert asked == list(SUGGESTED.values())
    user.window.models.add(real_model("minilm"))
    user.wait(lambda: user.named("Embedding model") and project.status.totals.embedded == 3)
    assert user.find("Embedding model").currentText() == "minilm-Q8_0"
    assert user.window.models.loaded.name == "llama3"


@pytest.mark.usefixtures("project")
def test_the_model_can_search_it_once_that_is_switched_on(user, script):
    user.click("New chat here")
    user.find("Use tools").menu().popup(user.window.pos())
    user.pick("project")
    script.replies = [call_of("search_project", query="keeper")]
    with unconstrained():
        user.send("Look it up")
        user.click("Allow once")
        user.wait_for_reply()
    user.click("Unfold the call")
    assert any(FACT in each for each in user.reads())


def test_a_model_that_sees_gets_the_scanned_page_that_is_asked_about(
    user, project, script, start, tmp_path
):
    (tmp_path / "docs" / "lease.pdf").write_bytes(pdf(lines("Cover"), SCAN, SCAN))
    user.click("New chat here")
    user.ask("What is on page 3 of the lease?")
    assert isinstance(script.prompts[-1].messages[-1]["content"], str)

    script.why_blind, script.replies = "", ["The rent [5]."]
    user = start(script)
    user.wait_for_model()
    user.ask("What is on page 3 of the lease?")
    picture, text = script.prompts[-1].messages[-1]["content"]  # the context has room for one
    assert picture["image"].name == "docs/lease.pdf, page 3"
    assert '<source number="5" from="docs/lease.pdf, page 3">' in text["text"]
    user.find("Source 5: docs/lease.pdf, page 3")
