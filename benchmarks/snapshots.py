"""How much sooner a long conversation goes on from its snapshot than by being read again.

    python -m benchmarks.snapshots MODEL.gguf [--tokens 4000] [--device cuda]

Each figure is the time to the first token, after another conversation has taken the caches. For
the restart, the files are first dropped from the system's cache, where it allows that.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.engine import Engine
from engine_ext.events import Finished
from engine_ext.load import load_engine
from engine_ext.request import Request


def first_token_seconds(engine: Engine, prompt: list[int], owner: str) -> float:
    *_, finished = engine.generate(Request(prompt, SamplingParams(max_tokens=1), owner=owner))
    assert isinstance(finished, Finished)
    engine.on_idle()
    return finished.first_token_seconds or 0


def drop_from_cache(folder: Path) -> None:
    if sys.platform == "linux":
        for path in folder.glob("*/*"):
            with path.open("rb") as file:
                os.fsync(file)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--tokens", type=int, default=4000)
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    options = EngineOptions(device=given.device, context=given.tokens + 256, parallel=1)
    long, other, more = (
        np.random.default_rng(count).integers(0, 30000, count).tolist()
        for count in (given.tokens, given.tokens + 100, 20)
    )
    with tempfile.TemporaryDirectory() as scratch:
        with load_engine(given.model, options, snapshots=Path(scratch)) as engine:
            reading = first_token_seconds(engine, long, "long")
            first_token_seconds(engine, other, "other")
            returns = {"From RAM": first_token_seconds(engine, long + more, "long")}
        drop_from_cache(Path(scratch))
        with load_engine(given.model, options, snapshots=Path(scratch)) as engine:
            returns["After a restart"] = first_token_seconds(engine, long + more + more, "long")
    print(f"Reading {given.tokens:,} tokens: {reading:.2f} s")
    for name, seconds in returns.items():
        print(
            f"{name}, with {len(more)} more: {seconds:.3f} s, {reading / seconds:.0f} times sooner"
        )


if __name__ == "__main__":
    main()
