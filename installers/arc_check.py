"""Compiles every SYCL kernel for an A-series Arc with Intel's offline compiler, without a card.

    python -m installers.arc_check [--keep FOLDER]

The kernels are taken from the built plug-in, so they are the very ones that a driver gets. It fails
if one needs FP64 or does not compile, or if a product has no dp4a. Spills are listed.
"""

import argparse
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from installers import sycl
from installers.shell import say

TARGET = "acm-g10"
_NEED_DP4A = ("DecodeProduct", "TiledProduct")
_SPIRV_MAGIC = struct.pack("<I", 0x07230203)
_OP_ENTRY_POINT, _OP_CAPABILITY, _FLOAT64 = 15, 17, 10


@dataclass(frozen=True)
class Compiled:
    name: str
    fault: str = ""
    instructions: int = 0
    dp4a: int = 0
    spilled_bytes: int = 0  # for each hardware thread, as is the next
    private_bytes: int = 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a new folder for the machine code")
    keep = parser.parse_args().keep
    if not shutil.which("ocloc"):
        say("Not checked: Intel's offline compiler, ocloc, is not installed.")
        return 0
    from engine_ext.devices.libraries import plugin_path

    tools, plugin = sycl.compiler().parent / "compiler", plugin_path("sycl")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [tools / "clang-offload-extract", "-q", "--stem=image", str(plugin)],
            cwd=folder,
            check=True,
        )
        images = [each for each in Path(folder).iterdir() if each.read_bytes()[:4] == _SPIRV_MAGIC]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            kernels = list(pool.map(partial(compile_image, tools), images))
        if keep:
            shutil.copytree(folder, keep)
    _print_table(kernels)
    faults = faults_of(kernels)
    for fault in faults:
        say(fault)
    return 1 if faults else 0


def faults_of(kernels: list[Compiled]) -> list[str]:
    faults = [f"{each.name} {each.fault}." for each in kernels if each.fault]
    with_dp4a = {each.name for each in kernels if each.dp4a or each.fault}
    return faults + [f"{name} has no dp4a." for name in _NEED_DP4A if name not in with_dp4a]


def compile_image(tools: Path, image: Path) -> Compiled:
    instructions = list(_instructions(image.read_bytes()))
    entry = next(operands for op, operands in instructions if op == _OP_ENTRY_POINT)
    name = _readable(entry[8:].split(b"\0")[0].decode())
    if (_OP_CAPABILITY, struct.pack("<I", _FLOAT64)) in instructions:
        return Compiled(name, "uses FP64, which the A series lacks")

    # Debian 12's ocloc crashes on the way that built-in variables are read. A round trip through
    # the translator rewrites that, and optimises nothing.
    bitcode, plain, dump = (Path(f"{image}.{end}") for end in ("bc", "spv", "dump"))
    translate = tools / "llvm-spirv"
    steps: list[list[str | Path]] = [
        [translate, "-r", image, "-o", bitcode],
        [translate, "--spirv-ext=+SPV_INTEL_subgroups", bitcode, "-o", plain],
        ["ocloc", "compile", "-spirv_input", "-file", plain, "-device", TARGET, "-out_dir", dump],
    ]
    dumping = os.environ | {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": str(dump)}
    for step in steps:
        done = subprocess.run(step, env=dumping, capture_output=True, text=True, check=False)
        if done.returncode:
            output = " ".join((done.stdout + done.stderr).split())[-400:]
            return Compiled(name, f"does not compile ({output or done.returncode})")
    # After a spill the compiler tries again, and writes another listing.
    code = max(dump.glob("*.asm"), key=lambda each: each.stat().st_mtime_ns).read_text()

    def figure(label: str) -> int:
        found = re.search(rf"^//\.{label} (\d+)", code, re.MULTILINE)
        return int(found[1]) if found else 0

    sizes = figure("spill size"), figure("private memory size")
    return Compiled(name, "", figure("instCount"), code.count(" dp4a "), *sizes)


def _instructions(spirv: bytes) -> Iterator[tuple[int, bytes]]:
    at = 20  # past the header
    while at < len(spirv):
        op, words = struct.unpack_from("<HH", spirv, at)
        yield op, spirv[at + 4 : at + 4 * words]
        at += 4 * words


def _readable(mangled: str) -> str:
    """The names and the template's numbers after our namespace."""
    words, rest = [], mangled.partition("7kernels")[2] or mangled
    while found := re.search(r"L[bi](\d+)E|S\d*_|(\d+)", rest):
        end = found.end() + int(found[2] or 0)
        words.append(found[1] or rest[found.end() : end])
        rest = rest[end:]
    return " ".join(filter(None, words)) or mangled


def _print_table(kernels: list[Compiled]) -> None:
    print(
        f"{f'Kernel, for {TARGET}':32}{'Instructions':>13}{'dp4a':>6}{'Spilled':>9}{'Private':>9}"
    )
    for each in sorted(kernels, key=lambda each: (-each.spilled_bytes, each.name)):
        print(
            f"{each.name:32}{each.instructions:13}{each.dp4a:6}"
            f"{each.spilled_bytes:9}{each.private_bytes:9}"
        )


if __name__ == "__main__":
    sys.exit(main())
