"""A model hub on loopback that misbehaves on request."""

import hashlib
import json
import re
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qs, unquote, urlsplit

from huggingface_hub import close_session

from app.library import hub as hub_client

REPOSITORY = "maker/Tiny"


@dataclass
class Request:
    method: str
    name: str  # of a file, "listing" or "search"
    headers: dict  # by lower-case name


@dataclass
class Fault:
    """How one answer goes wrong."""

    status: int = 0
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    drop_after: int | None = None  # bytes of the body
    stall_after: int | None = None
    ignore_range: bool = False
    together: threading.Barrier | None = None  # met before the answer is sent


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.repositories = {REPOSITORY: self.files}
        self.revision = "a" * 40  # of every repository, unless a listing asks for a commit
        self.token = None  # without which its files are refused
        self.lists_sizes = True
        self.sends_lengths = True
        self.store = None  # another Hub, to which requests for files are redirected
        self.is_store = False
        self.faults = defaultdict(list)  # by name; each GET uses up the first
        self.requests = []
        self.stalls_ended = 0  # by the server, which gives up after a while
        self.closing = threading.Event()

    def offer(self, *paths, folder="", repository=REPOSITORY):
        files = self.repositories.setdefault(repository, {})
        files |= {folder + path.name: path.read_bytes() for path in paths}

    def gets(self, name):
        return [each for each in self.requests if (each.method, each.name) == ("GET", name)]

    def ranges(self, name):
        return [each.headers.get("range") for each in self.gets(name)]


@contextmanager
def running_hub():
    with Hub() as hub:
        thread = threading.Thread(target=hub.serve_forever, args=[0.01])
        thread.start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()
            thread.join()


@contextmanager
def hub_in_use(monkeypatch):
    """A running hub that the app and its child processes take for the real one."""
    with running_hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url + "/")
        monkeypatch.setenv("HF_TOKEN", "hf_for_tests")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("WAKEPY_FAKE_SUCCESS", "1")  # the desktop is left alone
        monkeypatch.delenv("HF_HUB_DOWNLOAD_TIMEOUT", raising=False)
        monkeypatch.setattr(hub_client, "PAUSES", (0,) * len(hub_client.PAUSES))
        close_session()  # it has read the proxies
        yield hub
        close_session()


@contextmanager
def socks_proxy(hub):
    """It speaks SOCKS5 for an IPv4 address, and then hands each connection to `hub` alone."""

    class Handler(StreamRequestHandler):
        rbufsize = 0

        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            self.server.connections.append(self.rfile.read(10))
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            hub.finish_request(self.request, self.client_address)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.url, proxy.connections = f"socks5://127.0.0.1:{proxy.server_address[1]}", []
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


def _sha256(data):
    return hashlib.sha256(data).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        listing = re.fullmatch(r"/api/models/([^/]+/[^/]+)(?:/revision/(.+))?", path)
        file = re.fullmatch(r"/([^/]+/[^/]+)/resolve/\w{40}/(.+)", path)
        name = "listing" if listing else file[2] if file else "search"
        files = hub.repositories.get((listing or file or "  ")[1])
        headers = {key.lower(): value for key, value in self.headers.items()}
        hub.requests.append(Request(self.command, name, headers))
        faults = hub.faults[name]
        self.fault = faults.pop(0) if faults and self.command == "GET" else Fault()
        if self.fault.together:
            self.fault.together.wait(30)
        if self.fault.status:
            self._send(self.fault.status, self.fault.body or b"", self.fault.headers)
        elif path == "/api/models":
            self._send(200, self._search(), {})
        elif files is None or (file and name not in files):
            self._send(404, b"", {})
        elif listing:
            self._send(200, self._listing(files, *listing.groups()), {})
        elif hub.token and headers.get("authorization") != f"Bearer {hub.token}":
            self._send(401, b"", {"X-Error-Code": "GatedRepo"})
        elif hub.is_store and self.command == "HEAD":
            self._send(403, b"The link is signed for GET.", {})
        elif hub.store:
            data = files[name]
            linked = {"X-Linked-Size": len(data), "X-Linked-Etag": f'"{_sha256(data)}"'}
            self._send(302, b"", {"Location": hub.store.url + self.path} | linked)
        else:
            self._send_file(files[name])

    def _search(self):
        words = parse_qs(urlsplit(self.path).query)["search"][0].lower()
        found = [each for each in self.server.repositories if words in each.lower()]
        return json.dumps([{"id": each, "downloads": 1234, "likes": 5} for each in found]).encode()

    def _listing(self, files, repository, asked):
        siblings = []
        for name, data in files.items():
            large = {"size": len(data), "sha256": _sha256(data), "pointerSize": 133}
            facts = {"size": len(data), "lfs": large} if self.server.lists_sizes else {}
            siblings.append({"rfilename": name} | facts)
        commit = asked if len(asked or "") == 40 else self.server.revision
        about = {"id": repository, "sha": commit, "cardData": {"license": "mit"}}
        return json.dumps(about | {"siblings": siblings}).encode()

    def _send_file(self, data):
        headers = {"ETag": f'"{_sha256(b"a hash of its own" if self.server.is_store else data)}"'}
        data = data if self.fault.body is None else self.fault.body
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not wanted or self.fault.ignore_range:
            self._send(200, data, headers)
        elif (start := int(wanted[1])) >= len(data):
            self._send(416, b"", {"Content-Range": f"bytes */{len(data)}"})
        else:
            part = data[start : int(wanted[2] or len(data)) + 1]
            headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(data)}"
            self._send(206, part, headers)

    def _send(self, status, body, headers):
        self.send_response(status)
        length = {"Content-Length": len(body)} if self.server.sends_lengths else {}
        for key, value in (headers | length).items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: self.fault.drop_after][: self.fault.stall_after])
            if self.fault.stall_after is not None:
                self.server.closing.wait(30)
                self.server.stalls_ended += 1
