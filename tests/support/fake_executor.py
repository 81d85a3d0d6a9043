"""A model with no device. A token's KV entry is a hash of all the tokens up to it.

So a run can tell at once if a block or a slot holds anything but its own sequence's past.
"""

import numpy as np

from engine_ext._native import MAX_ROLLBACK
from engine_ext.batch import Output
from engine_ext.sequence import RELEASED

LAYERS = 3
SPOILT = -1


def hashes(tokens):
    chain = [0]
    for token in tokens:
        chain.append((chain[-1] * 1_000_003 + int(token) + 1) % (2**61 - 1))
    return chain[1:]


def next_token(tokens):
    """From so few that prompt lookup finds matches, some of them right."""
    return hashes(tokens)[-1] // 7 % 3


def continuation(prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(next_token(tokens))
    return tokens[len(prompt) :]


class FakeExecutor:
    """It is its own `KVMemory`. A slot maps each length that it can resume from to its hash."""

    def __init__(self, config, *, recurrent, windows, max_slots):
        self.windows, self.state_bytes = (0, *windows), 8 * (MAX_ROLLBACK + 1) * recurrent
        self.pools = [
            np.full((config.num_blocks(each), config.block_size), SPOILT) for each in self.windows
        ]
        self.slots = {0: {}}
        self.computed = 0
        self._size, self._max_slots = config.block_size, max_slots

    def execute(self, batch):
        spans = [*batch.decode, *filter(None, [batch.prefill])]
        assert len({span.slot for span in spans}) == len(spans)
        written = [place for span in spans for place in set(self._places(span, span.start))]
        assert len(set(written)) == len(written)

        output = Output(decode_seconds=0.01, prefill_seconds=0.06 * len(batch.prefill_layers))
        for span in batch.decode:
            assert span.length <= MAX_ROLLBACK
            self._run(span, can_roll_back=True)
            output.sampled.append(self._sample(span))
        if span := batch.prefill:
            if batch.prefill_layers.start == 0:
                self._check(span)
            self.slots[span.slot] = {}
            output.prefill_aborted = span.seq.cancel.is_set()
            if batch.prefill_layers.stop == LAYERS and not output.prefill_aborted:
                self._run(span, can_roll_back=False)
        return output

    def _places(self, span, first):
        """The group and the block of each token from `first` on."""
        for group, table in enumerate(span.tables):
            yield from ((group, table[at // self._size]) for at in range(first, span.end))

    def _check(self, span):
        chain = hashes(span.seq.token_ids[: span.start])
        for pool, table, window in zip(self.pools, span.tables, self.windows, strict=True):
            for at in range(max(0, span.start + 1 - window) if window else 0, span.start):
                assert table[at // self._size] != RELEASED
                assert pool[table[at // self._size], at % self._size] == chain[at]
        if self.state_bytes and span.start:
            assert span.committed == min(self.slots[span.slot])
            assert self.slots[span.slot][span.start] == chain[-1]

    def _run(self, span, *, can_roll_back):
        if can_roll_back:
            self._check(span)
        chain = [0, *hashes(span.seq.token_ids[: span.end])]
        for pool, table in zip(self.pools, span.tables, strict=True):
            for at in range(span.start, span.end):
                pool[table[at // self._size], at % self._size] = chain[at + 1]
        lengths = range(span.start if can_roll_back else span.end, span.end + 1)
        self.slots[span.slot] = {length: chain[length] for length in lengths}
        self.computed += span.length

    @staticmethod
    def _sample(span):
        tokens, sampled = span.seq.token_ids, []
        for length in range(span.seq.num_tokens, span.end + 1):
            sampled.append(next_token(tokens[:length]))
            if sampled[-1] != tokens[length]:
                break
        return sampled

    def block_bytes(self, _group):
        return 8 * self._size

    def flush(self, seq):
        pass

    def read_block(self, group, block, tokens):
        data = self.pools[group][block].copy()
        data[len(tokens) :] = SPOILT
        return data.view(np.uint8)

    def write_block(self, group, block, data):
        self.pools[group][block] = data.view(np.int64)

    def copy_block(self, source, target):
        self.pools[0][target] = self.pools[0][source]

    def read_state(self, slot, committed, end):
        lengths = range(committed, end + 1) if self.state_bytes else ()
        return np.array([self.slots[slot][length] for length in lengths], np.int64).view(np.uint8)

    def write_state(self, slot, committed, _end, data):
        self.slots[slot] = dict(enumerate(data.view(np.int64).tolist(), committed))

    def add_slot(self):
        if len(self.slots) >= self._max_slots:
            return None
        slot = min(set(range(self._max_slots)) - self.slots.keys())
        self.slots[slot] = {}
        return slot

    def drop_slot(self, slot):
        del self.slots[slot]
