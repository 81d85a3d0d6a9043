import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QTranslator

from app.monitoring.verdict import judge
from installers.translations import source_sentences, source_texts
from tests.support.described_pcs import B580
from tests.support.watched import Watched, gpu, model_on, step
from ui.window.sentences import Phrasebook
from ui.window.translation import CONTEXT, FOLDER, LANGUAGES, SENTENCES

CODES = sorted(LANGUAGES.keys() - {"en"})
EVERY_PAGE = """
from PySide6.QtWidgets import QApplication, QWidget
from ui.window.translation import install
install(application := QApplication([]), "de")
from ui.window.sidebar import PAGES
from ui.window.window import MainWindow
window = MainWindow({})
for page in PAGES:
    window.show_page(page)
print(ascii({each.accessibleName() for each in window.findChildren(QWidget)}))
window.close()
"""


def marks(text):
    return sorted(re.findall(r"\{\d*\}?|\}|\*\.\w+", text))


@pytest.mark.parametrize("code", CODES)
def test_a_translation_is_compiled_keeps_its_placeholders_and_lacks_little(code):
    compiled, texts = QTranslator(), source_texts()
    assert compiled.load(code, str(FOLDER))
    for message in ElementTree.parse(FOLDER / f"{code}.ts").iterfind(
        f"*[name='{CONTEXT}']/message"
    ):
        source, translation = message.findtext("source"), message.find("translation")
        if translation.get("type") != "unfinished":
            assert compiled.translate(CONTEXT, source) == translation.text
            assert marks(translation.text) == marks(source)
    assert sum(bool(compiled.translate(CONTEXT, each)) for each in texts) > 0.95 * len(texts)


def test_every_page_opens_in_another_language():
    command = [sys.executable, "-c", EVERY_PAGE]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
    assert "Traceback" not in done.stderr
    assert ("'Neuer Chat'" in done.stdout, "'Sprache'" in done.stdout) == (True, True)


@pytest.mark.parametrize("code", CODES)
def test_a_message_is_translated_by_its_sentences_and_keeps_its_values(code):
    book = Phrasebook()
    book.use(FOLDER / f"{code}.ts", SENTENCES)
    made = [each.format(*(f"<{n}>{{x}}" for n in range(6))) for each in source_sentences()]
    assert sum(book.translate(each) != each for each in made) > 0.95 * len(made)
    for each in made:
        assert sorted(re.findall(r"<\d>{x}", book.translate(each))) == re.findall(r"<\d>{x}", each)


def test_a_verdict_and_a_nested_error_come_out_in_german():
    book = Phrasebook()
    book.use(FOLDER / "de.ts", SENTENCES)
    said = "Fetching a/b from hub failed because the connection broke: check the connection and "
    assert book.translate(f"Unknown. {said}try again.") == (
        "Unknown. a/b konnte nicht von hub geholt werden (die Verbindung ist abgerissen): "
        "Verbindung prüfen und erneut versuchen."
    )
    pc = Watched(model_on(B580), gpu())
    pc.read(10, 1)
    pc.write(80, 40, step(experts=6, wait_for_link=4))
    verdict = judge(pc.activity.snapshot())
    assert " the " not in book.translate(f"{verdict.finding} {verdict.advice}")


def test_thousands_cannot_be_taken_for_a_fraction_and_a_users_text_is_left_alone():
    book = Phrasebook()
    book.use(FOLDER / "de.ts", SENTENCES, has_decimal_comma=True)
    assert book.translate("Half is 65,536 tokens.") == "Die Hälfte sind 65\u202f536 Token."
    assert book.value("plan 1,000.txt") == "plan 1,000.txt"
