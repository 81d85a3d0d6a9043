"""Copies a sequence's caches and recurrent state to bytes on the host, and back."""

import numpy as np

from engine_ext.graph.ops import Pointer
from engine_ext.runtime.runner import Runner
from engine_ext.runtime.sequence import TokenSequence
from engine_ext.runtime.snapshots.piece import Bytes, Piece

_Stretch = tuple[Runner, Pointer, int]


class Copier:
    def __init__(self, sequence: TokenSequence) -> None:
        self._sequence = sequence
        self._head = head = sequence.head
        # A draft head's cell is made of the token after it, so its cache lags by one.
        self._runners = [(sequence.runner, 0), *([(head.runner, 1)] if head else [])]
        self._recurrent: list[_Stretch] = [
            (runner, state, state.nbytes)
            for runner, _ in self._runners
            for state in runner.plan.states()
            if state.recurrent
        ]
        self.state_bytes = _total(self._recurrent)

    def cache_bytes(self, start: int, end: int) -> int:
        return _total(self._cells(start, end))

    def nbytes(self, piece: Piece) -> int:
        if piece.settled is None:
            return self.cache_bytes(piece.start, piece.end)
        rows = piece.end - _first_state(piece.settled) if self._head else 0
        return self.state_bytes + 4 * rows * self._sequence.plan.hidden.width

    def copy_out(self, piece: Piece) -> Bytes:
        """A checkpoint must be of the sequence as it stands."""
        if self._head:
            self._head.catch_up(self._sequence.tokens)
        data, offset = np.empty(self.nbytes(piece), np.uint8), 0
        for runner, where, nbytes in self._stretches(piece):
            runner.read(where, data[offset : offset + nbytes])
            offset += nbytes
        if self._head and piece.settled is not None:
            states = self._head.states_from(_first_state(piece.settled))
            data[offset:].view(np.float32)[:] = states.ravel()
        return data

    def copy_in(self, piece: Piece, data: Bytes) -> None:
        offset = 0
        for runner, where, nbytes in self._stretches(piece):
            runner.write(where, data[offset : offset + nbytes])
            offset += nbytes
        if self._head and piece.settled is not None:
            states = data[offset:].view(np.float32).reshape(-1, self._sequence.plan.hidden.width)
            self._head.resume(_first_state(piece.settled), states.copy())

    def _stretches(self, piece: Piece) -> list[_Stretch]:
        return self._cells(piece.start, piece.end) if piece.settled is None else self._recurrent

    def _cells(self, start: int, end: int) -> list[_Stretch]:
        return [
            (runner, where, nbytes)
            for runner, lag in self._runners
            for store in runner.plan.stores
            for where, nbytes in store.cache.stretches(
                max(start - lag, 0) // store.every, (end - lag) // store.every
            )
            if nbytes
        ]


def _total(stretches: list[_Stretch]) -> int:
    return sum(nbytes for _, _, nbytes in stretches)


def _first_state(settled: int) -> int:
    """The draft head needs the state of the last token, wherever the sequence resumes."""
    return max(settled - 1, 0)
