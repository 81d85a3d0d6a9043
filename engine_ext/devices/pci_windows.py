"""The graphics cards that are plugged in, from Windows' configuration manager."""

import ctypes
import re
import struct
import sys
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_uint32

from engine_ext.devices.pci import Card, pci_address

assert sys.platform == "win32"

# From cfgmgr32.h. Its functions return 0 on success.
_DISPLAY_CLASS = "{4d36e968-e325-11ce-bfc1-08002be10318}"
_PRESENT_IN_CLASS = 0x100 | 0x200
_BUS_NUMBER, _ADDRESS = 0x16, 0x1D
_ALLOCATED_CONFIGURATION = 2
_MEMORY_RESOURCES = (1, 7)  # ranges up to 4 GiB, and larger ones

_manager = ctypes.WinDLL("cfgmgr32")


def present_cards() -> tuple[Card, ...]:
    names = ctypes.create_unicode_buffer(1 << 15)
    _manager.CM_Get_Device_ID_ListW(_DISPLAY_CLASS, names, len(names), _PRESENT_IN_CLASS)
    cards = []
    for name in "".join(names[:]).split("\0"):
        ids, node = re.match(r"(?i)PCI\\VEN_([\da-f]{4})&DEV_([\da-f]{4})", name), c_uint32()
        if ids and not _manager.CM_Locate_DevNodeW(byref(node), name, 0):
            slot = _number(node, _ADDRESS)
            address = pci_address(0, _number(node, _BUS_NUMBER), slot >> 16, slot & 0xFFFF)
            bar = max(_memory_ranges(node), default=None)
            cards.append(Card(address, int(ids[1], 16), int(ids[2], 16), largest_bar=bar))
    return tuple(sorted(cards, key=lambda card: card.address))


def _number(node: c_uint32, key: int) -> int:
    value, size = c_uint32(), c_uint32(4)
    _manager.CM_Get_DevNode_Registry_PropertyW(node, key, None, byref(value), byref(size), 0)
    return value.value


def _memory_ranges(node: c_uint32) -> Iterator[int]:
    configuration = c_size_t()
    if _manager.CM_Get_First_Log_Conf(byref(configuration), node, _ALLOCATED_CONFIGURATION):
        return
    for kind in _MEMORY_RESOURCES:
        handles = [configuration]
        while not _manager.CM_Get_Next_Res_Des(
            byref(new := c_size_t()), handles[-1], kind, None, 0
        ):
            handles.append(new)
            description = ctypes.create_string_buffer(1024)
            if not _manager.CM_Get_Res_Des_Data(new, description, len(description), 0):
                first, last = struct.unpack_from("<8xQQ", description)
                yield last - first + 1
        for handle in handles[1:]:
            _manager.CM_Free_Res_Des_Handle(handle)
    _manager.CM_Free_Log_Conf_Handle(configuration)
