"""The work of each request. Everything here runs on the service's thread, which owns the engine."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from app import paths
from app.service.events import (
    ChatEvent,
    Counted,
    Diagnosed,
    Encoded,
    Loaded,
    LoadedModel,
    LoadProgress,
    PictureProgress,
    Resized,
    Unloaded,
)
from engine_ext import (
    ContextFullError,
    DeviceError,
    EngineError,
    EngineOptions,
    Finished,
    ReplyRequest,
    Text,
)

if TYPE_CHECKING:
    from engine_ext import Cancel, Engine, ImageData, Position, Prompt, Prompter, PromptImage

Report = Callable[[ChatEvent], None]
OpenEngine = Callable[[Path, EngineOptions, Report, "Cancel"], "Engine"]

_SWEPT_BYTES = 512 << 20  # more than a PC's caches hold, and a small part of a load's time


class Worker:
    """Holds at most one engine. Each method does one request and returns its last event."""

    def __init__(self, open_engine: OpenEngine | None, *, is_observed: bool) -> None:
        self._open_engine = open_engine or _open_engine
        self._is_observed = is_observed  # only then are the bandwidths worth their time
        self._engine: Engine | None = None
        self._released = False
        self.model: LoadedModel | None = None
        self.prompter: Prompter | None = None  # unlike the rest, for any thread

    def load(
        self, path: Path, options: EngineOptions, name: str | None, report: Report, cancel: Cancel
    ) -> Loaded:
        self.unload()  # first, since two large models do not fit side by side
        return self._open(path, options, name, report, cancel)

    @property
    def holds_memory(self) -> bool:
        return self._engine is not None and not self._released

    def release(self) -> Unloaded:
        """Free the model after a fault. It stays the chosen one, and `revive` loads it again."""
        if self._engine and not self._released:
            self._released = True
            with suppress(EngineError):
                self._engine.sequence.clear()  # or a snapshot would be made of what it holds
            with suppress(EngineError, MemoryError):
                self._engine.close()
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
                self._engine.sequence.runner.check()
        except DeviceError:
            self.release()

    def position(self) -> Position | None:
        """Any thread may ask."""
        sequence = getattr(self._engine, "sequence", None)  # which a closed engine lacks
        return sequence.runner.position() if sequence is not None else None

    def unload(self) -> Unloaded:
        engine, self._engine, self.model, self.prompter = self._engine, None, None, None
        self._released = False
        if engine:
            engine.close()
        return Unloaded()

    def count(self, text: str) -> Counted:
        return Counted(len(self._loaded().tokenizer.encode(text)))

    def encode(
        self, picture: ImageData, max_tokens: int | None, report: Report, cancel: Cancel
    ) -> Encoded:
        engine = self._loaded()
        prompt = engine.image_processor.alone(picture, max_tokens, engine.tokenizer)
        if len(prompt.tokens) > engine.context:
            raise ContextFullError(len(prompt.tokens), engine.context)
        _encode_pictures(engine, prompt, report, cancel)
        return Encoded(len(prompt.tokens))

    def reply(self, request: ReplyRequest, report: Report, cancel: Cancel) -> Finished:
        from engine_ext import OutputParser

        engine = self._loaded()
        assert self.prompter is not None
        sampling = replace(engine.recommended_sampling, **request.sampling)
        prepared = self.prompter.prepare(request)
        if prepared.cut:
            report(prepared.cut)
        reader = OutputParser(request, prepared, sampling.stop)
        events = engine.generate(
            prepared.prompt.tokens,
            replace(sampling, stop=()),
            cancel,
            pictures=_encode_pictures(
                engine, prepared.prompt, report, cancel, request.conversation
            ),
            constraint=prepared.constraint,
            end_ids=prepared.end_ids,
            owner=request.conversation,
        )
        finished = None
        try:
            for event in events:
                if isinstance(event, Finished):
                    finished = event
                    break
                for each in reader.push(event) if isinstance(event, Text) else [event]:
                    report(each)
                if reader.done:
                    cancel.set()
        finally:
            for each in reader.flush(cut_short=finished is None or finished.reason != "stop"):
                report(each)
        if finished is None:
            raise RuntimeError("the engine ended a reply without saying why")
        return reader.ending(finished)

    def rest(self, interrupted: Callable[[], bool]) -> None:
        if self._engine and not self._released:
            self._engine.rest(interrupted)

    def tend(self) -> Resized | None:
        if not (self._engine and self.model) or self._released:
            return None
        self._engine.tend()
        if (placement := self._engine.placement) == self.model.placement:
            return None
        self.model = replace(self.model, placement=placement, memory=dict(self._engine.memory))
        return Resized(self.model)

    def forget(self, conversation: str) -> None:
        from engine_ext import delete_snapshots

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
        return Loaded(model)

    def _loaded(self) -> Engine:
        if self._engine is None:
            raise EngineError("No model is loaded: choose one, then try again.")
        return self._engine


def _open_engine(path: Path, options: EngineOptions, report: Report, cancel: Cancel) -> Engine:
    from engine_ext import Engine

    return Engine(
        path,
        options,
        lambda done: report(LoadProgress(done)),
        cancel,
        records=paths.device_records(),
        checking=lambda step, done: report(LoadProgress(done, step)),
        snapshots=paths.snapshots_folder(),
    )


def _encode_pictures(
    engine: Engine, prompt: Prompt, report: Report, cancel: Cancel, owner: str | None = None
) -> list[PromptImage]:
    tokens = sum(each.tokens for each in prompt.images)
    return engine.image_processor.encode(
        prompt.images, lambda done: report(PictureProgress(done, tokens)), cancel, owner
    )


def _bandwidths(engine: Engine) -> tuple[float, ...]:
    try:
        return tuple(engine.read_bandwidths(_SWEPT_BYTES))
    except ZeroDivisionError:  # a device's clock may not tick during so little work
        return ()


def _describe(engine: Engine, path: Path, options: EngineOptions, name: str | None) -> LoadedModel:
    template = engine.file.metadata.text("tokenizer.chat_template", "")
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
        bytes_per_token=tuple(engine.bytes_per_token),
        sampling=engine.recommended_sampling,
        has_thinking_switch="enable_thinking" in template,
        has_effort="reasoning_effort" in template,
        warnings=engine.device.warnings,
        why_blind=engine.image_processor.why_blind,
    )
