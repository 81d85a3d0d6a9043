"""The child of a `DriverSource`: it holds one driver's library, and reads it when asked."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from monitor.drivers import load_library
from monitor.readings import Raw, Source, explain

_sources: dict[str, Source] = {}


def serve(request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    name = request["name"]
    raw: Raw | None = {} if request["wants_raw"] else None
    try:
        if name not in _sources:
            _sources[name] = _open(name, request["library"])
        gpus, failure = [asdict(each) for each in _sources[name].read(raw)], ""
    except Exception as error:
        gpus, failure = [], explain(error)
    yield {"gpus": gpus, "raw": raw, "failure": failure}


def finish() -> None:
    for source in _sources.values():
        source.close()


def _open(name: str, library: str) -> Source:
    os.environ.pop("ZES_ENABLE_SYSMAN", None)  # the old way to start it rules out the new
    loaded = load_library(library)
    match name:
        case "IGCL":
            from monitor.igcl import IgclSource

            return IgclSource(loaded)
        case "Sysman":
            from monitor.sysman import SysmanSource

            return SysmanSource(loaded)
        case _:
            from monitor.nvml import NvmlSource

            return NvmlSource()
