"""A card for each model that is on its way, with its progress or the reason that it stopped."""

from functools import partial

from app.library import PullProgress
from app.library.downloads import Download
from ui.window import figures
from ui.window.arrivals import Addition, Arrivals
from ui.window.library.parts import confirm
from ui.window.library.token_dialog import ask_for_token
from ui.window.translation import tr
from ui.window.widgets import Button, Frame, Label, Progress, ShortLabel, clear, column, row

_STEPS = {
    "listing": tr("Looking at its files…"),
    "waiting": tr("Waiting for another Arclight, which is fetching the same files"),
    "checking": tr("Checking what is here already"),
    "converting": tr("Converting"),
}


class ArrivalList(Frame):
    """Hidden while there is nothing to tell."""

    def __init__(self, arrivals: Arrivals) -> None:
        self._cards = column(gap=10)
        super().__init__(layout=self._cards)
        self._arrivals = arrivals
        arrivals.changed.connect(self._rebuild)
        self.hide()

    def follow(self) -> None:
        """Call it once the list has its parent, lest it open as a window of its own."""
        self._rebuild()

    def _rebuild(self) -> None:
        arrivals = self._arrivals
        clear(self._cards)
        cards: list[_Card] = [_AdditionCard(arrivals, each) for each in arrivals.additions[:1]]
        cards += [_DownloadCard(arrivals, each) for each in arrivals.downloads.values()]
        for card in cards:
            self._cards.addWidget(card)
            card.show()  # now, so that the list's height counts it
        self.setVisible(bool(cards))


class _Card(Frame):
    def __init__(self, arrivals: Arrivals, title: str, *buttons: Button, problem: str = "") -> None:
        self._bar = Progress(tr("Progress of {0}", title))
        self._status = ShortLabel(kind="small")
        head = row(ShortLabel(title, "strong"), None, *buttons, gap=4)
        body = [Label(problem, "error", wrap=True)] if problem else [self._bar, self._status]
        super().__init__("card", column(head, *body, margins=(18, 12, 14, 14)))
        self._arrivals = arrivals

    def _show(self, status: str, share: float | None) -> None:
        self._status.setText(status)
        self._bar.show_share(share)


class _DownloadCard(_Card):
    def __init__(self, arrivals: Arrivals, download: Download) -> None:
        address = self._address = download.address
        if download.state == "failed":
            buttons = [Button(tr("Try again"), lambda: arrivals.resume(address), "quiet")]
        elif download.state == "paused":
            buttons = [Button(tr("Resume"), lambda: arrivals.resume(address), "icon", "play")]
        else:
            buttons = [Button(tr("Pause"), lambda: arrivals.pause(address), "icon", "pause")]
        if download.needs_token:
            buttons.insert(0, Button(tr("Give a token"), self._give_token, "quiet"))
        buttons.append(Button(tr("Cancel"), self._cancel, "icon", "x"))
        problem = download.problem if download.state == "failed" else ""
        super().__init__(arrivals, download.title, *buttons, problem=problem)
        arrivals.progressed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        if download := self._arrivals.downloads.get(self._address):
            self._show(*describe(download))

    def _give_token(self) -> None:
        arrivals, address = self._arrivals, self._address
        ask_for_token(self, lambda: arrivals.resume(address))

    def _cancel(self) -> None:
        arrivals, address = self._arrivals, self._address
        download = arrivals.downloads[address]
        if not download.done:
            arrivals.cancel(address)
        else:
            effect = tr("The {0} that have come so far are deleted.", figures.size(download.done))
            question = tr("Cancel {0}?", download.title)
            confirm(
                self,
                question,
                effect,
                tr("Cancel it"),
                partial(arrivals.cancel, address),
                deletes=True,
            )


class _AdditionCard(_Card):
    def __init__(self, arrivals: Arrivals, addition: Addition) -> None:
        cancel = Button(tr("Cancel"), addition.cancelled.set, "icon", "x")
        super().__init__(arrivals, addition.path.name, cancel)
        self._addition = addition
        arrivals.progressed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._show(*_describe_step(self._addition.progress))


def describe(download: Download) -> tuple[str, float | None]:
    """In words, and as the share that is done."""
    share = download.done / download.total if download.total else None
    amount = figures.size(download.done)
    if download.total:
        amount += tr(" of {0}", figures.size(download.total))
    if download.state != "running":
        return f"{tr(download.state.capitalize())} · {amount}", share or 0
    if download.problem:
        return tr("Waiting for the hub, to go on by itself · {0}", amount), share
    if download.progress is None or download.progress.step != "downloading":
        return _describe_step(download.progress)
    facts = [amount]
    if download.speed is not None:
        facts.append(f"{figures.size(download.speed)}/s")
    if download.seconds_left is not None:
        facts.append(_time_left(download.seconds_left))
    return " · ".join(facts), share


def _describe_step(progress: PullProgress | None) -> tuple[str, float | None]:
    if progress and progress.step == "limited":
        return tr("The hub limits requests. Going on in {0} s", progress.done), None
    if progress is None or not progress.total:
        return _STEPS[progress.step if progress else "listing"], None
    share = progress.done / progress.total
    return f"{_STEPS[progress.step]} · {share:.0%}", share


def _time_left(seconds: float) -> str:
    if seconds < 57.5:
        return tr("{0} s left", max(5, round(seconds / 5) * 5))
    hours, minutes = divmod(round(seconds / 60), 60)
    return tr("{0} h {1} min left", hours, minutes) if hours else tr("{0} min left", minutes)
