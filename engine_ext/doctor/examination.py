"""Decides which fast paths a device gets. What is already known is not tried again."""

import tempfile
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from typing import Any

from engine_ext._native import Cancel
from engine_ext.children import ChildError, Message, converse
from engine_ext.devices import SAFE_PATHS, DeviceInfo, FastPaths
from engine_ext.doctor.findings import MEMORY, OPENING, TIMING, Findings, Outcome
from engine_ext.errors import CancelledError

PATIENCE_SECONDS = 300.0  # for one task. Compiling all the kernels can take a driver a minute.
WORTHWHILE = 0.98  # a path must take less than this share of the plain one's time

Progress = Callable[[str, float], None]  # what is being done, and the share that is done
Tick = Callable[[], None]


@dataclass(frozen=True)
class Variant:
    """The safe paths with one change, and the time that it is meant to shorten."""

    name: str
    field: str
    value: int
    figure: str

    def on_top_of(self, paths: FastPaths) -> FastPaths:
        change: dict[str, Any] = {self.field: self.value}
        return replace(paths, **change)

    @property
    def paths(self) -> FastPaths:
        return self.on_top_of(SAFE_PATHS)


VARIANTS = (  # the likeliest to spoil a combination first
    Variant("command graphs", "graphs", True, "decode_ms"),
    Variant("work-group shape 1", "shape", 1, "decode_ms"),
    Variant("work-group shape 2", "shape", 2, "decode_ms"),
    Variant("matrix path", "matrix", True, "prefill_ms"),
)


def canceller(cancel: Cancel | None) -> Tick:
    def tick() -> None:
        if cancel and cancel.is_set():
            raise CancelledError

    return tick


def run_trials(
    device: DeviceInfo, paths: FastPaths, tasks: Sequence[str], tick: Tick
) -> Generator[Message, None, None]:
    with tempfile.TemporaryDirectory(prefix="arclight-", ignore_cleanup_errors=True) as folder:
        request = {"device": asdict(device), "paths": vars(paths), "tasks": tasks, "folder": folder}
        yield from converse(
            "engine_ext.doctor.trials",
            request,
            timeout=PATIENCE_SECONDS,
            environment=device.environment,
            tick=tick,
        )


class Examination:
    def __init__(
        self,
        device: DeviceInfo,
        findings: Findings,
        checks: Sequence[str],
        progress: Progress | None,
        cancel: Cancel | None,
    ) -> None:
        self.findings = findings
        self.clashing: list[Variant] = []  # sound alone, but not with the others
        self._gainless: list[Variant] = []  # faster alone, but not with graphs
        self.has_run = False
        self._device, self._checks = device, list(checks)
        self._progress, self._tick = progress, canceller(cancel)
        self._done, self._expected = 0, 1

    def expect(self, passes: int) -> None:
        """For the progress: about how many times the checks will be gone through."""
        self._expected = passes * (len(self._checks) + 1) + 2 * len(VARIANTS) + 2

    def plain_faults(self, *, thorough: bool = False) -> dict[str, Outcome]:
        """The tasks that fail with every fast path off. Later trials leave those checks out."""
        known = self.findings.of(SAFE_PATHS)
        for task in [task for task, outcome in known.items() if outcome.refused]:
            del known[task]  # another program may have held the memory
        tasks = [MEMORY, *self._checks]
        self._run(SAFE_PATHS, tasks, go_on=thorough)
        faults = {t: known[t] for t in (OPENING, *tasks) if t in known and known[t].fault}
        self._checks = [check for check in self._checks if check not in faults]
        return faults

    def fastest_sound_paths(self, *, thorough: bool = False) -> FastPaths:
        """Unless `thorough`, a path is checked only if it is chosen."""
        if not self._run(SAFE_PATHS, [TIMING]):
            return SAFE_PATHS
        for variant in VARIANTS:
            if not self.fault_of(variant):
                self._run(variant.paths, [TIMING, *(self._checks if thorough else ())])
        while parts := self._best_variants():
            chosen = SAFE_PATHS
            for part in parts:
                chosen = part.on_top_of(chosen)
            if idle := self._gainless_shape(chosen, parts):
                self._gainless.append(idle)
                continue
            if self._run(chosen, self._checks):
                return chosen
            alone = [self._run(part.paths, self._checks) for part in parts]
            if all(alone):
                self.clashing.append(parts[0])
        return SAFE_PATHS

    def fault_of(self, variant: Variant) -> tuple[str, Outcome] | None:
        """The first task that it has failed, for this model or for an earlier one."""
        return next(
            (each for each in self.findings.of(variant.paths).items() if each[1].fault), None
        )

    def milliseconds(self, paths: FastPaths, figure: str) -> float | None:
        return self.findings.of(paths).get(TIMING, Outcome()).figures.get(figure)

    def _gainless_shape(self, chosen: FastPaths, parts: list[Variant]) -> Variant | None:
        """Without graphs a step's time is mostly the host's, so a shape must prove itself again."""
        shape = next((part for part in parts if part.field == "shape"), None)
        both = replace(SAFE_PATHS, graphs=True, shape=chosen.shape)
        if not (shape and chosen.graphs and self._run(both, [TIMING])):
            return None
        plain = self.milliseconds(replace(SAFE_PATHS, graphs=True), shape.figure) or 0
        return None if (self.milliseconds(both, shape.figure) or 0) < WORTHWHILE * plain else shape

    def _best_variants(self) -> list[Variant]:
        best: dict[str, tuple[float, Variant]] = {}
        for variant in VARIANTS:
            time = self.milliseconds(variant.paths, variant.figure)
            limit = WORTHWHILE * (self.milliseconds(SAFE_PATHS, variant.figure) or 0)
            is_sound = not self.fault_of(variant) and variant not in self.clashing + self._gainless
            if is_sound and time and time < best.get(variant.field, (limit,))[0]:
                best[variant.field] = (time, variant)
        return [variant for _, variant in best.values()]

    def _run(self, paths: FastPaths, tasks: Sequence[str], *, go_on: bool = False) -> bool:
        """Whether all of them pass. After a fault, `go_on` has a new child do the rest."""
        known = self.findings.of(paths)

        def failed(*among: str) -> bool:
            return any(known[task].fault for task in among if task in known)

        while todo := [task for task in tasks if task not in known]:
            if failed(OPENING, *(() if go_on else tasks)):
                break
            self._run_child(paths, todo)
        return not failed(OPENING, *tasks)

    def _run_child(self, paths: FastPaths, tasks: list[str]) -> None:
        """Up to the first fault, after which the device may be in any state."""
        self.has_run = True
        with closing(run_trials(self._device, paths, tasks, self._tick)) as answers:
            for task in (OPENING, *tasks):
                if self._progress:
                    self._progress(_describe(paths, task), min(self._done / self._expected, 0.99))
                try:
                    outcome = _outcome(next(answers))
                except ChildError as error:
                    outcome = Outcome(str(error), refused=not error.violent)
                self._done += 1
                self.findings.of(paths)[task] = outcome
                self.findings.store()
                if outcome.fault:
                    break


def _outcome(answer: Message) -> Outcome:
    if "refusal" in answer:
        return Outcome(f"was refused ({answer['refusal'].rstrip('.')})", refused=True)
    return Outcome(answer.get("fault"), answer.get("figures", {}))


def _describe(paths: FastPaths, task: str) -> str:
    if paths != SAFE_PATHS or task == TIMING:
        return "Finding this GPU's fastest settings"
    if task in (OPENING, MEMORY):
        return "Testing the GPU's memory"
    return f"Compiling and checking GPU kernels: {task}"
