"""Looking for a newer release. Nothing is downloaded or installed."""

import os
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version

from packaging.version import InvalidVersion, Version

import resources
from app.errors import AppError
from app.records import from_foreign_json

RELEASES_FILE = resources.FOLDER / "releases-url.txt"  # the making of an installer writes it

_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Release:
    """As GitHub's and Gitea's lists of releases have it."""

    tag_name: str
    html_url: str
    draft: bool = False
    prerelease: bool = False


def own_version() -> str:
    return version("arclight")


def releases_url() -> str:
    """Empty in a build that names none."""
    stamped = RELEASES_FILE.read_text("utf-8") if RELEASES_FILE.exists() else ""
    return os.environ.get("ARCLIGHT_RELEASES_URL") or stamped


def newer_release() -> Release | None:
    """The newest finished one, if that is newer than this. Slow."""
    found: dict[Version, Release] = {}
    for release in _releases():
        is_page = release.html_url.startswith(("https://", "http://"))
        with suppress(InvalidVersion):
            number = Version(release.tag_name)
            if is_page and not (release.draft or release.prerelease or number.is_prerelease):
                found[number] = release
    return found[max(found)] if found and max(found) > Version(own_version()) else None


def _releases() -> list[Release]:
    import httpx2

    url = releases_url()
    try:
        response = httpx2.get(
            url, headers={"User-Agent": "arclight"}, timeout=_TIMEOUT_SECONDS, follow_redirects=True
        )
        return from_foreign_json(list[Release], response.raise_for_status().json())
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        raise AppError(
            f"The list of releases at {url} cannot be read: check the network, or try later."
        ) from None
