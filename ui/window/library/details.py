"""One model of the library: its memory plan, and the settings that hold for it alone."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from app.library import ModelEntry
from app.library.library import offline_sentence
from engine_ext import EngineOptions, Option
from ui.window.library.adapters import AdapterList
from ui.window.library.plan_view import PlanView
from ui.window.models import Models
from ui.window.options import OptionField, settings_card
from ui.window.translation import tr
from ui.window.widgets import Button, Frame, Label, Page, ShortLabel, column, row

_MAIN_OPTIONS = ("device", "context", "kv", "spec")
_INHERITED = ""  # among a list's choices


class DetailsDialog(QDialog):
    def __init__(self, parent: QWidget, models: Models, entry: ModelEntry) -> None:
        super().__init__(parent.window())
        self._models, self._name = models, entry.name
        self._plan = PlanView()
        self._reload = Button(tr("Reload with these settings"), models.reload, "primary")
        self._more = Button(tr("Show all settings"), self._show_all, "quiet", "caret-down")
        place = Label(str(entry.path), "small", wrap=True)
        place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        place.setMinimumWidth(1)
        self._page = Page(640, margin=24)
        self._page.add(
            column(ShortLabel(entry.name, "title"), place, gap=4),
            column(Label(tr("Memory plan"), "heading"), self._plan),
            column(
                Label(tr("Settings for this model"), "heading"),
                Label(tr("They are remembered, and go over those of the Settings page."), "small"),
                gap=4,
            ),
            self._fields(main=True),
            AdapterList(models, entry.name) if entry.task == "chat" else 0,
            self._more,
            None,
        )
        footer = row(None, self._reload, Button(tr("Close"), self.accept), margins=(24, 14, 24, 14))
        self.setLayout(column(self._page, Frame("rule"), footer, gap=0))
        self.setWindowTitle(tr("Model"))
        self.resize(680, min(780, parent.window().height() - 40))
        self.finished.connect(self.deleteLater)
        models.changed.connect(self._refresh)
        models.forecasts.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        models = self._models
        if (entry := models.named(self._name)) is None:
            return
        outlook = models.forecasts.outlook
        plan = outlook.entries.get(entry.name) if outlook else models.forecasts.problem or None
        self._plan.show_plan(plan if entry.online else offline_sentence(entry))
        self._reload.setVisible(models.is_in_use(entry) and models.needs_reload())

    def _show_all(self) -> None:
        self._more.hide()
        self._page.body.insertWidget(self._page.body.count() - 1, self._fields(main=False))

    def _fields(self, *, main: bool) -> Frame:
        options = [x for x in EngineOptions.options() if (x.name in _MAIN_OPTIONS) == main]
        return settings_card(*map(self._field, options))

    def _field(self, option: Option) -> OptionField:
        models = self._models
        choices = {each: tr(each.capitalize()) for each in option.choices}
        if option.name == "device":
            outlook = models.forecasts.outlook
            choices = {"auto": tr("Automatic")} | (outlook.devices if outlook else {})
        if choices:
            allowed = (_INHERITED, *option.choices) if option.choices else ()
            option = replace(option, default=_INHERITED, choices=allowed)
            field = OptionField(option, {_INHERITED: tr("As in Settings")} | choices)
        else:
            field = OptionField(option)
            field.show_default(models.option_values().get(option.name, option.default))
        entry = models.named(self._name)
        field.show_value(entry.options.get(option.name) if entry else None)
        field.changed.connect(self._change)
        return field

    def _change(self, name: str, value: object) -> None:
        self._models.set_own_option(self._name, name, None if value == _INHERITED else value)
