"""Level Zero Sysman, started by `zesInit`. Field names are Intel's."""

import ctypes
from ctypes import (
    Structure,
    c_bool,
    c_char,
    c_double,
    c_int32,
    c_int64,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)
from enum import IntEnum

from monitor.bindings.library import DriverLibrary, Handle, each, error_classes

ERRORS = error_classes(
    {
        0x70000001: "DEVICE_LOST",
        0x70000007: "LOW_POWER_STATE",
        0x70010000: "INSUFFICIENT_PERMISSIONS",
        0x70010001: "NOT_AVAILABLE",
        0x78000001: "UNINITIALIZED",
        0x78000003: "UNSUPPORTED_FEATURE",
    }
)

INTEGRATED_FLAG, GPU_CLOCK = 1, 0


class PowerDomain(IntEnum):
    UNKNOWN = 0
    CARD = 1
    PACKAGE = 2
    GPU = 5


_HEAD = (("_stype", c_uint32), ("_pNext", c_void_p))
_SUBDEVICE = (("onSubdevice", c_bool), ("subdeviceId", c_uint32))


class CoreProperties(Structure):
    _fields_ = (
        *_HEAD,
        *each(c_uint32, "type vendorId deviceId flags"),
        ("_limits", c_uint8 * 80),
        ("name", c_char * 256),
    )


class DeviceProperties(Structure):
    _fields_ = (
        *_HEAD,
        ("core", CoreProperties),
        ("numSubdevices", c_uint32),
        *each(c_char * 64, "_serialNumber _boardNumber _brandName modelName _vendorName"),
        ("driverVersion", c_char * 64),
    )


class ZesPciSpeed(Structure):
    _fields_ = (*each(c_int32, "gen width"), ("maxBandwidth", c_int64))


class ZesPciProperties(Structure):
    _fields_ = (
        *_HEAD,
        *each(c_uint32, "domain bus device function"),
        ("maxSpeed", ZesPciSpeed),
        ("_counters", c_bool * 3),
    )


class ZesPciState(Structure):
    _fields_ = (*_HEAD, *each(c_uint32, "status _quality _stability"), ("speed", ZesPciSpeed))


class PowerProperties(Structure):
    _fields_ = (
        *_HEAD,
        *_SUBDEVICE,
        ("_abilities", c_bool * 2),
        *each(c_int32, "defaultLimit minLimit maxLimit"),
    )


class PowerExtProperties(Structure):
    _fields_ = (*_HEAD, ("domain", c_uint32), ("_defaultLimit", c_void_p))


class EnergyCounter(Structure):
    _fields_ = each(c_uint64, "energy timestamp")  # µJ and µs


class ZesMemoryProperties(Structure):
    _fields_ = (
        *_HEAD,
        ("type", c_uint32),
        *_SUBDEVICE,
        ("location", c_uint32),
        ("physicalSize", c_uint64),
        *each(c_int32, "busWidth numChannels"),
    )


class ZesMemoryState(Structure):
    _fields_ = (*_HEAD, ("health", c_uint32), *each(c_uint64, "free size"))


class ZesTemperatureProperties(Structure):
    _fields_ = (
        *_HEAD,
        ("type", c_uint32),
        *_SUBDEVICE,
        ("maxTemperature", c_double),
        ("_thresholds", c_bool * 3),
    )


class FrequencyProperties(Structure):
    _fields_ = (
        *_HEAD,
        ("type", c_uint32),
        *_SUBDEVICE,
        ("_abilities", c_bool * 2),
        *each(c_double, "min max"),
    )


class FrequencyState(Structure):
    _fields_ = (
        *_HEAD,
        *each(c_double, "currentVoltage request tdp efficient actual"),
        ("throttleReasons", c_uint32),
    )


class EngineActivity(Structure):
    _fields_ = each(c_uint64, "activeTime timestamp")  # in a unit that the driver chooses


class Sysman(DriverLibrary):
    errors = ERRORS
    unsupported = 0x78000003

    def init(self) -> None:
        """The driver remembers the first result, so only a new process can try again."""
        self._call("zesInit", 0)

    def devices(self) -> list[Handle]:
        drivers = self._handles("zesDriverGet")
        return [device for one in drivers for device in self._handles("zesDeviceGet", one)]

    def device_properties(self, device: Handle) -> DeviceProperties:
        blank = DeviceProperties(0x1, None, CoreProperties(0x3))
        return self._get("zesDeviceGetProperties", device, blank)

    def pci_properties(self, device: Handle) -> ZesPciProperties:
        return self._get("zesDevicePciGetProperties", device, ZesPciProperties(0x2))

    def pci_state(self, device: Handle) -> ZesPciState:
        return self._get("zesDevicePciGetState", device, ZesPciState(0x17))

    def power_domains(self, device: Handle) -> list[Handle]:
        return self._handles("zesDeviceEnumPowerDomains", device)

    def power_properties(self, domain: Handle) -> tuple[PowerProperties, PowerExtProperties]:
        extension = PowerExtProperties(0x28)
        blank = PowerProperties(0xD, ctypes.addressof(extension))
        properties = self._get("zesPowerGetProperties", domain, blank)
        self._note("zes_power_ext_properties_t", extension)
        return properties, extension

    def energy(self, domain: Handle) -> EnergyCounter:
        return self._get("zesPowerGetEnergyCounter", domain, EnergyCounter())

    def memory_modules(self, device: Handle) -> list[Handle]:
        return self._handles("zesDeviceEnumMemoryModules", device)

    def memory_properties(self, module: Handle) -> ZesMemoryProperties:
        return self._get("zesMemoryGetProperties", module, ZesMemoryProperties(0xB))

    def memory_state(self, module: Handle) -> ZesMemoryState:
        return self._get("zesMemoryGetState", module, ZesMemoryState(0x1E))

    def temperature_sensors(self, device: Handle) -> list[Handle]:
        return self._handles("zesDeviceEnumTemperatureSensors", device)

    def temperature_properties(self, sensor: Handle) -> ZesTemperatureProperties:
        return self._get("zesTemperatureGetProperties", sensor, ZesTemperatureProperties(0x14))

    def temperature(self, sensor: Handle) -> float:
        return self._get_double("zesTemperatureGetState", sensor)

    def frequency_domains(self, device: Handle) -> list[Handle]:
        return self._handles("zesDeviceEnumFrequencyDomains", device)

    def frequency_properties(self, domain: Handle) -> FrequencyProperties:
        return self._get("zesFrequencyGetProperties", domain, FrequencyProperties(0x9))

    def frequency_state(self, domain: Handle) -> FrequencyState:
        return self._get("zesFrequencyGetState", domain, FrequencyState(0x1B))

    def engines(self, device: Handle) -> list[Handle]:
        return self._handles("zesDeviceEnumEngineGroups", device)

    def engine_activity(self, engine: Handle) -> EngineActivity:
        return self._get("zesEngineGetActivity", engine, EngineActivity())
