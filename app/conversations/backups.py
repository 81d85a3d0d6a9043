"""The daily copies of the database, and the other files that hold older states of it."""

import time
from contextlib import closing
from pathlib import Path

from app.conversations import database
from app.conversations.errors import plain_errors

DAILY_BACKUPS_KEPT = 7


def listed(path: Path) -> list[Path]:
    """The backups of this file, newest first."""
    found = database.backup_folder(path).glob("*.db")
    return sorted(found, key=lambda backup: backup.stat().st_mtime, reverse=True)


def set_aside(path: Path) -> list[Path]:
    """The files that a restore has replaced."""
    return sorted(path.parent.glob(f"{path.stem}.old-*{path.suffix}"))


def is_lost(path: Path) -> bool:
    """Whether the file is empty or gone, though a backup shows that it held something."""
    with plain_errors():
        return not (path.exists() and path.stat().st_size) and bool(listed(path))


def back_up_daily(path: Path) -> None:
    """Make today's backup unless there is one. A damaged file is reported, never copied. Slow."""
    name = time.strftime("daily-%Y-%m-%d.db")
    with database.locked(path), plain_errors():
        if (database.backup_folder(path) / name).exists():
            return
        with closing(database.connect(path)) as connection:
            if not connection.execute("SELECT 1 FROM messages LIMIT 1").fetchall():
                return
            with database.staging(path) as staged:
                database.copy(connection, staged)
                database.check(staged)
                database.check_index(staged)
                staged.execute("DELETE FROM tombstones")
                database.compact(staged)
        database.keep_as_backup(path, name)
        for old in sorted(database.backup_folder(path).glob("daily-*.db"))[:-DAILY_BACKUPS_KEPT]:
            for file in (old, *database.side_files(old)):
                file.unlink()
