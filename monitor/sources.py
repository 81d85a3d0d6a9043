"""The sources that this system may have, and their raw answers for a bug report."""

import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from monitor.drivers import DriverSource, StartChild
from monitor.readings import Raw, Source, explain
from monitor.sysfs import SysfsSource
from monitor.system import SystemSource

_RAW_SECONDS = 20


def all_sources(start_child: StartChild, sysfs_root: Path | None = None) -> list[Source]:
    """Where two give the same reading, the earlier is believed."""
    if sys.platform == "win32":
        first: list[Source] = [DriverSource("IGCL", "ControlLib.dll", start_child)]
        sysman, nvml = "ze_loader.dll", "nvml.dll"
    else:
        first, sysman, nvml = [], "libze_loader.so.1", "libnvidia-ml.so.1"
    if sysfs_root or sys.platform == "linux":
        first.append(SysfsSource(sysfs_root or Path("/sys")))
    drivers = DriverSource("Sysman", sysman, start_child), DriverSource("NVML", nvml, start_child)
    return [*first, *drivers, SystemSource()]


def raw_readings(sources: Sequence[Source], timeout: float = _RAW_SECONDS) -> dict[str, Raw]:
    """All that each source is told in one reading, with "problem" if it failed. It closes them."""
    found: dict[str, Raw] = {source.name: {"problem": "does not answer"} for source in sources}

    def read(source: Source) -> None:
        raw: Raw = {}
        try:
            source.read(raw)
        except Exception as error:
            raw["problem"] = explain(error)
        found[source.name] = raw
        source.close()

    threads = [threading.Thread(target=read, args=(each,), daemon=True) for each in sources]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(timeout)
    return dict(found)
