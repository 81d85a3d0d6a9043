"""A loaded model, which serves several requests at once."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from collections.abc import Sequence as Many
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Self

from engine_ext._native import Cancel
from engine_ext.config import EngineOptions
from engine_ext.devices import DeviceInfo
from engine_ext.doctor.crashes import CrashWatch
from engine_ext.errors import CancelledError, EngineError
from engine_ext.events import (
    Cancelled,
    Encoded,
    EngineStats,
    Event,
    Failed,
    ImageProgress,
)
from engine_ext.executor.executor import Executor, Position
from engine_ext.executor.feeder import Feeder
from engine_ext.executor.kv_memory import DeviceKVMemory
from engine_ext.kv.host_cache import HostCache, ram_budget
from engine_ext.kv.prefix_cache import PrefixCache
from engine_ext.kv.snapshots import Snapshots
from engine_ext.placement import Placement
from engine_ext.placement.planner import with_parts
from engine_ext.request import PromptImage, Request, RequestId
from engine_ext.scheduler.drafter import Drafter
from engine_ext.scheduler.scheduler import PREFILL_SECONDS, Events, Scheduler
from engine_ext.sequence import Sequence, check_prompt
from engine_ext.text.frontend import Frontend
from engine_ext.vision.image_queue import Encoding, ImageQueue
from engine_ext.vision.processor import ImageProcessor, PlacedImage
from engine_ext.weights.model_file import ModelFile

TENDING_SECONDS = 1.0


@dataclass(frozen=True)
class Loading:
    """What `load_engine` has made, and has found out on the way."""

    file: ModelFile
    paths: tuple[Path, ...]  # with those of the draft head
    options: EngineOptions
    device: DeviceInfo  # all of them as one, for a user to read
    placement: Placement
    bytes_per_token: tuple[int, ...]  # of each part's weights, that decoding reads
    image_processor: ImageProcessor
    snapshots: Snapshots | None
    crash_watch: CrashWatch


class Engine(Frontend):
    """`add` requests, and `step` while it `is_busy`. One last event ends those of each.

    It belongs to one thread, and its long calls release the GIL. Any thread may `abort`, and ask
    for the `position`.
    """

    def __init__(self, loading: Loading, executor: Executor) -> None:
        super().__init__(loading.file, loading.placement.context, loading.image_processor)
        self.paths, self.device = loading.paths, loading.device
        self.bytes_per_token = loading.bytes_per_token
        self.config = executor.graph.config
        self.layers, self.vocabulary = executor.graph.layers, executor.graph.vocabulary
        self.executor = executor
        self.scheduler = self._new_scheduler(loading)
        self._loading = loading
        self._images = ImageQueue(own_thread=all(part.on_gpu for part in loading.placement.parts))
        self._ids = count()
        self._cancels: dict[RequestId, Cancel] = {}
        self._crash_mark = ExitStack()
        self._next_tending = 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self._cancels)

    @property
    def stats(self) -> EngineStats:
        stats = self.scheduler.stats
        encoding = sum(each.request is not None for each in self._images.encodings)
        return replace(stats, waiting=stats.waiting + encoding)

    @property
    def placement(self) -> Placement:
        """The memory plan, with whatever the expert caches have since given up."""
        plan = self._loading.placement
        pairs = zip(self.executor.runners, plan.parts, strict=True)
        return with_parts(plan, tuple(runner.as_it_is(part) for runner, part in pairs))

    @property
    def memory(self) -> dict[str, int]:
        """The bytes that are allocated in the devices' own memory, by use."""
        totals = Counter[str]()
        for runner in self.executor.runners:
            totals.update(runner.bytes_by_use())
        if streamed := self.executor.streamed:
            totals["buffers"] += streamed.nbytes
        return dict(totals)

    def add(
        self, request: Request, cancel: Cancel | None = None, images: Many[PlacedImage] = ()
    ) -> RequestId:
        """`images` are encoded first, and become the request's. Setting `cancel` aborts it.

        Raises `EngineError` for a prompt that the model cannot read.
        """
        check_prompt(request.token_ids, self.context, self.vocabulary)
        if not all(0 <= token < self.vocabulary for token in request.logit_bias):
            raise EngineError(f"`logit_bias` must name token ids from 0 to {self.vocabulary - 1}.")
        given = [len(each.vectors) for each in request.images]
        self._check_images([each.tokens for each in images] + given)
        if images:
            return self.encode(images, cancel, request)
        id = self._register(cancel)
        self.scheduler.add(Sequence(request, self.config, id, self._cancels[id]))
        return id

    def encode(
        self, images: Many[PlacedImage], cancel: Cancel | None = None, then: Request | None = None
    ) -> RequestId:
        """By itself this ends with `Encoded`, and spares a later request the wait."""
        cancel = cancel or Cancel()
        job = self.image_processor.start(images, cancel, then.owner if then else None)
        id, tokens = self._register(cancel), sum(each.tokens for each in images)
        self._images.encodings.append(Encoding(id, job, tokens, cancel, then))
        return id

    def abort(self, id: RequestId) -> None:
        """Its last event still comes."""
        if cancel := self._cancels.get(id):
            cancel.set()

    def step(self) -> Events:
        """Run one batch, and a part of an image's encoding."""
        events = list(self._advance_images()) if self._images.encodings else []
        try:
            self._run_batch()
            events += self.scheduler.take_events()
        except Exception as error:
            self.scheduler.fail_all(error)
            events += self.scheduler.take_events()
            self.scheduler = self._new_scheduler(self._loading)
            with suppress(EngineError):  # a lost device, whose owner will load the model again
                self.executor.reset()
        going_on = self.scheduler.replies.keys() | (each.id for each in self._images.encodings)
        for id in self._cancels.keys() - going_on:
            del self._cancels[id]
        if not self._cancels:
            self._crash_mark.close()
        return events

    def generate(
        self, request: Request, cancel: Cancel | None = None, images: Many[PlacedImage] = ()
    ) -> Iterator[Event]:
        """The events of one request, for a caller that has no other."""
        id = self.add(request, cancel, images)
        try:
            while self.is_busy:
                yield from (event for _, event in self.step())
        finally:
            self.abort(id)
            while self.is_busy:
                self.step()

    def on_idle(self, interrupted: Callable[[], bool] = lambda: False) -> None:
        """Call it about once a second while not busy. It saves snapshots, for as long as it is
        not `interrupted`, and gives VRAM to the expert cache or to programs that need it."""
        cache = self.scheduler.cache
        cache.save(interrupted)
        if not interrupted():
            cache.checkpoints.slots.shrink()
            self.executor.tend()
            self.executor.experts.remember()

    def forget(self, owner: str) -> None:
        """Delete what was kept of an owner's prompts and replies, and keep nothing of the rest."""
        for seq in (each.seq for each in self.scheduler.replies.values()):
            seq.owner = None if seq.owner == owner else seq.owner
        for each in self._images.encodings:
            if each.request and each.request.owner == owner:
                each.request = replace(each.request, owner=None)
        self.scheduler.cache.forget(owner)

    def feeder(self, images: Many[PromptImage] = ()) -> Feeder:
        """A sequence to run by hand, while no request does. Close it afterwards."""
        return Feeder(self.executor, self.scheduler.cache, tuple(images))

    def position(self) -> Position | None:
        executor = getattr(self, "executor", None)  # which a closed engine lacks
        return executor.position() if executor else None

    def check(self) -> None:
        """Raises `DeviceError` if a device has gone, or lost its memory as it may in sleep."""
        self.executor.check()

    def read_bandwidths(self, max_bytes: int, sweeps: int = 2) -> list[float]:
        """For each part, the bytes a second at which its device reads its own weights."""
        return [each.read_bandwidth(max_bytes, sweeps) for each in self.executor.runners]

    def close(self, *, save: bool = True) -> None:
        """Free the model's memory now. What it holds is not to `save` after a fault."""
        if hasattr(self, "executor"):
            executor, cache = self.executor, self.scheduler.cache
            del self.executor, self.scheduler
            self._cancels.clear()
            with self._crash_mark, closing(executor), closing(self._images), suppress(EngineError):
                cache.save(lambda: not save)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _register(self, cancel: Cancel | None) -> RequestId:
        if not self._cancels:
            self._crash_mark.enter_context(self._loading.crash_watch.working())
        id = next(self._ids)
        self._cancels[id] = cancel or Cancel()
        return id

    def _run_batch(self) -> None:
        scheduler, executor = self.scheduler, self.executor
        for id in [id for id in scheduler.replies if self._cancels[id].is_set()]:
            scheduler.abort(id)
        if time.monotonic() >= self._next_tending and not scheduler.is_mid_chunk:
            executor.tend(wait=False)
            self._next_tending = time.monotonic() + TENDING_SECONDS
        if batch := scheduler.next_batch():
            output = executor.execute(batch)
            if batch.timed and not batch.prefill:  # which may still be under way
                output.experts = executor.experts.map()
            scheduler.apply(batch, output)

    def _check_images(self, lengths: list[int]) -> None:
        longest, chunk = max(lengths, default=0), self.config.chunk
        if longest > chunk and self.executor.graph.whole_images:
            raise EngineError(
                f"This model reads a picture's {longest:,} tokens at once, and its prompt chunk "
                f"has {chunk:,}: raise the prompt chunk, or lower the picture tokens."
            )

    def _advance_images(self) -> Iterator[tuple[RequestId, Event]]:
        is_alone = not self.scheduler.replies
        seconds = 0 if is_alone else PREFILL_SECONDS
        for each, progress in self._images.advance(seconds, may_wait=is_alone):
            if progress is not None:
                yield each.id, ImageProgress(progress, each.tokens)
            elif isinstance(each.error, CancelledError):
                yield each.id, Cancelled()
            elif each.error:
                yield each.id, Failed.of(each.error)
            elif each.request:
                request = replace(each.request, images=tuple(each.job.result))
                self.scheduler.add(Sequence(request, self.config, each.id, each.cancel))
            else:
                yield each.id, Encoded(each.tokens)

    def _new_scheduler(self, loading: Loading) -> Scheduler:
        executor, options = self.executor, loading.options
        memory = DeviceKVMemory(executor)
        host = HostCache(ram_budget(options, self.config, memory), loading.snapshots)
        head = executor.draft.drafts if executor.draft else None
        drafter = Drafter(head, options, can_run_ahead=executor.runners[0].runs_ahead)
        return Scheduler(self.config, self.layers, PrefixCache(self.config, memory, host), drafter)
