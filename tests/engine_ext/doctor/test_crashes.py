import json
import os
import subprocess
import sys
import textwrap
from dataclasses import replace

import pytest

from engine_ext.config import EngineOptions
from engine_ext.doctor.crashes import take_crash
from engine_ext.load import load_engine
from engine_ext.request import Request
from tests.support.tiny_models import TINY


def die(records, device_id, fast_paths, working=True):
    script = f"""
        import os, dataclasses, pathlib
        from engine_ext.doctor.crashes import CrashWatch
        from engine_ext.config import EngineOptions
        from engine_ext.devices import choose_device

        device = dataclasses.replace(choose_device("cpu"), id={device_id!r}, name="Arc B580")
        options = EngineOptions(fast_paths={fast_paths!r})
        with CrashWatch(pathlib.Path({str(records)!r}), device, options).working():
            if {working}:
                os._exit(9)
        os._exit(9)
    """
    assert subprocess.call([sys.executable, "-c", textwrap.dedent(script)]) == 9


@pytest.mark.parametrize(
    ("device_id", "fast_paths", "safer"),
    [
        ("sycl:0", "auto", {"fast_paths": "off", "prefill_chunk": 512}),
        ("sycl:0", "off", {"device": "cpu"}),
        ("cpu", "auto", {"context": 4096}),
    ],
)
def test_a_crash_is_told_once_with_the_next_safer_settings(tmp_path, device_id, fast_paths, safer):
    die(tmp_path, device_id, fast_paths)
    crash = take_crash(tmp_path)
    assert "Arc B580" in crash.message
    assert crash.safe_options == safer
    assert replace(EngineOptions(), **safer) != EngineOptions()
    assert take_crash(tmp_path) is None


def test_ending_while_idle_is_no_crash(tmp_path):
    die(tmp_path, "sycl:0", "auto", working=False)
    assert take_crash(tmp_path) is None


def test_work_that_goes_on_or_is_abandoned_is_no_crash(tmp_path):
    with load_engine(TINY["qwen3"], EngineOptions(device="cpu"), records=tmp_path) as engine:
        events = engine.generate(Request([1, 2]))
        next(events)
        assert take_crash(tmp_path) is None
        assert len(list(tmp_path.iterdir())) == 1
        del events
        assert list(tmp_path.iterdir()) == []


def test_a_process_that_has_inherited_the_number_hides_nothing(tmp_path):
    mark = tmp_path / "working-1-old.json"
    mark.write_text(json.dumps({"device": "Arc B580", "way": "fast", "process": os.getpid()}))
    os.utime(mark, (1e9, 1e9))
    assert take_crash(tmp_path)


def test_damaged_marks_and_missing_folders_are_passed_over(tmp_path):
    for number, text in enumerate(["", "[]", '{"process": "x"}', '{"process": -1}']):
        (tmp_path / f"working-1-{number}.json").write_text(text)
    assert take_crash(tmp_path) is None
    assert take_crash(tmp_path / "absent") is None
