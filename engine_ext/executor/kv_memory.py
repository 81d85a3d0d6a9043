"""Copies KV blocks and slots between the devices and the host."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from engine_ext.executor.draft_head import Trail
from engine_ext.executor.executor import Executor
from engine_ext.graph.storage import State
from engine_ext.kv.memory import Bytes
from engine_ext.sequence import Sequence


class DeviceKVMemory:
    """A block or a slot still holds bytes of its earlier users. A read gives zeros for those."""

    def __init__(self, executor: Executor) -> None:
        graph, runners = executor.graph, executor.runners
        self.windows = graph.windows
        self._executor, self._draft = executor, executor.draft
        self._slots_bytes = sum(runner.slots.slot_bytes for runner in runners)
        self._width = graph.hidden.width
        self.state_bytes = self._slots_bytes + 4 * self._width * bool(self._draft)
        writes = [(runner, op) for runner in runners for op in runner.partition.kv_writes]
        self._pools = [
            [each for each in writes if each[1].cache.data.window == w] for w in self.windows
        ]
        drafts = graph.draft.body.storages() if graph.draft else ()
        self._lagging = {each for each in drafts if isinstance(each, State)}

    def block_bytes(self, group: int) -> int:
        return sum(op.cache.block_bytes for _, op in self._pools[group])

    def flush(self, seq: Sequence) -> None:
        if self._draft:
            self._draft.flush(seq)

    def read_block(self, group: int, block: int, tokens: range) -> Bytes:
        self._executor.settle()
        data = np.empty(self.block_bytes(group), np.uint8)
        for (runner, op), part in zip(self._pools[group], self._parts(group, data), strict=True):
            cache, stride = op.cache, op.stride
            runner.arena.read(cache.data, part, block * cache.block_bytes)
            entries = part.reshape(cache.heads, 1 << cache.block_bits, -1)
            entries[:, (len(tokens) + cache.shift * (stride - 1)) // stride :] = 0
            entries[:, : cache.shift * (tokens.start == 0)] = 0
        return data

    def write_block(self, group: int, block: int, data: Bytes) -> None:
        self._executor.settle()
        for (runner, op), part in zip(self._pools[group], self._parts(group, data), strict=True):
            runner.arena.write(op.cache.data, part, block * op.cache.block_bytes)
            runner.forget_resident_kv()

    def copy_block(self, source: int, target: int) -> None:
        self._executor.settle()
        for runner, op in self._pools[0]:
            (buffer, start), nbytes = runner.arena.locate(op.cache.data), op.cache.block_bytes
            buffer.copy(start + target * nbytes, buffer, start + source * nbytes, nbytes)
            runner.forget_resident_kv()

    def read_state(self, slot: int, committed: int, end: int) -> Bytes:
        self._executor.settle()
        # The draft head needs the last token's state, wherever the sequence resumes.
        first = max(committed - 1, 0)
        trail = self._draft.trails[slot].between(first, end) if self._draft else np.empty(0, "f4")
        rest = data = np.zeros(self._slots_bytes + trail.nbytes, np.uint8)
        for runner in self._executor.runners:
            for state, offset in runner.arena.layout.slot.items():
                part = rest[offset : offset + state.nbytes]
                runner.slots.buffers[slot].read(offset, part)
                if state.ring:
                    lag = state in self._lagging
                    needed = np.arange(max(0, committed - state.reach - lag), end - lag)
                    spare = np.setdiff1d(np.arange(state.ring), needed % state.ring)
                    part.reshape(state.ring, -1)[spare] = 0
            rest = rest[runner.slots.slot_bytes :]
        rest.view(np.float32)[:] = trail.ravel()
        return data

    def write_state(self, slot: int, committed: int, end: int, data: Bytes) -> None:
        self._executor.settle()
        for runner in self._executor.runners:
            own, data = np.split(data, [runner.slots.slot_bytes])
            runner.slots.buffers[slot].write(0, own)
        if self._draft:
            states = data.view(np.float32).reshape(-1, self._width).copy()
            self._draft.trails[slot] = Trail(max(committed - 1, 0), end - 1, states)
            self._draft.backlog.discard(slot)

    def add_slot(self) -> int | None:
        self._executor.settle()
        runners, may_borrow = self._executor.runners, not self._executor.is_mid_chunk
        slot = next(each for each in count() if each not in runners[0].slots.buffers)
        if all(runner.add_slot(slot, may_borrow=may_borrow) for runner in runners):
            return slot
        self.drop_slot(slot)
        return None

    def drop_slot(self, slot: int) -> None:
        self._executor.settle()
        for runner in self._executor.runners:
            runner.slots.drop(slot)
        if self._draft:
            self._draft.trails.pop(slot, None)

    def _parts(self, group: int, data: Bytes) -> Iterator[Bytes]:
        for _, op in self._pools[group]:
            yield data[: op.cache.block_bytes]
            data = data[op.cache.block_bytes :]
