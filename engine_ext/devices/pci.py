"""The graphics cards as the operating system sees them, with no driver or runtime loaded."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

INTEL, NVIDIA = 0x8086, 0x10DE
_UNRESIZED_BAR_BYTES = 256 << 20


@dataclass(frozen=True)
class Card:
    address: str  # "0000:03:00.0"
    vendor: int
    device_id: int
    kernel_driver: str | None = None  # Linux only; empty if none has taken the card
    largest_bar: int | None = None  # bytes of the card's memory that the processor can address
    closed_node: str | None = None  # its render node, if this user cannot open that

    @property
    def in_processor(self) -> bool:
        """Integrated graphics sit on the root bus, and a card is always behind a bridge."""
        return self.address[-7:-5] == "00"

    @property
    def small_bar(self) -> bool:
        return not self.in_processor and 0 < (self.largest_bar or 0) <= _UNRESIZED_BAR_BYTES


@dataclass(frozen=True)
class Hardware:
    cards: tuple[Card, ...] = ()
    unlisted: frozenset[int] = frozenset()  # vendors whose GPU may be here without a PCI entry
    windows: bool = False

    def made_by(self, vendor: int) -> list[Card]:
        return [card for card in self.cards if card.vendor == vendor]

    def may_have(self, vendor: int) -> bool:
        return vendor in self.unlisted or bool(self.made_by(vendor))


def pci_address(domain: int, bus: int, device: int, function: int) -> str:
    return f"{domain:04x}:{bus:02x}:{device:02x}.{function:x}"


def find_hardware() -> Hardware:
    if sys.platform == "win32":
        from engine_ext.devices.pci_windows import present_cards

        return Hardware(present_cards(), windows=True)
    else:  # noqa: RET505 (the type checker follows only this form)
        return linux_hardware(Path("/"))


def linux_hardware(root: Path) -> Hardware:
    cards = []
    for folder in sorted((root / "sys/bus/pci/devices").glob("*")):
        with suppress(OSError, ValueError):
            if (folder / "class").read_text().startswith("0x03"):
                cards.append(_card(folder, root))
    unlisted = set()
    if (root / "dev/dxg").exists():  # WSL passes any maker's GPU through this one file
        unlisted |= {INTEL, NVIDIA}
    if (root / "dev/nvidiactl").exists():  # some containers hide the PCI bus
        unlisted.add(NVIDIA)
    return Hardware(tuple(cards), frozenset(unlisted))


def _card(folder: Path, root: Path) -> Card:
    vendor, device_id = (int((folder / name).read_text(), 16) for name in ("vendor", "device"))
    driver = (folder / "driver").resolve().name if (folder / "driver").exists() else ""
    nodes = (f"dev/dri/{each.name}" for each in (folder / "drm").glob("renderD*"))
    closed = next((f"/{n}" for n in nodes if not os.access(root / n, os.R_OK | os.W_OK)), None)
    return Card(folder.name, vendor, device_id, driver, _largest_bar(folder), closed)


def _largest_bar(folder: Path) -> int | None:
    try:
        # After the card's own six come its ROM and the windows of its virtual functions.
        bars = [line.split() for line in (folder / "resource").read_text().splitlines()[:6]]
        sizes = [int(end, 16) - int(start, 16) + 1 for start, end, _ in bars if int(end, 16)]
    except (OSError, ValueError):
        return None
    return max(sizes, default=None)
