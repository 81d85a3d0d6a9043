import ctypes

import pytest

from monitor.bindings import sysman
from monitor.readings import Gpu, SourceError

MEMORY, PACKAGE, CARD = "energy0", "energy1", "energy2"


@pytest.fixture
def source(driver_source, level_zero_loader, stand_in, state, monkeypatch):
    monkeypatch.setenv("ZE_ENABLE_ALT_DRIVERS", stand_in("sysman"))
    monkeypatch.setenv("ZES_ENABLE_SYSMAN", "1")  # the stand-in refuses to start if it sees this
    return driver_source("Sysman", level_zero_loader)


def test_the_structs_have_the_sizes_of_the_header():
    sizes = {
        sysman.CoreProperties: 368,
        sysman.DeviceProperties: 776,
        sysman.ZesPciProperties: 56,
        sysman.ZesPciState: 48,
        sysman.PowerProperties: 40,
        sysman.PowerExtProperties: 32,
        sysman.EnergyCounter: 16,
        sysman.ZesMemoryProperties: 48,
        sysman.ZesMemoryState: 40,
        sysman.ZesTemperatureProperties: 48,
        sysman.FrequencyProperties: 48,
        sysman.FrequencyState: 64,
        sysman.EngineActivity: 16,
    }
    assert {kind: ctypes.sizeof(kind) for kind in sizes} == sizes


def test_every_reading_arrives_through_the_real_loader(source, state):
    state.set(time=10, **{MEMORY: 5, PACKAGE: 100, CARD: 200}, limit=190_000)
    state.set(size=16225243136, free=10125414400, sensor0=70, sensor1=64, sensor2=68)
    state.set(clock=2850, throttle=0b1001, generation=4, width=4)
    source.read()
    # The first engine is the group of all, which reads as the mean of the others.
    state.set(time=12, **{MEMORY: 45, PACKAGE: 340, CARD: 520}, busy0=0.9, busy1=1.8, busy2=0)
    assert source.read() == [
        Gpu(
            name="Intel(R) Arc(TM) B580 Graphics",
            pci_address="0000:03:00.0",
            integrated=False,
            power_w=160,
            power_scope="board",
            power_limit_w=190,
            temperature_c=64,
            memory_temperature_c=68,
            vram_used_bytes=6099828736,
            vram_scope="card",
            vram_total_bytes=16225243136,
            activity_percent=pytest.approx(90),
            activity_scope="card",
            clock_mhz=2850,
            memory_clock_mhz=None,  # the driver's figure is eight times too high
            throttle_reasons=("heat", "power"),
            pcie_generation=4,
            pcie_width=4,
            pcie_max_generation=4,
            pcie_max_width=8,
            sources=("Sysman",),
        )
    ]


def test_what_an_ordinary_user_is_told_is_unknown_and_not_zero(source, state):
    state.set(time=1, size=12809404416, free=12809404416, zesDeviceEnumEngineGroups=0x70010000)
    state.set(**{PACKAGE: 1000})
    source.read()
    state.set(time=2, **{PACKAGE: 1037})
    (gpu,) = source.read(raw := {})
    assert (gpu.power_w, gpu.power_scope, gpu.vram_total_bytes) == (37, "chip", 12809404416)
    unknown = gpu.vram_used_bytes, gpu.temperature_c, gpu.activity_percent, gpu.pcie_generation
    assert unknown == (None,) * 4
    assert raw["zesDeviceEnumEngineGroups"] == "INSUFFICIENT_PERMISSIONS (0x70010000)"
    assert raw["zesDeviceGetProperties"]["driverVersion"] == "1.13"


def test_the_wrap_of_battlemages_energy_counter_is_a_gap_and_no_spike(source, state):
    watts = []
    for second, joules in enumerate([261_800, 262_000, 56, 256]):
        state.set(time=1 + second, **{CARD: joules, PACKAGE: 1 + 150 * second})
        watts.append(source.read()[0].power_w)
    assert watts == [None, 200, None, 200]


def test_the_systems_memory_is_not_an_integrated_gpus_vram(source, state):
    state.set(integrated=1, size=32 << 30, free=20 << 30)
    (gpu,) = source.read()
    assert (gpu.integrated, gpu.vram_total_bytes, gpu.vram_used_bytes) == (True, None, None)


def test_the_loader_without_a_driver_finds_no_gpu(source, monkeypatch, tmp_path):
    monkeypatch.setenv("ZE_ENABLE_ALT_DRIVERS", str(tmp_path / "absent.so"))
    with pytest.raises(SourceError, match="zesInit gave UNINITIALIZED"):
        source.read()
