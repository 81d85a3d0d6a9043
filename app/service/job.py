"""One request to the chat service, as its caller sees it."""

import queue
import threading
from collections.abc import Callable, Iterator

from app.service.events import ChatEvent, LastEvent

# Windows delivers Ctrl+C only between waits.
_WAIT_SECONDS = 0.2


class Job:
    """The events of one request, for one reader. Exactly one `LastEvent` ends them."""

    def __init__(self, withdraw: Callable[["Job"], None]) -> None:
        """`withdraw` takes the job out of the service's queue, if it is still there."""
        self._withdraw = withdraw
        self._wake: Callable[[], object] | None = None
        self._events: queue.SimpleQueue[ChatEvent] = queue.SimpleQueue()
        self._read_to_end = False
        self._lock = threading.Lock()
        self._cancelled = False
        self._interrupt: Callable[[], None] | None = None

    def __iter__(self) -> Iterator[ChatEvent]:
        """Wait for each event that has not been read yet."""
        while not self._read_to_end:
            try:
                event = self._events.get(timeout=_WAIT_SECONDS)
            except queue.Empty:
                continue
            self._read_to_end = isinstance(event, LastEvent)
            yield event

    def poll(self) -> list[ChatEvent]:
        """The events that have arrived and have not been read, without waiting."""
        events = [self._events.get() for _ in range(self._events.qsize())]
        if events:
            self._read_to_end = isinstance(events[-1], LastEvent)
        return events

    def notify(self, wake: Callable[[], object]) -> None:
        """Have `wake` called, on another thread, after each event from now on. It must be quick."""
        self._wake = wake

    def cancel(self) -> None:
        """Ask the work to stop, from any thread. Its last event still arrives."""
        with self._lock:
            self._cancelled = True
            if self._interrupt:
                self._interrupt()
        self._withdraw(self)

    def begin(self, interrupt: Callable[[], None]) -> bool:
        """For the service: say how the work is interrupted. False if it is already cancelled."""
        with self._lock:
            self._interrupt = interrupt
            return not self._cancelled

    def report(self, event: ChatEvent) -> None:
        """For the service: hand an event to the reader."""
        self._events.put(event)
        if self._wake:
            self._wake()
