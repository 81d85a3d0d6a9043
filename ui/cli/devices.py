"""`arclight devices`: what a model can run on."""

from argparse import Namespace
from dataclasses import asdict

from engine_ext import DeviceInfo, list_devices
from ui.cli import streams


def run(arguments: Namespace) -> None:
    found = list_devices()
    if arguments.json:
        streams.print_json([asdict(device) for device in found.devices])
    else:
        heading = ("DEVICE", "NAME", "BACK END", "MEMORY", "ABILITIES")
        streams.print_table([heading, *map(_row, found.devices)])
    for problem in found.problems:
        streams.note(problem)


def _row(device: DeviceInfo) -> tuple[str, ...]:
    memory = "unknown" if device.memory_bytes is None else f"{device.memory_bytes / 2**30:.1f} GiB"
    return device.id, device.name, device.backend, memory, ", ".join(device.abilities)
