"""The monitor's sources, given the engine's way to run a child process."""

from pathlib import Path

from engine_ext import Child
from monitor.readings import Source
from monitor.sources import all_sources


def hardware_sources(sysfs_root: Path | None = None) -> list[Source]:
    return all_sources(Child, sysfs_root)
