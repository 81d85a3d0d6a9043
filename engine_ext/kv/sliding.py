"""The KV blocks of layers with a sliding window. Each sequence has its own, and frees the old."""

from engine_ext.config import LOOKAHEAD, EngineConfig
from engine_ext.kv.block_pool import BlockPool
from engine_ext.sequence import RELEASED, BlockTable


class SlidingGroup:
    def __init__(self, config: EngineConfig, window: int) -> None:
        self.pool = BlockPool(config.num_blocks(window))
        self._config, self._window = config, window

    def needed(self, committed: int, end: int) -> range:
        """Which blocks of a sequence the tokens after the committed ones may attend to."""
        first = max(0, committed + 1 - self._window) // self._config.block_size
        return range(first, self._config.blocks_for(end))

    def peak(self, tokens: int) -> int:
        """The most blocks that a sequence holds while it reads so many tokens."""
        config = self._config
        reading = config.window_blocks(self._window) + config.blocks_for(config.chunk)
        return min(config.blocks_for(min(tokens + LOOKAHEAD, config.context)), reading)

    def allocate(self, blocks: range) -> BlockTable:
        """The pool must have room."""
        fresh = self.pool.allocate(len(blocks))
        assert fresh is not None
        return (RELEASED,) * blocks.start + tuple(fresh)

    def slide(self, table: BlockTable, committed: int) -> BlockTable:
        first = self.needed(committed, committed).start
        if first == 0 or table[first - 1] == RELEASED:
            return table
        self.release(table[:first])
        return (RELEASED,) * first + table[first:]

    def release(self, table: BlockTable) -> None:
        self.pool.release(block for block in table if block != RELEASED)
