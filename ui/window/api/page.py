"""The API page: the switch, the addresses, examples to copy, recent requests and the settings."""

import secrets
from dataclasses import asdict

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QLineEdit

from app.api.agents import AGENTS
from app.api.examples import Example, Target, examples
from app.api.settings import API_KEY, OLLAMA_PORT_HELP, OPTIONS, ORIGINS, SWITCHING_HELP
from ui.window import theme
from ui.window.api.requests import RequestTable
from ui.window.api.serving import Serving
from ui.window.models import Models
from ui.window.options import option_fields, setting_row, settings_card
from ui.window.switch import Switch
from ui.window.text.blocks import Code
from ui.window.text.code import CodeView
from ui.window.translation import tr
from ui.window.widgets import Button, CopyButton, Frame, Label, Page, clear, column, row

_REFRESH_MILLISECONDS = 250
_CODE_PIXELS = 14
_ADDRESSES = {"OpenAI": "/v1", "Anthropic": "", "Ollama": ""}
_SWITCHES = {
    "switching": (tr("Let requests switch models"), tr(SWITCHING_HELP)),
    "ollama_port": (tr("Use Ollama's port too"), tr(OLLAMA_PORT_HELP)),
}
_NO_CONTEXT = tr("Load a model first, so that these can hold its context.")


class ApiPage(Page):
    def __init__(self, serving: Serving, models: Models) -> None:
        super().__init__(760)
        self._serving, self._models = serving, models
        self._shown: list[Example] = []
        self._code = column()
        self._no_context = Label(_NO_CONTEXT, "muted", wrap=True)
        self._requests = RequestTable()
        self._no_requests = Label(tr("None yet. Their prompts are never shown or logged."), "muted")
        self.add(
            column(
                Label("API", "title"),
                Label(tr("Lets editors, scripts and coding agents use the loaded model."), "muted"),
                gap=4,
            ),
            self._server_card(),
            8,
            Label(tr("Recent requests"), "heading"),
            Frame("card", column(self._no_requests, self._requests, margins=(18, 12, 18, 12))),
            8,
            Label(tr("Examples and agents"), "heading"),
            column(row(*self._example_tabs(), None, gap=16), self._no_context, self._code, gap=10),
            8,
            row(
                Label(tr("Settings"), "heading"),
                None,
                Button(tr("Make a key"), self._make_key, "quiet", "key"),
            ),
            self._settings_card(),
            None,
        )
        self._timer = QTimer(self, interval=_REFRESH_MILLISECONDS)
        self._timer.timeout.connect(self._show_requests)
        serving.changed.connect(self._show_state)
        serving.pulled.connect(models.refresh)
        models.changed.connect(self._show_state)
        self._show_state()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_requests()
        self._timer.start()
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        super().hideEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and hasattr(self, "_timer"):
            self._shown = []  # its colours are the old theme's
            QTimer.singleShot(0, self, self._show_example)
        super().changeEvent(event)

    def _server_card(self) -> Frame:
        self._on = Switch(tr("Serve the API"))
        self._on.clicked.connect(lambda on: self._serving.change(on=on))
        self._status = Label(kind="small", wrap=True)
        self._problem = Label(kind="error", wrap=True)
        self._problem.setContentsMargins(0, 0, 0, 12)
        self._urls = {name: Label() for name in _ADDRESSES}
        lines = []
        for name, label in self._urls.items():
            label.setFont(theme.code_font(13))
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            copy = CopyButton(tr("Copy the {0} address", name), label.text)
            title = Label(tr("{0} base URL", name), "muted")
            lines += [
                Frame("rule"),
                Frame(layout=row(title, None, label, copy, margins=(0, 8, 0, 8))),
            ]
        self._addresses = Frame(layout=column(*lines, gap=0))
        switch = setting_row(tr("Serve the API"), self._status, self._on)
        return settings_card(Frame(layout=column(switch, self._problem, self._addresses, gap=0)))

    def _example_tabs(self) -> list[Button]:
        self._tabs = QButtonGroup(self)
        tabs = [Button(title, self._show_example, "tab") for title in _examples(Target(""))]
        for number, tab in enumerate(tabs):
            tab.setCheckable(True)
            tab.setChecked(number == 0)
            self._tabs.addButton(tab, number)
        return tabs

    def _settings_card(self) -> Frame:
        self._fields = option_fields(OPTIONS, {})
        for field in self._fields.values():
            field.changed.connect(self._change_option)
        for name in (API_KEY.name, ORIGINS.name):
            if isinstance(editor := self._fields[name].editor, QLineEdit):
                editor.setPlaceholderText(tr("None"))
        self._switches: dict[str, Switch] = {}
        rows = []
        for name, (title, about) in _SWITCHES.items():
            switch = self._switches[name] = Switch(title)
            switch.clicked.connect(lambda on, name=name: self._serving.change(**{name: on}))
            rows.append(setting_row(title, Label(about, "small", wrap=True), switch))
        return settings_card(*self._fields.values(), *rows)

    def _make_key(self) -> None:
        self._serving.change(api_key=secrets.token_hex(16))

    def _change_option(self, name: str, value: object) -> None:
        default = self._fields[name].option.default
        self._serving.change(**{name: default if value is None else value})

    def _show_state(self) -> None:
        serving, values = self._serving, asdict(self._serving.settings)
        self._on.setChecked(serving.settings.on)
        for name, switch in self._switches.items():
            switch.setChecked(values[name])
        for name, field in self._fields.items():
            value = None if values[name] == field.option.default else values[name]
            if value != field.value:
                field.show_value(value)
        self._status.setText(self._status_text())
        self._problem.setText(serving.problem)
        self._problem.setVisible(bool(serving.problem))
        self._addresses.setVisible(bool(serving.url))
        for name, label in self._urls.items():
            label.setText(serving.url + _ADDRESSES[name])
        self._show_example()

    def _status_text(self) -> str:
        serving = self._serving
        if not serving.settings.on:
            return tr("Off. Nothing listens until you switch it on.")
        if not serving.url:
            return tr("Starting…") if serving.is_busy else tr("It could not start.")
        local = serving.settings.address.is_loopback
        reach = tr("programs on this PC") if local else tr("the network, with the key")
        if model := self._models.chosen:
            return tr("{0} answers {1}.", model.name, reach)
        return tr("It is on, but has no model to answer with: choose one on the Models page.")

    def _show_example(self) -> None:
        serving, loaded = self._serving, self._models.loaded
        url = serving.url or serving.settings.url()
        context, sees = (loaded.context, loaded.sees) if loaded else (None, False)
        found = _examples(Target(url, serving.settings.api_key, context, sees))
        title, chosen = list(found.items())[self._tabs.checkedId()]
        is_agent = any(each.title == title for each in AGENTS.values())
        self._no_context.setVisible(is_agent and not loaded)
        if chosen != self._shown:
            self._shown = chosen
            clear(self._code)
            for example in chosen:
                if is_agent:
                    self._code.addWidget(Label(example.instruction, "small"))
                view = CodeView(Code(example.text, example.language, 0), _CODE_PIXELS)
                self._code.addWidget(view)
                view.settle()

    def _show_requests(self) -> None:
        entries = self._serving.journal.recent()
        self._requests.show_entries(entries)
        self._requests.setVisible(bool(entries))
        self._no_requests.setVisible(not entries)


def _examples(target: Target) -> dict[str, list[Example]]:
    plain = {title: [each] for title, each in examples(target).items()}
    return plain | {each.title: each.settings(target) for each in AGENTS.values()}
