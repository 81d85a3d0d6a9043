"""Keeps what the app stores about its user from the PC's other accounts."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from app import paths

FILE_MODE, FOLDER_MODE = 0o600, 0o700


def protect_home() -> None:
    """Close the folders of stored data to others, before anything is written there.

    A folder that cannot be made or changed, as on a FAT drive, is left for its writer to report.
    """
    home, data = paths.home(), paths.data_folder()
    with suppress(OSError):
        for folder in (home, data):
            folder.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
    # `ARCLIGHT_HOME` may name a folder that has other uses, and that one is not ours to close.
    with suppress(OSError):
        if set(home.iterdir()) <= {data, paths.snapshots_folder(), paths.models_folder()}:
            _restrict(home)
    _restrict(paths.snapshots_folder())
    _restrict(data)
    if sys.platform != "win32":  # where a folder hands its rule down
        for place, subfolders, files in os.walk(data):
            for name in (*subfolders, *files):
                if not (path := Path(place, name)).is_symlink():
                    _restrict(path)


def private_opener(path: str, flags: int) -> int:
    """For `open`: a file that it makes is the owner's alone from its first moment."""
    return os.open(path, flags, FILE_MODE)


def _restrict(path: Path) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            from app.windows_acl import restrict_to_user

            restrict_to_user(path)
        elif (mode := stat.S_IMODE(path.stat().st_mode)) & ~stat.S_IRWXU:
            path.chmod(mode & stat.S_IRWXU)
