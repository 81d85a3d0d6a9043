"""What OpenAI's three protocols have in common."""

from collections.abc import Iterator

from app.api import pictures
from app.api.ask import ContentPart, left_out
from app.api.errors import ApiError, TooLongError
from app.api.fields import Fields
from app.api.protocols.base import Json, Protocol, frame
from engine_ext import ANY_OBJECT, JsonFormat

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


def parts(holder: Fields, key: str, *, from_tool: bool = False) -> Iterator[ContentPart]:
    for part in holder.parts(key):
        match part.needed("type"):
            case "text" | "input_text" | "output_text":
                yield part.needed("text")
            case "refusal":
                yield part.text("refusal")
            case "image_url" if isinstance(part["image_url"], dict):
                yield pictures.from_url(part.object("image_url"), "url")
            case "image_url" | "input_image":
                yield pictures.from_url(part, "image_url")
            case other if from_tool:
                yield left_out(other)
            case _ if holder["role"] != "assistant":
                part.refuse("type", "must be text or an image, since the model takes nothing else")


def tool_choice(body: Fields) -> tuple[str, list[Fields]]:
    """The mode, and the objects that name the tools to choose among."""
    if body["tool_choice"] is None:
        return "auto", []
    if isinstance(body["tool_choice"], str):
        return body.choice("tool_choice", "none", "auto", "required"), []
    choice = body.object("tool_choice")
    if choice["type"] != "allowed_tools":
        return "required", [inner(choice, "function")]
    allowed = inner(choice, "allowed_tools")
    named = [inner(each, "function") for each in allowed.objects("tools")]
    return allowed.choice("mode", "auto", "required"), named


def json_format(given: Fields) -> JsonFormat | None:
    kind = given.choice("type", "text", "json_object", "json_schema") if given.values else "text"
    if kind == "text":
        return None
    holder = inner(given, "json_schema")
    if holder["schema"] is not None:
        return JsonFormat(holder.object("schema").values, holder.flag("strict"))
    return ANY_OBJECT if kind == "json_object" else holder.refuse("schema", "is missing")


def inner(outer: Fields, key: str) -> Fields:
    """Chat completions nest in an object what responses give flat, and clients mix the two."""
    return outer if outer[key] is None else outer.object(key)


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
        options = self.body["stream_options"]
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
