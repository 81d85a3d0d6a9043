"""The Compare page: one prompt, and two models' replies side by side."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent

from app.comparing.sides import Arrangement, Side, SideBySide
from app.conversations.store import ConversationStore
from app.library import ModelEntry
from app.service.events import ChatEvent, Unloaded
from app.service.service import ChatService
from app.settings import SettingsFile
from ui.window.background import POLL_MILLISECONDS, JobWatcher
from ui.window.chat.editor import Editor
from ui.window.compare.agreement import AgreementCard
from ui.window.compare.reply_card import ReplyCard
from ui.window.models import Models
from ui.window.translation import tr
from ui.window.widgets import Button, Frame, Label, Page, column, row

_ABOUT = tr("Two models answer one prompt. Nothing is stored.")
_ARRANGEMENTS: dict[Arrangement, str] = {
    "at once": tr("Each has a card of its own, so they answer at once."),
    "both loaded": tr(
        "Both are loaded. They share the hardware, so they take turns: at once, each one's speed "
        "and energy would be false."
    ),
    "no room": tr("They do not both fit, so they are loaded in turn."),
}
_TOO_FEW = tr("It takes two models to compare: get another on the Models page.")


class ComparePage(Page):
    def __init__(
        self, models: Models, store: ConversationStore, settings: SettingsFile, spare: ChatService
    ) -> None:
        """`spare` holds a second model, for as long as the page is open."""
        super().__init__(1160)
        self._spare = spare
        self._arrangement = Label(kind="small", wrap=True)
        self._arrangement.hide()
        self._models, self._settings = models, settings
        self._running: SideBySide | None = None
        self._offered: dict[str, str] = {}
        self._was_chosen: ModelEntry | None = None
        self._about = Label(kind="muted", wrap=True)
        self._prompt = Editor(tr("Prompt for both"), settings.values.text_size)
        self._prompt.setPlaceholderText(tr("Ask both"))
        self._send = Button(tr("Send to both"), self._send_or_stop, "send", "arrow-up-bold")
        self._cards = ReplyCard(tr("First model")), ReplyCard(tr("Second model"))
        self._agreement = AgreementCard(models, store)
        halves = row(*self._cards, gap=28)
        for place, card in enumerate(self._cards):
            halves.setStretch(place, 1)
            card.model.activated.connect(self._choose_anew)
        self.add(
            column(Label(tr("Compare"), "title"), self._about, gap=4),
            Frame("composer", row(self._prompt, self._send, margins=(12, 10, 10, 10))),
            self._arrangement,
            halves,
            self._agreement,
            None,
        )
        self.setFocusProxy(self._prompt)
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._prompt.submitted.connect(self._begin)
        self._prompt.textChanged.connect(self._refresh)
        self._agreement.changed.connect(self._refresh)
        self._agreement.changed.connect(self._make_room)
        models.manager.leaving.connect(self._make_way)
        models.changed.connect(self._refresh)
        models.remotes.changed.connect(self._refresh)
        self._refresh()

    def restyle(self) -> None:
        """Follow a change of the theme or the text size."""
        self._prompt.set_text_size(self._settings.values.text_size)
        for card in self._cards:
            card.restyle()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not (self._running or event.spontaneous()):
            self._put_back()

    def _names(self) -> list[str]:
        return [card.model.currentData() or "" for card in self._cards]

    def _refresh(self) -> None:
        is_idle = not (self._running or self._agreement.is_running)
        if is_idle:
            self._offer_models()
        self._about.setText(_ABOUT if len(self._offered) > 1 else _TOO_FEW)
        for card in self._cards:
            card.model.setEnabled(is_idle and bool(self._offered))
        self._agreement.offer(*map(self._models.named, self._names()))
        self._agreement.setEnabled(not self._running)
        self._send.setEnabled(bool(self._running) or self._can_begin())
        stop, send = (tr("Stop both"), "stop-fill"), (tr("Send to both"), "arrow-up-bold")
        self._send.present(*(stop if self._running else send))

    def _offer_models(self) -> None:
        """A server's model is never the first offer, unless it is the chosen one."""
        models = self._models
        local = [each for each in models.chat_entries if each.online]
        offered = {each.name: each.name for each in local}
        offered |= {name: tr("Remote: {0}", name) for name in models.remotes.services()}
        if offered == self._offered:
            return
        self._offered, own = offered, models.chosen
        local.sort(key=lambda each: not (own and each.is_quant_of(own)))
        liked = dict.fromkeys([*self._names(), models.answering_name, *(x.name for x in local)])
        names = [name for name in liked if name in offered]
        for place, card in enumerate(self._cards):
            card.model.offer(offered)
            card.model.setCurrentIndex(card.model.findData(names[place]) if names[place:] else -1)

    def _choose_anew(self) -> None:
        for card in self._cards:
            card.show_side(None)
        self._arrangement.hide()
        self._refresh()

    def _can_begin(self) -> bool:
        is_ready = self._prompt.text().strip() and all(self._names())
        return bool(is_ready) and not (self._running or self._agreement.is_running)

    def _send_or_stop(self) -> None:
        if self._running:
            self._running.cancel()
        else:
            self._begin()

    def _begin(self) -> None:
        if self._can_begin():
            self._was_chosen = self._was_chosen or self._models.chosen
            sides, system_prompt = (
                map(self._side, self._names()),
                self._settings.values.system_prompt,
            )
            self._running = SideBySide(list(sides), self._prompt.text(), self._spare, system_prompt)
            self._timer.start()
            self._prompt.setFocus()
            self._refresh()

    def _side(self, name: str) -> Side:
        manager = self._models.manager
        if entry := manager.named(name):
            return Side(name, manager.service, manager.choice(entry))
        return Side(name, self._models.remotes.services()[name], None)

    def _poll(self) -> None:
        running, manager = self._running, self._models.manager
        assert running is not None
        running.poll()
        for card, side in zip(self._cards, running.sides, strict=True):
            card.show_side(side, running.is_waiting(side))
        self._arrangement.setText(_ARRANGEMENTS[running.arrangement] if running.arrangement else "")
        self._arrangement.setVisible(bool(running.arrangement))
        if not running.is_running:
            self._timer.stop()
            self._running = None
            manager.poll()
            if not (self._spare.model and self.isVisible()):
                self._put_back()
            self._refresh()

    def _put_back(self) -> None:
        """Free the second model, and let the chat go on with its own."""
        own, self._was_chosen = self._was_chosen, None
        manager = self._models.manager

        def freed(events: list[ChatEvent]) -> None:
            is_due = any(isinstance(each, Unloaded) for each in events) and not self._running
            if is_due and own and manager.loaded and not self._models.is_in_use(own):
                manager.load(own)

        if own or self._spare.model:
            JobWatcher(self, self._spare.unload(), freed)

    def _make_room(self) -> None:
        if self._agreement.is_running:
            self._spare.unload()

    def _make_way(self) -> None:
        """The chat's model is being changed or freed, as by "Free the GPU"."""
        self._spare.cancel_all()
        self._spare.unload()
