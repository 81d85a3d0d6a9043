"""Builds the operands of an op case, and runs its ops on a device and on the NumPy reference."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from engine_ext._native import INT8_GROUP_BYTES, MAX_DECODE_TOKENS, Buffer, Cancel
from engine_ext.config import EngineOptions, KVType
from engine_ext.devices import FastPaths, choose_device, open_chosen
from engine_ext.devices.arena import Arena
from engine_ext.devices.loading import load_weights
from engine_ext.graph import ops
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.layout import lay_out
from engine_ext.graph.storage import Address, ExpertTable, Panels, Port, Run, State
from engine_ext.weights.formats import format_named
from engine_ext.weights.header import TensorInfo
from tests.support.blocks import random_blocks
from tests.support.reference_ops import TOKEN, Reference, entry_layout

GUARD_BYTES = 256


class Operands:
    """Every operand starts with random contents and is followed by a guard, and all of it is
    compared afterwards. So an output that is not written shows, and so does a stray write."""

    def __init__(self, tokens, folder):
        self.tokens = tokens
        self.phase = "decode" if tokens <= MAX_DECODE_TOKENS else "prefill"
        self.run = None  # the port of the tokens, once a case has made spans
        self.rng = np.random.default_rng(tokens)
        self.memory = {}
        self.types = {}  # what each storage is compared as; None for a device's own business
        self._folder = folder

    def array(self, values, compare=True):
        values = np.ascontiguousarray(values)
        data = np.concatenate([values.view(np.uint8).ravel(), np.full(GUARD_BYTES, 7, np.uint8)])
        port = Port(len(data))
        self.memory[port], self.types[port] = data, values.dtype if compare else None
        return port

    def floats(self, *shape, scale=1.0):
        return self.array((scale * self.rng.standard_normal(shape)).astype(np.float32))

    def integers(self, *values):
        return self.array(np.array(values, np.int32))

    def rows(self, width, per_token=1, scale=1.0, spare_tokens=0):
        """A view with columns on both sides of it, as a split projection has."""
        count, stride = (self.tokens + spare_tokens) * per_token, -(-width // 4) * 4 + 8
        return ops.Rows(
            Address(self.floats(count, stride, scale=scale), 16), width, stride, per_token
        )

    def values(self, rows):
        """The rows' contents, to be changed in place."""
        reference = Reference(self.memory)
        reference.tokens = self.tokens
        return reference.view(rows)

    def spans(self, start, committed=0):
        """A decode run of some length has three sequences, each at a depth of its own.

        Of each 23 tokens of a span, 18 are an image's.
        """
        lengths = [self.tokens]
        if self.phase == "decode" and self.tokens >= 3:
            lengths = [self.tokens - 2 - self.tokens // 8, 1, 1 + self.tokens // 8]
        self.span_count, self.context = len(lengths), start + self.tokens + 8
        self.block_size = 16 if start < 500 else 256
        self._table_length = -(-self.context // self.block_size) + 1
        starts = (start, start // 2, start + 5)
        tokens = [
            (first + offset, offset, length, max(0, first - start + committed),
             number * self._table_length, self.rng.integers(0, 262144, 3), number,
             min(length - 1, offset // 23 * 23 + 19) - offset if 2 <= offset % 23 < 20 else 0, 0)
            for number, (length, first) in enumerate(zip(lengths, starts, strict=False))
            for offset in range(length)
        ]  # fmt: skip
        self.run = self.array(np.array(tokens, TOKEN), False)
        self._tables = self.integers(*self.rng.permutation(len(lengths) * self._table_length))
        return self.run

    def state(self, *shape, scale=1.0):
        """Each span has its own."""
        count = math.prod(shape) + GUARD_BYTES // 4
        values = (scale * self.rng.standard_normal((self.span_count, count))).astype(np.float32)
        state = State(4 * count)
        self.memory[state], self.types[state] = values.view(np.uint8).ravel(), values.dtype
        return state

    def cache(self, type, heads, size, stride=1, shift=0):
        """A pool for the spans, whose blocks lie in no order."""
        entries = self.block_size // stride
        shape = (self.span_count * self._table_length, heads, entries)
        stored = np.zeros(shape, entry_layout(type, size))
        if type < KVType.INT8:
            stored["values"] = self.rng.standard_normal((*shape, size))
            data = self.array(stored["values"])
        else:
            stored["codes"] = self.rng.integers(-127, 128, (*shape, size))
            usual = (size**0.5 if type is KVType.ROTATED_INT8 else 1) / 127
            stored["scales"] = usual * self.rng.uniform(0.5, 2, stored["scales"].shape)
            data = self.array(stored.view(np.int8))
        bits, most = entries.bit_length() - 1, -(-self.context // stride)
        return ops.KVCache(data, type, heads, size, bits, most, shift, self._tables)

    def selection(self, stride, top_k):
        return ops.Selection(self.integers(*[-1] * self.tokens * top_k), stride, top_k)

    def routing(self, experts, used):
        picks = self.tokens * used
        own = (self.array(np.zeros(count, np.int32), False) for count in (picks, experts + 1))
        return ops.Routing(self.integers(*[-1] * picks), self.floats(picks), *own, experts, used)

    def quantized(self, x, panels):
        """The ops and the groups that a product of x with `panels` needs."""
        if not panels.format.quantised:
            return [], None
        size = self.tokens * x.per_token * x.width // 32 * INT8_GROUP_BYTES
        groups = self.array(np.zeros(size, np.uint8), False)
        return [ops.Quantize(x, groups)], groups

    def panels(self, type_name, rows, columns, experts=1):
        format, path = format_named(type_name), self._folder / f"{len(self.memory)}.bin"
        blocks = random_blocks(format, experts * rows * columns, self.rng)
        blocks.tofile(path)
        tensor = TensorInfo("weight", format, (columns, rows, experts), path, 0, blocks.nbytes)
        return Panels((Run(tensor, 0, rows),))

    def matrix(self, type_name, rows, columns):
        panels = self.panels(type_name, rows, columns)
        return ops.Matrix(panels, panels.format.id, rows, columns)

    def experts(self, type_name, rows, columns, count):
        panels = self.panels(type_name, rows, columns, count)
        return ops.ExpertMatrices(ExpertTable(panels, count), panels.format.id, rows, columns)


@cache
def opened(gpu, words=""):
    info = choose_device(gpu)
    info = replace(info, selector=f"{info.selector} {words}")
    return open_chosen(info, EngineOptions(), FastPaths())


def tolerance_for(op_list, operands, *, on_gpu):
    """A GPU rounds to f16 in attention over a 16-bit or 8-bit cache, and in a prompt's product."""
    if on_gpu and any(
        isinstance(op, ops.Attention) and op.keys.type != KVType.F32 for op in op_list
    ):
        return 1e-2
    is_quantised = any(getattr(op, "groups", None) for op in op_list)
    return 5e-3 if on_gpu and is_quantised and operands.phase == "prefill" else 1e-4


def run_on_device(device, operands, op_list, tokens=None):
    """The contents of every operand after the ops."""
    segment = Segment(operands.tokens, [Node(op, None, "test") for op in op_list])
    arena = Arena(device, lay_out([segment], list(operands.memory)))
    load_weights(arena, threads=1)
    slots = [Buffer(device, arena.layout.slot_bytes + 1, False) for _ in range(3)]

    def pieces(storage, data):
        if not isinstance(storage, State):
            return [(*arena.locate(storage), data)]
        parts = zip(slots, data.reshape(-1, storage.nbytes), strict=False)
        return [(slot, arena.layout.slot[storage], part) for slot, part in parts]

    for storage, data in operands.memory.items():
        for buffer, offset, part in pieces(storage, data):
            buffer.write(offset, part)
    if operands.run:
        run = operands.memory[operands.run][:-GUARD_BYTES].view(TOKEN).copy()
        run["slot"] = [slots[number].address for number in run["slot"]]
        arena.write(operands.run, run)
    assert arena.bind(segment, operands.phase).run(tokens or operands.tokens, Cancel())
    after = {storage: np.empty_like(data) for storage, data in operands.memory.items()}
    for storage, data in after.items():
        for buffer, offset, part in pieces(storage, data):
            buffer.read(offset, part)
    return after | ({operands.run: operands.memory[operands.run]} if operands.run else {})


def assert_matches_reference(device, operands, op_list, tolerance):
    """`tolerance` is a share of the root mean square of the values that the ops wrote."""
    expected = {storage: data.copy() for storage, data in operands.memory.items()}
    Reference(expected).run(op_list, operands.tokens, operands.phase)
    actual = run_on_device(device, operands, op_list)

    wrote_something = False
    for storage, before in operands.memory.items():
        np.testing.assert_array_equal(actual[storage][-GUARD_BYTES:], before[-GUARD_BYTES:])
        if (dtype := operands.types[storage]) is None:
            continue
        old, want, got = (each.view(dtype) for each in (before, expected[storage], actual[storage]))
        written = want != old
        wrote_something |= written.any()
        np.testing.assert_array_equal(got[~written], old[~written], "a stray write")
        if dtype.kind != "f":
            np.testing.assert_array_equal(got, want)
        elif written.any():
            scale = np.sqrt(np.mean(np.float64(want[written]) ** 2))
            np.testing.assert_allclose(got, want, 2 * np.finfo(dtype).eps, tolerance * scale, False)
    assert wrote_something
