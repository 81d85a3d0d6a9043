"""The first screen's ways to a model: the best for this PC, the starter, and the user's own."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from app.library import catalogue
from app.library.catalogue import Suggestion
from ui.window import figures
from ui.window.library.parts import choose_model_files, model_row
from ui.window.library.suggested import get_button, recommendation
from ui.window.models import Models
from ui.window.options import settings_card
from ui.window.translation import reworded, tr
from ui.window.widgets import Button, Frame, Label, ShortLabel, clear, column, row


class FirstModel(Frame):
    browse_wanted = Signal()

    def __init__(self, models: Models) -> None:
        super().__init__()
        self._models = models
        self._offers = column()
        others = row(
            None,
            Button(tr("Browse all models"), self.browse_wanted.emit, "quiet", "squares-four"),
            Button(
                tr("Add a GGUF file"),
                lambda: choose_model_files(self, models),
                "quiet",
                "file-plus",
            ),
            None,
        )
        self.setLayout(column(self._offers, others, gap=10))
        models.forecasts.changed.connect(self._rebuild)
        models.arrivals.searched.connect(self._rebuild)
        models.arrivals.changed.connect(self._rebuild)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._rebuild()
            self._models.forecasts.refresh()
            self._models.arrivals.search()
        super().showEvent(event)

    def _rebuild(self) -> None:
        if not self.isVisible():
            return
        forecasts, arrivals = self._models.forecasts, self._models.arrivals
        best = forecasts.outlook.recommended if forecasts.outlook else None
        starter = catalogue.starter()
        rows = []
        if best is None:
            rows.append(
                model_row(
                    Label(
                        reworded(forecasts.problem) or tr("Looking at this PC…"), "muted", wrap=True
                    )
                )
            )
        elif best is not starter and best.address not in arrivals.downloads:
            rows.append(recommendation(self, self._models, best))
        if starter.address not in arrivals.downloads:
            rows.append(self._starter(starter, primary=best is starter))
        if arrivals.found and arrivals.found.models:
            rows.append(self._found())
        clear(self._offers)
        if rows:
            self._offers.addWidget(settings_card(*rows))

    def _starter(self, starter: Suggestion, *, primary: bool) -> Frame:
        about = tr("{0}, {1}: tiny and quick", starter.title, figures.size(starter.bytes))
        words = column(Label(tr("Try it in a minute"), "strong"), ShortLabel(about, "small"), gap=3)
        get = get_button(self, self._models, starter, tr("Get the starter model"), primary=primary)
        return model_row(words, get)

    def _found(self) -> Frame:
        arrivals = self._models.arrivals
        found = arrivals.found.models if arrivals.found else []
        sources = tr(" and ").join(dict.fromkeys(each.source for each in found))
        several = len(found) > 1
        title = (
            tr("You have {0} models already", len(found))
            if several
            else tr("You have a model already")
        )
        words = column(Label(title, "strong"), ShortLabel(tr("From {0}", sources), "small"), gap=3)
        use = Button(
            tr("Use them") if several else tr("Use it"), lambda: arrivals.keep(found), icon="plus"
        )
        return model_row(words, use)
