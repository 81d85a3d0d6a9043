"""What each protocol provides."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator

from app.api.ask import Ask
from app.api.errors import ApiError
from app.api.reply import Reply, ReplyStep
from app.api.shapes import Json


class Protocol(ABC):
    """One request and its answer. A stream is made of frames, which are server-sent events."""

    def __init__(self, body: Json, reply: Reply) -> None:
        """Raises `ApiError` or `EngineError` for a bad request. Pictures make it slow."""
        self.body, self.reply = body, reply
        self.ask = self.read(body)

    @abstractmethod
    def read(self, body: Json) -> Ask: ...

    @abstractmethod
    def whole(self) -> Json:
        """The answer to a request that does not stream."""

    @abstractmethod
    def frames(self, step: ReplyStep) -> Iterator[str]: ...

    @abstractmethod
    def error_frame(self, error: ApiError) -> str: ...

    def keep_alive(self) -> str:
        return ": keep-alive\n\n"


def frame(data: Json) -> str:
    """In ASCII, since some clients split lines at separators that JSON leaves unescaped."""
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, separators=(',', ':'))}\n\n"
