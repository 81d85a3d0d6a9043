"""Says that the loaded model cannot see pictures, and offers one that can."""

from app.library import ModelEntry
from ui.window.models import Models
from ui.window.widgets import Button, Frame, Label, column, row

_SMALL_MODEL_THAT_SEES = "HuggingFaceTB/SmolVLM-256M-Instruct"
_MAX_NAME_LENGTH = 36


class SightNotice(Frame):
    def __init__(self, models: Models) -> None:
        self._models = models
        self._text = Label(wrap=True)
        self._offer = Button("", self._take_offer)
        super().__init__("hint", column(self._text, row(self._offer, None), margins=12))
        self.hide()

    def refresh(self, drafted: bool, sent: bool) -> None:
        """Whether there are pictures in the draft, and in the messages before it."""
        model = self._models.loaded
        if model is None or model.sees or not (drafted or sent):
            self.hide()
            return
        earlier = "" if drafted else " It gets only the names of the pictures in this chat."
        self._text.setText(model.why_blind + earlier)
        if entry := self._one_that_sees():
            self._offer.present(f"Switch to {entry.name[:_MAX_NAME_LENGTH]}", "eye")
        else:
            self._offer.present("Get SmolVLM, a small model that sees", "download-simple")
        self.show()

    def _one_that_sees(self) -> ModelEntry | None:
        others = (each for each in self._models.entries or () if each != self._models.chosen)
        return next((x for x in others if "pictures" in x.abilities and x.online), None)

    def _take_offer(self) -> None:
        if entry := self._one_that_sees():
            self._models.load(entry)
        else:
            self._models.fetch(_SMALL_MODEL_THAT_SEES)
