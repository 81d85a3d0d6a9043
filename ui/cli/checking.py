"""What the commands show and keep of a device's self-tests. Importing it needs no package."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ui.cli import streams


def note_earlier_crash() -> None:
    from app.paths import device_records
    from engine_ext import take_crash

    if crash := take_crash(device_records()):
        flags = (
            f"--{name.replace('_', '-')} {value}" for name, value in crash.safe_options.items()
        )
        streams.note(f"{crash.message} For those, add: {' '.join(flags)}")


@contextmanager
def step_progress() -> Iterator[Callable[[str, float], None]]:
    """One line that is rewritten on a terminal, and a line for each kind of step elsewhere."""
    seen: set[str] = set()
    width = shutil.get_terminal_size().columns - 1

    def show(step: str, done: float) -> None:
        kind = step.partition(":")[0]
        if sys.stderr.isatty():
            line = f"{done:4.0%} {step}" if done < 1 else ""
            streams.note(line.ljust(width)[:width], end="\r")
        elif kind not in seen and done < 1:
            streams.note(f"{kind}...")
        seen.add(kind)

    try:
        yield show
    finally:
        if seen:
            show("", 1)
