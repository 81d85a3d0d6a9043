"""Opens a device in this process."""

import ctypes
import os

from engine_ext import _native
from engine_ext.config import EngineOptions
from engine_ext.devices import libraries
from engine_ext.devices.choice import choose_device
from engine_ext.devices.info import DeviceInfo, FastPaths
from engine_ext.devices.threads import default_threads
from engine_ext.errors import DeviceError


def open_device(options: EngineOptions) -> tuple[DeviceInfo, _native.Device]:
    """The device that the options ask for, untested and with its back end's own fast paths."""
    info = choose_device(options.device)
    return info, open_chosen(info, options, FastPaths())


def open_chosen(info: DeviceInfo, options: EngineOptions, paths: FastPaths) -> _native.Device:
    if info.family != "cpu":
        return _native.open_plugin(_entry_point(info), info.selector + paths.selector())
    return _native.open_cpu(cpu_threads(options), cpu_isa(options))


def cpu_threads(options: EngineOptions) -> int:
    return options.threads or default_threads()


def cpu_isa(options: EngineOptions) -> str:
    return _native.instruction_sets()[-1] if options.cpu_isa == "auto" else options.cpu_isa


def _entry_point(info: DeviceInfo) -> int:
    os.environ.update(info.environment)
    path = libraries.plugin_path(info.family)
    try:
        if info.family == "sycl":
            libraries.load_sycl_runtime()
        function = libraries.load_library(path or info.family).arclight_open_device
    except (OSError, AttributeError) as error:
        raise DeviceError(
            f"The {info.family.upper()} back end does not load ({error}): "
            "install Arclight again, or choose another device."
        ) from error
    return ctypes.cast(function, ctypes.c_void_p).value or 0
