"""The hardware that a memory plan is made for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine_ext.config import EngineOptions
from engine_ext.devices import DeviceInfo, choose_devices
from engine_ext.devices.cpu import describe_cpu
from engine_ext.devices.threads import default_threads
from engine_ext.ram import available_ram, ram_floor, total_ram


@dataclass(frozen=True)
class Machine:
    cpu: DeviceInfo
    gpus: tuple[DeviceInfo, ...]  # those that the model may use, the best first
    ram_bytes: int
    usable_ram_bytes: int  # what can be taken before the RAM guard acts
    threads: int


def find_machine(
    options: EngineOptions, tick: Callable[[], None] = lambda: None, *, held_ram: int = 0
) -> Machine:
    """This PC. The first call is slow: `tick` is called meanwhile, and may raise.

    `held_ram` is what a loaded model will give back before the planned one is loaded.
    """
    return machine_with(choose_devices(options.device, tick), options, held_ram)


def machine_with(
    devices: Sequence[DeviceInfo], options: EngineOptions, held_ram: int = 0
) -> Machine:
    cpus = [each for each in devices if each.family == "cpu"]
    return Machine(
        cpus[0] if cpus else describe_cpu(),
        tuple(each for each in devices if each.family != "cpu"),
        total_ram(),
        max(0, available_ram() + held_ram - ram_floor()),
        options.threads or default_threads(),
    )
