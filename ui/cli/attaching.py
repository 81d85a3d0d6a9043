"""`arclight chat --attach`: files and folders as a project that lasts for one run."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from app.conversations.attachments import is_picture, read_file
from app.errors import AppError
from app.library import Library
from app.models.encoders import Encoders
from app.models.options import OptionLayers
from app.projects.folders import survey
from app.projects.grounding import Numbers, ground, room_in, whole_sources
from app.projects.index import PassageIndex
from app.projects.indexing import FileIndexer
from app.projects.passages import Passage
from app.projects.scans import MAX_SCANS
from app.projects.search import Searcher
from app.service.answerer import Answerer
from engine_ext import EngineError, ImageData, ModelTask, TextEncoder
from ui.cli import streams
from ui.cli.progress import bar

MAX_EMBEDDED = 2000  # passages. Nothing is kept, so more would hold every run up for minutes.


class Attached:
    """Its making reads the files, and raises `AppError` if none of them has anything."""

    def __init__(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if not os.path.exists(path):  # noqa: PTH110 (never raises)
                raise AppError(f"{path} does not exist: check the path.")
            if is_picture(path):
                raise AppError(f"{path.name} is a picture: give it with --image.")
        self._index, self._numbers = PassageIndex(None), Numbers()
        self._searcher, self.close = Searcher(self._index), self._index.close
        found = survey(Path(os.path.abspath(each)) for each in paths)  # noqa: PTH100 (keeps names)
        with FileIndexer() as indexer, bar("Reading", len(found.files)) as shown:
            for key, file in found.files.items():
                indexer.add(self._index, key, file, lambda: None)
                shown.update()
        self._scanned = indexer.scanned
        for note in (*found.problems, *self._index.notes()):
            streams.note(note)
        if not (self._index.totals().passages or self._scanned):
            self.close()
            raise AppError("Nothing that was attached has any text: choose other files.")

    def prepare(self, service: Answerer, options: OptionLayers) -> list[ImageData]:
        """Once the model is in memory. Returns pictures for the first message."""
        if whole_sources(self._searcher, room_in(service)) is None:
            self._use_models(Encoders(Library().entries, options))
        return self._scans(sees=bool(service.model and service.model.sees))

    def given_with(
        self, messages: Sequence[Mapping[str, Any]], service: Answerer
    ) -> list[Mapping[str, Any]]:
        """The messages as the model gets them. The sources are named on standard error."""
        given = ground(self._searcher, messages, room_in(service), self._numbers)
        if given.sources:
            lines = (f"[{number}] {each.label}" for number, each in given.sources.items())
            title = "Sources, given whole:" if given.is_whole else "Sources, found by search:"
            streams.note("\n".join([title, *map(_printable, lines)]))
        elif not given.is_whole:
            streams.note("No passage of the attached files has any of those words.")
        return given.applied_to(messages)

    def search(self, query: str) -> dict[int, Passage]:
        return self._numbers(self._searcher.search(query))

    def _scans(self, sees: bool) -> list[ImageData]:
        """The first pages that had no text, for a model that `sees`."""
        images: list[ImageData] = []
        for file in self._scanned if sees else ():
            with suppress(AppError):  # too long to attach, and its note has named the pages
                images += read_file(file.path, MAX_SCANS - len(images)).images
            if len(images) == MAX_SCANS:
                break
        for each in images:
            streams.note(f"{each.name} goes to the model as a picture.")
        if not (images or self._index.totals().passages):
            raise AppError("Nothing that was attached has any text: choose a model that sees.")
        return images

    def _use_models(self, encoders: Encoders) -> None:
        """Those of the library, if it has any."""
        passages, reranker = self._index.totals().passages, _opened(encoders, "reranking")
        embedder = _opened(encoders, "embedding") if passages <= MAX_EMBEDDED else None
        self._searcher = Searcher(self._index, embedder, reranker)
        if embedder:
            with bar("Embedding", passages) as shown:
                while count := self._searcher.embed_some():
                    shown.update(count)


def _opened(encoders: Encoders, task: ModelTask) -> TextEncoder | None:
    try:
        return encoders.open(task) if encoders.find(task) else None
    except (AppError, EngineError) as error:
        streams.note(f"Search goes on without {task}. {error}")
        return None


def _printable(line: str) -> str:
    """A heading is a stranger's text, and must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in line)
