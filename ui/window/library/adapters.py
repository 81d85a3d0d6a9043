"""The LoRA adapters in one model's settings: a row for each, with its scale."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDoubleSpinBox, QFileDialog

from app.library.recognition import require_adapter
from engine_ext import Adapter
from ui.window.background import Task
from ui.window.models import Models
from ui.window.options import setting_row
from ui.window.translation import tr
from ui.window.widgets import Button, Frame, Label, ShortLabel, clear, column, row, tooltip


class AdapterList(Frame):
    def __init__(self, models: Models, name: str) -> None:
        self._models, self._name = models, name
        self._rows, self._problem = column(gap=0), Label(kind="error", wrap=True)
        self._problem.setContentsMargins(0, 0, 0, 10)
        self._problem.hide()
        about = Label(
            tr("Small GGUF files that were trained on this model, and change it."),
            "small",
            wrap=True,
        )
        self._add = Button(tr("Add an adapter"), self._choose, icon="plus")
        head = setting_row(tr("LoRA adapters"), about, self._add)
        super().__init__(
            "card", column(head, self._rows, self._problem, gap=0, margins=(18, 4, 18, 4))
        )
        self._rebuild()

    def add(self, path: Path) -> None:
        def fits(_: None) -> None:
            self._problem.hide()
            self._store([*(x for x in self._adapters() if x.path != path), Adapter(path)])
            self._rebuild()

        def refuse(reason: str) -> None:
            self._problem.setText(reason)
            self._problem.show()

        if entry := self._models.named(self._name):
            Task(self, partial(require_adapter, entry.path, Adapter(path)), fits, refuse)

    def _adapters(self) -> list[Adapter]:
        entry = self._models.named(self._name)
        return list(map(Adapter.parse, entry.options.get("lora", ()) if entry else ()))

    def _store(self, adapters: list[Adapter]) -> None:
        self._models.set_own_option(self._name, "lora", list(map(str, adapters)) or None)

    def _choose(self) -> None:
        name, _ = QFileDialog.getOpenFileName(
            self, tr("Add an adapter"), "", tr("GGUF files (*.gguf)")
        )
        if name:
            self.add(Path(name))

    def _rescale(self, path: Path, scale: float) -> None:
        self._store([replace(x, scale=scale) if x.path == path else x for x in self._adapters()])

    def _remove(self, path: Path) -> None:
        self._add.setFocus()
        self._store([each for each in self._adapters() if each.path != path])
        self._rebuild()

    def _rebuild(self) -> None:
        clear(self._rows)
        for each in self._adapters():
            name = ShortLabel(each.path.name)
            name.setToolTip(tooltip(str(each.path)))
            scale = QDoubleSpinBox(singleStep=0.1)
            scale.setKeyboardTracking(False)
            scale.setRange(-Adapter.MAX_SCALE, Adapter.MAX_SCALE)
            scale.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
            scale.setValue(each.scale)
            scale.setAccessibleName(tr("Scale of {0}", each.path.name))
            scale.valueChanged.connect(partial(self._rescale, each.path))
            remove = Button(
                tr("Remove {0}", each.path.name), partial(self._remove, each.path), "icon", "x"
            )
            line = row(
                name, None, Label(tr("Scale"), "small"), scale, remove, margins=(0, 0, 0, 10)
            )
            self._rows.addWidget(Frame(layout=line))
