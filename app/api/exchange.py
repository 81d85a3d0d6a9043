"""One reply, from its place in the queue to its last byte."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress

from starlette.requests import Request
from starlette.types import Receive, Send

from app.api.errors import ApiError, as_api_error, stopping
from app.api.http import error_response, json_response
from app.api.journal import LEFT, JournalEntry
from app.api.protocols.base import Protocol
from app.chat.turn import Turn
from app.service.events import ChatEvent, LastEvent, LoadProgress
from engine_ext import Failed, Finished, ImageProgress, PromptProgress, ReplyText, SchemaError

KEEP_ALIVE_SECONDS = 2.0
_STATES = {
    LoadProgress: "loading",
    PromptProgress: "reading",
    ImageProgress: "reading",
    ReplyText: "writing",
}
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


class Exchange:
    """A stream's status is held back while the request may yet be refused, but not for long."""

    def __init__(self, protocol: Protocol, turn: Turn, entry: JournalEntry, send: Send) -> None:
        self._protocol, self._turn, self._entry, self._send = protocol, turn, entry, send
        self._frames: list[str] = []
        self._streaming = False
        self._left = False

    async def run(
        self, request: Request, check: Awaitable[object] | None, timeout: float
    ) -> tuple[int, str]:
        """Nothing is sent before `check` has passed, and no keep-alive for `timeout` seconds.

        Returns the status and the state for the journal.
        """
        scope, receive = request.scope, request.receive
        watcher = asyncio.create_task(self._watch_client(receive))
        try:
            if check:
                await check
            error = self._error_of(await self._follow(timeout))
        except Exception as fault:
            error = as_api_error(fault)
        finally:
            watcher.cancel()
            self._turn.cancel()  # now, or a quick retry could find its place in the queue taken
        reply = self._protocol.reply
        self._entry.finished = reply.finished
        if self._left:
            return LEFT, "client_left"
        if error and not (self._streaming or (self._protocol.ask.stream and reply.began)):
            await error_response(scope, error)(scope, receive, self._send)
        elif self._protocol.ask.stream:
            self._frames += [self._protocol.error_frame(error)] if error else []
            await self._flush(more=False)
        else:
            await json_response(self._protocol.whole())(scope, receive, self._send)
        if error:
            return error.status, error.code
        return 200, "length" if reply.cut_short else "tools" if reply.of_kind("call") else "stop"

    async def _watch_client(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._left = True
        self._turn.cancel()

    async def _follow(self, timeout: float) -> LastEvent:
        loop, arrived = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # the server has closed
                loop.call_soon_threadsafe(arrived.set)

        self._turn.notify(wake)
        stream, due = self._protocol.ask.stream, time.monotonic() + timeout
        while True:
            arrived.clear()
            for event in self._turn.poll():
                self._take(event)
                if isinstance(event, LastEvent):
                    return event
                due = min(due, time.monotonic() + KEEP_ALIVE_SECONDS)
            if stream and not self._frames and time.monotonic() >= due:
                self._frames.append(self._protocol.keep_alive())
            if self._frames:
                await self._flush(more=True)
                due = time.monotonic() + KEEP_ALIVE_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(due - time.monotonic() if stream else None):
                    await arrived.wait()

    def _take(self, event: ChatEvent) -> None:
        self._entry.state = _STATES.get(type(event), self._entry.state)
        if isinstance(event, PromptProgress):
            self._entry.read = event.done
        self._entry.written = self._protocol.reply.tokens
        for step in self._protocol.reply.take(event):
            if self._protocol.ask.stream:
                self._frames += self._protocol.frames(step)

    async def _flush(self, more: bool) -> None:
        if not self._streaming:
            self._streaming = True
            start = {"type": "http.response.start", "status": 200, "headers": list(_STREAM_HEADERS)}
            await self._send(start)
        body, self._frames = "".join(self._frames).encode(), []
        await self._send({"type": "http.response.body", "body": body, "more_body": more})

    def _error_of(self, last: LastEvent) -> ApiError | None:
        if not isinstance(last, Failed):
            return None if isinstance(last, Finished) and last.reason != "cancelled" else stopping()
        error = as_api_error(last.error, last.message)
        # Once the reply has begun the request has passed, but for what its schema leads to.
        passed = self._protocol.reply.began and not isinstance(last.error, SchemaError)
        if error.status == 400 and passed:
            return ApiError(500, "server_error", last.message)
        return error
