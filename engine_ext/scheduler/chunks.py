"""Where a prompt's chunks end.

A chunk's length changes its arithmetic. So the ends depend on the prompt and on its cached prefix,
and never on the company; and a sequence that has to be computed again meets the same ones.
"""

from bisect import bisect_right
from itertools import pairwise

import numpy as np

from engine_ext._native import MAX_ROLLBACK
from engine_ext.kv.entry import MIN_TOKENS
from engine_ext.kv.prefix_cache import Hit
from engine_ext.sequence import Sequence

LONG_MESSAGE, MAX_LONG_MESSAGES = 512, 3  # tokens; and how many get a checkpoint


class Chunks:
    """The prompt's last tokens are decoded, so that a later prompt can roll any of them back.

    Only an image that is longer than a chunk is cut, since its tokens may see each other.
    """

    def __init__(self, seq: Sequence, hit: Hit, chunk: int, *, stateful: bool) -> None:
        self._seq, self._chunk = seq, chunk
        self.prefill_end = max(hit.length, seq.num_prompt_tokens - MAX_ROLLBACK)
        if image := seq.image_cut_at(self.prefill_end):
            self.prefill_end = min(image.end, seq.num_prompt_tokens - 1)
        self.checkpoints: list[int] = []
        if stateful:
            parting = [hit.shared] if hit.shared >= hit.length + MIN_TOKENS else []
            places = (at for at in (*_turns(seq), *parting) if not seq.image_cut_at(at))
            self.checkpoints = sorted({at for at in places if hit.length <= at < self.prefill_end})
        self._stops = [hit.length]
        for stop in (*self.checkpoints, self.prefill_end):
            while self._stops[-1] < stop:
                self._stops.append(self._end_up_to(self._stops[-1], stop))

    def end_after(self, start: int) -> int | None:
        """Of the chunk that begins at `start`. None if only decoding is left."""
        if start >= self.prefill_end:
            return None
        return self._end_up_to(start, self._stops[bisect_right(self._stops, start)])

    def start_before(self, length: int) -> int:
        """The last place up to `length` from which the same runs follow as did at first."""
        if not self._stops[0] <= length < self.prefill_end:
            return length
        return self._stops[bisect_right(self._stops, length) - 1]

    def _end_up_to(self, start: int, stop: int) -> int:
        end = min(start + self._chunk, stop)
        image = self._seq.image_cut_at(end)
        return image.start if image and image.start > start else end


def _turns(seq: Sequence) -> list[int]:
    """Where later prompts may part from this one: after its first message, and before its last.

    Also after the latest long ones between, which may be files that a client puts before the talk.
    """
    prompt = seq.token_ids[: seq.num_prompt_tokens]
    end_ids = seq.request.end_ids | seq.request.question_end_ids
    ends = np.flatnonzero(np.isin(prompt, list(end_ids))).tolist()
    long = [end for start, end in pairwise(ends[:-2]) if end - start >= LONG_MESSAGE]
    return [end for end in ends[:1] + long[-MAX_LONG_MESSAGES:] + ends[-2:-1] if end >= MIN_TOKENS]
