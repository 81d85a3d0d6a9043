"""PCs as the memory plan sees them."""

from dataclasses import replace

from engine_ext.devices import DeviceInfo
from engine_ext.placement import Machine

GIB = 1 << 30


def card(name, gib, kind="discrete"):
    free = int((gib - 0.6) * GIB)
    return DeviceInfo("sycl:0", name, "SYCL (Level Zero)", kind, int(gib * GIB), (), free)


B580, A770 = card("Arc B580", 12), card("Arc A770", 16)
B60, B70 = card("Arc Pro B60", 24), card("Arc Pro B70", 31.2)
LUNAR_LAKE = card("Arc 140V", 28, "integrated")


def pc(ram_gib, *gpus):
    """A desktop and the RAM guard have taken 4 GiB."""
    processor = DeviceInfo("cpu", "Some processor", "CPU", "cpu", ram_gib * GIB, ())
    numbered = tuple(replace(gpu, id=f"sycl:{n}") for n, gpu in enumerate(gpus))
    return Machine(processor, numbered, ram_gib * GIB, (ram_gib - 4) * GIB, threads=8)
