"""A copy of a device's recurrent state in its own memory, so that a whole window can be undone."""

from engine_ext import _native
from engine_ext.devices.arena import Arena
from engine_ext.devices.profiler import NEVER
from engine_ext.graph import ops
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.layout import aligned
from engine_ext.graph.storage import Address, Port, State


class StateBackup:
    def __init__(self, arena: Arena) -> None:
        states = [
            each for each in arena.layout.places if isinstance(each, State) and each.recurrent
        ]
        self.nbytes = sum(aligned(state.nbytes) for state in states)
        self._buffer = _native.Buffer(arena.device, max(self.nbytes, 1), False)
        copy, offset, pairs = Port(self.nbytes), 0, []
        for state in states:
            width = state.nbytes // 4
            pairs.append(
                [ops.Rows(at, width, width) for at in (Address(state, 0), Address(copy, offset))]
            )
            offset += aligned(state.nbytes)

        def bound(order: int) -> _native.Segment:
            copies = (ops.Copy(x, None, False, out) for x, out in (each[::order] for each in pairs))
            segment = Segment(1, [Node(op, None, "") for op in copies])
            return arena.bind(segment, moved={copy: self._buffer.address})

        self._saving, self._restoring = bound(1), bound(-1)

    def save(self) -> None:
        if self.nbytes:
            self._saving.run(1, NEVER)

    def restore(self) -> None:
        if self.nbytes:
            self._restoring.run(1, NEVER)
