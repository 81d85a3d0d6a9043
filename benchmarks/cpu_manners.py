"""What a model on the processor is like to live with: its start, its RAM, stopping it, and sharing.

    python -m benchmarks.cpu_manners MODEL.gguf [--threads N] [--only start|cancel|idle|neighbour]

start      seconds from the start of `arclight chat` to its first word, with the file cached, and
           its peak RAM beside the size of the weights
cancel     the longest wait for a reply to end after a cancel, in a long prompt and while decoding
idle       processor time that a loaded model uses while it has nothing to do
neighbour  speed alone, and beside another program that keeps one core busy
"""

import argparse
import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from engine_ext._native import Cancel
from engine_ext.bench import run_bench
from engine_ext.config import EngineOptions
from engine_ext.devices.threads import default_threads
from engine_ext.engine import Engine
from engine_ext.events import Finished
from engine_ext.load import load_engine
from engine_ext.request import Request

STARTS = 5
CANCELS = 8
IDLE_SECONDS = 2
RANDOM = np.random.default_rng(0)


def start(path: Path, threads: int) -> None:
    command = [sys.executable, "-P", "-m", "ui.cli", "chat", str(path), "--device", "cpu"]
    command += ["--threads", str(threads), "--prompt", "Why is the sky blue?", "--max-tokens", "16"]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each start would compile the program
    _run_chat(command)  # brings the files into the cache
    seconds, peaks = zip(*(_run_chat(command) for _ in range(STARTS)), strict=True)
    size = path.stat().st_size
    print(f"First word: {statistics.median(seconds):.2f} s (at most {max(seconds):.2f} s)")
    print(f"Peak RAM: {max(peaks) / 1e6:,.0f} MB, {max(peaks) / size:.2f} times the file")


def _run_chat(command: list[str]) -> tuple[float, int]:
    """The seconds to the first byte of the reply, and the most RAM that all its processes held."""
    began, samples = time.perf_counter(), [0]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as chat:

        def sample() -> None:
            while chat.poll() is None:
                with suppress(psutil.Error):
                    family = [chat, *chat.children(recursive=True)]
                    samples.append(sum(each.memory_info().rss for each in family))
                time.sleep(0.05)

        sampler = threading.Thread(target=sample)
        sampler.start()
        if not chat.stdout.read(1):
            sys.exit("arclight chat gave no reply.")
        seconds = time.perf_counter() - began
        chat.stdout.read()
        sampler.join()
    return seconds, max(samples)


def cancel(engine: Engine) -> None:
    for phase, tokens in (("a prompt", engine.context - 1), ("decoding", 8)):
        waits = [_wait_after_cancel(engine, tokens) for _ in range(CANCELS)]
        print(f"Cancelling in {phase}: at most {1000 * max(waits):.1f} ms")


def _wait_after_cancel(engine: Engine, tokens: int) -> float:
    flag, cancelled_at = Cancel(), []

    def press_stop() -> None:
        cancelled_at.append(time.perf_counter())
        flag.set()

    timer = threading.Timer(RANDOM.uniform(0.1, 0.6), press_stop)
    timer.start()
    reason = None
    while reason != "cancelled":  # a reply may end by itself first
        *_, last = engine.generate(Request(_prompt(engine, tokens)), flag)
        assert isinstance(last, Finished)
        reason = last.reason
    return time.perf_counter() - cancelled_at[0]


def idle(engine: Engine) -> None:
    _speeds(engine)
    used = time.process_time()
    time.sleep(IDLE_SECONDS)
    print(f"Idle: {(time.process_time() - used) / IDLE_SECONDS:.2%} of a core")


def neighbour(engine: Engine, threads: int) -> None:
    alone = np.median([_speeds(engine) for _ in range(3)], axis=0)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            beside = np.median([_speeds(engine) for _ in range(3)], axis=0)
        finally:
            busy.kill()
    fair = min(1, (psutil.cpu_count() or 1) / (threads + 1))
    for phase, before, after in zip(("Prefill", "Decode"), alone, beside, strict=True):
        print(
            f"{phase} beside a busy program: {after:.0f} of {before:.0f} tok/s, "
            f"{after / before:.0%}; an even share is {fair:.0%}"
        )


def _speeds(engine: Engine) -> tuple[float, float]:
    """Of prefill and of decode."""
    result = run_bench(engine, prompt_tokens=256, gen_tokens=64, repeats=1)
    assert result.prefill_tps is not None
    assert result.decode_tps is not None
    return result.prefill_tps, result.decode_tps


def _prompt(engine: Engine, tokens: int) -> list[int]:
    return [int(token) for token in RANDOM.integers(100, engine.vocabulary, tokens)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--threads", type=int, default=default_threads())
    parser.add_argument("--only", choices=("start", "cancel", "idle", "neighbour"))
    args = parser.parse_args()

    if args.only in (None, "start"):
        start(args.model, args.threads)
    options = EngineOptions(device="cpu", threads=args.threads, context=4096, spec=0)
    with load_engine(args.model, options) as engine:
        if args.only in (None, "cancel"):
            cancel(engine)
        if args.only in (None, "idle"):
            idle(engine)
        if args.only in (None, "neighbour"):
            neighbour(engine, args.threads)


if __name__ == "__main__":
    main()
