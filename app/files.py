"""Writing small files so that a crash or a full disk loses nothing."""

import itertools
import os
from pathlib import Path

from app.privacy import private_opener


def write_whole(path: Path, text: str) -> None:
    """Replace the file in one step, or leave it as it was. It is the owner's alone."""
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
        path.write_text(text, "utf-8", newline="\n")
        return
    path = path.resolve()  # a link is followed, and stays
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with open(staged, "w", encoding="utf-8", newline="\n", opener=private_opener) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def set_aside(path: Path) -> Path:
    """Give the file a new name beside its old one, overwriting nothing, and return that name."""
    names = (path.with_stem(f"{path.stem}.old-{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))
