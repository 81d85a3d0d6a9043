"""A model's raw output for given tokens, to compare with another engine's."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from engine_ext._native import MAX_DECODE_TOKENS, Cancel
from engine_ext.devices.profiler import Floats
from engine_ext.engine import Engine
from engine_ext.errors import CancelledError, EngineError, NotANumberError
from engine_ext.executor.assistant_head import AssistantHead
from engine_ext.request import Ids, PromptImage
from engine_ext.sequence import check_prompt


def all_logits(
    engine: Engine,
    tokens: Ids | list[int],
    chunk: int | None = None,
    images: Sequence[PromptImage] = (),
) -> Floats:
    """[tokens, vocabulary], from a fresh sequence fed up to `chunk` tokens at a time."""
    check_prompt(tokens, engine.context, engine.vocabulary)
    logits = np.empty((len(tokens), engine.vocabulary), np.float32)
    with closing(engine.feeder(images)) as feeder:
        for step in feeder.feed(np.asarray(tokens), chunk=chunk):
            rows = feeder.logits(step, out=logits[len(feeder) - step.tokens : len(feeder)])
            if not all(np.isfinite(row).all() for row in rows):
                raise NotANumberError
    return logits


def logit_rows(engine: Engine, tokens: Ids | list[int], cancel: Cancel) -> Iterator[Floats]:
    """The rows of `all_logits` one by one, for more than memory would hold."""
    check_prompt(tokens, engine.context, engine.vocabulary)
    with closing(engine.feeder(())) as feeder:
        for step in feeder.feed(np.asarray(tokens), cancel):
            for first in range(0, step.tokens, MAX_DECODE_TOKENS):
                if cancel.is_set():
                    raise CancelledError
                rows = range(first, min(first + MAX_DECODE_TOKENS, step.tokens))
                if not np.isfinite(logits := feeder.top_logits(step, rows, None).values).all():
                    raise NotANumberError
                yield from logits


def draft_logits(
    engine: Engine,
    tokens: Ids | list[int],
    chunk: int | None = None,
    images: Sequence[PromptImage] = (),
) -> Floats:
    """[tokens - 1, vocabulary]: row t is the draft head's guess at token t + 2."""
    if not (head := engine.executor.draft):
        raise EngineError(f"{engine.file.path.name} has no draft head: name one with --mtp.")
    check_prompt(tokens, engine.context, engine.vocabulary)
    rows = [np.empty((0, engine.vocabulary), np.float32)]
    with closing(engine.feeder(images)) as feeder:
        if isinstance(head, AssistantHead):  # it needs the KV that a longer chunk would free
            feeder.seq.token_ids[: len(tokens)] = tokens
            tokens, chunk = tokens[:-1], min(chunk or MAX_DECODE_TOKENS, MAX_DECODE_TOKENS)
        for _ in feeder.feed(np.asarray(tokens), chunk=chunk, fill_drafts=False):
            rows += head.logits(feeder.seq)
    return np.concatenate(rows)
