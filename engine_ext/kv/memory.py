"""What the KV bookkeeping asks of whoever holds the blocks and the slots."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from engine_ext.sequence import Sequence

Bytes = NDArray[np.uint8]


class KVMemory(Protocol):
    """Calls come between steps. What is read holds nothing of any token but those named."""

    windows: tuple[int, ...]  # the sliding window of each KV group; the first has none
    state_bytes: int  # in a slot; 0 if the model has no recurrent state and no draft head

    def block_bytes(self, group: int) -> int: ...

    def flush(self, seq: Sequence) -> None:
        """Write whatever has been put off for its computed tokens."""

    def read_block(self, group: int, block: int, tokens: range) -> Bytes: ...

    def write_block(self, group: int, block: int, data: Bytes) -> None: ...

    def copy_block(self, source: int, target: int) -> None:
        """Within the first group."""

    def read_state(self, slot: int, committed: int, end: int) -> Bytes: ...

    def write_state(self, slot: int, committed: int, end: int, data: Bytes) -> None: ...

    def add_slot(self) -> int | None:
        """A further one, if there is memory for it. Slot 0 is there from the start."""

    def drop_slot(self, slot: int) -> None: ...
