import math
import sys
import threading
import time
from contextlib import closing

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.history import Ring, row_of
from monitor.rates import Power
from monitor.readings import Gpu, Sample, SourceError, merge
from monitor.sampler import HardwareSampler
from monitor.sources import raw_readings
from monitor.system import SystemSource

FIRST, SECOND = "0000:03:00.0", "0000:07:00.0"


class Calling:
    def __init__(self, name, read):
        self.name, self._read, self.closed = name, read, False

    def read(self, raw=None):
        return self._read()

    def close(self):
        self.closed = True


def wait_for(sampler, condition):
    deadline, sample = time.monotonic() + 30, None
    while not (sample and condition(sample)):
        assert time.monotonic() < deadline
        sample = sampler.after(time.monotonic(), 1)
    return sample


def test_sources_that_fail_or_hang_cost_only_their_own_readings_and_come_back():
    flowing, mended = threading.Event(), threading.Event()

    def hanging():
        flowing.wait()
        return [Gpu(pci_address=FIRST, clock_mhz=2000)]

    def failing():
        return [Gpu(pci_address=FIRST, fan_rpm=900 / mended.is_set())]

    sound = Calling("sound", lambda: [Gpu(pci_address=FIRST, temperature_c=50)])
    sources = [Calling("hanging", hanging), Calling("failing", failing), sound]
    with closing(HardwareSampler(sources, seconds=0.01, timeout=0.05)) as sampler:
        sample = wait_for(sampler, lambda s: s.gpus and "Zero" in s.problems["failing"])
        assert (sample.gpus[0].clock_mhz, sample.gpus[0].fan_rpm) == (None, None)
        assert sample.problems["hanging"] == "does not answer"
        flowing.set()
        mended.set()
        (gpu,) = wait_for(sampler, lambda sample: not sample.problems).gpus
        assert (gpu.clock_mhz, gpu.fan_rpm, gpu.temperature_c) == (2000, 900, 50)


def test_a_card_stays_listed_while_its_source_is_away():
    answers = [[Gpu(name="Arc", pci_address=FIRST, temperature_c=50)]]

    def once():
        if not answers:
            raise SourceError("finds no card")
        return answers.pop()

    with closing(HardwareSampler([Calling("once", once)], seconds=0.01, timeout=30)) as sampler:
        sample = wait_for(sampler, lambda sample: sample.problems)
    assert sample.gpus == (Gpu(name="Arc", pci_address=FIRST),)
    assert sample.problems == {"once": "finds no card"}


def test_a_sample_can_be_hurried():
    with closing(HardwareSampler([], seconds=3600)) as sampler:
        first = sampler.after(-math.inf, 30)
        sampler.hurry()
        assert sampler.after(first.time, 30).time > first.time


def test_accounts_merge_reading_by_reading_with_the_best_kind_first():
    accounts = [
        Gpu(pci_address=SECOND, temperature_c=40),
        Gpu(
            pci_address=FIRST,
            power_w=100,
            power_scope="chip",
            temperature_c=60,
            activity_percent=99,
            activity_scope="awake",
            sources=("a",),
            unavailable={"vram_used_bytes": "Hidden.", "clock_mhz": "Asleep."},
        ),
        Gpu(
            pci_address=FIRST,
            power_w=140,
            power_scope="board",
            temperature_c=61,
            activity_scope="card",
            vram_scope="card",
            clock_mhz=0,
            sources=("b",),
        ),
    ]
    assert merge(accounts) == (
        Gpu(
            pci_address=FIRST,
            power_w=140,
            power_scope="board",
            temperature_c=60,
            activity_percent=99,
            activity_scope="awake",
            clock_mhz=0,
            sources=("a", "b"),
            unavailable={"vram_used_bytes": "Hidden."},
        ),
        accounts[0],
    )


def test_history_is_bounded_and_never_joins_chip_and_board_power():
    ring = Ring(kept=4)
    for second in range(10):
        gpu = Gpu(pci_address=FIRST, power_w=second, power_scope="chip" if second < 8 else "board")
        ring.add(second, row_of(Sample(second, 0, gpus=(gpu,))))
    table = ring.since(0)
    assert table.times.tolist() == [6, 7, 8, 9]
    np.testing.assert_equal(table.columns[FIRST, "chip_power_w"], [6, 7, np.nan, np.nan])
    np.testing.assert_equal(table.columns[FIRST, "board_power_w"], [np.nan, np.nan, 8, 9])
    assert ring.since(7.5).times.tolist() == table.since(7.5).times.tolist() == [7, 8, 9]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(*[st.none() | st.floats() | st.integers(0, 300)] * 3), max_size=8))
def test_no_counters_give_an_impossible_power(points):
    power = Power()
    for board, chip, clock in points:
        watts, scope = power.update((board, clock), (chip, clock), 190)
        assert (watts, scope) == (None, None) or 0 < watts <= 480


def test_the_first_system_reading_has_no_rates_and_not_zeros():
    source = SystemSource()
    (first,), (second,) = source.read(), source.read()
    assert (first.cpu_percent, first.disk_read_bytes_per_s) == (None, None)
    assert 0 <= second.app_cpu_percent <= second.cpu_percent <= 100
    assert 1 << 20 < first.app_ram_bytes < first.ram_total_bytes
    assert 0 < first.ram_used_bytes < first.ram_total_bytes
    if sys.platform != "win32":  # whose counters can be switched off
        assert 0 <= first.swap_used_bytes <= first.swap_total_bytes


def test_raw_readings_do_not_wait_for_a_source_that_hangs():
    flowing = threading.Event()
    found = raw_readings([Calling("hanging", flowing.wait), SystemSource()], timeout=0.5)
    flowing.set()
    assert found["hanging"] == {"problem": "does not answer"}
    assert found["psutil"]["ram_total_bytes"] > 0
