"""Measures a loaded model on random tokens, with no speculation and no reuse of a prefix."""

import statistics
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import MAX_ROLLBACK
from engine_ext.config import BLOCK_SIZE, LOOKAHEAD, SamplingParams
from engine_ext.engine import Engine
from engine_ext.errors import ContextFullError, EngineError
from engine_ext.executor.feeder import Step, decode_together

TIMED_STEPS = 4
CANDIDATES = SamplingParams().top_k  # of each token's logits, what a chat fetches from a GPU
SWEEPS, SWEPT_BYTES = 5, 4 << 30
WARMING_TOKENS, WARMING_SECONDS = 512, 10  # at most, for an expert cache to learn the routing


@dataclass(frozen=True)
class BenchResult:
    """Speeds are the median of the repeats, and include fetching the logits that sampling needs."""

    model: str
    device: str
    backend: str
    prompt_tokens: int
    gen_tokens: int
    depth: int
    window: int
    sequences: int
    prefill_tps: float | None
    decode_tps: float | None  # every token of every sequence's window counts
    stages: dict[str, dict[str, float]]  # milliseconds: for the prompt, and for one decode step
    expert_hit_rate: float | None  # the share of decode's picks whose expert was on the device
    miss_route: str | None  # where a GPU lacks experts
    warming_tokens: int  # decoded beforehand, for the expert cache
    bytes_per_step: int  # of weights that decoding one token must read
    bandwidth_gbs: float  # how fast the device reads these very weights, doing nothing else
    bandwidth_share: float | None  # how much of that a decode step reaches


def context_for(tokens: int, sequences: int) -> int:
    """The context in whose pool so many sequences of this length fit together."""
    return (
        tokens
        if sequences == 1
        else sequences * BLOCK_SIZE * -(-(tokens + LOOKAHEAD) // BLOCK_SIZE)
    )


def run_bench(
    engine: Engine,
    *,
    prompt_tokens: int = 512,
    gen_tokens: int = 128,
    depth: int = 0,
    window: int = 1,
    sequences: int = 1,
    repeats: int = 3,
) -> BenchResult:
    """Read a prompt, and decode in windows, each from `depth` tokens into a sequence.

    Decoding has so many `sequences` at once.
    """
    if not 1 <= window <= MAX_ROLLBACK:
        raise EngineError(f"A window has 1 to {MAX_ROLLBACK} tokens, not {window}.")
    gen_tokens -= gen_tokens % window
    if depth + max(prompt_tokens, gen_tokens) > engine.context:
        raise ContextFullError(depth + max(prompt_tokens, gen_tokens), engine.context)

    experts = engine.executor.experts
    experts.ranking = None  # random tokens say nothing about real use
    warming = _warm_expert_cache(engine) if gen_tokens else 0
    hit_rate = None
    speeds: dict[str, float] = {}
    stages = {}
    for phase, tokens, chunk in (("prefill", prompt_tokens, None), ("decode", gen_tokens, window)):
        if not tokens:
            continue
        with closing(_Trial(engine, depth, sequences if chunk else 1)) as trial:
            short = min(tokens, TIMED_STEPS * chunk) if chunk else tokens
            trial.run(short, chunk, timed=False)  # touches pages and compiles kernels
            steps = trial.run(short, chunk, timed=True)[1]
            stages[phase] = stage_milliseconds(engine, steps, len(steps) if chunk else 1)
            before = experts.tally()
            seconds = [trial.run(tokens, chunk, timed=False)[0] for _ in range(repeats)]
            hits, picks = np.subtract(experts.tally(), before).tolist()
            hit_rate = hits / picks if picks else 1.0 if experts.complete else None
            speeds[phase] = len(trial.feeders) * tokens / statistics.median(seconds)

    decode, step_bytes = speeds.get("decode"), sum(engine.bytes_per_token)
    bandwidths = engine.read_bandwidths(SWEPT_BYTES, SWEEPS)
    bandwidth = step_bytes / float(np.divide(engine.bytes_per_token, bandwidths).sum())
    return BenchResult(
        engine.file.name,
        engine.device.name,
        engine.device.backend,
        prompt_tokens,
        gen_tokens,
        depth,
        window,
        sequences,
        speeds.get("prefill"),
        decode,
        stages,
        hit_rate,
        " + ".join(dict.fromkeys(experts.routes)) or None,
        warming,
        step_bytes,
        bandwidth / 1e9,
        decode / (window * sequences) * step_bytes / bandwidth if decode else None,
    )


def _warm_expert_cache(engine: Engine) -> int:
    """A user's cache starts from what earlier replies taught it. Gives the tokens decoded."""
    if all(part.complete for part in engine.placement.parts):
        return 0
    tokens, seconds = 0, 0.0
    with closing(_Trial(engine, 0, 1, seed=1)) as trial:
        while tokens < WARMING_TOKENS and seconds < WARMING_SECONDS:
            seconds += trial.run(16, 1, timed=False)[0]
            tokens += 16
    return tokens


class _Trial:
    def __init__(self, engine: Engine, depth: int, sequences: int, seed: int = 0) -> None:
        self._depth, self._vocabulary = depth, engine.vocabulary
        self._random = np.random.default_rng(seed)
        with ExitStack() as stack:
            self.feeders = [stack.enter_context(closing(engine.feeder())) for _ in range(sequences)]
            self.close = stack.pop_all().close

    def run(self, tokens: int, window: int | None, *, timed: bool) -> tuple[float, list[Step]]:
        """A window wants the logits of all its tokens; a prompt, those of its last."""
        for feeder in self.feeders:
            if missing := self._depth - feeder.rewind(min(self._depth, len(feeder))):
                list(feeder.feed(self._tokens(missing)))
        size = window or tokens
        runs = [{each: self._tokens(size) for each in self.feeders} for _ in range(tokens // size)]

        began = time.perf_counter()
        if window:
            steps = [decode_together(run, CANDIDATES, timed=timed)[0] for run in runs]
        else:
            ((feeder, prompt),) = runs[0].items()
            # As in a chat, the last tokens go by themselves if the others can then skip layers.
            executor = feeder.executor
            first = (
                max(0, size - MAX_ROLLBACK)
                if executor.storing_layers < executor.graph.layers
                else 0
            )
            steps = list(feeder.feed(prompt[:first], timed=timed, with_outputs=False))
            steps += feeder.feed(prompt[first:], timed=timed)
            feeder.top_logits(steps[-1], range(steps[-1].tokens)[-1:], CANDIDATES)
        return time.perf_counter() - began, steps

    def _tokens(self, count: int) -> NDArray[np.int64]:
        return self._random.integers(0, self._vocabulary, count)


def stage_milliseconds(engine: Engine, steps: list[Step], count: int) -> dict[str, float]:
    seconds = np.sum([step.seconds for step in steps if step.seconds is not None], axis=(0, 1))
    stages = zip(engine.executor.profiler.stages, (1000 * seconds / count).tolist(), strict=True)
    return {stage: milliseconds for stage, milliseconds in stages if milliseconds}
