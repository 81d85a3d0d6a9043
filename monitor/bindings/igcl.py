"""The Intel Graphics Control Library, which the Windows graphics driver installs.

Field names are Intel's. No field is a `long`, so the layouts are the same on Linux, where a
stand-in library tests them.
"""

import ctypes
import math
import struct
from contextlib import suppress
from ctypes import (
    Structure,
    byref,
    c_bool,
    c_char,
    c_double,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)
from enum import IntEnum

from monitor.bindings.library import DriverError, DriverLibrary, Handle, Struct, each, error_classes

ERRORS = error_classes(
    {
        0x40000001: "NOT_INITIALIZED",
        0x40000002: "ALREADY_INITIALIZED",
        0x40000003: "DEVICE_LOST",
        0x40000006: "INSUFFICIENT_PERMISSIONS",
        0x40000007: "NOT_AVAILABLE",
        0x40000008: "UNINITIALIZED",
        0x40000009: "UNSUPPORTED_VERSION",
        0x4000000A: "UNSUPPORTED_FEATURE",
        0x4000000B: "INVALID_ARGUMENT",
        0x4000000C: "INVALID_API_HANDLE",
        0x4000000D: "INVALID_NULL_HANDLE",
        0x4000000E: "INVALID_NULL_POINTER",
        0x4000000F: "INVALID_SIZE",
        0x40000010: "UNSUPPORTED_SIZE",
        0x40000015: "NOT_IMPLEMENTED",
        0x40000016: "OS_CALL",
        0x40000017: "KMD_CALL",
        0x40000019: "ZE_LOADER",
        0x40000020: "PLATFORM_NOT_SUPPORTED",
        0x40000021: "UNKNOWN_APPLICATION_UID",
        0x40000026: "LOAD",
        0x40000027: "DEVICE_UNAVAILABLE",
        0x4000FFFF: "UNKNOWN",
        0x40010000: "RETRY_OPERATION",
    }
)
_TOO_NEW = tuple(ERRORS[code] for code in (0x40000009, 0x4000000F, 0x40000010))

GRAPHICS, INTEGRATED_FLAG = 1, 1
_API_1_1, _API_1_0, _USE_LEVEL_ZERO = 0x10001, 0x10000, 1
_OLD_TELEMETRY_BYTES = 808
_ITEM_FORMATS = "bBhHiIqQfd"  # by `ctl_data_type_t`


class Unit(IntEnum):
    MHZ = 0
    CELSIUS = 5
    JOULES = 6
    SECONDS = 7
    BYTES = 8
    RPM = 9
    PERCENT = 11


_HEAD = (("_Size", c_uint32), ("_Version", c_uint8))


class InitArgs(Structure):
    _fields_ = (
        *_HEAD,
        *each(c_uint32, "AppVersion flags SupportedVersion"),
        ("_ApplicationUID", c_uint32 * 4),
    )


class AdapterProperties(Structure):
    _fields_ = (
        *_HEAD,
        ("_pDeviceID", c_void_p),
        *each(c_uint32, "_device_id_size device_type _supported_subfunction_flags"),
        ("driver_version", c_uint64),
        ("_firmware_version", c_uint64 * 3),
        *each(c_uint32, "pci_vendor_id pci_device_id rev_id"),
        *each(c_uint32, "num_eus_per_sub_slice num_sub_slices_per_slice num_slices"),
        ("name", c_char * 100),
        *each(c_uint32, "graphics_adapter_properties Frequency"),
        *each(c_uint16, "pci_subsys_id pci_subsys_vendor_id"),
        ("adapter_bdf", c_uint8 * 3),
        ("_num_xe_cores", c_uint32),
        ("_reserved", c_char * 108),
    )


class Item(Structure):
    """One value of the telemetry, which names its own type and unit."""

    _fields_ = (("bSupported", c_bool), *each(c_uint32, "units type"), ("value", c_uint64))

    def number(self, unit: int) -> float | None:
        """None unless it is supported, in this unit, and not the negative of "unknown"."""
        if not self.bSupported or self.units != unit or self.type >= len(_ITEM_FORMATS):
            return None
        (value,) = struct.unpack_from(_ITEM_FORMATS[self.type], self, Item.value.offset)
        return float(value) if 0 <= value < math.inf else None

    def plain(self) -> str | None:
        if not self.bSupported:
            return None
        return f"{self.number(self.units)} (units {self.units}, type {self.type})"


class PsuInfo(Structure):
    _fields_ = (("bSupported", c_bool), ("psuType", c_uint32), *each(Item, "energy voltage"))


class PowerTelemetry(Structure):
    _fields_ = (
        *_HEAD,
        *each(Item, "timeStamp gpuEnergyCounter gpuVoltage gpuCurrentClockFrequency"),
        *each(Item, "gpuCurrentTemperature globalActivityCounter"),
        *each(Item, "renderComputeActivityCounter mediaActivityCounter"),
        *each(c_bool, "gpuPowerLimited gpuTemperatureLimited gpuCurrentLimited"),
        *each(c_bool, "gpuVoltageLimited gpuUtilizationLimited"),
        *each(Item, "vramEnergyCounter vramVoltage vramCurrentClockFrequency"),
        *each(Item, "vramCurrentEffectiveFrequency vramReadBandwidthCounter"),
        *each(Item, "vramWriteBandwidthCounter vramCurrentTemperature"),
        *each(c_bool, "vramPowerLimited vramTemperatureLimited vramCurrentLimited"),
        *each(c_bool, "vramVoltageLimited vramUtilizationLimited"),
        ("totalCardEnergyCounter", Item),
        ("_psu", PsuInfo * 5),
        ("fanSpeed", Item * 5),
        *each(Item, "gpuVrTemp vramVrTemp saVrTemp gpuEffectiveClock gpuOverVoltagePercent"),
        *each(Item, "gpuPowerPercent gpuTemperaturePercent vramReadBandwidth vramWriteBandwidth"),
    )


class MemoryProperties(Structure):
    _fields_ = (
        *_HEAD,
        *each(c_uint32, "type location"),
        ("physicalSize", c_uint64),
        *each(c_int32, "busWidth numChannels"),
    )


class MemoryState(Structure):
    _fields_ = (*_HEAD, *each(c_uint64, "free size"))


class TemperatureProperties(Structure):
    _fields_ = (*_HEAD, ("type", c_uint32), ("maxTemperature", c_double))


class PciAddress(Structure):
    _fields_ = (*_HEAD, *each(c_uint32, "domain bus device function"))


class PciSpeed(Structure):
    _fields_ = (*_HEAD, *each(c_int32, "gen width"), ("maxBandwidth", c_int64))


class PciProperties(Structure):
    _fields_ = (
        *_HEAD,
        ("address", PciAddress),
        ("maxSpeed", PciSpeed),
        *each(c_bool, "resizable_bar_supported resizable_bar_enabled"),
    )


class PciState(Structure):
    _fields_ = (*_HEAD, ("speed", PciSpeed))


class SustainedLimit(Structure):
    _fields_ = (("enabled", c_bool), *each(c_int32, "power interval"))


class PowerLimits(Structure):
    _fields_ = (*_HEAD, ("sustainedPowerLimit", SustainedLimit), ("_burst_and_peak", c_int32 * 4))


def _blank(kind: type[Struct], version: int = 0, size: int | None = None) -> Struct:
    return kind(size or ctypes.sizeof(kind), version)


class Igcl(DriverLibrary):
    errors = ERRORS
    successes = (0, 1)  # 1: closed, but still open for another caller
    unsupported = 0x40000015

    def init(self) -> None:
        """Some old drivers accept only programs written for version 1.0."""
        try:
            self._init(_API_1_1)
        except DriverError:
            self._init(_API_1_0)

    def close(self) -> None:
        with suppress(DriverError):
            self._call("ctlClose", self._api)

    def devices(self) -> list[Handle]:
        return self._handles("ctlEnumerateDevices", self._api)

    def device_properties(self, device: Handle) -> AdapterProperties:
        properties, luid = _blank(AdapterProperties, 2), c_uint64()  # it insists on room for that
        properties._pDeviceID, properties._device_id_size = ctypes.addressof(luid), 8
        return self._get("ctlGetDeviceProperties", device, properties)

    def telemetry(self, device: Handle) -> PowerTelemetry:
        """A driver from before March 2025 knows a shorter struct, and leaves the rest unset."""
        try:
            return self._get("ctlPowerTelemetryGet", device, _blank(PowerTelemetry, 1))
        except _TOO_NEW:
            old = _blank(PowerTelemetry, 0, _OLD_TELEMETRY_BYTES)
            return self._get("ctlPowerTelemetryGet", device, old)

    def memory_modules(self, device: Handle) -> list[Handle]:
        return self._handles("ctlEnumMemoryModules", device)

    def memory_properties(self, module: Handle) -> MemoryProperties:
        return self._get("ctlMemoryGetProperties", module, _blank(MemoryProperties))

    def memory_state(self, module: Handle) -> MemoryState:
        return self._get("ctlMemoryGetState", module, _blank(MemoryState))

    def temperature_sensors(self, device: Handle) -> list[Handle]:
        return self._handles("ctlEnumTemperatureSensors", device)

    def temperature_properties(self, sensor: Handle) -> TemperatureProperties:
        return self._get("ctlTemperatureGetProperties", sensor, _blank(TemperatureProperties))

    def temperature(self, sensor: Handle) -> float:
        return self._get_double("ctlTemperatureGetState", sensor)

    def pci_properties(self, device: Handle) -> PciProperties:
        return self._get("ctlPciGetProperties", device, _blank(PciProperties))

    def pci_state(self, device: Handle) -> PciState:
        return self._get("ctlPciGetState", device, _blank(PciState))

    def power_domains(self, device: Handle) -> list[Handle]:
        return self._handles("ctlEnumPowerDomains", device)

    def power_limits(self, domain: Handle) -> PowerLimits:
        return self._get("ctlPowerGetLimits", domain, _blank(PowerLimits))

    def _init(self, version: int) -> None:
        arguments, self._api = _blank(InitArgs), Handle()
        arguments.AppVersion, arguments.flags = version, _USE_LEVEL_ZERO
        self._call("ctlInit", byref(arguments), byref(self._api))
