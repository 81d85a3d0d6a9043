"""Finds and loads the GPU back ends and their runtimes, with no search path set by the user."""

import ctypes
import os
import re
import site
import sys
from collections.abc import Mapping
from pathlib import Path

from engine_ext import _native

WINDOWS = sys.platform == "win32"
SYCL_RUNTIME = "sycl8.dll" if WINDOWS else "libsycl.so.8"
_OPENCL_CPU_RUNTIME = "intelocl64.dll" if WINDOWS else "libintelocl.so"


def plugin_path(family: str) -> Path | None:
    """The library of a GPU back end, if that was built."""
    folder = Path(_native.__file__).parent
    names = (f"libarclight_{family}.so", f"arclight_{family}.dll", f"libarclight_{family}.dll")
    return next((folder / name for name in names if (folder / name).exists()), None)


def runtime_folders() -> list[Path]:
    """Where a frozen app keeps its libraries, and where pip puts those of Intel's wheels."""
    bundle = getattr(sys, "_MEIPASS", None)
    prefixes = [] if bundle else [sys.prefix, site.getuserbase()]
    folders = [Path(prefix, "Library/bin" if WINDOWS else "lib") for prefix in prefixes]
    return [Path(bundle)] if bundle else [folder for folder in folders if folder.is_dir()]


def runtime_file(name: str) -> Path | None:
    return next((folder / name for folder in runtime_folders() if (folder / name).exists()), None)


def sycl_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """What must be set before the SYCL runtime starts."""
    variables = {"SYCL_CACHE_PERSISTENT": "0"}  # it crashes; the driver has a cache of its own
    if cpu_runtime := runtime_file(_OPENCL_CPU_RUNTIME):  # its wheel registers a wrong path
        drivers = [*inherited.get("OCL_ICD_FILENAMES", "").split(os.pathsep), str(cpu_runtime)]
        variables["OCL_ICD_FILENAMES"] = os.pathsep.join(dict.fromkeys(filter(None, drivers)))
    return variables


def load_sycl_runtime() -> None:
    """Ours, so that another oneAPI release on the search path is not taken in its place."""
    if sys.platform == "win32":
        for folder in map(str, (*runtime_folders(), Path(_native.__file__).parent)):
            os.add_dll_directory(folder)
            if folder not in os.environ["PATH"].split(os.pathsep):  # adapters are sought there
                os.environ["PATH"] = folder + os.pathsep + os.environ["PATH"]
    if runtime := runtime_file(SYCL_RUNTIME):
        load_library(runtime)


def load_library(path: Path | str) -> ctypes.CDLL:
    """Raises `OSError`. What the system's loader misses is supplied from the runtime folders."""
    supplied = set()
    while True:
        try:
            return ctypes.CDLL(str(path))
        except OSError as error:
            missing = re.match(r"(lib[^/:]+): ", str(error))
            needed = runtime_file(missing[1]) if missing else None
            if needed is None or needed in supplied or needed == Path(path):
                raise
            supplied.add(needed)
            load_library(needed)
