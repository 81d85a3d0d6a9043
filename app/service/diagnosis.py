"""The report to attach to a bug: the doctor's findings and a model's speed. It holds no prompts."""

from collections.abc import Callable
from pathlib import Path

from app.hardware import hardware_sources
from app.paths import device_records
from engine_ext import (
    BenchResult,
    Cancel,
    CancelledError,
    EngineError,
    EngineOptions,
    as_text,
    examine,
    load_engine,
    run_bench,
)
from monitor.sources import raw_readings
from monitor.words import describe_raw

_PROMPT_TOKENS, _REPLY_TOKENS = 128, 32  # short, since a measurement cannot be cancelled
_DOCTORS_SHARE = 0.8


def diagnose(
    model: Path | None,
    options: EngineOptions,
    progress: Callable[[float, str], None],
    cancel: Cancel,
) -> str:
    progress(0, "Looking for devices")
    found = examine(
        device_records(), lambda step, done: progress(done * _DOCTORS_SHARE, step), cancel
    )
    report = "\n\n".join([as_text(found), describe_raw(raw_readings(hardware_sources()))])
    if model is None:
        return report
    progress(_DOCTORS_SHARE, "Measuring the model")
    try:
        with load_engine(model, options, cancel=cancel, records=device_records()) as engine:
            if cancel.is_set():
                raise CancelledError
            prompt, reply = min(_PROMPT_TOKENS, engine.context), min(_REPLY_TOKENS, engine.context)
            lines = _describe(run_bench(engine, prompt_tokens=prompt, gen_tokens=reply))
    except EngineError as error:  # the doctor's findings matter all the more
        lines = [str(error)]
    return "\n".join([report, "", f"Speed of {model.name}", *(f"  {x}" for x in lines)])


def _describe(result: BenchResult) -> list[str]:
    rows = [
        ("Device", f"{result.device} ({result.backend})"),
        ("Prefill", f"{result.prefill_tps:,.1f} tok/s over {result.prompt_tokens} tokens"),
        ("Decode", f"{result.decode_tps:,.1f} tok/s over {result.gen_tokens} tokens"),
        *((f"  {stage}", f"{ms:.3f} ms") for stage, ms in result.stages["decode"].items() if ms),
    ]
    return [f"{label:<20}{value}" for label, value in rows]
