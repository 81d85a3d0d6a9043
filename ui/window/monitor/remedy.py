"""The verdict's advice with its button and its forecast, and then what that has brought."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer

from app.library import ModelEntry
from app.monitoring.remedies import Remedy, RemedyKind, planned_gain, smaller_quant
from app.monitoring.snapshot import Work
from app.monitoring.trial import RemedyTrial
from ui.window import figures
from ui.window.background import POLL_MILLISECONDS, Task
from ui.window.models import Models
from ui.window.power import PowerControl
from ui.window.session import Session
from ui.window.translation import reworded, tr
from ui.window.widgets import Action, Button, Frame, Label, column, row

_BUTTONS: dict[RemedyKind, str] = {
    "options": tr("Apply and measure"),
    "smaller model": tr("Find a smaller one"),
    "new conversation": tr("Start one and measure"),
    "quiet on": tr("Try quiet mode"),
    "quiet off": tr("Switch it off and measure"),
    "by hand": tr("Done: measure again"),
    "diagnose": tr("Open diagnostics"),
}
_FORECASTS = {
    "": tr("Forecast: at most {0} faster."),
    "half the size": tr("Forecast: at most {0} faster, with a model of half the size."),
    "copying": tr("Forecast: about {0} faster where a reply copies text, and less elsewhere."),
}
_STEPS = {
    "before": tr("Measuring the speed as it is…"),
    "after": tr("Making the change, and measuring again…"),
}


class RemedyBox(Frame):
    def __init__(
        self,
        models: Models,
        session: Session,
        power: PowerControl,
        show_page: Callable[[str], None],
    ) -> None:
        self._models, self._session = models, session
        self._power, self._show_page = power, show_page
        self._remedy: Remedy | None = None
        self._work = Work(timings={})
        self._planned_for: object = None
        self._planned: float | None = None
        self._trial: RemedyTrial | None = None
        self._undo: Action | None = None
        self._heading, self._words = Label(kind="caption"), Label(wrap=True)
        self._gain = Label(kind="small", wrap=True)
        self._apply, self._keep = Button("", self._begin, "primary"), Button(tr("Keep"), self._end)
        self._take_back = Button(tr("Undo"), self._undo_change)
        buttons = row(self._apply, self._keep, self._take_back, None)
        parts = self._heading, self._words, self._gain, 2, buttons, None
        super().__init__("advice", column(*parts, gap=6, margins=14))
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)

    def offer(self, remedy: Remedy | None, work: Work) -> None:
        self._remedy, self._work = remedy, work
        self._refresh()

    def _refresh(self) -> None:
        trial = self._trial
        self.setVisible(bool(trial or self._remedy))
        self._apply.setVisible(trial is None)
        self._keep.setVisible(bool(trial and trial.step == "done"))
        self._take_back.setVisible(bool(trial and trial.step == "done" and self._undo))
        if trial:
            self._show_trial(trial)
        elif self._remedy:
            self._show_remedy(self._remedy)
        self._gain.setVisible(bool(self._gain.text()))

    def _show_remedy(self, remedy: Remedy) -> None:
        other = self._smaller() if remedy.kind == "smaller model" else None
        self._plan(remedy, other)
        self._heading.setText(tr("What would help most"))
        self._words.setText(reworded(remedy.advice))
        self._apply.present(tr("Try {0}", other.quant) if other else _BUTTONS[remedy.kind])
        self._apply.setEnabled(self._work.phase is None)  # another reply would spoil the figures
        if self._planned:
            self._gain.setText(tr("Forecast: about {0} faster.", f"{self._planned - 1:.0%}"))
        elif remedy.best_gain:
            self._gain.setText(_FORECASTS[remedy.assumes].format(f"{remedy.best_gain - 1:.0%}"))
        else:
            self._gain.setText(tr("The gain cannot be forecast, only measured."))

    def _show_trial(self, trial: RemedyTrial) -> None:
        self._heading.setText(tr("Before and after"))
        self._keep.present(tr("Keep") if self._undo else tr("Close"))
        self._words.setText(reworded(trial.problem) or _STEPS.get(trial.step, ""))
        self._gain.clear()
        if trial.before and trial.after:
            before, after = figures.number(trial.before), figures.number(trial.after)
            self._words.setText(f"{before} → {after} tok/s ({trial.after / trial.before - 1:+.0%})")
            self._gain.setText(tr("One reply each, so a few percent can be chance."))

    def _smaller(self) -> ModelEntry | None:
        own = self._models.chosen
        return smaller_quant(self._models.chat_entries, own) if own else None

    def _plan(self, remedy: Remedy, other: ModelEntry | None) -> None:
        model, question = self._models.loaded, self._models.forecasts.question
        if (subject := (model and model.options, other, remedy.options)) == self._planned_for:
            return
        self._planned_for, self._planned = subject, None

        def planned(gain: float | None) -> None:
            if self._planned_for is subject:
                self._planned = gain
                self._refresh()

        if model and model.placement and (other or remedy.options):
            work = partial(planned_gain, model, remedy, other, question().machine)
            Task(self, work, planned, lambda _: None)

    def _begin(self) -> None:
        remedy, models, power = self._remedy, self._models, self._power
        own, other, conversation = models.chosen, self._smaller(), self._session.conversation.id
        if remedy is None or own is None:
            return
        match remedy.kind:
            case "options":
                self._try(partial(models.retune, own.name, remedy.options))
            case "smaller model" if other:
                self._try(partial(_changed, partial(models.load, other), partial(models.load, own)))
            case "quiet on" | "quiet off":
                was = power.ceiling.on
                change, undo = (partial(power.set_quiet, each) for each in (not was, was))
                self._try(partial(_changed, change, undo))
            case "new conversation":
                self._session.open(None)
                self._show_page("Monitor")
                self._try(lambda: partial(self._session.open, conversation), self._work.decode_tps)
            case "by hand":
                self._try(models.reload, self._work.decode_tps)
            case _:
                self._show_page("Diagnostics" if remedy.kind == "diagnose" else "Models")

    def _try(self, change: Callable[[], Action | None], before: float | None = None) -> None:
        """`change` gives the way to undo it, if there is one."""

        def make() -> None:
            self._undo = change()

        self._undo = None
        self._trial = RemedyTrial(self._models.manager, make, before)
        self._timer.start()
        self._refresh()

    def _poll(self) -> None:
        if self._trial:
            self._trial.poll()
        if not self._trial or self._trial.step == "done":
            self._timer.stop()
        self._refresh()

    def _undo_change(self) -> None:
        undo = self._undo
        self._end()
        if undo:
            undo()

    def _end(self) -> None:
        self._trial = self._undo = None
        self._refresh()


def _changed(change: Action, undo: Action) -> Action:
    change()
    return undo
