"""The doctor's short form: before a model runs on a GPU, the kernels that it needs are checked."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine_ext._native import Cancel
from engine_ext.config import EngineOptions
from engine_ext.devices import SAFE_PATHS, DeviceInfo, FastPaths, choose_device
from engine_ext.doctor.examination import VARIANTS, Examination, Progress, canceller
from engine_ext.doctor.findings import OPENING, Findings, Outcome
from engine_ext.doctor.specimens import checks_for
from engine_ext.errors import DeviceError
from engine_ext.executor.feeder import Feeder
from engine_ext.placement.planner import kv_type
from engine_ext.weights.model_file import ModelFile

_PROMPT_TOKENS = 64  # enough for the matrix path
_OLDER_ADAPTER = {"SYCL_UR_USE_LEVEL_ZERO_V2": "0"}  # the newer one has been seen to deadlock


def prepare_device(
    options: EngineOptions,
    file: ModelFile,
    records: Path | None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
    device: DeviceInfo | None = None,
) -> tuple[DeviceInfo, FastPaths]:
    """The device to open, and how. With no folder for `records`, nothing is checked."""
    device = device or choose_device(options.device, canceller(cancel))
    safe = options.fast_paths == "off"
    if safe and "Level Zero" in device.backend:
        device = replace(device, environment={**device.environment, **_OLDER_ADAPTER})
    if device.family == "cpu" or records is None:
        return device, SAFE_PATHS if safe else FastPaths()

    findings = Findings(device, records)
    findings.load()
    checks = checks_for(file, kv_type(options, [device]))
    examination = Examination(device, findings, checks, progress, cancel)
    examination.expect(passes=2)
    if faults := examination.plain_faults():
        failure = explain_failure(device, faults)
        if options.device.strip().lower() != "auto":
            raise DeviceError(failure)
        warnings = (failure, "The model runs on the processor instead.")
        return replace(choose_device("cpu"), warnings=warnings), FastPaths()
    paths = SAFE_PATHS if safe else FastPaths()
    if not safe and device.kind != "cpu":  # the SYCL CPU device would take minutes to be timed
        paths = examination.fastest_sound_paths()
    news = switched_off(device, examination) if examination.has_run else []
    return replace(device, warnings=(*device.warnings, *news, *unstored(findings))), paths


def compile_kernels(feeder: Feeder, progress: Progress, cancel: Cancel) -> None:
    """A SYCL driver compiles a kernel at its first launch. Better now than during a reply."""
    config = feeder.executor.graph.config
    runs = (min(_PROMPT_TOKENS, config.chunk, config.context - 1), 1)
    for done, tokens in enumerate(runs):
        progress("Compiling this model's GPU kernels", done / len(runs))
        # A timed run launches op by op, and so can be cancelled between two kernels.
        (step,) = feeder.feed(np.zeros(tokens, np.int64), cancel, timed=True)
        feeder.top_logits(step, range(1), best=1)


def explain_failure(device: DeviceInfo, faults: dict[str, Outcome]) -> str:
    task, outcome = next(iter(faults.items()))
    remedy = "close other programs that use it" if outcome.refused else "update its driver"
    return (
        f"{device.name} failed its self-test, as {_subject(task)} {outcome.fault}: "
        f"{remedy} and run `arclight doctor`, or choose another device."
    )


def switched_off(device: DeviceInfo, examination: Examination) -> list[str]:
    """A sentence for each fast path that is broken. One that the device lacks is no news."""
    sentences = []
    for variant in VARIANTS:
        if variant in examination.clashing:
            cause = "it fails together with the other fast paths"
        elif (fault := examination.fault_of(variant)) and not lacks(*fault):
            cause = f"{_subject(fault[0])} {fault[1].fault}"
        else:
            continue
        sentences.append(
            f"{device.name} runs without its {variant.name}, because {cause}: "
            "after a driver update, Arclight tries it again."
        )
    return sentences


def lacks(task: str, outcome: Outcome) -> bool:
    """Whether a fault only means that the device does not have the fast path."""
    return task == OPENING and outcome.refused


def unstored(findings: Findings) -> list[str]:
    if (error := findings.storage_fault) is None:
        return []
    return [
        f"The self-test's results cannot be stored ({error.strerror}), so it will run again: "
        f"check the disk and the permissions of {error.filename}."
    ]


def _subject(task: str) -> str:
    return "opening it" if task == OPENING else f"the test of {task}"
