"""The kernels of a built plug-in, as the SPIR-V that a driver gets."""

import re
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from installers import sycl

_MAGIC = struct.pack("<I", 0x07230203)
_OP_ENTRY_POINT, _OP_CAPABILITY, _FLOAT64 = 15, 17, 10


@dataclass(frozen=True)
class KernelImage:
    name: str
    spirv: bytes
    options: str  # what the SYCL runtime would tell the driver's compiler

    @property
    def uses_double(self) -> bool:
        return (_OP_CAPABILITY, struct.pack("<I", _FLOAT64)) in _instructions(self.spirv)


def images_of(plugin: Path) -> list[KernelImage]:
    extractor = sycl.compiler().parent / "compiler" / "clang-offload-extract"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([extractor, "-q", "--stem=image", plugin.resolve()], cwd=folder, check=True)
        files = [each.read_bytes() for each in Path(folder).iterdir()]
    is_exact = b"-foffload-fp32-prec-div" in plugin.read_bytes()
    images = [read_image(each, is_exact=is_exact) for each in files if each.startswith(_MAGIC)]
    return sorted(images, key=lambda each: each.name)


def read_image(spirv: bytes, *, is_exact: bool) -> KernelImage:
    entry = next(operands for op, operands in _instructions(spirv) if op == _OP_ENTRY_POINT)
    options = ["-cl-fp32-correctly-rounded-divide-sqrt"] if is_exact else []
    # grf_size<256> leaves this note in the code, beside the property that the runtime reads.
    if b"num-thread-per-eu 4" in spirv:
        options.append("-ze-opt-large-register-file")
    return KernelImage(_readable(entry[8:].split(b"\0")[0].decode()), spirv, " ".join(options))


def _instructions(spirv: bytes) -> Iterator[tuple[int, bytes]]:
    at = 20  # past the header
    while at < len(spirv):
        op, words = struct.unpack_from("<HH", spirv, at)
        yield op, spirv[at + 4 : at + 4 * words]
        at += 4 * words


def _readable(mangled: str) -> str:
    """As `DecodeProduct<XeTile<Dpas<16>>>`."""
    name = subprocess.check_output(["c++filt", mangled], text=True)
    name = re.sub(r"^typeinfo name for|\(anonymous namespace\)::|\w+::|\s", "", name)
    return re.sub(r"^Entry<(.*)>$", r"\1", name)
