"""Encodes the images that requests wait for, one request's at a time, while the others go on."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from engine_ext._native import Cancel
from engine_ext.errors import CancelledError
from engine_ext.request import Request, RequestId
from engine_ext.vision.processor import ImageJob

_POLL_SECONDS = 0.05


@dataclass(eq=False)
class Encoding:
    id: RequestId
    job: ImageJob
    tokens: int  # that its images take in a prompt
    cancel: Cancel
    request: Request | None  # which waits for it
    error: Exception | None = None
    shown: float | None = None  # the progress that was last reported


class ImageQueue:
    """A model on a GPU leaves the CPU free, so its images get their `own_thread`."""

    def __init__(self, *, own_thread: bool) -> None:
        self.encodings: list[Encoding] = []
        self._thread = ThreadPoolExecutor(1, "arclight-images") if own_thread else None
        self._under_way: Future[None] | None = None

    def advance(self, seconds: float, *, may_wait: bool) -> Iterator[tuple[Encoding, float | None]]:
        """Work for about so long. Gives each progress, and None for an encoding that has ended."""
        first = self.encodings[0]
        is_over = first.job.done and self._under_way is None
        if first.shown is not None:  # or else that comes first, as a step may be long
            try:
                is_over = self._run(first.job, seconds, may_wait=may_wait)
            except Exception as error:
                first.error, is_over = error, True
        if (progress := first.job.progress) != first.shown and not (
            is_over and first.shown is None
        ):
            first.shown = progress
            yield first, progress
        for each in self.encodings[:]:
            if each is first and is_over:
                self._under_way = None
            elif each is not first and (each.job.done or each.cancel.is_set()):
                each.error = None if each.job.done else CancelledError()
            else:
                continue
            self.encodings.remove(each)
            yield each, None

    def close(self) -> None:
        for each in self.encodings:
            each.cancel.set()
        if self._thread:
            self._thread.shutdown()
        self.encodings.clear()

    def _run(self, job: ImageJob, seconds: float, *, may_wait: bool) -> bool:
        if self._thread is None:
            _work(job, time.perf_counter() + seconds)
            return job.done
        self._under_way = self._under_way or self._thread.submit(_work, job, float("inf"))
        if wait([self._under_way], _POLL_SECONDS * may_wait).not_done:
            return False
        self._under_way.result()
        return True


def _work(job: ImageJob, until: float) -> None:
    while not job.done:
        job.step()
        if time.perf_counter() >= until:
            return
