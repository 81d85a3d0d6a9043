"""A card for each model that is on its way, with its progress or the reason that it stopped."""

from functools import partial

from app.library import PullProgress
from app.library.downloads import Download
from ui.window import figures
from ui.window.arrivals import Addition, Arrivals
from ui.window.library.parts import confirm
from ui.window.library.token_dialog import ask_for_token
from ui.window.widgets import Button, Frame, Label, Progress, ShortLabel, clear, column, row

_STEPS = {
    "listing": "Looking at its files…",
    "waiting": "Waiting for another Arclight, which is fetching the same files",
    "checking": "Checking what is here already",
    "converting": "Converting",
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
        self._bar = Progress(f"Progress of {title}")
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
            buttons = [Button("Try again", lambda: arrivals.resume(address), "quiet")]
        elif download.state == "paused":
            buttons = [Button("Resume", lambda: arrivals.resume(address), "icon", "play")]
        else:
            buttons = [Button("Pause", lambda: arrivals.pause(address), "icon", "pause")]
        if download.needs_token:
            buttons.insert(0, Button("Give a token", self._give_token, "quiet"))
        buttons.append(Button("Cancel", self._cancel, "icon", "x"))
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
            effect = f"The {figures.size(download.done)} that have come so far are deleted."
            question = f"Cancel {download.title}?"
            confirm(
                self, question, effect, "Cancel it", partial(arrivals.cancel, address), deletes=True
            )


class _AdditionCard(_Card):
    def __init__(self, arrivals: Arrivals, addition: Addition) -> None:
        cancel = Button("Cancel", addition.cancelled.set, "icon", "x")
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
        amount += f" of {figures.size(download.total)}"
    if download.state != "running":
        return f"{download.state.capitalize()} · {amount}", share or 0
    if download.problem:
        return f"Waiting for the hub, to go on by itself · {amount}", share
    if download.progress is None or download.progress.step != "downloading":
        return _describe_step(download.progress)
    facts = [amount]
    if download.speed is not None:
        facts.append(f"{figures.size(download.speed)}/s")
    if download.seconds_left is not None:
        facts.append(_time_left(download.seconds_left))
    return " · ".join(facts), share


def _describe_step(progress: PullProgress | None) -> tuple[str, float | None]:
    if progress is None or not progress.total:
        return _STEPS[progress.step if progress else "listing"], None
    share = progress.done / progress.total
    return f"{_STEPS[progress.step]} · {share:.0%}", share


def _time_left(seconds: float) -> str:
    if seconds < 57.5:
        return f"{max(5, round(seconds / 5) * 5)} s left"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min left" if hours else f"{minutes} min left"
