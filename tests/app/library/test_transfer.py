import random
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from huggingface_hub import constants

from app.errors import AppError
from app.library import access, browsing, transfer
from app.library import hub as hub_client
from app.library.errors import AccessError
from app.library.transfer import download, read_range
from engine_ext.errors import CancelledError
from tests.support.hub import REPOSITORY, Fault, running_hub, socks_proxy

NAME = "веса #1 100%.bin"
DATA = random.Random(0).randbytes(500_000)
FLIPPED = bytes([DATA[0] ^ 1]) + DATA[1:]


@pytest.fixture
def target(tmp_path):
    return tmp_path / "file"


@pytest.fixture
def fetch(hub, target):
    hub.files[NAME] = DATA

    def run(*faults, progress=lambda *_: None):
        hub.faults[NAME] += faults
        with hub_client.Hub() as client:
            file = client.measured(client.listing(REPOSITORY).files[NAME])
            download(client, file, target, progress)
        return target.read_bytes()

    return run


@pytest.fixture
def pauses(monkeypatch):
    asked = []
    monkeypatch.setattr(hub_client, "_pause", lambda seconds, _: asked.append(seconds))
    return asked


def cancel_at(count):
    def progress(_step, done):
        if done >= count:
            raise CancelledError

    return progress


def test_a_dropped_connection_resumes(hub, fetch):
    assert fetch(Fault(drop_after=200_000)) == DATA
    assert hub.ranges(NAME) == [None, "bytes=200000-"]


def test_a_stall_resumes_long_before_a_slow_mirrors_time_limit(hub, fetch, monkeypatch):
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "300")
    monkeypatch.setattr(hub_client, "STALL_SECONDS", 1)
    assert fetch(Fault(stall_after=1000)) == DATA
    assert hub.stalls_ended == 0
    assert hub.ranges(NAME) == [None, "bytes=1000-"]


def test_a_body_that_ends_early_with_no_length_resumes(hub, fetch):
    hub.sends_lengths = False
    assert fetch(Fault(drop_after=7)) == DATA
    assert hub.ranges(NAME) == [None, "bytes=7-"]


def test_a_server_may_ignore_the_range(hub, fetch):
    assert fetch(Fault(drop_after=1000), Fault(ignore_range=True)) == DATA
    assert len(hub.gets(NAME)) == 2


def test_the_wrong_range_is_not_appended(hub, fetch):
    wrong = Fault(206, {"Content-Range": "bytes 5-9/500000"}, b"wrong")
    assert fetch(Fault(drop_after=1000), wrong) == DATA
    assert hub.ranges(NAME) == [None, "bytes=1000-", "bytes=1000-"]


def test_any_number_of_breaks_is_fine_while_bytes_arrive(fetch):
    assert fetch(*[Fault(drop_after=20_000)] * 20) == DATA


@pytest.mark.parametrize("fault", [Fault(503), Fault(drop_after=1000, ignore_range=True)])
def test_breaks_without_headway_end(hub, fetch, target, fault):
    with pytest.raises(AppError, match="check the connection"):
        fetch(*[fault] * 50)
    assert len(hub.gets(NAME)) == len(hub_client.PAUSES) + 1
    assert not target.exists()


def test_a_stalled_download_can_be_cancelled_and_resumes_in_the_next_call(hub, fetch, target):
    def cancel_once_stored(*_):
        if transfer.bytes_present(target) == 123_456:
            raise CancelledError

    with pytest.raises(CancelledError):
        fetch(Fault(stall_after=123_456), progress=cancel_once_stored)
    assert not target.exists()
    assert fetch() == DATA
    assert hub.ranges(NAME) == [None, "bytes=123456-"]


@pytest.mark.parametrize("left", [FLIPPED[:1000], FLIPPED, DATA + b"more"], ids=len)
def test_a_damaged_partial_file_is_replaced(fetch, target, left):
    target.with_name("file.part").write_bytes(left)
    assert fetch() == DATA


@pytest.mark.parametrize("lists_sizes", [True, False])
@pytest.mark.parametrize("body", [FLIPPED, DATA * 2], ids=["flipped", "longer"])
def test_wrong_bytes_are_never_kept(hub, fetch, target, body, lists_sizes):
    hub.lists_sizes = lists_sizes
    with pytest.raises(AppError, match="arrived damaged"):
        fetch(Fault(body=body), Fault(body=body))
    assert not list(target.parent.glob("file*"))


def test_retry_after_is_respected(fetch, pauses):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=300), usegmt=True)
    faults = [Fault(429, {"Retry-After": value}) for value in ("7", date, "soon")]
    assert fetch(*faults) == DATA
    assert pauses == [7, pytest.approx(300, abs=60), 0]


def test_a_very_long_retry_after_is_told_and_not_waited_for(fetch, pauses):
    with pytest.raises(AppError, match="try again in 60 minutes"):
        fetch(Fault(429, {"Retry-After": "3600"}))
    assert pauses == []


@pytest.mark.parametrize("body", [None, FLIPPED], ids=["intact", "flipped once"])
def test_a_store_on_another_host_gets_no_token_and_the_hubs_hash_holds(hub, fetch, body):
    with running_hub() as store:
        hub.store, hub.lists_sizes = store, False
        store.repositories, store.is_store = hub.repositories, True
        store.faults[NAME] = [Fault(body=body, drop_after=1000)]
        assert fetch() == DATA
    assert store.ranges(NAME)[:2] == [None, "bytes=1000-"]
    assert {each.headers.get("authorization") for each in hub.requests} == {"Bearer hf_for_tests"}
    assert {each.headers.get("authorization") for each in store.requests} == {None}


@pytest.mark.parametrize("ignore_range", [False, True])
def test_a_range_is_read(hub, ignore_range):
    hub.files[NAME] = DATA
    hub.faults[NAME] = [Fault(ignore_range=ignore_range)]
    with hub_client.Hub() as client:
        file = client.listing(REPOSITORY).files[NAME]
        assert read_range(client, file, 70_000, 70_100) == DATA[70_000:70_100]
        assert read_range(client, file, 499_999, 600_000) == DATA[-1:]


class TestSeveralConnections:
    @pytest.fixture(autouse=True)
    def small_pieces(self, monkeypatch):
        monkeypatch.setattr(transfer, "PIECE_BYTES", 40_000)

    def test_they_run_at_once_and_fetch_each_byte_once(self, hub, fetch):
        together = Fault(together=threading.Barrier(transfer.CONNECTIONS))
        assert fetch(*[together] * transfer.CONNECTIONS) == DATA
        assert not together.together.broken
        expected = {f"bytes={n}-{min(n + 40_000, 500_000) - 1}" for n in range(0, 500_000, 40_000)}
        assert sorted(hub.ranges(NAME)) == sorted(expected)

    @pytest.mark.parametrize("seed", range(4))
    def test_any_mixture_of_faults_gives_the_right_file(self, fetch, monkeypatch, seed):
        monkeypatch.setattr(hub_client, "STALL_SECONDS", 0.5)
        kinds = [Fault(drop_after=16_000), Fault(503), Fault(429), Fault(), Fault(stall_after=9)]
        faults = random.Random(seed).sample(
            [*kinds, Fault(ignore_range=True), Fault(body=FLIPPED)], 6
        )
        assert fetch(*faults) == DATA

    def test_a_server_without_ranges_gets_one_connection(self, hub, fetch):
        assert fetch(*[Fault(ignore_range=True)] * 20) == DATA
        assert len(hub.gets(NAME)) <= 7

    def test_memory_is_bounded_while_the_first_piece_is_held_up(self, hub, fetch, monkeypatch):
        polls = iter(range(50))

        def hold_up_the_first(piece, start=transfer._Piece.start):
            if piece._start:
                start(piece)

        def cancel_in_a_while(*_):
            if len(hub.gets(NAME)) >= 5 and next(polls, None) is None:
                raise CancelledError

        monkeypatch.setattr(transfer._Piece, "start", hold_up_the_first)
        with pytest.raises(CancelledError):
            fetch(progress=cancel_in_a_while)
        assert len(hub.gets(NAME)) == 5

    def test_a_cancel_leaves_a_start_of_the_file_to_resume_from(self, hub, fetch, target):
        with pytest.raises(CancelledError):
            fetch(progress=cancel_at(300_000))
        left = transfer.partial_of(target).read_bytes()
        assert left
        assert DATA.startswith(left)
        assert fetch() == DATA
        assert sum(each.startswith("bytes=0-") for each in hub.ranges(NAME)) == 1

    def test_the_store_is_asked_directly_until_its_link_expires(self, hub, fetch, monkeypatch):
        monkeypatch.setattr(transfer, "CONNECTIONS", 1)
        with running_hub() as store:
            hub.store, store.repositories = store, hub.repositories
            store.faults[NAME] = [Fault(), Fault(), Fault(403)]
            assert fetch() == DATA
        assert hub.ranges(NAME) == ["bytes=0-39999", "bytes=80000-119999"]
        assert {each.headers.get("authorization") for each in store.requests} == {None}


def test_a_gated_file_takes_the_token_that_the_user_gave(hub, fetch):
    hub.token = "hf_the_right_one"
    with pytest.raises(AccessError, match="no longer takes your token"):
        fetch()
    access.save_token(" hf_the_right_one\n")
    assert fetch() == DATA
    access.save_token("")
    assert access.find_token() == "hf_for_tests"
    with pytest.raises(AppError, match="no access token"):
        access.save_token("hf_one\r\nX-Header: two")


def test_a_proxy_carries_the_listing_and_the_file(hub, fetch, monkeypatch):
    with running_hub() as behind_the_proxy:
        monkeypatch.setenv("HF_ENDPOINT", behind_the_proxy.url)
        monkeypatch.setenv("HTTP_PROXY", hub.url)
        monkeypatch.setenv("NO_PROXY", "")
        assert fetch() == DATA
    assert behind_the_proxy.requests == []


def test_a_socks_proxy_carries_the_listing_and_the_file(hub, fetch, monkeypatch):
    with socks_proxy(hub) as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "all_proxy", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        with hub_client.Hub() as client:
            assert client.search("tiny")
        assert not proxy.connections  # the hub is in NO_PROXY
        monkeypatch.setenv("NO_PROXY", "")
        assert fetch() == DATA
    assert len(proxy.connections) == len(hub.requests) - 1


def test_the_hubs_own_rate_limit_is_waited_for_or_told(hub, fetch, pauses):
    limited = Fault(429, {"RateLimit": '"resolvers";r=0;t=45'})
    assert fetch(limited) == DATA
    assert pauses == [46]
    hub.faults["search"] = [limited]
    with pytest.raises(AppError, match="limits requests: try again in 46 seconds"):
        browsing.search("tiny")


@pytest.mark.parametrize("refused", ["listing", NAME])
def test_a_public_model_comes_in_spite_of_a_stale_token(hub, fetch, refused):
    hub.faults[refused] = [Fault(401, {"X-Error-Message": "The token is expired."})]
    assert fetch() == DATA
    sent = [each.headers.get("authorization") for each in hub.gets(refused)]
    assert sent == ["Bearer hf_for_tests", None]


def test_the_switches_of_the_hubs_own_tools_are_honoured(hub, fetch, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    assert fetch() == DATA
    assert not any("authorization" in each.headers for each in hub.requests)
    hub.requests.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(AppError, match="HF_HUB_OFFLINE"):
        browsing.search("tiny")
    assert not hub.requests


def test_a_search_sends_its_words_as_they_are(hub):
    hub.repositories["maker/a-b"] = {}
    with hub_client.Hub() as client:
        assert [each.repository for each in client.search("TINY")] == [REPOSITORY]
        assert client.search("x&search=a-b") == []


@pytest.mark.parametrize(
    ("fault", "sentence"),
    [
        (Fault(403), "accept its terms"),
        (Fault(403, {"X-Error-Message": "It is awaiting a review."}), "says: It is awaiting a"),
        (Fault(404), "check the name"),
        (Fault(200, body=b"<html>Sign in</html>"), "did not answer as a model hub"),
        (Fault(200, body=b"[]"), "did not answer as a model hub"),
        (Fault(200, body=b'{"id": "a/b", "sha": "../.."}'), "did not answer as a model hub"),
    ],
)
def test_a_refused_listing_is_explained_at_once(hub, fetch, fault, sentence):
    hub.faults["listing"] = [fault]
    with pytest.raises(AppError, match=sentence):
        fetch()
    assert len(hub.requests) == 1


def test_an_endpoint_that_is_no_address_is_named(fetch, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "mirror")
    with pytest.raises(AppError, match="correct HF_ENDPOINT"):
        fetch()
