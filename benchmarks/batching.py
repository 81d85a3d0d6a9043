"""Sends several requests to one engine at once, through its scheduler and samplers.

    python benchmarks/batching.py MODEL.gguf [--device cuda] [--peer path/to/llama-batched-bench]

The first table has the tokens a second of all sequences together, while all of them decode. Then a
long prompt arrives during a reply, and last a request that shares its start with a running one.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1]))

from engine_ext import Engine, EngineOptions, Finished, Request, SamplingParams, load_engine
from engine_ext.events import Sampled

PROMPT, REPLY, SHARED, TAIL = 512, 128, 2000, 40
END = 0
RANDOM = np.random.default_rng(0)


def request(engine: Engine, tokens: int, reply: int, start: Request | None = None) -> Request:
    own = RANDOM.integers(END + 1, engine.vocabulary, tokens).tolist()
    prompt = [*start.token_ids[:SHARED], *own] if start else own
    return Request(prompt, SamplingParams(temperature=0, max_tokens=reply))


def decode_tps(engine: Engine, sequences: int) -> float:
    """The early ones write more, so that all are there until the last has its `REPLY` tokens."""
    ids = [engine.add(request(engine, PROMPT, 8 * REPLY)) for _ in range(sequences)]
    counts, marks = Counter[int](), []
    for goal in 4, 4 + REPLY:
        while min(counts[id] for id in ids) < goal:
            counts.update(id for id, event in engine.step() if isinstance(event, Sampled))
        marks.append((counts.total(), time.perf_counter()))
    for id in ids:
        engine.abort(id)
    engine.step()
    (first, began), (last, ended) = marks
    return (last - first) / (ended - began)


def peer_tps(peer: Path, model: Path, counts: list[int]) -> list[float]:
    command = f"-fa 1 -b 4096 -ub 2048 -c {1024 * max(counts)} -npp {PROMPT} -ntg {REPLY}".split()
    command += ["-npl", ",".join(map(str, counts)), "--output-format", "jsonl", "-m", str(model)]
    lines = subprocess.run([peer, *command], capture_output=True, text=True, check=True).stdout
    return [json.loads(line)["speed_tg"] for line in lines.splitlines() if line.startswith("{")]


def beside_a_reply(engine: Engine, first: Request, second: Request) -> tuple[Finished, float]:
    """How the second ends, and the longest that the first waits for a token meanwhile."""
    running, waits = engine.add(first), []
    while not any(isinstance(event, Sampled) for _, event in engine.step()):
        pass
    newcomer, ends = engine.add(second), list[Finished]()
    while not ends:
        began = time.perf_counter()
        ends = [e for id, e in engine.step() if id == newcomer and isinstance(e, Finished)]
        waits.append(time.perf_counter() - began)
    engine.abort(running)
    engine.step()
    return ends[0], max(waits)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--sequences", type=int, nargs="+", default=[1, 4, 8])
    parser.add_argument("--long-prompt", type=int, default=4096)
    parser.add_argument("--peer", type=Path)
    args = parser.parse_args()

    peers = peer_tps(args.peer, args.model, args.sequences) if args.peer else []
    options = EngineOptions(device=args.device, context=16384, spec=0, parallel=64)
    with load_engine(args.model, options) as engine:
        print("| Sequences | tok/s in all | llama.cpp |\n|--:|--:|--:|")
        for count, peer in zip(args.sequences, peers or [0] * len(args.sequences), strict=True):
            speed = np.median([decode_tps(engine, count) for _ in range(3)])
            print(f"| {count} | {speed:,.0f} | {f'{peer:,.0f}' if peer else 'not run'} |")
        reply, document = request(engine, TAIL, 4096), request(engine, args.long_prompt, 1)
        _, wait = beside_a_reply(engine, reply, document)
        print(
            f"\nBeside a prompt of {args.long_prompt:,}, a token waits up to {1000 * wait:.0f} ms."
        )
        first = replace(request(engine, SHARED + TAIL, 4096), end_ids=frozenset({END}))
        first.token_ids[SHARED] = END  # a system prompt's, before which recurrent state is kept
        second, _ = beside_a_reply(engine, first, request(engine, TAIL, 1, first))
        read = second.prompt_tokens - second.reused_tokens
        print(f"Of {second.prompt_tokens:,} tokens that share {SHARED:,}, {read:,} are read.")


if __name__ == "__main__":
    main()
