import os
import subprocess
import sys
import textwrap
import time
from contextlib import closing

import psutil
import pytest

from engine_ext.children import Child, ChildError, converse, crash_name
from engine_ext.errors import CancelledError

MODULE = """
import os, time

def serve(request):
    print("noise", flush=True)
    yield {"process": os.getpid(), "text": request.get("text")}
    match request.get("then"):
        case "crash":
            os.abort()
        case "raise":
            raise ValueError("no good")
        case "hang":
            time.sleep(600)
"""


@pytest.fixture(autouse=True)
def stand_in(tmp_path, monkeypatch):
    """Gives every child a module `stand_in`, in `engine_ext` and in `app`."""
    (tmp_path / "stand_in.py").write_text(MODULE)
    hook = f"import app, engine_ext\nfor x in app, engine_ext: x.__path__.append({str(tmp_path)!r})"
    (tmp_path / "sitecustomize.py").write_text(hook)
    monkeypatch.syspath_prepend(tmp_path)


def talk(timeout=60, tick=lambda: None, module="engine_ext.stand_in", **request):
    return converse(module, request, timeout=timeout, tick=tick)


def has_ended(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_messages_arrive_whatever_else_the_child_prints():
    assert [each["text"] for each in talk(text='Größe "猫"\n')] == ['Größe "猫"\n']


@pytest.mark.parametrize(
    ("then", "words", "violent"),
    [("crash", "crashed", True), ("raise", r"failed \(ValueError: no good\)", False)],
)
def test_a_death_is_described(then, words, violent):
    messages = talk(then=then)
    next(messages)
    with pytest.raises(ChildError, match=words) as death:
        next(messages)
    assert death.value.violent == violent


@pytest.mark.parametrize(
    ("system", "status", "name"),
    [
        ("win32", 3, "abort"),
        ("win32", 0xC0000409, "abort"),
        ("win32", 0xC000001D, "0xc000001d"),
        ("win32", 1, None),
        ("linux", 3, None),
        ("linux", -11, "SIGSEGV"),
    ],
)
def test_a_crash_is_told_from_a_failure(monkeypatch, system, status, name):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        found = crash_name(status)
    assert found == name


def test_one_child_serves_many_requests_and_ends_with_one_that_is_abandoned():
    with closing(Child("app.stand_in")) as child:
        first, second = (child.ask({"text": text}, 60) for text in ("a", "b" * 1_000_000))
        assert (first["process"], len(second["text"])) == (second["process"], 1_000_000)
        messages = child.converse({"then": "hang"}, 60)
        next(messages)
        messages.close()
        assert not child.is_running
        with pytest.raises(ChildError):
            child.ask({}, 60)


def test_only_arclights_own_modules_are_run():
    with pytest.raises(ChildError, match="no module of Arclight's"):
        list(talk(module="stand_in"))


def test_the_timeout_runs_out():
    with pytest.raises(ChildError, match=r"gave no answer for 0\.3 s"):
        list(talk(timeout=0.3, then="hang"))


def test_cancelling_ends_the_child():
    seen = []

    def tick():
        if seen:
            raise CancelledError

    with pytest.raises(CancelledError):
        seen.extend(talk(tick=tick, then="hang"))
    assert has_ended(seen[0]["process"])


def test_a_child_does_not_outlive_its_parent():
    script = f"""
        import os, sys
        from engine_ext.children import converse
        sys.path[:] = {sys.path!r}
        messages = converse("engine_ext.stand_in", {{"then": "hang"}}, timeout=60)
        print(next(messages)["process"], flush=True)
        os._exit(0)
    """
    process = int(subprocess.check_output([sys.executable, "-c", textwrap.dedent(script)]))
    deadline = time.monotonic() + 30
    while not has_ended(process) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert has_ended(process)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for the app is a script")
def test_a_frozen_app_starts_itself(tmp_path, monkeypatch):
    app = tmp_path / "arclight"
    command = f'PYTHONPATH="{os.pathsep.join(sys.path)}" exec "{sys.executable}" -m ui.cli "$@"'
    app.write_text(f"#!/bin/sh\n{command}\n")
    app.chmod(0o755)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(app))
    assert [each["text"] for each in talk(text="cold", module="app.stand_in")] == ["cold"]
