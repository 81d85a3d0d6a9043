import struct
from pathlib import Path

from installers.arc_check import Compiled, compile_image, faults_of

PRODUCTS = [Compiled("DecodeProduct", dp4a=8), Compiled("TiledProduct", dp4a=8, spilled_bytes=64)]


def instruction(op, operands):
    return struct.pack("<HH", op, 1 + len(operands) // 4) + operands


def test_a_kernel_that_needs_fp64_fails_by_name(tmp_path):
    name = b"_ZTSN8arclight3gpu5EntryINS0_7kernels6AttendILi4ENS0_6HalvesEEEEE".ljust(68, b"\0")
    image = tmp_path / "image"
    image.write_bytes(
        bytes(20) + instruction(17, struct.pack("<I", 10)) + instruction(15, bytes(8) + name)
    )
    kernel = compile_image(Path("no tools are needed"), image)
    assert faults_of([*PRODUCTS, kernel]) == [
        "Attend 4 Halves uses FP64, which the A series lacks."
    ]


def test_a_product_must_be_there_and_have_dp4a_but_may_spill():
    assert faults_of(PRODUCTS) == []
    assert faults_of([Compiled("DecodeProduct")]) == [
        "DecodeProduct has no dp4a.",
        "TiledProduct has no dp4a.",
    ]
