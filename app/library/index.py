"""The list of the library's entries: one JSON file that several processes may share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from app.errors import AppError
from app.files import write_whole
from app.library.entry import ModelEntry
from app.privacy import FILE_MODE
from app.records import from_json_with_paths, read_document
from engine_ext import EngineError, EngineOptions

VERSION = 1
_LOCK_SECONDS = 20


@dataclass
class Contents:
    entries: list[ModelEntry] = field(default_factory=list)
    folder: Path | None = None  # where downloads go, if not to the usual folder
    earlier_folders: list[Path] = field(default_factory=list)


class Index:
    """Paths inside `models` are stored relative to it, so that the two can be moved together."""

    def __init__(self, path: Path, models: Path) -> None:
        self._path = path
        self._models = models

    def read(self) -> Contents:
        if not self._path.exists():
            return Contents()
        # Windows cannot replace a file that is open, so readers take the lock too.
        with self._locked():
            return self._load()

    @contextmanager
    def edit(self) -> Iterator[Contents]:
        """Lend the contents, and store them as changed unless the block raises."""
        with self._locked():
            contents = self._load()
            yield contents
            self._store(contents)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._path.with_suffix(".lock"), _LOCK_SECONDS, mode=FILE_MODE):
                yield
        except Timeout:
            raise AppError("Another Arclight is holding the model library: close it.") from None

    def _load(self) -> Contents:
        try:
            stored = read_document(self._path.read_bytes())
            if stored["version"] > VERSION:
                raise AppError(f"{self._path} was written by a newer Arclight: update this one.")
            folder = Path(stored["folder"]) if stored.get("folder") else None
            earlier = [Path(each) for each in stored.get("earlier_folders", ())]
            ours = {self._models, folder, *earlier}
            return Contents([self._entry(x, ours) for x in stored["models"]], folder, earlier)
        except FileNotFoundError:
            return Contents()
        except (ValueError, KeyError, TypeError, EngineError):
            raise AppError(
                f"The list of models, {self._path}, is damaged: "
                "move it away, then add your models again."
            ) from None

    def _entry(self, record: dict[str, Any], ours: set[Path | None]) -> ModelEntry:
        stored = from_json_with_paths(ModelEntry, record)
        own_files = tuple(self._models / each for each in stored.own_files)
        entry = replace(stored, path=self._models / stored.path, own_files=own_files)
        EngineOptions(**entry.options)
        # These get deleted, so no edit of an entry may point them at the user's own files.
        if any(x.parent.parent not in ours or ".." in x.parts[-2:] for x in entry.own_files):
            raise ValueError
        return entry

    def _record(self, entry: ModelEntry) -> dict[str, Any]:
        def portable(path: Path) -> str:
            inside = path.is_relative_to(self._models)
            return path.relative_to(self._models).as_posix() if inside else str(path)

        record = {key: value for key, value in asdict(entry).items() if key != "online"}
        own_files = [portable(each) for each in entry.own_files]
        return record | {"path": portable(entry.path), "own_files": own_files}

    def _store(self, contents: Contents) -> None:
        stored = {
            "version": VERSION,
            "folder": contents.folder and str(contents.folder),
            "earlier_folders": [str(each) for each in contents.earlier_folders],
            "models": [self._record(entry) for entry in contents.entries],
        }
        write_whole(self._path, json.dumps(stored, indent=2))
