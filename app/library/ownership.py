"""Changes to the list of entries that also move or delete the library's own files."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from app.library import names
from app.library.entry import ModelEntry
from engine_ext import Adapter


def is_there(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (`Path.exists` raises for a drive that has failed)


def named(entries: list[ModelEntry], name: str) -> ModelEntry | None:
    return next((each for each in entries if each.name.casefold() == name.casefold()), None)


def append(entries: list[ModelEntry], entry: ModelEntry) -> ModelEntry:
    """Under a name that no other has."""
    name = next(each for each in _numbered(entry.name) if not named(entries, each))
    entries.append(replace(entry, name=name))
    return entries[-1]


def new_folder(library_folder: Path, name: str) -> Path:
    folders = map(library_folder.joinpath, _numbered(names.folder_name(name)))
    return next(each for each in folders if not each.exists())


@contextmanager
def moved(files: list[Path], folder: Path) -> Iterator[tuple[Path, ...]]:
    """Move `files` into a new `folder`, and back again if the block raises."""
    folder.mkdir()
    try:
        yield tuple(each.rename(folder / each.name) for each in files)
    except BaseException:
        with suppress(OSError):
            for each in files:
                if not each.exists():
                    (folder / each.name).rename(each)
            folder.rmdir()
        raise


def drop(entries: list[ModelEntry], entry: ModelEntry) -> None:
    """Delete the entry's own files. One that another model needs becomes that model's."""
    entries.remove(entry)
    needs = [_files_needed(each) for each in entries] if entry.own_files else []
    for file in entry.own_files:
        heir = next((n for n, files in enumerate(needs) if os.path.realpath(file) in files), None)
        if heir is None:
            file.unlink(missing_ok=True)
        else:
            entries[heir] = replace(entries[heir], own_files=(*entries[heir].own_files, file))
    for folder in {each.parent for each in entry.own_files}:
        with suppress(OSError):  # it holds something else too
            folder.rmdir()


def found_again(entry: ModelEntry, library_folder: Path) -> ModelEntry:
    """An entry whose files are gone, pointed at `library_folder` if they have been moved there."""
    if entry.path not in entry.own_files or is_there(entry.path):
        return entry
    there = {each: library_folder / each.parent.name / each.name for each in entry.own_files}
    if not all(each.is_file() for each in there.values()):
        return entry
    return replace(entry, path=there[entry.path], own_files=tuple(there.values()))


def _files_needed(entry: ModelEntry) -> set[str]:
    """Its shards, the companions beside it and the files that its options name, without links."""
    files = [entry.path, *(Path(x) for x in entry.options.values() if isinstance(x, str))]
    files += [Adapter.parse(each).path for each in entry.options.get("lora", ())]
    stem = names.model_name(entry.path.name)
    with suppress(OSError):
        files += [
            each
            for each in entry.path.parent.iterdir()
            if names.model_name(each.name) == stem or names.is_companion(each.name)
        ]
    return {os.path.realpath(each) for each in files}


def _numbered(name: str) -> Iterator[str]:
    return itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
