"""A project's scanned pages, which have no text to search, as pictures for a model that sees."""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from app.documents.limits import DocumentError
from app.documents.reading import Document, messages_about, reader_child
from app.projects.passages import Passage
from app.projects.words import words_in
from engine_ext import ImageData, open_image

MAX_SCANS = 8
SCAN_TOKENS = 1024
_CONTEXT_SHARE = 1 / 4


def room_for_scans(context: int) -> int:
    return min(MAX_SCANS, int(context * _CONTEXT_SHARE) // SCAN_TOKENS)


def choose_scans(
    scans: Sequence[Passage], question: str, found: Sequence[Passage], count: int
) -> list[Passage]:
    """First the files and page numbers that the question names, then pages near what was `found`.

    They keep their order, so that the same choice makes the same prompt.
    """
    words = set(words_in(question))

    def rank(scan: Passage) -> tuple[int, bool, float]:
        named = words.intersection(words_in(Path(scan.name).stem.replace("_", " ")))
        near = [abs((x.page or 0) - (scan.page or 0)) for x in found if x.path == scan.path]
        return -len(named), str(scan.page) not in words, min(near, default=float("inf"))

    chosen = set(sorted(scans, key=rank)[:count])
    return [each for each in scans if each in chosen]


class ScanPictures:
    """It keeps the latest choice, since the next question often has the same."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Passage, str], ImageData] = {}

    def of(
        self, scans: Sequence[Passage], stamps: dict[str, str], tick: Callable[[], None]
    ) -> dict[Passage, ImageData]:
        """Slow. A page that can no longer be read is left out. `tick` may raise."""
        keys = {each: (each, stamps.get(each.path, "")) for each in scans}
        pictures = {each: self._kept.get(key) for each, key in keys.items()}
        lacking = [each for each in scans if not pictures[each]]
        for path in dict.fromkeys(each.path for each in lacking):
            with suppress(DocumentError):
                pictures |= _drawn([each for each in lacking if each.path == path], tick)
        drawn = {each: picture for each, picture in pictures.items() if picture}
        self._kept = {keys[each]: picture for each, picture in drawn.items()}
        return drawn


def _drawn(scans: Sequence[Passage], tick: Callable[[], None]) -> dict[Passage, ImageData]:
    """Pages of one file."""
    document = Document(scans[0].name)
    request = {"path": scans[0].path, "pages": [each.page for each in scans]}
    with closing(reader_child("app.documents.worker")) as child:
        list(messages_about(document, child, request, lambda _: tick()))
    files = {each: document.scans.get(each.page or 0) for each in scans}
    return {each: open_image(file, each.label) for each, file in files.items() if file}
