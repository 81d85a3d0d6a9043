"""Bringing an index up to date with the files."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import Self

from app.documents.limits import DocumentError
from app.documents.reading import Document, messages_about, reader_child
from app.projects.folders import FoundFile, Survey, is_worth_reading
from app.projects.index import PassageIndex
from app.projects.passages import Passage
from engine_ext import Child


def drop_gone(index: PassageIndex, found: Survey) -> list[str]:
    """Returns the keys of the files that are new or have changed."""
    stamps = index.stamps()
    for key in stamps.keys() - found.files.keys():
        index.drop(key)
    return [key for key, file in found.files.items() if stamps.get(key) != file.stamp]


class FileIndexer:
    """One child reads file after file, since its start takes longer than most of them."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self.scanned: list[FoundFile] = []  # those that had pages without text

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._child:
            self._child.close()

    def add(self, index: PassageIndex, key: str, file: FoundFile, tick: Callable[[], None]) -> None:
        """A file that cannot be read is kept as a note, until it changes. `tick` may raise."""
        try:
            is_wanted = is_worth_reading(file)
        except OSError as error:  # another program may hold it, so no stamp ends the trying
            note = f"{file.name} cannot be read ({error.strerror}): check the file."
            index.put(key, file.name, "", (), lambda: note)
            return
        if not is_wanted:
            index.put(key, file.name, file.stamp)
            return
        document = Document(file.name)
        try:
            with closing(self._passages(key, file, document, tick)) as passages:
                index.put(
                    key,
                    file.name,
                    file.stamp,
                    passages,
                    lambda: _note(document),
                    document.scanned_pages,
                )
        except DocumentError as error:
            index.put(key, file.name, file.stamp, (), partial(str, error))
        if document.scanned_pages:
            self.scanned.append(file)

    def _passages(
        self, key: str, file: FoundFile, document: Document, tick: Callable[[], None]
    ) -> Generator[Passage, None, None]:
        if not (self._child and self._child.is_running):
            self._child = reader_child("app.projects.worker")
        request, is_empty = {"path": str(file.path), "name": file.name}, True
        for message in messages_about(document, self._child, request, lambda _: tick()):
            for fields in message.get("passages", ()):
                is_empty = False
                yield Passage(**fields | {"path": key})
        if is_empty and not _note(document):
            raise DocumentError(f"{file.name} holds no text.")


def _note(document: Document) -> str:
    return " ".join(document.notes(why_unseen=""))
