"""The Compare page's card that measures two quants on the user's own conversations."""

from PySide6.QtCore import Signal

from app.comparing import corpus
from app.comparing.divergence import measure
from app.conversations.store import ConversationStore
from app.library import ModelEntry
from app.service.events import ChatEvent, Compared, LoadProgress
from app.service.worker import Report
from engine_ext import Cancel, Failed
from ui.window.background import JobWatcher
from ui.window.models import Models
from ui.window.options import setting_row
from ui.window.translation import grouped, tr
from ui.window.widgets import Button, Frame, Label, Progress, column

_ABOUT = tr(
    "Both read your latest conversations, and the smaller one's choice of each next token is "
    "checked against the larger one's. Other replies wait meanwhile."
)
_NEEDS_QUANTS = tr("Choose two quants of one model to measure how often they pick the same token.")
_MEANING = tr("Another token need not be a wrong one: it may be only another wording.")


class AgreementCard(Frame):
    changed = Signal()  # it has begun or ended

    def __init__(self, models: Models, store: ConversationStore) -> None:
        self._models, self._store = models, store
        self._pair: list[ModelEntry] = []  # the larger first
        self._watcher: JobWatcher | None = None
        self._status, self._result = Label(kind="small", wrap=True), Label(wrap=True)
        self._result.setContentsMargins(0, 0, 0, 14)
        self._run = Button(tr("Measure"), self._run_or_cancel)
        self._bar = Progress(tr("Progress of the measurement"))
        heading = setting_row(tr("What does the smaller quant lose?"), self._status, self._run)
        parts = heading, self._bar, self._result
        super().__init__("card", column(*parts, gap=0, margins=(16, 4, 16, 4)))
        self._show()

    @property
    def is_running(self) -> bool:
        return self._watcher is not None

    def offer(self, first: ModelEntry | None, second: ModelEntry | None) -> None:
        pair = []
        if first and second and first.name != second.name and first.is_quant_of(second):
            pair = sorted([first, second], key=lambda each: -each.bytes)
        if pair != self._pair and not self.is_running:
            self._pair = pair
            self._show()

    def _run_or_cancel(self) -> None:
        if self._watcher:
            self._watcher.job.cancel()
            return
        manager, texts = self._models.manager, corpus.recent_conversations(self._store)
        larger, smaller = map(manager.choice, self._pair)

        def work(report: Report, cancel: Cancel) -> Compared:
            def progress(done: float, step: str) -> None:
                report(LoadProgress(done, step))

            return measure(larger, smaller, texts, progress, cancel, corpus.MAX_TOKENS)

        if not self._store.summaries(1):
            self._show(tr("There is no conversation to measure on yet: have a chat first."))
            return
        manager.unload()
        self._watcher = JobWatcher(self, manager.service.run_alone(work), self._follow)
        self._bar.show_share(0)
        self._show()
        self.changed.emit()

    def _follow(self, events: list[ChatEvent]) -> None:
        for event in events[-1:]:
            if isinstance(event, LoadProgress):
                self._bar.show_share(event.fraction)
                self._status.setText(f"{event.step}…")
                return
            self._watcher = None
            self._show(event.message if isinstance(event, Failed) else "")
            if isinstance(event, Compared):
                self._show(self._in_words(event))
                self._status.setText(
                    tr("Mean KL divergence: {0}. {1}", f"{event.mean_kl:.4f}", _MEANING)
                )
            self.changed.emit()

    def _in_words(self, found: Compared) -> str:
        larger, smaller = (each.name for each in self._pair)
        words = tr("{0} picks the same token as {1} at {2} of {3} places in your conversations.")
        return words.format(
            smaller, larger, f"{found.same_top_token:.1%}", grouped(f"{found.tokens:,}")
        )

    def _show(self, result: str = "") -> None:
        self._status.setText(_ABOUT if self._pair else _NEEDS_QUANTS)
        self._result.setText(result)
        self._result.setVisible(bool(result))
        self._run.present(tr("Cancel") if self.is_running else tr("Measure"))
        self._run.setEnabled(bool(self._pair))
        self._bar.setVisible(self.is_running)
