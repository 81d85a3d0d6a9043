"""`arclight chats`: the window's conversations, whether or not it is open."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager

from app import paths
from app.conversations import database, erasure, exchange
from app.conversations.errors import StoreError
from app.conversations.store import ConversationStore
from app.errors import AppError
from ui.cli import streams


def run(arguments: Namespace) -> None:
    actions = {"list": _list, "export": _export, "import": _import, "delete": _delete}
    actions[arguments.action](arguments)


def _list(arguments: Namespace) -> None:
    with _opened() as store:
        found = store.summaries()
    if arguments.json:
        fields = ("id", "title", "updated", "pinned")
        streams.print_json([{name: getattr(each, name) for name in fields} for each in found])
    elif found:
        rows = [(each.id, _date(each.updated), _printable(each.title)) for each in found]
        streams.print_table([("ID", "UPDATED", "TITLE"), *rows])
    else:
        streams.note("There are no conversations yet.")


def _export(arguments: Namespace) -> None:
    with _opened() as store:
        if arguments.all:
            arguments.out.mkdir(parents=True, exist_ok=True)
            count = exchange.export_all(store, arguments.out)
            streams.note(f"Exported {_counted(count)} to {arguments.out}.")
            return
        _require_known(store, [arguments.id])
        if found := store.whole(arguments.id):
            exchange.export(*found, arguments.out)


def _import(arguments: Namespace) -> None:
    from app.conversations.importing import import_path

    with _opened() as store:
        done = import_path(store, arguments.file)
    for conversation_id in done.ids:
        print(conversation_id)
    if done.known or done.problems:
        streams.note(done.summary())


def _delete(arguments: Namespace) -> None:
    ids = list(dict.fromkeys(arguments.ids))
    with _opened() as store:
        _require_known(store, ids)
        for conversation_id in ids:
            store.delete(conversation_id, undoable=False)
        erasure.erase(store, time.time())
    streams.note(f"Deleted {_counted(len(ids))}.")


@contextmanager
def _opened() -> Iterator[ConversationStore]:
    """Under the lock, so that the window does not replace the file meanwhile."""
    path = paths.conversations_file()
    with database.locked(path), closing(ConversationStore(path, primary=False)) as store:
        if store.problem:
            raise store.problem
        try:
            erasure.erase(store, time.time())  # what a window that crashed has left
        except StoreError as error:
            streams.note(f"An earlier deletion is not finished. {error}")
        yield store


def _require_known(store: ConversationStore, ids: list[str]) -> None:
    for conversation_id in ids:
        if not store.holds(conversation_id):
            raise AppError(
                f"No conversation has the id {conversation_id!r}: see `arclight chats list`."
            )


def _counted(count: int) -> str:
    return f"{count:,} conversation{'' if count == 1 else 's'}"


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def _printable(text: str) -> str:
    """A terminal would obey the control characters in a title."""
    return "".join(each if each.isprintable() else " " for each in text)
