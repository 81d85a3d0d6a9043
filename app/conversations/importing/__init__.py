"""Conversations from files: Arclight's own exports, and those of ChatGPT, LM Studio and Jan."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from app.conversations import exchange
from app.conversations.importing import chatgpt, jan, lm_studio
from app.conversations.store import ConversationStore
from app.conversations.tree import Conversation
from app.errors import AppError

_Whole = tuple[Conversation, dict[str, bytes]]  # with its pictures' files


@dataclass
class Imported:
    ids: list[str] = field(default_factory=list)
    known: int = 0  # from another program, and imported before
    problems: list[str] = field(default_factory=list)  # a sentence for each that was left out

    def summary(self) -> str:
        count = len(self.ids)
        words = [f"Imported {count:,} conversation{'s' * (count != 1)}."]
        if self.known:
            words.append(f"{self.known:,} had been imported before.")
        if self.problems:
            words.append(f"{len(self.problems):,} could not be. {self.problems[0]}")
        return " ".join(words)


def import_path(store: ConversationStore, path: Path) -> Imported:
    """A file, or all those in a folder and below it. Slow. Raises `AppError` if none is of use."""
    done = Imported()
    for file in _files_in(path) if path.is_dir() else [path]:
        for found in _read(file):
            if isinstance(found, str):
                done.problems.append(found)
            elif store.holds(found[0].id):
                done.known += 1
            elif found[0].messages or found[0].title:
                store.insert(*found)
                done.ids.append(found[0].id)
    if not (done.ids or done.known):
        raise AppError(next(iter(done.problems), f"{path.name} holds no conversation."))
    return done


def _files_in(folder: Path) -> list[Path]:
    """ChatGPT's folder has other files too, such as the account's details."""
    files = sorted(folder.rglob("*.json"))
    return [each for each in files if _is_chatgpts(each.name)] or files


def _is_chatgpts(name: str) -> bool:
    return fnmatch(name, "conversations*.json")


def _read(path: Path) -> Iterator[_Whole | str]:
    """Each conversation in the file, or why it is left out."""
    try:
        if path.name in jan.FILES:
            yield jan.read(*(_bytes_of(path.with_name(name)) for name in jan.FILES)), {}
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    if _is_chatgpts(PurePosixPath(member.filename).name):
                        exchange.require_size(path, member.file_size)
                        yield from _recognised(path, json.loads(archive.read(member)))
        else:
            yield from _recognised(path, json.loads(_bytes_of(path)))
    except AppError as error:
        yield str(error)
    except OSError as error:
        name = Path(error.filename or path).name
        yield f"{name} cannot be read ({error.strerror}): check the file."
    except (ValueError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error):
        yield _unknown(path)


def _recognised(path: Path, document: object) -> Iterator[_Whole | str]:
    for each in document if isinstance(document, list) else [document]:
        match each:
            case {"format": _} if each is document:
                yield exchange.read_export(path)
            case {"mapping": _}:
                yield _attempt(chatgpt.read, each, path)
            case {"messages": [] | [{"versions": _}, *_]}:
                yield _attempt(lm_studio.read, each, path)
            case _:
                yield _unknown(path)
                return


def _attempt(read: Callable[[object], Conversation], document: object, path: Path) -> _Whole | str:
    try:
        return read(document), {}
    except ValueError:
        return f"A conversation in {path.name} is damaged, or of a form that is not known."


def _bytes_of(path: Path) -> bytes:
    exchange.require_size(path, path.stat().st_size)
    return path.read_bytes()


def _unknown(path: Path) -> str:
    return f"{path.name} is no sound export of Arclight, ChatGPT, LM Studio or Jan: choose another."
