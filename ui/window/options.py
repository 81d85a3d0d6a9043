"""A form made from declared options, so that a new option needs no code in the window."""

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine_ext import EngineError, Option
from ui.window.translation import tr
from ui.window.widgets import Choice, Frame, Label, column, row

_EDITOR_WIDTH = 190
_HELP = {"device": tr("Where the model runs.")}  # its own gives the command line's spelling
_CHOICE_LABELS = {
    "auto": tr("Automatic"),
    "system": tr("System"),
    "light": tr("Light"),
    "dark": tr("Dark"),
    "on": tr("On"),
    "off": tr("Off"),
    "avx2": "AVX2",
    "avx-vnni": "AVX-VNNI",
    "avx512": "AVX-512",
}


def setting_row(label: str, explanation: Label, *controls: QWidget) -> Frame:
    words = column(Label(label, "strong"), explanation, gap=3)
    layout = row(words, 16, *controls, margins=(0, 12, 0, 12))
    layout.setStretch(0, 1)
    return Frame(layout=layout)


def settings_card(*rows: QWidget) -> Frame:
    ruled = [part for each in rows for part in (Frame("rule"), each)][1:]
    return Frame("card", column(*ruled, gap=0, margins=(18, 4, 18, 4)))


class OptionField(QWidget):
    """One option. An empty field means its default, and is reported as None."""

    changed = Signal(str, object)

    def __init__(self, option: Option, choices: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self.option = option
        self.value: Any = None
        self.editor: Choice | QLineEdit
        if choices or option.choices:
            labels = {
                each: _CHOICE_LABELS.get(each, tr(each.capitalize())) for each in option.choices
            }
            choice = self.editor = Choice(tr(option.label), choices or labels)
            choice.currentIndexChanged.connect(lambda: self._accept(choice.currentData()))
        else:
            self.editor = QLineEdit()
            self.editor.setAccessibleName(tr(option.label))
            self.editor.editingFinished.connect(self.commit)
            self.show_default(option.default)
        self.editor.setFixedWidth(_EDITOR_WIDTH)
        self._error = Label(kind="error", wrap=True)
        self._error.setContentsMargins(0, 0, 0, 10)
        self._error.hide()
        explanation = Label(_HELP.get(option.name, tr(option.help)), "small", wrap=True)
        line = setting_row(tr(option.label), explanation, self.editor)
        self.setLayout(column(line, self._error, gap=0))

    def show_default(self, default: object) -> None:
        if isinstance(self.editor, QLineEdit):
            shown = f"{default:g}" if isinstance(default, float) else str(default)
            self.editor.setPlaceholderText(tr("Automatic") if default in (None, "auto") else shown)

    def show_value(self, value: object) -> None:
        self.value = value
        self._error.hide()
        with QSignalBlocker(self.editor):
            if isinstance(self.editor, Choice):
                self.editor.choose(self.option.default if value is None else value)
            else:
                self.editor.setText("" if value is None else str(value))

    def offer(self, choices: Mapping[str, str]) -> None:
        if isinstance(self.editor, Choice):
            with QSignalBlocker(self.editor):
                self.editor.offer(choices)
            self.show_value(self.value)

    def commit(self) -> bool:
        """Take what has been typed. False, with the reason under the field, if it is wrong."""
        if isinstance(self.editor, Choice):
            return True
        text = self.editor.text().strip()
        return self._accept(_parse(self.option, text) if text else None)

    def _accept(self, value: object) -> bool:
        try:
            if value is not None:
                self.option.check(value)
        except EngineError as error:
            self._error.setText(str(error))
            self._error.show()
            return False
        self._error.hide()
        if value != self.value:
            self.value = value
            self.changed.emit(self.option.name, value)
        return True


def _parse(option: Option, text: str) -> object:
    """Text that is no number is returned as it is, for the option to refuse in its own words."""
    try:
        # A comma is a decimal point in much of the world, and in "8,192" it groups digits.
        comma = {float: ".", int: ""}.get(option.kind, ",")
        return option.kind(text.replace(",", comma))
    except ValueError:
        return text


def option_fields(
    options: Iterable[Option],
    values: Mapping[str, Any],
    choices: Mapping[str, Mapping[str, str]] | None = None,
) -> dict[str, OptionField]:
    fields = {each.name: OptionField(each, (choices or {}).get(each.name)) for each in options}
    for name, field in fields.items():
        field.show_value(values.get(name))
    return fields
