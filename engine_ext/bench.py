"""Measures a loaded model on random tokens, with no speculation and no reuse of a prefix."""

import statistics
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine_ext._native import MAX_WINDOW
from engine_ext.config import SamplingParams
from engine_ext.engine import Engine
from engine_ext.errors import ContextFullError, EngineError
from engine_ext.runtime.runner import Step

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
    prefill_tps: float | None
    decode_tps: float | None  # every token of a window counts
    stages: dict[str, dict[str, float]]  # milliseconds: for the prompt, and for one decode step
    expert_hit_rate: float | None  # the share of decode's picks whose expert was on the device
    miss_route: str | None  # where a GPU lacks experts
    warming_tokens: int  # decoded beforehand, for the expert cache
    bytes_per_step: int  # of weights that decoding one token must read
    bandwidth_gbs: float  # how fast the device reads these very weights, doing nothing else
    bandwidth_share: float | None  # how much of that a decode step reaches


def run_bench(
    engine: Engine,
    *,
    prompt_tokens: int = 512,
    gen_tokens: int = 128,
    depth: int = 0,
    window: int = 1,
    repeats: int = 3,
) -> BenchResult:
    """Read a prompt, and decode in windows, each from `depth` tokens into a sequence."""
    if not 1 <= window <= MAX_WINDOW:
        raise EngineError(f"A window has 1 to {MAX_WINDOW} tokens, not {window}.")
    gen_tokens -= gen_tokens % window
    if depth + max(prompt_tokens, gen_tokens) > engine.context:
        raise ContextFullError(depth + max(prompt_tokens, gen_tokens), engine.context)

    experts = engine.sequence.runner.experts
    experts.ranking = None  # random tokens say nothing about real use
    warming = _warm_expert_cache(engine) if gen_tokens else 0
    trial, hit_rate = _Trial(engine, depth), None
    speeds: dict[str, float] = {}
    stages = {}
    for phase, tokens, chunk in (("prefill", prompt_tokens, None), ("decode", gen_tokens, window)):
        if tokens:
            short = min(tokens, TIMED_STEPS * chunk) if chunk else tokens
            trial.run(short, chunk, timed=False)  # touches pages and compiles kernels
            steps = trial.run(short, chunk, timed=True)[1]
            stages[phase] = stage_milliseconds(engine, steps, len(steps) if chunk else 1)
            before = experts.tally()
            seconds = [trial.run(tokens, chunk, timed=False)[0] for _ in range(repeats)]
            hits, picks = np.subtract(experts.tally(), before).tolist()
            hit_rate = hits / picks if picks else 1.0 if experts.complete else None
            speeds[phase] = tokens / statistics.median(seconds)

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
        speeds.get("prefill"),
        decode,
        stages,
        hit_rate,
        " + ".join(dict.fromkeys(experts.routes)) or None,
        warming,
        step_bytes,
        bandwidth / 1e9,
        decode / window * step_bytes / bandwidth if decode else None,
    )


def _warm_expert_cache(engine: Engine) -> int:
    """A user's cache starts from what earlier replies taught it. Gives the tokens decoded."""
    if all(part.complete for part in engine.placement.parts):
        return 0
    trial, tokens, seconds = _Trial(engine, 0, seed=1), 0, 0.0
    while tokens < WARMING_TOKENS and seconds < WARMING_SECONDS:
        seconds += trial.run(16, 1, timed=False)[0]
        tokens += 16
    return tokens


class _Trial:
    def __init__(self, engine: Engine, depth: int, seed: int = 0) -> None:
        self._sequence = engine.sequence
        self._depth = depth
        self._random = np.random.default_rng(seed)
        self._sequence.rewind(0)

    def run(self, tokens: int, window: int | None, *, timed: bool) -> tuple[float, list[Step]]:
        """A window wants the logits of all its tokens; a prompt, those of its last."""
        sequence = self._sequence
        if missing := self._depth - sequence.rewind(min(self._depth, len(sequence))):
            list(sequence.feed(self._tokens(missing)))
        runs = np.split(self._tokens(tokens), tokens // window if window else 1)

        steps: list[Step] = []
        began = time.perf_counter()
        for run in runs:
            steps += sequence.feed(run, timed=timed)
            wanted = window or 1
            sequence.logits(steps[-1], steps[-1].tokens - wanted, wanted, CANDIDATES)
        return time.perf_counter() - began, steps

    def _tokens(self, count: int) -> NDArray[np.int64]:
        return self._random.integers(0, self._sequence.plan.vocabulary, count)


def stage_milliseconds(engine: Engine, steps: list[Step], count: int) -> dict[str, float]:
    seconds = np.sum([step.seconds for step in steps if step.seconds is not None], axis=(0, 1))
    stages = zip(engine.sequence.stages, (1000 * seconds / count).tolist(), strict=True)
    return {stage: milliseconds for stage, milliseconds in stages if milliseconds}
