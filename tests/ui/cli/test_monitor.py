import json
import sys

import pytest

from app.logs import log_file
from tests.support.sysfs_trees import Card

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="sysfs is Linux's")


@on_linux
def test_json_is_a_line_a_sample_with_null_where_unknown(arclight, tmp_path):
    Card(tmp_path, "b580")
    options = "--samples", 2, "--interval", 0.2, "--sysfs-root", tmp_path / "sys"
    samples = list(map(json.loads, arclight("monitor", "--json", *options).result().splitlines()))
    assert len(samples) == 2
    assert samples[0]["time"] < samples[1]["time"]
    assert 0 <= samples[0]["system"]["cpu_percent"] <= 100
    gpu = next(each for each in samples[0]["gpus"] if "sysfs" in each["sources"])
    assert (gpu["name"], gpu["temperature_c"], gpu["throttled"]) == ("Intel Arc B580", 54, False)
    assert (gpu["power_w"], gpu["vram_used_bytes"]) == (None, None)


@on_linux
def test_text_leaves_out_what_is_unknown_or_says_why(arclight, tmp_path):
    Card(tmp_path, "b580")
    options = "--samples", 1, "--interval", 0.2, "--sysfs-root", tmp_path / "sys"
    lines = [" ".join(line.split()) for line in arclight("monitor", *options).result().splitlines()]
    card = lines[lines.index("Intel Arc B580 at 0000:03:00.0") :]
    assert {"Temperature 54 °C", "Clock asleep", "PCIe link 4.0 ×4 (up to 4.0 ×8)"} <= set(card)
    assert card[1] == "Power unavailable"
    assert any(line.startswith("The card's energy counter is missing") for line in card)


def test_bad_arguments_are_refused(arclight, tmp_path):
    assert "not a folder" in arclight("monitor", "--sysfs-root", tmp_path / "absent").refusal()
    for option in ("--samples=0", "--interval=0", "--interval=nan"):
        assert option.partition("=")[0] in arclight("monitor", option).refusal(2)


def test_the_doctor_includes_the_raw_readings(arclight, monkeypatch):
    from engine_ext.doctor.report import Report

    monkeypatch.setattr("ui.cli.doctor.examine", lambda *_: Report({}, {}, (), (), ()))
    readings = json.loads(arclight("doctor", "--json").result())["readings"]
    assert readings.keys() >= {"Sysman", "NVML", "psutil"}
    total = readings["psutil"]["ram_total_bytes"]
    assert f"  ram_total_bytes: {total}\n" in arclight("doctor").result()


def test_a_bug_is_logged_and_both_its_sentence_and_the_doctor_name_the_log(arclight, monkeypatch):
    from engine_ext.doctor.report import Report

    monkeypatch.setattr("ui.cli.doctor.examine", lambda *_: int("swordfish"))
    assert f"(ValueError): please report it, with {log_file()}." in arclight("doctor").err
    logged = log_file().read_text("utf-8")
    assert ("ui.cli.doctor:" in logged, "swordfish" in logged) == (True, False)
    monkeypatch.setattr("ui.cli.doctor.examine", lambda *_: Report({}, {}, (), (), ()))
    assert str(log_file()) in arclight("doctor").result()
