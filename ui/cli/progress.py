"""Progress on standard error: a bar on a terminal, and a line for each step elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tqdm import tqdm

from app.library import PullProgress
from app.library.entry import OnPullProgress
from ui.cli.streams import note


def bar(label: str, total: float | None, done: float = 0, *, in_bytes: bool = False) -> "tqdm[Any]":
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        unit="B",
        unit_scale=True,
        bar_format=None if in_bytes else "{l_bar}{bar}| {remaining} left",
        leave=False,
        disable=not sys.stderr.isatty(),
    )


@contextmanager
def library_progress() -> Iterator[OnPullProgress]:
    step = "listing"  # too short to be worth showing
    shown: tqdm[Any] | None = None

    def report(progress: PullProgress) -> None:
        nonlocal step, shown
        if progress.step != step:
            bars.close()
            step, label = progress.step, progress.step.capitalize()
            if step == "limited":
                shown = None
                note(f"The hub limits requests: waiting {progress.done} s...")
                return
            in_bytes = step == "downloading"
            shown = bars.enter_context(bar(label, progress.total, progress.done, in_bytes=in_bytes))
            if not sys.stderr.isatty():
                size = f" {progress.total / 1e6:,.0f} MB" if in_bytes and progress.total else ""
                note(f"{label}{size}...")
        if shown is not None:
            shown.update(progress.done - shown.n)

    with ExitStack() as bars:
        yield report
