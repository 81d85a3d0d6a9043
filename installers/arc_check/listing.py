"""Reads a listing of Xe machine code: its size, its spills and its inner loops."""

import re
from collections import Counter
from dataclasses import dataclass, field

_LABEL = re.compile(r"(\w+):")
_INSTRUCTION = re.compile(r"(\([^)]*\))?\s*([a-z]\w*)([^/]*)")
_TARGET = re.compile(r"(?<=\s)(?:_|L)\w+")
# On the A series the compiler works round a fault with a dpas of one register by itself.
_SQUARED = re.compile(r"\b(r\d+):\w+\s+\1\.0:")
# Which of a branch's labels a lane goes to. The other is where the thread waits for its lanes.
_BRANCHES = {"jmpi": 0, "if": 0, "else": 0, "while": 0, "goto": -1, "break": -1, "cont": -1}


@dataclass(frozen=True)
class MachineCode:
    instructions: int = 0
    # The sizes, largest first, of the tightest loops around a dpas or dp4a. In a kernel with
    # neither, those of the loops that hold no other.
    inner_loops: tuple[int, ...] = ()
    dpas: int = 0  # in loops, as is the next
    dp4a: int = 0
    spilled_bytes: int = 0  # for each hardware thread, as is the next
    private_bytes: int = 0


@dataclass(eq=False)
class _BasicBlock:
    ops: Counter[str] = field(default_factory=Counter)
    comes_from: list["_BasicBlock"] = field(default_factory=list)


_Loop = frozenset[_BasicBlock]


def read_listing(text: str) -> MachineCode:
    def figure(label: str) -> int:
        found = re.search(rf"^//\.{label} (\d+)", text, re.MULTILINE)
        return int(found[1]) if found else 0

    loops = sorted(_loops(_blocks(text)), key=len)
    looped = frozenset().union(*loops)
    inner = {
        next(loop for loop in loops if block in loop)
        for block in looped
        if block.ops["dpas"] or block.ops["dp4a"]
    } or {loop for loop in loops if not any(other < loop for other in loops)}
    sizes = (sum(block.ops.total() for block in loop) for loop in inner)
    return MachineCode(
        figure("instCount"),
        tuple(sorted(sizes, reverse=True)),
        sum(block.ops["dpas"] for block in looped),
        sum(block.ops["dp4a"] for block in looped),
        figure("spill size"),
        figure("private memory size"),
    )


def longest_passes(text: str, op: str, count: int) -> list[int]:
    """For each loop that can run just `count` of `op` in one pass, the most instructions that such
    a pass takes. The innermost comes first, and a loop within counts once."""
    blocks, lengths = _blocks(text), []
    for loop in sorted(_loops(blocks), key=len):
        head, *rest = (block for block in blocks if block in loop)
        # For each block: the longest way to its end, by the number of `op` on the way.
        ways = {head: {head.ops[op]: head.ops.total()}}
        for block in rest:
            own: dict[int, int] = {}
            for seen, length in (
                way for each in block.comes_from for way in ways.get(each, {}).items()
            ):
                total = seen + block.ops[op]
                own[total] = max(own.get(total, 0), length + block.ops.total())
            ways[block] = own
        if whole := [ways[tail][count] for tail in head.comes_from if count in ways.get(tail, ())]:
            lengths.append(max(whole))
    return lengths


def _blocks(text: str) -> list[_BasicBlock]:
    blocks = [_BasicBlock()]
    labels, jumps = {}, []
    for line in text.splitlines():
        block = blocks[-1]
        if label := _LABEL.match(line):
            blocks.append(_BasicBlock(comes_from=[block]))
            labels[label[1]] = blocks[-1]
        elif instruction := _INSTRUCTION.match(line):
            predicate, op, operands = instruction.groups("")
            block.ops["nop" if op == "dpas" and _SQUARED.search(operands) else op] += 1
            if op in _BRANCHES:
                jumps.append((block, _TARGET.findall(operands)[_BRANCHES[op]]))
                blocks.append(_BasicBlock(comes_from=[block] if "f" in predicate else []))
    for block, target in jumps:
        labels[target].comes_from.append(block)
    return blocks


def _loops(blocks: list[_BasicBlock]) -> set[_Loop]:
    """The natural loops. A jump backwards makes one only if every way to it passes its target."""
    order = {block: at for at, block in enumerate(blocks)}
    loops: dict[_BasicBlock, _Loop] = {}
    for head in blocks:
        for tail in (each for each in head.comes_from if order[each] >= order[head]):
            body, waiting = {head}, [tail]
            while waiting:
                if (block := waiting.pop()) not in body:
                    body.add(block)
                    waiting += block.comes_from
            if head is blocks[0] or blocks[0] not in body:
                loops[head] = loops.get(head, frozenset()) | body
    return set(loops.values())
