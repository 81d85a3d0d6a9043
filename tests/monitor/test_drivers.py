import psutil
import pytest

from monitor import drivers
from monitor.readings import SourceError

LOST = 0x40000003
CHILD = "monitor.driver_child"


@pytest.fixture
def source(driver_source, stand_in, state, monkeypatch):
    monkeypatch.setattr(drivers, "_FIRST_PAUSE_SECONDS", 0)
    state.set(clock=750)
    return driver_source("IGCL", stand_in("igcl"))


def children():
    return [each for each in psutil.Process().children() if CHILD in each.cmdline()]


def test_a_missing_library_is_named_and_costs_no_process(driver_source):
    with pytest.raises(SourceError, match=r"is not installed \(libabsent.so"):
        driver_source("Sysman", "libabsent.so").read()
    assert not children()


@pytest.mark.parametrize(
    "fault", [{"crashes": 1}, {"hangs": 1}, {"ctlPowerTelemetryGet": LOST}], ids=str
)
def test_readings_come_back_after_a_fault(source, state, monkeypatch, fault):
    assert source.read()[0].clock_mhz == 750
    state.set(**fault)
    with monkeypatch.context() as patch:
        patch.setattr(source, "_timeout", 0.2)
        with pytest.raises(SourceError):
            source.read()
    assert not children()
    state.set(**dict.fromkeys(fault))
    assert source.read()[0].clock_mhz == 750


def test_a_card_that_was_removed_is_looked_for_until_it_is_back(source, state):
    state.set(cards=2)
    assert len(source.read()) == 2
    state.set(1, ctlPowerTelemetryGet=LOST)
    state.set(cards=1)
    assert [len(source.read()) for _ in range(2)] == [1, 1]
    state.set(1, ctlPowerTelemetryGet=None)
    state.set(cards=2)
    assert len(source.read()) == 2


def test_a_driver_that_keeps_failing_is_not_started_for_every_sample(
    driver_source, stand_in, state, monkeypatch
):
    monkeypatch.setattr(drivers, "_FIRST_PAUSE_SECONDS", 3600)
    source = driver_source("IGCL", stand_in("igcl"))
    for code in (0x40000020, None):
        state.set(ctlInit=code)
        with pytest.raises(SourceError, match="PLATFORM_NOT_SUPPORTED"):
            source.read()


def test_closing_ends_the_child(source):
    source.read()
    assert len(children()) == 1
    source.close()
    assert not children()
