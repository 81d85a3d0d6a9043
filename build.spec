# PyInstaller's recipe for the one-folder app. `python3 -m installers.package` runs it.
import os
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)

from installers import bundle, licences, linkage
from installers.icons import write_icon

WINDOWS = sys.platform == "win32"
os.environ["HF_HUB_OFFLINE"] = "1"  # modules are imported to be listed, and one goes online

analysis = Analysis(
    ["ui/cli/__main__.py"],
    pathex=[SPECPATH],
    binaries=bundle.engine_libraries() + bundle.intel_libraries(),
    datas=[
        ("resources", "resources"),
        *bundle.releases_address(Path(workpath)),
        ("engine_ext/__init__.pyi", "engine_ext"),
        ("engine_ext/text/templates/*.jinja", "engine_ext/text/templates"),
        *(file for package in bundle.packages() for file in copy_metadata(package.name)),
        *collect_data_files("qtawesome", includes=["fonts/phosphor*"]),
        *(file for name in bundle.WITH_DATA for file in collect_data_files(name)),
    ],
    hiddenimports=[
        *bundle.own_modules(),
        *(module for name in bundle.IMPORTED_BY_NAME for module in collect_submodules(name)),
        *bundle.dpctl_modules(),
    ],
    excludes=bundle.UNUSED,
    runtime_hooks=["installers/frozen_start.py"],
)
if WINDOWS:
    analysis.binaries = bundle.with_one_cpp_runtime(analysis.binaries)
else:
    analysis.exclude_system_libraries(bundle.SYSTEM_LIBRARIES_SHIPPED)
    analysis.binaries = [each for each in analysis.binaries if bundle.may_ship(each[0])]
    analysis.datas = [each for each in analysis.datas if bundle.may_ship(each[0])]

archive = PYZ(analysis.pure)


def program(name, console):
    windows_only = {}
    if WINDOWS:
        from installers.windows.version import version_resource

        icon = write_icon(Path(workpath, "arclight.ico"))
        windows_only = {"icon": str(icon), "version": version_resource(name)}
    return EXE(
        archive, analysis.scripts, exclude_binaries=True, name=name, console=console, **windows_only
    )


# A Windows program either has a console or has none, so the window gets one of its own.
programs = [program("arclight", True), *([program("arclight-window", False)] if WINDOWS else [])]
app = COLLECT(*programs, analysis.binaries, analysis.datas, name="arclight")
linkage.check(Path(app.name))
licences.write(Path(app.name), [source for _, source, _ in analysis.binaries if source])
write_icon(Path(app.name, "arclight.ico" if WINDOWS else "arclight.png"))
