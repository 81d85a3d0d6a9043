"""The faults of the conversations' file, in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from app.errors import AppError


class StoreError(AppError):
    """Conversations cannot be read or written."""


class DamagedStoreError(StoreError):
    """The file is no sound database, and a backup is the remedy."""

    def __init__(self) -> None:
        super().__init__("The file of conversations is damaged: restore a backup, or start afresh.")


class BusyStoreError(StoreError):
    """Another process has held the file for too long."""

    def __init__(self) -> None:
        super().__init__("Another program is using the file of conversations: let it end first.")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn the faults of the disk and the file into `StoreError`. Bugs pass through."""
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedStoreError from error
        if code == sqlite3.SQLITE_FULL:
            raise StoreError("The disk is full: free some space to save conversations.") from error
        if code == sqlite3.SQLITE_BUSY:
            raise BusyStoreError from error
        raise _unreachable(str(error)) from error
    except UnicodeDecodeError as error:  # SQLite's message quotes a damaged schema
        raise DamagedStoreError from error
    except TimeoutError as error:
        raise BusyStoreError from error
    except OSError as error:
        raise _unreachable(error.strerror or str(error)) from error


def _unreachable(reason: str) -> StoreError:
    return StoreError(
        f"The file of conversations cannot be used ({reason}): "
        "check that its disk has space and that you may write there."
    )
