"""The window's words in the user's language. docs/building.md says how to add one."""

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

import resources
from ui.window.sentences import Phrasebook

CONTEXT = "Arclight"
FOLDER = resources.FOLDER / "translations"
LANGUAGES = {"en": "English", "de": "Deutsch", "es": "Español", "zh_CN": "简体中文"}
SENTENCES = "Sentences"  # the context of those that the app and the engine make

_phrasebook = Phrasebook()


def tr(text: str, *values: object) -> str:
    """`text` has {0}, {1} and so on for the `values`. It is never a user's own."""
    translated = QCoreApplication.translate(CONTEXT, text)
    return translated.format(*map(_phrasebook.value, values)) if values else translated


def reworded(text: str) -> str:
    """A message of the app's or the engine's. A sentence that has no translation stays English."""
    return _phrasebook.translate(text)


def grouped(figures: str) -> str:
    """Numbers that have commas between their thousands, as the language can read them."""
    return _phrasebook.grouped(figures)


def install(application: QCoreApplication, language: str) -> None:
    """Before any page's module is imported, since their constants are translated too."""
    wanted = QLocale.system().uiLanguages() if language == "system" else [language]
    by_language = {QLocale(code).language(): code for code in LANGUAGES}
    code = next(filter(None, (by_language.get(QLocale(x).language()) for x in wanted)), "en")
    has_decimal_comma = QLocale(code).decimalPoint() == ","
    _phrasebook.use(None if code == "en" else FOLDER / f"{code}.ts", SENTENCES, has_decimal_comma)
    qts_own = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    for name, folder in ((f"qtbase_{code}", qts_own), (code, str(FOLDER))) if code != "en" else ():
        if (translator := QTranslator(application)).load(name, folder):
            application.installTranslator(translator)
