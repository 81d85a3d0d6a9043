"""What the frozen app holds besides the modules that PyInstaller finds by itself."""

import os
import sys
from fnmatch import fnmatch
from importlib.metadata import Distribution, distribution
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement

from installers.shell import ROOT, SetupError, project

File = tuple[str, str]  # where it is, and its folder in the app
Entry = tuple[str, str, str]  # PyInstaller's: its place in the app, where it is, and its kind

WITH_DATA = ["latex2mathml", "ziafont", "ziamath"]
IMPORTED_BY_NAME = [
    "huggingface_hub",
    "mcp.client",
    "mcp_types",
    "openai",
    "uvicorn",
    "wakepy",
    "ziafont.fonts",
    "ziamath.fonts",
]
UNUSED = [
    *("gguf", "hypothesis", "mypy", "pytest", "setuptools"),  # there when the tests are installed
    *("hf_xet", "qtawesome", "readline", "tkinter"),
    *(f"PySide6.{each}" for each in ("QtQml", "QtQuick", "QtTest", "QtUiTools")),
]

# Many of these are loaded by name, so nothing would find them. Level Zero's loader, its driver
# and IGCL come with the user's graphics driver.
INTEL_LIBRARIES = {
    "linux": [
        *("libsycl.so.8", "libur_loader.so.0", "libumf.so.1", "libtcm.so.1", "libhwloc.so.15"),
        *(f"libur_adapter_{each}.so.0" for each in ("level_zero", "level_zero_v2", "opencl")),
        *("libOpenCL.so.1", "libimf.so", "libintlc.so.5", "libirng.so", "libsvml.so"),
        *("libsycl-fallback-bfloat16.spv", "libsycl-native-bfloat16.spv"),
        "libmkl_sycl_blas.so.5",
        *(f"libmkl_{each}.so.2" for each in ("core", "def", "intel_ilp64", "sequential")),
    ],
    "win32": [
        *("sycl8.dll", "ur_loader.dll", "ur_win_proxy_loader.dll", "umf.dll", "tcm.dll"),
        *(f"ur_adapter_{each}.dll" for each in ("level_zero", "level_zero_v2", "opencl")),
        *("OpenCL.dll", "libhwloc-15.dll", "libmmd.dll", "libiomp5md.dll", "svml_dispmd.dll"),
        *("libsycl-fallback-bfloat16.spv", "libsycl-native-bfloat16.spv"),
        *("mkl_sycl_blas.5.dll", "tbb12.dll"),
        *(f"mkl_{each}.2.dll" for each in ("core", "def", "sequential", "tbb_thread")),
    ],
}

# What Python needs, and what Qt needs that desktops often lack. The rest must be the user's own:
# a graphics driver would not load beside an older libstdc++ than it was built for.
SYSTEM_LIBRARIES_SHIPPED = [
    *(f"lib{each}.so*" for each in ("bz2", "crypto", "ffi", "lzma", "sqlite3", "ssl", "uuid")),
    *("libpython*", "libxcb-*", "libxkbcommon*"),
]
_NEVER_SHIPPED = ["libstdc++*", "libgcc_s*", "libxcb-glx*", "libze_*", "*/platformthemes/*gtk*"]


def own_modules() -> list[str]:
    """All of them, since child processes import theirs by name."""
    paths = (
        path.relative_to(ROOT)
        for package in project()["tool"]["scikit-build"]["wheel"]["packages"]
        for path in sorted((ROOT / package).rglob("*.py"))
    )
    names = (".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths)
    return [name for name in names if ".native." not in name and not name.endswith("__main__")]


def packages() -> list[Distribution]:
    """Those that the app requires, directly or not."""
    declared = project()["project"]
    wanted, found = [*declared["dependencies"], *declared["optional-dependencies"]["sycl"]], {}
    while wanted:
        requirement = Requirement(wanted.pop())
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            package = distribution(requirement.name)
            if package.name.lower() not in found:
                found[package.name.lower()] = package
                wanted += package.requires or ()
    return [found[name] for name in sorted(found)]


def releases_address(scratch: Path) -> list[File]:
    """Where the app is to look for updates, if ARCLIGHT_RELEASES_URL says."""
    from app.updates import RELEASES_FILE

    if not (url := os.environ.get("ARCLIGHT_RELEASES_URL")):
        return []
    scratch.mkdir(parents=True, exist_ok=True)
    (file := scratch / RELEASES_FILE.name).write_text(url, "utf-8")
    return [(str(file), RELEASES_FILE.parent.name)]


def engine_libraries() -> list[File]:
    """CUDA's needs only the driver. cuBLAS, which is larger than all the rest, is left out."""
    native = find_spec("engine_ext._native")
    if not (native and native.origin):
        raise SetupError("The engine is not built: run `python3 -m installers.package`.")
    others = Path(native.origin).parent.glob("*arclight_*")
    wanted = (each for each in others if each.suffix in (".so", ".dll"))
    return [(str(each), "engine_ext") for each in (native.origin, *wanted)]


def intel_libraries() -> list[File]:
    folder = Path(sys.prefix, "Library/bin" if sys.platform == "win32" else "lib")
    paths = [folder / name for name in INTEL_LIBRARIES[sys.platform]]
    if missing := [path.name for path in paths if not path.exists()]:
        raise SetupError(f"Intel's wheels have put no {', '.join(missing)} in {folder}.")
    return [(str(path), ".") for path in paths]


def with_one_cpp_runtime(binaries: list[Entry]) -> list[Entry]:
    """Visual C++'s runtime, which a clean Windows lacks, beside the engine and Intel's DLLs.

    Wheels bring copies of their own. The first to load serves the whole process, and code from a
    newer compiler crashes on an older one, so each copy becomes that of our compiler.
    """
    folders: list[Path] = []
    if redistributables := os.environ.get("VCTOOLSREDISTDIR"):
        folders += Path(redistributables).glob("x64/Microsoft.VC*.CRT")
    folders.append(Path(str(distribution("shiboken6").locate_file("shiboken6"))))  # with mingw
    runtime = {
        path.name.lower(): str(path)
        for pattern in ("msvcp140*.dll", "vcruntime140*.dll")
        for path in folders[0].glob(pattern)
    }
    entries = {name: (name, source, "BINARY") for name, source in runtime.items()}
    for place, source, kind in binaries:
        entries[place.lower()] = place, runtime.get(Path(place).name.lower(), source), kind
    return list(entries.values())


def dpctl_modules() -> list[str]:
    """They import one another from compiled code, which crashes if one is missing."""
    dpctl = find_spec("dpctl")
    assert dpctl is not None
    assert dpctl.origin is not None
    root = Path(dpctl.origin).parent
    files = [
        path for path in sorted(root.rglob("*")) if "tests" not in path.relative_to(root).parts
    ]
    return [
        ".".join([*path.parent.relative_to(root.parent).parts, path.name.partition(".")[0]])
        for path in files
        if path.suffix in (".py", ".pyd") or path.match("*.cpython-*.so")
        if not path.name.startswith("__")
    ]


def may_ship(name: str) -> bool:
    return not any(fnmatch(name.replace(os.sep, "/"), pattern) for pattern in _NEVER_SHIPPED)
