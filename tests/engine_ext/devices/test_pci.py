import sys

import pytest

from engine_ext.devices.pci import INTEL, NVIDIA, Card
from engine_ext.devices.pci_scan import linux_hardware

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sysfs names hold colons")

MIB = 1 << 20


def plug_in(root, address, kind=0x030000, bar=16384 * MIB, driver="xe", node="renderD128"):
    folder = root / "sys/bus/pci/devices" / address
    (folder / "drm" / node).mkdir(parents=True)
    for name, value in {"class": f"{kind:#08x}", "vendor": "0x8086", "device": "0xe20b"}.items():
        (folder / name).write_text(value + "\n")
    # BAR 0 holds the registers and BAR 2 the memory. The last is for virtual functions.
    sizes = [16 * MIB, 0, bar, 0, 0, 0, 2 * MIB, 0, 0, 65536 * MIB]
    lines = [(1 << 40, (1 << 40) + size - 1, 0x14220C) if size else (0, 0, 0) for size in sizes]
    (folder / "resource").write_text(
        "".join("{:#018x} {:#018x} {:#018x}\n".format(*n) for n in lines)
    )
    if driver:
        (root / "sys/bus/pci/drivers" / driver).mkdir(parents=True, exist_ok=True)
        (folder / "driver").symlink_to(f"../../drivers/{driver}")
    return folder


def give(root, node):
    (root / "dev" / node).parent.mkdir(parents=True, exist_ok=True)
    (root / "dev" / node).touch()


def test_a_card_is_read_and_its_audio_function_is_not(tmp_path):
    plug_in(tmp_path, "0000:03:00.0")
    plug_in(tmp_path, "0000:04:00.0", kind=0x040300)
    give(tmp_path, "dri/renderD128")
    (card,) = linux_hardware(tmp_path).cards
    assert card == Card("0000:03:00.0", INTEL, 0xE20B, "xe", 16384 * MIB, None)
    assert not card.small_bar


def test_a_small_bar_matters_only_on_a_card(tmp_path):
    plug_in(tmp_path, "0000:00:02.0", bar=256 * MIB, driver="i915")
    plug_in(tmp_path, "0000:03:00.0", bar=256 * MIB, driver=None)
    cards = linux_hardware(tmp_path).cards
    assert [(card.small_bar, card.kernel_driver) for card in cards] == [(False, "i915"), (True, "")]


def test_a_render_node_that_cannot_be_opened_is_named(tmp_path):
    plug_in(tmp_path, "0000:03:00.0", node="renderD129")
    assert linux_hardware(tmp_path).cards[0].closed_node == "/dev/dri/renderD129"


def test_an_unreadable_file_costs_only_its_fact(tmp_path):
    (plug_in(tmp_path, "0000:03:00.0") / "resource").write_text("nonsense")
    (plug_in(tmp_path, "0000:05:00.0") / "class").unlink()
    (card,) = linux_hardware(tmp_path).cards
    assert (card.largest_bar, card.small_bar) == (None, False)


@pytest.mark.parametrize(
    ("node", "vendors"), [("null", []), ("nvidiactl", [NVIDIA]), ("dxg", [INTEL, NVIDIA])]
)
def test_gpus_with_no_pci_entry(tmp_path, node, vendors):
    give(tmp_path, node)
    hardware = linux_hardware(tmp_path)
    assert [vendor for vendor in (INTEL, NVIDIA) if hardware.may_have(vendor)] == vendors
