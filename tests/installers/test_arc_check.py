import struct

import pytest

from installers.arc_check import __main__ as arc_check
from installers.arc_check import ocloc, rules
from installers.arc_check.images import read_image
from installers.arc_check.listing import MachineCode, longest_passes, read_listing
from installers.arc_check.rules import Compiled, faults_of

# An outer loop holds a loop of dpas, which holds a loop of copies, and a loop of additions. The
# last block but one jumps backwards, but is no loop.
LISTING = """\
//.kernel _Z1k
//.instCount 17
//.spill size 64
(W)     mov (16|M0)              r2.0<1>:ud    0x0:ud                 // dpas dp4a
        dp4a (16|M0)             r3.0<1>:d     r3.0<1;0>:d
_outer:
_product:
        dpas.8x8 (16|M0)         r9:d          r9:d     {Atomic,$1}
_copy:
        mov (16|M0)              r4.0<1>:d     r5.0<1;1,0>:d
(W&f0.0) jmpi                                _copy                    // ALU pipe: int
        dpas.8x8 (16|M0)         r9:d          r9:d
(~f3.0) goto.b (16|M0)                       _sums           _product
_sums:
        join (16|M0)                         L96
L96:
        add (16|M0)              r4.0<1>:d     r5.0<1;1,0>:d
(W&~f1.0) jmpi                               L96
(W)     jmpi                                 _far
_back:
(W)     send.gtwy (1|M0)         null     r127  {EOT}
_far:
(W)     jmpi                                 _back
"""
DPAS = "DecodeProduct<XeTile<Dpas<16>>>"
RECORDED = {"bmg-g21": {DPAS: [100, 50], "DecodeProduct<NoTile>": [100], "Gate": []}}


def image_of(
    *instructions, name=b"_ZTSN8arclight3gpu5EntryINS0_7kernels6AttendILi4ENS0_6HalvesEEEEE"
):
    instructions += ((15, bytes(8) + name.ljust(68, b"\0")),)
    words = b"".join(struct.pack("<HH", op, 1 + len(rest) // 4) + rest for op, rest in instructions)
    return read_image(bytes(20) + words, is_exact=False)


class Compiler:
    def __init__(self, answer=LISTING):
        self.answer, self.calls = answer, 0

    def listing(self, spirv, chip, options):
        self.calls += 1
        if not self.answer:
            raise ocloc.CompileError("no such built-in")
        return self.answer


@pytest.fixture(autouse=True)
def listings(monkeypatch, tmp_path):
    monkeypatch.setattr(arc_check, "_LISTINGS", tmp_path)


def test_the_inner_loop_is_the_tightest_around_the_products():
    assert read_listing(LISTING) == MachineCode(17, (5,), dpas=2, dp4a=0, spilled_bytes=64)


def test_a_pass_is_counted_in_each_loop_that_holds_so_many_products():
    assert longest_passes(LISTING, "dpas", 2) == [5]
    assert longest_passes(LISTING, "dpas", 3) == []


def test_the_compilers_own_dpas_is_not_counted():
    filler = "dpas.8x8 (8|M0)    r79:d    null:d    r79:ub    r79.0:b    {Atomic}"
    assert read_listing(LISTING.replace("_copy:", f"        {filler}\n_copy:")).dpas == 2


def test_without_products_the_inner_loops_are_those_that_hold_no_other():
    assert read_listing(LISTING.replace("dpas.8x8", "mul")).inner_loops == (2, 2)


def test_a_kernel_that_uses_double_or_does_not_compile_fails_by_name():
    image = image_of((17, struct.pack("<I", 10)))
    kernel = arc_check.compile_kernel(Compiler(), "1", image, "bmg-g21")
    assert kernel.name == "Attend<4,Halves>"
    assert faults_of(kernel, {}) == ["uses double, which the A series lacks"]
    kernel = arc_check.compile_kernel(Compiler(""), "1", image_of(), "bmg-g21")
    assert faults_of(kernel, {}) == ["does not compile (no such built-in)"]


def test_a_listing_is_used_again_only_for_the_same_image_and_compiler():
    compiler, calls = Compiler(), []
    for version, image in [("1", ()), ("1", ()), ("2", ()), ("2", [(5, b"name")])]:
        arc_check.compile_kernel(compiler, version, image_of(*image), "acm-g10")
        calls.append(compiler.calls)
    assert calls == [1, 1, 2, 3]


def test_the_compiler_is_given_the_register_file_that_the_kernel_asks_for():
    assert image_of().options == ""
    assert image_of((5635, b"num-thread-per-eu 4\0")).options == "-ze-opt-large-register-file"


@pytest.mark.parametrize(
    ("name", "code", "fault"),
    [
        (DPAS, MachineCode(inner_loops=(109, 54), dpas=1), None),
        (DPAS, MachineCode(inner_loops=(100, 56), dpas=1), "of 56 instructions, where it had 50"),
        (DPAS, MachineCode(dp4a=8), "has no dpas"),
        ("DecodeProduct<NoTile>", MachineCode(), "has no dp4a"),
        ("Gate", MachineCode(spilled_bytes=32), "spills 32 bytes"),
        ("Renamed", MachineCode(), "no recorded inner loops"),
        ("DecodeProduct<XeTile<XeTwin<8>>>", MachineCode(spilled_bytes=32), None),
    ],
)
def test_each_rule(name, code, fault):
    faults = faults_of(Compiled(name, "bmg-g21", code), RECORDED)
    assert [fault in each for each in faults] == ([True] if fault else [])


def test_each_form_of_dpas_is_compiled_for_its_own_chips():
    chips = [chip for chip in rules.CHIPS if rules.runs_on("Flash<XeTile<Dpas<8>>,64>", chip)]
    assert chips == ["acm-g10"]
    assert not rules.runs_on(DPAS, "acm-g10")
    assert all(rules.runs_on("Flash<XeTile<XeTwin<8>>,64>", chip) for chip in rules.CHIPS)


def test_the_record_reads_back(tmp_path):
    rules.write_record(tmp_path / "record", RECORDED, "26.27")
    assert rules.read_record(tmp_path / "record") == RECORDED
