"""Fills a long context with random tokens, or soaks the engine in long prompts.

    python -m benchmarks.long_context fill MODEL.gguf --device cuda --vram-limit-mib 31000
    python -m benchmarks.long_context soak CODER.gguf --device cuda:0,0 --kv-resident 32768

`fill` gives the speeds near the start and at the end. `soak` reads one very long prompt and then
twenty others, and gives the longest step and the memory after each. Other flags are the engine's.
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from engine_ext.bench import CANDIDATES, stage_milliseconds
from engine_ext.config import EngineOptions
from engine_ext.engine import Engine
from engine_ext.load import load_engine
from engine_ext.request import Ids
from ui.cli.arguments import engine_options, parse

DECODED = 256
SETTLING = 3  # times that many tokens, for the expert cache to learn the routing
USUAL_DEPTH = 32768
FEWEST = 4096


class Reader:
    def __init__(self, engine: Engine) -> None:
        self.longest_step = 0.0
        self.feeder, self._engine = engine.feeder(), engine
        self._random = np.random.default_rng(0)

    def speed(self, tokens: int, at_once: int) -> float:
        """Feed more tokens, taking the logits after each `at_once` of them."""
        feeder, began = self.feeder, time.perf_counter()
        last = began
        for run in np.split(self._tokens(tokens), tokens // at_once):
            for step in feeder.feed(run):  # noqa: B007
                self.longest_step = max(self.longest_step, time.perf_counter() - last)
                last = time.perf_counter()
            logits = feeder.top_logits(step, range(step.tokens)[-1:], CANDIDATES)
            if not np.isfinite(logits.values.max()):
                sys.exit(f"The logits after {len(feeder):,} tokens are not finite.")
        return tokens / (time.perf_counter() - began)

    def read(self, tokens: int) -> float:
        return self.speed(tokens, tokens)

    def decode(self) -> float:
        return self.speed(DECODED, 1)

    def profile(self, tokens: int) -> None:
        """Feed more tokens, and print the milliseconds of each stage."""
        feeder = self.feeder
        steps = list(feeder.feed(self._tokens(tokens), timed=True))
        stages = stage_milliseconds(self._engine, steps, 1).items()
        listed = ", ".join(f"{stage} {milliseconds:.2f}" for stage, milliseconds in stages)
        print(f"{tokens:,} up to {len(feeder):,}: {listed}", flush=True)

    def _tokens(self, count: int) -> Ids:
        return self._random.integers(0, self._engine.vocabulary, count)


def fill(engine: Engine, tokens: int) -> None:
    """Prefill is timed over the last two chunks before each depth."""
    reader = Reader(engine)
    feeder = reader.feeder
    reader.read(min(tokens, 8192))  # compiles kernels
    for _ in range(SETTLING):
        reader.decode()
    feeder.rewind(0)
    reader.read(512)
    short, speeds = reader.decode(), []
    reader.profile(1)
    for depth in min(USUAL_DEPTH, tokens // 2), tokens:
        timed = min(8192, depth // 4)
        reader.read(depth - timed - timed // 2 - len(feeder))
        reader.profile(timed // 2)
        speeds.append(reader.read(timed))
    deep = reader.decode()
    reader.profile(1)
    print(f"Decode: {short:.1f} tok/s at the start, {deep:.1f} at {tokens:,}: {deep / short:.0%}")
    usual, last = speeds
    print(f"Prefill: {usual:,.0f} tok/s at 32K, {last:,.0f} at the end: {last / usual:.0%}")


def soak(engine: Engine, tokens: int) -> None:
    reader = Reader(engine)
    for length in [tokens, *[tokens * 13 // 148] * 20]:
        reader.feeder.rewind(0)
        reader.longest_step = 0
        prefill, decode = reader.read(length), reader.speed(32, 1)
        free = [each.arena.device.free_bytes() >> 20 for each in engine.executor.runners]
        print(
            f"{length:7,} tokens at {prefill:6,.0f} tok/s, decode {decode:5.1f}; longest step "
            f"{reader.longest_step:.2f} s; RAM {psutil.Process().memory_info().rss >> 20:,} MiB, "
            f"free VRAM {free} MiB",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    measures = {"fill": (fill, 261_120), "soak": (soak, 148_000)}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("model", type=Path)
    parser.add_argument("--tokens", type=int)
    given, flags = parser.parse_known_args()
    measure, usual = measures[given.measure]
    tokens = given.tokens or usual
    if tokens < FEWEST:
        parser.error(f"--tokens must be at least {FEWEST}")
    options = EngineOptions(**engine_options(parse(flags)))
    with load_engine(given.model, replace(options, context=tokens + 1024, spec=0)) as engine:
        print(engine.placement.summary)
        measure(engine, tokens)


if __name__ == "__main__":
    main()
