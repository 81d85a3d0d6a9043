"""Compiles the CUDA back end, with warnings as errors, where there is nvcc but perhaps no card."""

import shutil
import subprocess
import sys

from installers.shell import BUILD, ROOT, say


def main() -> int:
    from pybind11 import get_cmake_dir

    from engine_ext.devices.libraries import plugin_path

    if plugin_path("cuda"):
        say("Set-up has compiled it already.")
        return 0
    if not shutil.which("nvcc"):
        say("Not checked: NVIDIA's compiler, nvcc, is not installed.")
        return 0
    defines = {
        "ARCLIGHT_CUDA": "ON",
        "ARCLIGHT_WERROR": "ON",
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_CUDA_ARCHITECTURES": "75-real",  # the oldest that the back end is built for
        "Python_EXECUTABLE": sys.executable,
        "pybind11_DIR": get_cmake_dir(),
    }
    folder = str(BUILD / "cuda-check")
    configure = ["cmake", "-S", str(ROOT), "-B", folder, "-G", "Ninja", "--log-level=WARNING"]
    configure += [f"-D{name}={value}" for name, value in defines.items()]
    build = ["cmake", "--build", folder, "--target", "arclight_cuda"]
    return subprocess.call(configure) or subprocess.call(build)


if __name__ == "__main__":
    sys.exit(main())
