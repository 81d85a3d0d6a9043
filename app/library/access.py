"""The user's access token for the hub."""

import re
from pathlib import Path

from app import paths
from app.errors import AppError
from app.files import write_whole

_TOKEN = re.compile(r"[\w.-]{8,512}", re.ASCII)


def find_token() -> str | None:
    """The one given to Arclight, else `HF_TOKEN` or that of the hub's own tools."""
    from huggingface_hub import constants, get_token

    return saved_token() or (None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token())


def saved_token() -> str | None:
    try:
        return _path().read_text("utf-8-sig", "replace").strip() or None
    except OSError:
        return None


def save_token(token: str) -> None:
    """An empty one forgets the token."""
    token = token.strip()
    if token and not _TOKEN.fullmatch(token):
        raise AppError("That is no access token: copy the whole of it, which begins with hf_.")
    try:
        _path().unlink(missing_ok=True)
        if token:
            write_whole(_path(), token)
    except OSError as error:
        raise AppError(
            f"The token cannot be saved ({error.strerror}): check the disk that holds "
            f"{_path().parent}."
        ) from error


def _path() -> Path:
    return paths.data_folder() / "hub-token"
