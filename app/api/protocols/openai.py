"""What OpenAI's three protocols' answers have in common."""

from collections.abc import Iterator

from app.api.errors import ApiError, TooLongError
from app.api.protocols.base import Protocol, frame
from app.api.shapes import Json

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def error_body(error: ApiError) -> Json:
    usual = "server_error" if error.status >= 500 else "invalid_request_error"
    message = str(error)
    if isinstance(error, TooLongError):
        message = (
            f"This model's maximum context length is {error.context} tokens, and the prompt has "
            f"{error.tokens} tokens: shorten it, or load the model with a larger context."
        )
    kind = _ERROR_TYPES.get(error.status, usual)
    return {"error": {"message": message, "type": kind, "param": error.param, "code": error.code}}


class ChoiceProtocol(Protocol):
    """A protocol that answers with `choices`, and streams them in chunks."""

    id_prefix: str
    chunk_object: str

    def envelope(self, kind: str, *choices: Json) -> Json:
        usual = {"index": 0, "logprobs": None, "finish_reason": None}
        return {
            "id": self.id_prefix + self.reply.id,
            "object": kind,
            "created": self.reply.created,
            "model": self.reply.model,
            "choices": [usual | choice for choice in choices],
        }

    def answer(self, kind: str, choice: Json) -> Json:
        return self.envelope(kind, choice | self._ending()) | self._accounts()

    def chunk(self, choice: Json) -> str:
        return frame(self.envelope(self.chunk_object, choice))

    def last_frames(self, choice: Json) -> Iterator[str]:
        last = self.envelope(self.chunk_object, choice | self._ending())
        yield frame(last | {"timings": self.reply.timings()})
        options = self.body.get("stream_options")
        if isinstance(options, dict) and options.get("include_usage"):
            yield frame(self.envelope(self.chunk_object) | self._accounts())
        yield "data: [DONE]\n\n"

    def error_frame(self, error: ApiError) -> str:
        return frame(error_body(error))

    def _ending(self) -> Json:
        natural = "tool_calls" if self.reply.of_kind("call") else "stop"
        return {"finish_reason": "length" if self.reply.cut_short else natural}

    def _accounts(self) -> Json:
        reply = self.reply
        usage = {
            "prompt_tokens": reply.prompt_tokens,
            "completion_tokens": reply.tokens,
            "total_tokens": reply.prompt_tokens + reply.tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
        }
        return {"usage": usage, "timings": reply.timings()}
