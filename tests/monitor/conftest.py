import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from engine_ext import Child
from monitor.drivers import DriverSource
from tests.support.real_models import CACHE

LOADER_RELEASE = "1.33"  # Debian 12's has no zesInit


class State:
    """What the stand-in drivers say, card by card."""

    def __init__(self, path):
        self._path, self._values = path, {}
        self.set()

    def set(self, card=0, **values):
        """None removes a value."""
        self._values |= {f"{card}.{key}": value for key, value in values.items()}
        lines = (f"{key} {value!r}\n" for key, value in self._values.items() if value is not None)
        self._path.write_text("".join(lines))


@pytest.fixture
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("STAND_IN_STATE", str(tmp_path / "state"))
    return State(tmp_path / "state")


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    """Builds a library from stand_ins/. Wine has no compiler, and is given IGCL's ready."""
    folder = tmp_path_factory.mktemp("stand-ins")

    @functools.cache
    def built(name, soname=None):
        if name == "igcl" and (ready := os.environ.get("ARCLIGHT_TEST_STAND_INS")):
            return str(Path(ready, "igcl.dll"))
        if sys.platform != "linux":
            pytest.skip("the stand-in drivers are built for Linux")
        source, library = Path(__file__).parent / f"stand_ins/{name}.c", folder / f"{name}.so"
        flags = ["-shared", "-fPIC", f"-Wl,-soname,{soname or library.name}"]
        subprocess.run(["cc", *flags, "-o", library, source], check=True)
        return str(library)

    return built


@pytest.fixture(scope="session")
def level_zero_loader():
    """Intel's real one, fetched once."""
    if sys.platform != "linux":
        pytest.skip("the loader is fetched for Linux")
    prefix = CACHE / f"level-zero-{LOADER_RELEASE}"
    loader = prefix / "lib/libze_loader.so.1"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "level-zero.lock"):
        if not loader.exists():
            package = f"level-zero {LOADER_RELEASE}.*"
            fetch = [sys.executable, "-m", "installers.conda_forge", package, prefix]
            subprocess.run(fetch, check=True, cwd=Path(__file__).parents[2])
    return str(loader)


@pytest.fixture
def driver_source():
    opened = []

    def opener(*arguments, **keywords):
        opened.append(DriverSource(*arguments, Child, **keywords))
        return opened[-1]

    yield opener
    for source in opened:
        source.close()
