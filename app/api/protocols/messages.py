"""Anthropic's /v1/messages."""

from collections.abc import Iterator

from app.api import ask, pictures
from app.api.errors import ApiError, TooLongError
from app.api.fields import Fields, json_object
from app.api.protocols.base import Json, Protocol, frame
from app.api.reply import Began, Closed, ContentBlock, Ended, Grew, Opened, ReplyStep
from engine_ext import JsonFormat, Message, ReplyRequest, ToolOffer

# A system block that differs in each of Claude Code's requests, and so would spoil every prefix.
_BILLING = "x-anthropic-billing-header:"
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}
_DELTAS = {
    "text": ("text_delta", "text"),
    "reasoning": ("thinking_delta", "thinking"),
    "call": ("input_json_delta", "partial_json"),
}


def error_body(error: ApiError) -> Json:
    usual = "api_error" if error.status >= 500 else "invalid_request_error"
    message = str(error)
    if isinstance(error, TooLongError):
        message = f"prompt is too long: {error.tokens} tokens > {error.context} maximum"
    detail = {"type": _ERROR_TYPES.get(error.status, usual), "message": message}
    return {"type": "error", "error": detail}


class Messages(Protocol):
    def read(self, body: Fields) -> ask.Ask:
        messages = [each for given in body.objects("messages") for each in _messages(given)]
        if not messages:
            body.refuse("messages", "must hold at least one message")
        last = messages[-1]
        prefilled = last["role"] == "assistant" and "tool_calls" not in last
        if prefilled and not last["content"]:
            messages, prefilled = messages[:-1], False
        output = body.object("output_config")
        schema = (output.object("format").values or body.object("output_format").values).get(
            "schema"
        )
        thinking = body.object("thinking").text("type") not in ("", "disabled")
        system = [each for each in _parts(body, "system") if not str(each).startswith(_BILLING)]
        request = ReplyRequest(
            [{"role": "system", "content": ask.content(system)}, *messages],
            ask.sampling(body, "stop_sequences", "max_tokens"),
            continue_last=prefilled,
            variables=ask.variables(body, output.text("effort"), thinking),
            tools=_offer(body),
            format=JsonFormat(schema) if isinstance(schema, dict) else None,
        )
        return ask.ask_for(body, request)

    def whole(self) -> Json:
        content = [_whole_block(block, self.reply.cut_short) for block in self.reply.blocks]
        message = self._message() | self._ending() | {"content": content}
        if message["stop_reason"] == "tool_use" and all(x["type"] != "tool_use" for x in content):
            message["stop_reason"] = "end_turn"
        return message | {"timings": self.reply.timings()}

    def frames(self, step: ReplyStep) -> Iterator[str]:
        match step:
            case Began():
                yield frame({"type": "message_start", "message": self._message()})
            case Opened(block):
                yield _about(block, "content_block_start", content_block=_empty_block(block))
            case Grew(block, text):
                kind, key = _DELTAS[block.kind]
                yield _about(block, "content_block_delta", delta={"type": kind, key: text})
            case Closed(block):
                if block.kind == "reasoning":  # clients drop thinking that has no signature
                    signature = {"type": "signature_delta", "signature": block.id}
                    yield _about(block, "content_block_delta", delta=signature)
                yield _about(block, "content_block_stop")
            case Ended():
                accounts = {"usage": self._usage(), "timings": self.reply.timings()}
                yield frame({"type": "message_delta", "delta": self._ending(), **accounts})
                yield frame({"type": "message_stop"})

    def keep_alive(self) -> str:
        return frame({"type": "ping"})

    def error_frame(self, error: ApiError) -> str:
        return frame(error_body(error))

    def _message(self) -> Json:
        return {
            "id": f"msg_{self.reply.id}",
            "type": "message",
            "role": "assistant",
            "model": self.reply.model,
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": self._usage(),
        }

    def _usage(self) -> Json:
        """Here `input_tokens` leaves out what was cached."""
        return {
            "input_tokens": self.reply.prompt_tokens - self.reply.cached_tokens,
            "cache_read_input_tokens": self.reply.cached_tokens,
            "cache_creation_input_tokens": 0,
            "output_tokens": self.reply.tokens,
        }

    def _ending(self) -> Json:
        reply = self.reply
        if reply.finished and reply.cut_short:
            full = reply.finished.reason == "context"
            reason = "model_context_window_exceeded" if full else "max_tokens"
        elif reply.of_kind("call"):
            reason = "tool_use"
        else:
            reason = "stop_sequence" if reply.stop_string else "end_turn"
        stop_string = reply.stop_string if reason == "stop_sequence" else None
        return {"stop_reason": reason, "stop_sequence": stop_string}


def _about(block: ContentBlock, kind: str, **fields: Json) -> str:
    return frame({"type": kind, "index": block.index, **fields})


def _empty_block(block: ContentBlock) -> Json:
    if block.kind == "call":
        return {"type": "tool_use", "id": f"toolu_{block.id}", "name": block.name, "input": {}}
    if block.kind == "reasoning":
        return {"type": "thinking", "thinking": "", "signature": ""}
    return {"type": "text", "text": ""}


def _whole_block(block: ContentBlock, cut_short: bool) -> Json:
    if block.kind == "reasoning":
        return {"type": "thinking", "thinking": block.text, "signature": block.id}
    if block.kind == "text":
        return {"type": "text", "text": block.text}
    if (arguments := json_object(block.text)) is not None or cut_short:
        return _empty_block(block) | {"input": arguments or {}}
    return {"type": "text", "text": f"{block.name}({block.text})"}  # `input` cannot hold it


def _offer(body: Fields) -> ToolOffer | None:
    """Tools without a schema are Anthropic's own, such as web search, and are passed over."""
    own = [each for each in body.objects("tools") if each["type"] in (None, "custom")]
    tools = [ask.tool(each, "input_schema") for each in own]
    choice = body.object("tool_choice")
    kind = choice.choice("type", "auto", "any", "tool", "none") if choice.values else "auto"
    names = [choice.needed("name")] if kind == "tool" else []
    parallel = not choice.flag("disable_parallel_tool_use")
    return ask.offer(tools, kind if kind in ("auto", "none") else "required", names, parallel)


def _messages(given: Fields) -> Iterator[Message]:
    role = given.choice("role", "user", "assistant", "system")
    if given["content"] is None:
        given.refuse("content", "is missing")
    message: Json = {"role": role, "content": ask.content(_parts(given, "content"))}
    results = 0
    for block in given.parts("content"):
        if block["type"] == "tool_result":
            results += 1
            parts = ["Error:" if block.flag("is_error") else "", *_parts(block, "content")]
            yield ask.tool_result(block.text("tool_use_id"), parts)
        elif block["type"] == "tool_use":
            call = ask.earlier_call(block.text("id"), block.needed("name"), block["input"])
            message.setdefault("tool_calls", []).append(call)
        elif block["type"] == "thinking":
            message["reasoning_content"] = block.text("thinking")
    if message["content"] or not results:
        yield message


def _parts(holder: Fields, key: str) -> Iterator[ask.ContentPart]:
    for block in holder.parts(key):
        match block.needed("type"):
            case "text":
                yield block.needed("text")
            case "image":
                if (source := block.object("source"))["type"] != "base64":
                    source.refuse("type", "must be base64, since this server fetches nothing")
                yield pictures.from_base64(source, "data")
            case "document" if (source := block.object("source"))["type"] == "text":
                yield from (block.text("title"), source.needed("data"))
            case "tool_reference":
                yield f"The tool {block.text('tool_name')} is available."
            case other if holder["type"] == "tool_result":
                yield ask.left_out(other)
            case other if other != "tool_result" and holder["role"] != "assistant":
                block.refuse("type", "must be text or an image, since the model takes nothing else")
