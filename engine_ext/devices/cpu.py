"""The processor, as a device."""

import platform
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from engine_ext import _native
from engine_ext.devices.info import DeviceInfo


def describe_cpu() -> DeviceInfo:
    memory, abilities = psutil.virtual_memory(), tuple(_native.instruction_sets())
    return DeviceInfo("cpu", _name(), "CPU", "cpu", memory.total, abilities, memory.available)


@cache
def _name() -> str:
    with suppress(OSError):
        if sys.platform == "win32":
            import winreg

            first = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, first) as key:
                return str(winreg.QueryValueEx(key, "ProcessorNameString")[0]).strip()
        else:
            with Path("/proc/cpuinfo").open(errors="replace") as lines:
                for line in lines:
                    if line.startswith("model name"):
                        return line.partition(":")[2].strip()
    return platform.machine()
