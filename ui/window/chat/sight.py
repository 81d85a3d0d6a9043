"""Says that the loaded model cannot see pictures, and offers one that can."""

from app.library import ModelEntry, catalogue
from app.library.address import Address
from ui.window import figures
from ui.window.models import Models
from ui.window.translation import reworded, tr
from ui.window.widgets import Button, Frame, Label, row

_SMALL_MODEL_THAT_SEES = Address("HuggingFaceTB/SmolVLM-256M-Instruct")
_MAX_NAME_LENGTH = 24


class SightNotice(Frame):
    """Once closed it stays so, until a picture is added or another model is loaded."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._text = Label(kind="small", wrap=True)
        self._offer = Button("", self._take_offer, "quiet")
        self._subject: object = None
        self._closed: object = None
        close = Button(tr("Close the hint"), self._close, "icon", "x")
        line = row(self._text, self._offer, close, gap=2, margins=(12, 4, 4, 4))
        line.setStretch(0, 1)
        super().__init__("hint", line)
        self.hide()

    def refresh(self, drafted: bool, sent: bool) -> None:
        """Whether there are pictures in the draft, and in the messages before it."""
        model = self._models.answering
        self._subject = model and (model.name, drafted)
        if self._closed and not drafted and self._closed == (model and (model.name, True)):
            self._closed = self._subject
        if model is None or model.sees or not (drafted or sent) or self._subject == self._closed:
            self.hide()
            return
        earlier = "" if drafted else tr(" It gets only the names of the pictures in this chat.")
        self._text.setText(reworded(model.why_blind) + earlier)
        if entry := self._one_that_sees():
            self._offer.present(tr("Switch to {0}", entry.name[:_MAX_NAME_LENGTH]), "eye")
        else:
            size = figures.size(_small_model().bytes)
            self._offer.present(tr("Get SmolVLM, which sees ({0})", size), "download-simple")
        self.show()

    def _close(self) -> None:
        self._closed = self._subject
        self.hide()

    def _one_that_sees(self) -> ModelEntry | None:
        others = (each for each in self._models.entries or () if each != self._models.chosen)
        return next((x for x in others if "pictures" in x.abilities and x.online), None)

    def _take_offer(self) -> None:
        if entry := self._one_that_sees():
            self._models.load(entry)
        else:
            self._models.fetch(_small_model())


def _small_model() -> catalogue.Suggestion:
    found = catalogue.suggestion_for(_SMALL_MODEL_THAT_SEES)
    assert found is not None
    return found
