"""A loaded model. It is synchronous and belongs to one thread; its long calls release the GIL."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine_ext._native import MAX_WINDOW, Cancel
from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.devices import choose_devices
from engine_ext.devices.arena import device_faults
from engine_ext.devices.loading import drop_cached_pages
from engine_ext.doctor.crashes import CrashWatch
from engine_ext.doctor.examination import canceller
from engine_ext.doctor.first_use import compile_kernels, prepare_device
from engine_ext.errors import EngineError, ImageError
from engine_ext.events import Event
from engine_ext.graph.graph import Limits
from engine_ext.models import check_runnable, record
from engine_ext.offload.ranking import Ranking
from engine_ext.placement import ModelSizes, Placement
from engine_ext.placement.planner import cache_type, with_parts
from engine_ext.ram import total_ram
from engine_ext.request import Constraint, PromptImage
from engine_ext.runtime.assembly import assemble
from engine_ext.runtime.runner import Floats, Step
from engine_ext.runtime.sequence import TokenSequence, not_a_number
from engine_ext.runtime.snapshots.keeper import Snapshots, fingerprint
from engine_ext.runtime.speculation.finding import find_draft_head
from engine_ext.runtime.speculation.speculator import Speculator
from engine_ext.runtime.starting import needed_devices, start
from engine_ext.vision.processor import ImageProcessor, Messages, take_images
from engine_ext.weights.model_file import open_model

if TYPE_CHECKING:
    from engine_ext.text.template import ChatTemplate, Prompt
    from engine_ext.text.tokenizer import Tokenizer

__all__ = ["Cancel", "Engine"]


class Engine:
    """While it loads, `progress` gets the share that is done; `cancel` raises `CancelledError`.

    With a folder for `records`, a GPU is tested before its first use, and `checking` follows that.
    With one for `snapshots`, what it has read for an owner outlasts it.
    """

    def __init__(
        self,
        path: Path,
        options: EngineOptions,
        progress: Callable[[float], None] | None = None,
        cancel: Cancel | None = None,
        *,
        records: Path | None = None,
        checking: Callable[[str, float], None] | None = None,
        snapshots: Path | None = None,
    ) -> None:
        self.file = open_model(path)
        check_runnable(self.file)
        self.image_processor = ImageProcessor(self.file, options, snapshots)
        head = find_draft_head(self.file, options)
        self.paths = tuple(dict.fromkeys(self.file.paths + (head.paths if head else ())))
        kv = cache_type(options, choose_devices(options.device, canceller(cancel)))
        options = replace(options, kv=kv.name.lower())
        sizes = ModelSizes.of(self.file, kv, head)
        prepared = [
            prepare_device(options, self.file, records, checking, cancel, device)
            for device in needed_devices(sizes, options, canceller(cancel))
        ]
        self._watch = CrashWatch(records, prepared[0][0], options)
        with device_faults(), self._watch.working(), ExitStack() as undo:
            started = start(sizes, options, prepared)
            self.device, self._placement = started.described, started.placement
            head = head if self._placement.drafts else None
            limits = Limits(self._placement.context, self._placement.chunk, kv)
            plan = record(self.file, limits, head, whole_norm=options.mtp_norm == "whole")
            runner = assemble(plan, started, options, Ranking(records, self.file), progress, cancel)
            undo.callback(runner.close)
            self.sequence = TokenSequence(runner)
            if checking and self.device.family == "sycl":
                compile_kernels(self.sequence, checking, cancel or Cancel())
            undo.pop_all()
        if self.file.nbytes > total_ram() // 2 and self._placement.fit != "disk":
            drop_cached_pages(self.paths)
        settings = (options.kv, options.mtp_norm, head is None, self.device.backend)
        model = fingerprint(self.paths, *settings)
        self._snapshots = Snapshots(self.sequence, options, model, snapshots)
        guesses = self.sequence.head.guesses if self.sequence.head else None
        self._speculator = Speculator(guesses, options)
        self.context = plan.limits.context
        self.layers = plan.layers
        self.vocabulary = plan.vocabulary
        self.bytes_per_token = [sizes.read_per_token(part.layers) for part in self._placement.parts]

    @property
    def placement(self) -> Placement:
        """The memory plan, with whatever the expert caches have since given to other programs."""
        pairs = zip(self.sequence.runner.stations, self._placement.parts, strict=True)
        parts = tuple(station.as_it_is(part) for station, part in pairs)
        return with_parts(self._placement, parts)

    @property
    def memory(self) -> dict[str, int]:
        """The bytes that are allocated in the devices' own memory, by use."""
        totals = Counter[str]()
        for station in self.sequence.runner.stations:
            totals.update(station.bytes_by_use())
        return dict(totals)

    def read_bandwidths(self, most_bytes: int, sweeps: int = 2) -> list[float]:
        """For each part, the bytes a second at which its device reads its own weights."""
        return [each.read_bandwidth(most_bytes, sweeps) for each in self.sequence.runner.stations]

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from engine_ext.text.tokenizer import Tokenizer  # benchmarks run without the text libraries

        return Tokenizer(self.file.metadata)

    @cached_property
    def template(self) -> "ChatTemplate":
        from engine_ext.text.sandbox import Sandbox
        from engine_ext.text.template import ChatTemplate

        sandbox = Sandbox()  # its process starts while the tokenizer is built
        return ChatTemplate(self.file.metadata, self.tokenizer, sandbox)

    @cached_property
    def recommended_sampling(self) -> SamplingParams:
        """The file's own defaults where it has sound ones, and ours for the rest."""
        sampling, metadata = SamplingParams(), self.file.metadata
        names = {"temp": "temperature", "penalty_repeat": "repeat_penalty"}
        for key in ("temp", "top_k", "top_p", "min_p", "penalty_repeat"):
            with suppress(EngineError):
                read = metadata.integer if key == "top_k" else metadata.number
                change: dict[str, Any] = {
                    names.get(key, key): round(read(f"general.sampling.{key}"), 6)
                }
                sampling = replace(sampling, **change)
        return sampling

    def prompt(self, messages: Messages, **variables: Any) -> "Prompt":
        """As `ChatTemplate.encode`, with room for the pictures among the messages' parts.

        It encodes none of them, and any thread may call it.
        """
        messages, pictures = take_images(messages)
        if pictures and self.image_processor.why_blind:
            raise ImageError(self.image_processor.why_blind)
        prompt = self.template.encode(messages, **variables)
        return self.image_processor.place(prompt, pictures, self.tokenizer) if pictures else prompt

    def generate(
        self,
        prompt: Sequence[int],
        sampling: SamplingParams,
        cancel: Cancel | None = None,
        *,
        pictures: Sequence[PromptImage] = (),
        constraint: Constraint | None = None,
        end_ids: frozenset[int] | None = None,
        owner: str | None = None,
    ) -> Iterator[Event]:
        """The events of a reply, ending with `Finished`, also when it is cancelled.

        Whatever `prompt` shares with earlier prompts and replies is not read again.
        """
        from engine_ext.runtime.generation import Generation, Request

        tokens = self.sequence.checked(prompt, pictures)
        end_ids = end_ids or self.tokenizer.end_ids
        request = Request(
            tokens, pictures, sampling, constraint, end_ids, owner, cancel or Cancel()
        )
        generation = Generation(
            self.sequence, self._snapshots, self._speculator, self.tokenizer, request
        )
        return self._watch.over(generation.events())

    def rest(self, interrupted: Callable[[], bool] = lambda: False) -> None:
        """Use an idle moment to save snapshots, for as long as it is not `interrupted`."""
        self.sequence.runner.tend()
        self.sequence.runner.experts.remember()
        self._snapshots.rest(interrupted)

    def tend(self) -> None:
        """Call it about once a second while idle: it gives VRAM to programs that need it."""
        self.sequence.runner.tend()

    def forget(self, owner: str) -> None:
        """Delete what was kept of an owner's prompts and replies."""
        self._snapshots.forget(owner)

    def logits(
        self,
        tokens: Sequence[int],
        chunk: int | None = None,
        *,
        pictures: Sequence[PromptImage] = (),
    ) -> Floats:
        """[tokens, vocabulary], from a fresh sequence fed up to `chunk` tokens at a time."""
        sequence = self.sequence
        logits = np.empty((len(tokens), self.vocabulary), np.float32)
        for step in self._read_afresh(tokens, chunk, pictures):
            rows = logits[len(sequence) - step.tokens : len(sequence)]
            for first in range(0, step.tokens, MAX_WINDOW):
                part = rows[first : first + MAX_WINDOW]
                part[:] = sequence.logits(step, first, len(part))
            if not np.isfinite(rows).all():
                sequence.clear()
                raise not_a_number()
        return logits

    def draft_logits(
        self,
        tokens: Sequence[int],
        chunk: int | None = None,
        *,
        pictures: Sequence[PromptImage] = (),
    ) -> Floats:
        """[tokens - 1, vocabulary]: row t is the draft head's guess at token t + 2."""
        if not (head := self.sequence.head):
            raise EngineError(f"{self.file.path.name} has no draft head: name one with --mtp.")
        steps = self._read_afresh(tokens, chunk, pictures)
        return np.concatenate([head.logits(self.sequence.tokens) for _ in steps])

    def close(self) -> None:
        """Free the model's memory now. The engine cannot be used afterwards."""
        if hasattr(self, "sequence"):
            sequence, snapshots = self.sequence, self._snapshots
            del self.sequence, self._snapshots, self._speculator
            with closing(sequence.runner), closing(sequence):
                snapshots.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_afresh(
        self, tokens: Sequence[int], chunk: int | None, pictures: Sequence[PromptImage]
    ) -> Iterator[Step]:
        ids, largest = self.sequence.checked(tokens, pictures), self.sequence.plan.limits.chunk
        self.sequence.clear(pictures)
        return self.sequence.feed(ids, chunk=min(chunk or largest, largest))
