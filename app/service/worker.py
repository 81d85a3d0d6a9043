"""The work of each request. It runs on the service's thread, which owns the engine."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from app import paths
from app.service.events import (
    ChatEvent,
    Counted,
    Diagnosed,
    LastEvent,
    Loaded,
    LoadedModel,
    LoadProgress,
    Prompted,
    Resized,
    Unloaded,
)
from engine_ext import (
    ContextFullError,
    DeviceError,
    EngineError,
    EngineOptions,
    EngineStats,
    Priority,
    ReplyRequest,
    Request,
    Thinking,
    chat_template,
)

if TYPE_CHECKING:
    from engine_ext import Cancel, Engine, Event, ImageData, Position, Prompter

Report = Callable[[ChatEvent], None]
OpenEngine = Callable[[Path, EngineOptions, Report, "Cancel"], "Engine"]
# A prepared job has its answer, or else adds a request to the engine and gives its id.
Ready = LastEvent | Callable[[Report, "Cancel"], int]

_log = logging.getLogger(__name__)
_SWEPT_BYTES = 512 << 20  # more than a PC's caches hold, and a small part of a load's time


class Worker:
    """Holds at most one engine. `prompter`, `position` and the preparations are for any thread."""

    def __init__(self, open_engine: OpenEngine | None, *, is_observed: bool) -> None:
        self._open_engine = open_engine or open_real_engine
        self._is_observed = is_observed  # only then are the bandwidths worth their time
        self._engine: Engine | None = None
        self._released = False
        self._loads = 0
        self._forgotten: set[str] = set()  # since the last time that no job was left
        self.model: LoadedModel | None = None
        self.prompter: Prompter | None = None
        self.stats: EngineStats | None = None

    def load(
        self, path: Path, options: EngineOptions, name: str | None, report: Report, cancel: Cancel
    ) -> Loaded:
        self.unload()  # first, since two large models do not fit side by side
        return self._open(path, options, name, report, cancel)

    @property
    def holds_memory(self) -> bool:
        return self._engine is not None and not self._released

    @property
    def is_released(self) -> bool:
        return self._released

    @property
    def parallel(self) -> int:
        return self._engine.config.parallel if self._engine else 1

    def release(self) -> Unloaded:
        """Free the model after a fault. It stays the chosen one, and `revive` loads it again."""
        if self._engine and not self._released:
            self._released, self.stats = True, None
            _close(self._engine, save=False)
        return Unloaded()

    def revive(self, report: Report, cancel: Cancel) -> Loaded | None:
        if not (self._released and (model := self.model)):
            return None
        report(LoadProgress(0))  # at once, since the caller expects no load
        return self._open(model.path, model.options, model.name, report, cancel)

    def check_device(self) -> None:
        """For after a sleep: release the model unless its device has kept it."""
        try:
            if self._engine and not self._released:
                self._engine.check()
        except DeviceError:
            self.release()

    def position(self) -> Position | None:
        engine = self._engine
        return engine.position() if engine else None

    def unload(self) -> Unloaded:
        engine, self._engine, self.model, self.prompter = self._engine, None, None, None
        self._released, self.stats = False, None
        if engine:
            _close(engine, save=True)
        return Unloaded()

    def count(self, text: str) -> Counted:
        return Counted(len(self._loaded().tokenizer.encode(text)))

    def prepare_image(self, image: ImageData, max_tokens: int | None) -> Ready:
        engine = self._loaded()
        prompt = engine.image_prompt(image, max_tokens)
        if len(prompt.tokens) > engine.context:
            raise ContextFullError(len(prompt.tokens), engine.context)
        return lambda _report, cancel: engine.encode(prompt.images, cancel)

    def prepare_reply(self, asked: ReplyRequest, client: str) -> Ready:
        from engine_ext import OutputParser

        engine = self._loaded()
        assert self.prompter is not None
        sampling = replace(engine.recommended_sampling, **asked.sampling)
        prepared = self.prompter.prepare(asked)
        request = Request(
            prepared.prompt.tokens,
            sampling,
            end_ids=prepared.end_ids,
            question_end_ids=prepared.question_end_ids,
            constraint=prepared.constraint,
            budget=prepared.budget,
            logit_bias=prepared.logit_bias,
            logprobs=asked.logprobs,
            prompt_logprobs=asked.prompt_logprobs,
            prefill_only=asked.prefill_only,
            token_bytes=engine.tokenizer.token_bytes,
            parser=OutputParser(asked, prepared, engine.tokenizer, sampling.stop),
            priority=Priority.NORMAL if client else Priority.HIGH,
            client=client,
        )

        def add(report: Report, cancel: Cancel) -> int:
            prompt = prepared.prompt
            if prepared.cut:
                report(prepared.cut)
            if client and self.model:
                report(Prompted(prompt.tokens, bool(prompt.images), self.model.path, self._loads))
            owner = None if client or asked.conversation in self._forgotten else asked.conversation
            return engine.add(replace(request, owner=owner), cancel, prompt.images)

        return add

    def step(self) -> list[tuple[int, Event]]:
        engine = self._loaded()
        events = engine.step()
        self.stats = engine.stats
        return events

    def on_idle(self, interrupted: Callable[[], bool]) -> Resized | None:
        self._forgotten.clear()
        if not (self._engine and self.model) or self._released:
            return None
        self._engine.on_idle(interrupted)
        self.stats = self._engine.stats
        if (placement := self._engine.placement) == self.model.placement:
            return None
        self.model = replace(self.model, placement=placement, memory=dict(self._engine.memory))
        return Resized(self.model)

    def forget(self, conversation: str) -> None:
        from engine_ext import delete_snapshots

        self._forgotten.add(conversation)
        if self._engine and not self._released:
            self._engine.forget(conversation)
        else:
            delete_snapshots(paths.snapshots_folder(), conversation)

    def diagnose(
        self, model: Path | None, options: EngineOptions, report: Report, cancel: Cancel
    ) -> Diagnosed:
        from app.service.diagnosis import diagnose

        self.unload()  # the tests need the device's memory
        return Diagnosed(
            diagnose(model, options, lambda done, step: report(LoadProgress(done, step)), cancel)
        )

    def report_for_owner(self, report: Report, cancel: Cancel) -> Diagnosed:
        from app.owner_report import make_owner_report

        self.unload()
        made = make_owner_report(
            paths.device_records(), lambda step, done: report(LoadProgress(done, step)), cancel
        )
        return Diagnosed(made.text)

    def _open(
        self, path: Path, options: EngineOptions, name: str | None, report: Report, cancel: Cancel
    ) -> Loaded:
        from engine_ext import Prompter

        engine = self._open_engine(path, options, report, cancel)
        try:
            # Built now, so that a file that cannot chat fails here and the first reply is quick.
            _ = engine.template
            model, prompter = _describe(engine, path, options, name), Prompter(engine)
            if self._is_observed:
                model = replace(model, bandwidths=_bandwidths(engine))
        except BaseException:
            engine.close()
            raise
        self._engine, self.model, self.prompter, self._released = engine, model, prompter, False
        self.stats, self._loads = engine.stats, self._loads + 1
        return Loaded(model)

    def _loaded(self) -> Engine:
        if self._engine is None:
            raise EngineError("No model is loaded: choose one, then try again.")
        return self._engine


def open_real_engine(path: Path, options: EngineOptions, report: Report, cancel: Cancel) -> Engine:
    from engine_ext import load_engine

    return load_engine(
        path,
        options,
        lambda done: report(LoadProgress(done)),
        cancel,
        records=paths.device_records(),
        checking=lambda step, done: report(LoadProgress(done, step)),
        snapshots=paths.snapshots_folder(),
    )


def _close(engine: Engine, *, save: bool) -> None:
    try:
        engine.close(save=save)
    except Exception:  # a lost device, say, which must not keep the next model from loading
        _log.warning("Freeing the model has failed", exc_info=True)


def _bandwidths(engine: Engine) -> tuple[float, ...]:
    try:
        return tuple(engine.read_bandwidths(_SWEPT_BYTES))
    except ZeroDivisionError:  # a device's clock may not tick during so little work
        return ()


def _describe(engine: Engine, path: Path, options: EngineOptions, name: str | None) -> LoadedModel:
    thinking = Thinking.of(chat_template(engine.file.metadata))
    return LoadedModel(
        name=name or engine.file.name,
        path=path,
        options=options,
        device=engine.device.name,
        backend=engine.device.backend,
        context=engine.context,
        layers=engine.layers,
        memory=dict(engine.memory),
        placement=engine.placement,
        bytes_per_token=engine.bytes_per_token,
        sampling=engine.recommended_sampling,
        has_thinking_switch=thinking.has_switch,
        has_effort=thinking.has_effort,
        warnings=engine.device.warnings,
        why_blind=engine.image_processor.why_blind,
    )
