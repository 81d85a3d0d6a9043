"""`arclight bench`: how fast a model reads and writes."""

from argparse import Namespace
from dataclasses import asdict, replace

from app.errors import AppError
from engine_ext import BenchResult, context_for, load_engine, run_bench
from ui.cli import streams
from ui.cli.arguments import bench_options
from ui.cli.loading import model_path, options_holding


def run(arguments: Namespace) -> None:
    asked = bench_options(arguments)
    longest = max(asked["prompt_tokens"], asked["gen_tokens"])
    if not longest:
        raise AppError("There is nothing to measure: raise --prompt-tokens or --gen-tokens.")
    if 0 < asked["gen_tokens"] < asked["window"]:
        raise AppError("The reply is shorter than one window: raise --gen-tokens.")
    options = options_holding(context_for(asked["depth"] + longest, asked["sequences"]), arguments)
    with load_engine(model_path(arguments.model), replace(options, spec=0)) as engine:
        result = run_bench(engine, **asked)
    if arguments.json:
        streams.print_json(asdict(result))
    else:
        _print_for_people(result)


def _print_for_people(result: BenchResult) -> None:
    figures = [
        ("Device", f"{result.device} ({result.backend})", "{}"),
        ("Prefill", result.prefill_tps, "{:,.1f} tok/s"),
        ("Decode", result.decode_tps, "{:,.1f} tok/s"),
        ("Expert hit rate", result.expert_hit_rate, "{:.1%}"),
        ("Route of a miss", result.miss_route, "{}"),
        ("Share of the bandwidth limit", result.bandwidth_share, "{:.0%}"),
    ]
    streams.print_table(
        [(label, form.format(value)) for label, value, form in figures if value is not None]
    )
    for phase, stages in result.stages.items():
        if total := sum(stages.values()):
            rows = [(name, f"{ms:9.3f}", f"{ms / total:5.0%}") for name, ms in stages.items()]
            print()
            streams.print_table([(f"{phase.upper()} STAGE", "MS".rjust(9), "SHARE"), *rows])
