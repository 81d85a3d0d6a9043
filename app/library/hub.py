"""Talks to the Hugging Face hub: listings, requests for files, and what to do when they fail."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Self, TypeVar
from urllib.parse import quote, urlencode

import httpcore2
import httpx2
from huggingface_hub import HfApi, ModelInfo, constants
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]
from socksio import SOCKSError

from app.errors import AppError
from app.library.access import find_token
from app.library.address import Address, endpoint, parse_address
from app.library.errors import AccessError, HubAwayError, RefusedError
from app.library.names import is_safe_file

# Otherwise it describes the user's programs to the hub, and makes requests of its own to do so.
constants.HF_HUB_DISABLE_TELEMETRY = True
# Each read passes through several layers of Python: at the usual 64 KiB, a third of the work.
httpcore2.HTTP11Connection.READ_NUM_BYTES = 256 << 10

_Result = TypeVar("_Result")
_SHA256 = re.compile(r"[0-9a-f]{64}")

STALL_SECONDS = 15.0
PAUSES = (0.5, 1, 2, 4, 8, 15)  # before each new try; bytes that arrive start the count again
_PAUSES_UNTIL_REACHED = 2  # with no network, the user should hear so at once
_MAX_RETRY_AFTER = 600
_MAX_RESULTS = 30
_MAX_REASON_CHARACTERS = 300


class PassingError(Exception):
    """A failure that another try may not meet. The message completes "gave up because ..."."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


@dataclass(frozen=True)
class RemoteFile:
    repository: str
    revision: str  # a commit
    name: str
    size: int | None
    sha256: str | None


@dataclass(frozen=True)
class Listing:
    repository: str
    revision: str
    files: dict[str, RemoteFile]
    licence: str = ""


@dataclass(frozen=True)
class SearchResult:
    repository: str
    downloads: int  # in the last 30 days
    likes: int


class Hub:
    """Several threads may share it. `waiting` is called during pauses, and may raise."""

    def __init__(
        self, waiting: Callable[[], None] = lambda: None, patience: float = _MAX_RETRY_AFTER
    ) -> None:
        """A wait of more than `patience` seconds that the hub asks for is an error."""
        self._waiting, self._patience = waiting, patience
        self._endpoint = endpoint()
        self._token = find_token()
        self._token_is_stale = False
        self._reached = False
        self._busy_until = 0.0
        self._stores: dict[RemoteFile, httpx2.URL] = {}  # where the hub has redirected a file to
        if self._token and not (self._token.isascii() and self._token.isprintable()):
            raise AccessError("The hub token has characters that no token has: copy it again.")
        try:
            self._client = httpx2.Client(
                # Sizes and ranges count the file's own bytes, so nothing may be compressed.
                headers={"User-Agent": "arclight", "Accept-Encoding": "identity"},
                follow_redirects=True,
            )
        except (ValueError, ImportError, httpx2.InvalidURL):
            raise AppError(
                "The proxy in the environment cannot be used: HTTPS_PROXY and ALL_PROXY must begin "
                "with http://, https:// or socks5://."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    @property
    def seconds_to_wait(self) -> float:
        """What is left of a wait that the hub has asked for."""
        return max(0, self._busy_until - time.monotonic())

    def listing(self, repository: str, revision: str | None = None) -> Listing:
        """The repository's files, less any whose name is not safe to store."""

        def attempt() -> Listing:
            api = HfApi(self._endpoint, self._token or False, library_name="arclight")
            with self._faults_explained(repository), self._answer_checked():
                info = api.model_info(
                    repository, revision=revision, files_metadata=True, timeout=_stall_seconds()
                )
                self._reached = True
                return _read_listing(repository, info)

        return self.persist(attempt, repository)

    def search(self, words: str) -> list[SearchResult]:
        """Repositories of GGUF files, the most downloaded first.

        `HfApi.list_models` has no time limit, and with no network takes half a minute to say so.
        """
        query = {"search": words, "filter": "gguf", "sort": "downloads", "limit": _MAX_RESULTS}
        url = httpx2.URL(f"{self._endpoint}/api/models?{urlencode(query)}")

        def attempt() -> bytes:
            with self._stream("GET", url, "its search", {}, ()) as response:
                return response.read()

        try:
            answer = self.persist(attempt, "a search")
        except RefusedError:
            raise AppError(
                f"{self._endpoint} refused the search: type the repository as owner/name."
            ) from None
        with self._answer_checked():
            return [
                SearchResult(each["id"], int(each.get("downloads", 0)), int(each.get("likes", 0)))
                for each in json.loads(answer)[:_MAX_RESULTS]
                if parse_address(each["id"]) == Address(each["id"])
            ]

    def measured(self, file: RemoteFile) -> RemoteFile:
        """`file` with the size and hash from its headers, where the listing left them out."""

        def attempt() -> RemoteFile:
            url = self._url(file)
            # A store's signed link may be for GET alone.
            with self._stream("HEAD", url, file.repository, {}, (403, 405, 501)) as response:
                # The hub describes a large file in the redirect to its store. The store's own
                # ETag can look like a SHA-256 without being one.
                linked = {k: v for x in (*response.history, response) for k, v in x.headers.items()}
                own = {} if response.is_error else dict(response.headers)
                size = linked.get("x-linked-size", own.get("content-length"))
                etag = linked.get("x-linked-etag", None if response.history else own.get("etag"))
                return replace(file, size=_whole_number(size), sha256=file.sha256 or _sha256(etag))

        return file if file.size is not None else self.persist(attempt, file.repository)

    @contextmanager
    def get(self, file: RemoteFile, byte_range: str, *, patient: bool) -> Iterator[httpx2.Response]:
        """One try. Its failures, also while the body is read, are `PassingError` or `AppError`.

        A file's later ranges go straight to its store, since the hub rations its redirects.
        Only a `patient` try waits for as long as a slow mirror may need.
        """
        headers = {"Range": f"bytes={byte_range}"} if byte_range else {}
        url = self._stores.get(file) or self._url(file)
        seconds = _stall_seconds() if patient else min(STALL_SECONDS, _stall_seconds())
        try:
            with self._stream("GET", url, file.repository, headers, (416,), seconds) as response:
                self._stores[file] = response.url
                yield response
        except PassingError:
            self._stores.pop(file, None)  # a store's link expires
            raise

    def persist(
        self,
        attempt: Callable[[], _Result],
        subject: str,
        headway: Callable[[], int] = lambda: 0,
        waiting: Callable[[], None] | None = None,
    ) -> _Result:
        """Repeat `attempt` until it works, or has failed too often with no new `headway`."""
        waiting = waiting or self._waiting
        failures, furthest = 0, headway()
        if asked := self.seconds_to_wait:  # of another connection
            _pause(asked, waiting)
        while True:
            try:
                return attempt()
            except PassingError as error:
                if headway() > furthest:
                    failures, furthest = 0, headway()
                if failures >= (len(PAUSES) if self._reached else _PAUSES_UNTIL_REACHED):
                    if error.retry_after > 0:
                        raise _busy(error.retry_after) from None
                    raise HubAwayError(
                        f"Fetching {subject} from {self._endpoint} failed because {error}: "
                        "check the connection and try again."
                    ) from None
                self._busy_until = max(self._busy_until, time.monotonic() + error.retry_after)
                _pause(max(PAUSES[failures], error.retry_after), waiting)
                failures += 1

    def _url(self, file: RemoteFile) -> httpx2.URL:
        path = f"{file.repository}/resolve/{file.revision}/{quote(file.name)}"
        return httpx2.URL(f"{self._endpoint}/{path}")

    def _is_hub(self, url: httpx2.URL) -> bool:
        hub = httpx2.URL(self._endpoint)
        return (url.scheme, url.host, url.port) == (hub.scheme, hub.host, hub.port)

    @contextmanager
    def _stream(
        self,
        method: str,
        url: httpx2.URL,
        subject: str,
        headers: dict[str, str],
        tolerate: tuple[int, ...],
        timeout: float | None = None,
    ) -> Iterator[httpx2.Response]:
        if self._token and self._is_hub(url):  # httpx drops it on a redirect to another host
            headers = headers | {"Authorization": f"Bearer {self._token}"}
        with (
            self._faults_explained(subject),
            self._client.stream(
                method, url, headers=headers, timeout=timeout or _stall_seconds()
            ) as response,
        ):
            if not response.is_success and response.status_code not in tolerate:
                raise self._refusal(response, subject)
            self._reached = True
            yield response

    @contextmanager
    def _faults_explained(self, subject: str) -> Iterator[None]:
        if constants.is_offline_mode():
            raise AppError("HF_HUB_OFFLINE forbids asking the hub: unset it.")
        try:
            yield
        except HfHubHTTPError as error:
            raise self._refusal(error.response, subject) from None
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
            raise AppError(f"{self._endpoint} is not a web address: correct HF_ENDPOINT.") from None
        except httpx2.TimeoutException:
            raise PassingError("it stopped answering") from None
        except (httpx2.ConnectError, httpx2.ProxyError, SOCKSError) as error:
            raise PassingError(f"it could not be reached ({error})") from None
        except httpx2.RequestError:
            raise PassingError("the connection broke") from None

    @contextmanager
    def _answer_checked(self) -> Iterator[None]:
        try:
            yield
        except HfHubHTTPError:  # some of these are a ValueError too
            raise
        except HFValidationError:
            raise RefusedError("No repository can have that name: check it.") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise AppError(
                f"{self._endpoint} did not answer as a model hub does: "
                "check HF_ENDPOINT, or whether this network wants you to sign in."
            ) from None

    def _refusal(self, response: httpx2.Response, subject: str) -> Exception:
        self._reached = True
        status = response.status_code
        if status in (408, 429) or status >= 500 or not self._is_hub(response.url):
            if (wait := _asked_wait(response)) > self._patience:
                return _busy(wait)
            return PassingError(f"it answered with error {status}", wait)
        if status == 401 and "authorization" in response.request.headers:
            self._token, self._token_is_stale = None, True  # a public model needs none
            return PassingError("it refused the token")
        if status in (401, 403):
            return self._no_access(response, subject)
        if status == 404:
            return RefusedError(f"The hub lacks {subject} or a file of it: check the name.")
        return RefusedError(f"The hub answered {status} for {subject}: try again later.")

    def _no_access(self, response: httpx2.Response, subject: str) -> AccessError:
        if self._token_is_stale:
            return AccessError(
                f"The hub no longer takes your token, and refuses {subject} without one: give a "
                "new token, or set HF_TOKEN."
            )
        reason = response.headers.get("x-error-message", "")[:_MAX_REASON_CHARACTERS]
        if response.status_code == 403 and reason and reason.isprintable():
            return AccessError(f"The hub refused access to {subject}, and says: {reason}")
        # Without a token, the hub does not tell a missing repository from a private one.
        return AccessError(
            f"The hub refused access to {subject}: check the name, and for a gated or private "
            "model accept its terms on the hub and give your token, or set HF_TOKEN."
        )


def _busy(wait: float) -> HubAwayError:
    if wait < 120:
        return HubAwayError(f"The hub limits requests: try again in {wait:.0f} seconds.", wait)
    return HubAwayError(f"The hub limits requests: try again in {wait / 60:.0f} minutes.", wait)


def _read_listing(repository: str, info: ModelInfo) -> Listing:
    revision = info.sha or ""
    if not re.fullmatch(r"\w{1,64}", revision, re.ASCII):
        raise ValueError(revision)
    files = {}
    for sibling in info.siblings or ():
        name, large = sibling.rfilename, sibling.lfs
        if is_safe_file(name):
            size, sha256 = (large.size, large.sha256) if large else (sibling.size, None)
            files[name] = RemoteFile(
                repository, revision, name, _whole_number(size), _sha256(sha256)
            )
    card = info.card_data
    licence = card and (card.get("license_name") or card.get("license"))
    return Listing(repository, revision, files, licence if isinstance(licence, str) else "")


def _pause(seconds: float, waiting: Callable[[], None]) -> None:
    end = time.monotonic() + seconds
    waiting()
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, 0.1))
        waiting()


def _stall_seconds() -> float:
    """Honours the setting that users of slow mirrors already have for the hub's own tools."""
    return _whole_number(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT")) or STALL_SECONDS


def _whole_number(value: object) -> int | None:
    return int(str(value)) if str(value).isdecimal() else None


def _sha256(value: str | None) -> str | None:
    bare = (value or "").strip('"').lower()
    return bare if _SHA256.fullmatch(bare) else None


def _asked_wait(response: httpx2.Response) -> float:
    """In seconds. `Retry-After` holds those or a date. The hub itself sends only `RateLimit`."""
    header = response.headers.get("retry-after", "")
    if not header and response.status_code == 429:
        limit = parse_ratelimit_headers(response.headers)
        return limit.reset_in_seconds + 1 if limit else 0  # it rounds down
    if header.isdecimal():
        return float(header)
    try:
        return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0
