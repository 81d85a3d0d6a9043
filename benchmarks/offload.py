"""Measures decode and prefill for each placement that docs/memory.md gives a figure for.

    python benchmarks/synth_flash_next.py full.gguf
    python -m benchmarks.offload full.gguf --device cuda:0
    python -m benchmarks.offload full.gguf --device cuda:0 --cases 24gb 12gb-cpu

Each case loads the model afresh and prints one line of JSON. All are without speculation.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from engine_ext.bench import run_bench
from engine_ext.config import EngineOptions
from engine_ext.load import load_engine

CACHES = {"24gb": 16900, "12gb": 6340}  # MiB that such a card has left for Flash-Next's experts
CASES: dict[str, dict[str, Any]] = {
    "resident": {},
    "split": {},
    **{name: {"expert_cache_mib": size} for name, size in CACHES.items()},
    "12gb-32ram": {"expert_cache_mib": CACHES["12gb"], "ram_limit_mib": 25800},
    **{
        f"{name}-{route}": {"expert_cache_mib": size, "miss_route": route}
        for name, size in CACHES.items()
        for route in ("mirror", "cpu", "both")
    },
}


def measure(case: str, arguments: argparse.Namespace) -> dict[str, object]:
    device = arguments.pair if case == "split" else arguments.device
    context = max(16, arguments.prompt_tokens, arguments.gen_tokens)
    options = EngineOptions(
        device=device, threads=arguments.threads, context=context, spec=0, **CASES[case]
    )
    began = time.perf_counter()
    with load_engine(arguments.model, options) as engine:
        load_seconds = time.perf_counter() - began
        result = run_bench(
            engine,
            prompt_tokens=arguments.prompt_tokens,
            gen_tokens=arguments.gen_tokens,
            repeats=arguments.repeats,
        )
        experts = engine.executor.experts
        return {
            "case": case,
            "decode_tps": result.decode_tps,
            "prefill_tps": result.prefill_tps,
            "hit_rate": result.expert_hit_rate,
            "route": result.miss_route,
            "microseconds_an_expert": [
                {way: round(1e6 * seconds, 1) for way, seconds in vars(costs).items()}
                for costs in experts.costs
            ],
            "swapped": sum(cache.adaptation.swapped for cache in experts.caches),
            "load_seconds": round(load_seconds, 1),
            "plan": engine.placement.summary,
            "stage_milliseconds": {
                phase: {stage: round(ms, 2) for stage, ms in stages.items()}
                for phase, stages in result.stages.items()
            },
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--pair", default="cuda:0,0", help="for the split")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES)[:5])
    parser.add_argument("--threads", type=int, default=8)
    parser.add_argument("--prompt-tokens", type=int, default=4096)
    parser.add_argument("--gen-tokens", type=int, default=128)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for case in arguments.cases:
        print(json.dumps(measure(case, arguments)), flush=True)


if __name__ == "__main__":
    main()
