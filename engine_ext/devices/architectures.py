"""Intel's GPU architectures, told apart by IP version, so that a new PCI id needs no entry."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    name: str
    matrix_units: bool
    is_arc: bool = True


# Each reaches from its (generation, release) up to the next one's.
_ARCHITECTURES = {
    (1, 0): Architecture("Gen11 or older", matrix_units=False, is_arc=False),
    (12, 0): Architecture("Xe-LP", matrix_units=False, is_arc=False),
    (12, 55): Architecture("Xe-HPG (A series)", matrix_units=True),
    (12, 60): Architecture("Xe-HPC", matrix_units=True),
    (12, 70): Architecture("Xe-LPG", matrix_units=False),
    (12, 74): Architecture("Xe-LPG+", matrix_units=True),
    (20, 0): Architecture("Xe2 (B series)", matrix_units=True),
    (20, 4): Architecture("Xe2", matrix_units=True),
    (30, 0): Architecture("Xe3 or newer", matrix_units=True),
}


def architecture_of(ip_version: int | None) -> Architecture | None:
    version = ((ip_version or 0) >> 22, (ip_version or 0) >> 14 & 0xFF)
    first = max((each for each in _ARCHITECTURES if each <= version), default=None)
    return _ARCHITECTURES[first] if first else None
