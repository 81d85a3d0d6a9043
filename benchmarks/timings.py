"""Do the stage timings add up, and what do they cost: python -m benchmarks.timings MODEL.gguf

Timed and untimed steps take turns on random tokens, so that the machine's noise falls on both.
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from engine_ext.config import EngineOptions
from engine_ext.executor.feeder import Feeder
from engine_ext.load import load_engine
from engine_ext.scheduler.scheduler import TIMING_INTERVALS, TIMING_SHARE


def run(
    feeder: Feeder, tokens: int, timed: bool, chance: np.random.Generator
) -> tuple[float, float]:
    """The seconds of one step by the host's clock, and the sum of its stages."""
    ids = chance.integers(0, feeder.executor.graph.vocabulary, tokens)
    began = time.perf_counter()
    steps = list(feeder.feed(ids, timed=timed))
    feeder.logits(steps[-1], steps[-1].tokens - 1)
    elapsed = time.perf_counter() - began
    return elapsed, sum(float(step.seconds.sum()) for step in steps if step.seconds is not None)


def measure(feeder: Feeder, tokens: int, pairs: int) -> None:
    chance, is_prompt = np.random.default_rng(0), tokens > 1
    plain: list[tuple[float, float]] = []
    timed: list[tuple[float, float]] = []
    feeder.rewind(0)
    for _ in range(1 + pairs):  # the first pair compiles kernels and records graphs
        for is_timed, results in ((False, plain), (True, timed)):
            if is_prompt:
                feeder.rewind(0)
            results.append(run(feeder, tokens, is_timed, chance))
    step = statistics.median(elapsed for elapsed, _ in plain[1:])
    extra = statistics.median(b[0] - a[0] for a, b in zip(plain[1:], timed[1:], strict=True))
    covered = statistics.median(stages / elapsed for elapsed, stages in timed[1:])
    # Every step of a prompt is timed; those of a reply are spaced by their cost.
    pause = 0 if is_prompt else float(np.clip(extra / TIMING_SHARE, *TIMING_INTERVALS))
    print(
        f"{f'Prefill of {tokens}' if is_prompt else 'Decode'}: {step * 1000:.2f} ms a step, "
        f"{extra * 1000:+.2f} ms when timed; the stages are {covered:.1%} of a timed step; "
        f"timing costs {extra / (step + pause):.2%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--prompt-tokens", type=int, default=512)
    parser.add_argument("--expert-cache-mib", type=int)
    given = parser.parse_args()
    options = EngineOptions(
        device=given.device,
        context=max(1024, given.prompt_tokens),
        expert_cache_mib=given.expert_cache_mib,
    )
    with load_engine(given.model, options) as engine:
        print(f"{engine.file.name} on {engine.device.name}")
        feeder = engine.feeder()
        measure(feeder, given.prompt_tokens, pairs=9)
        measure(feeder, 1, pairs=100)


if __name__ == "__main__":
    main()
