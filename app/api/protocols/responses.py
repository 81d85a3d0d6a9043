"""OpenAI's /v1/responses, without stored state."""

import itertools
from collections.abc import Iterator
from typing import Any

from app.api.ask import Ask
from app.api.body import json_object
from app.api.errors import ApiError
from app.api.protocols import openai, responses_request
from app.api.protocols.base import Protocol, frame
from app.api.protocols.responses_request import FREE_TEXT, Declared
from app.api.reply import Began, Closed, ContentBlock, Ended, Grew, Opened, ReplyStep
from app.api.shapes import Json

_ECHOED: Json = {
    "instructions": None,
    "max_output_tokens": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "reasoning": None,
    "temperature": None,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
    "top_p": None,
}
_TEXT_TYPES = {"text": "output_text", "reasoning": "reasoning_text"}


class Responses(Protocol):
    def read(self, body: Json) -> Ask:
        ask, self._tools = responses_request.read(body)
        self._numbers = itertools.count()
        self._created = False
        return ask

    def whole(self) -> Json:
        reply = self.reply
        usage = {
            "input_tokens": reply.prompt_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": reply.tokens,
            "output_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
            "total_tokens": reply.prompt_tokens + reply.tokens,
        }
        return self._response("incomplete" if reply.cut_short else "completed") | {
            "incomplete_details": {"reason": "max_output_tokens"} if reply.cut_short else None,
            "output": [self._item(block, whole=True) for block in reply.blocks],
            "usage": usage,
            "timings": reply.timings(),
        }

    def frames(self, step: ReplyStep) -> Iterator[str]:
        match step:
            case Began():
                yield self.keep_alive()
            case Opened(block):
                item = self._item(block, whole=False)
                yield self._event("output_item.added", output_index=block.index, item=item)
                if block.kind != "call":
                    yield self._within(block, "content_part.added", part=_part(block, ""))
            case Grew(block, text) if block.kind != "call":
                yield self._within(block, f"{_TEXT_TYPES[block.kind]}.delta", delta=text)
            case Grew(block, text) if not self._declared(block).custom:
                yield self._within(block, "function_call_arguments.delta", delta=text)
            case Closed(block):
                yield from self._closing(block)
            case Ended():
                response = self.whole()
                yield self._event(response["status"], response=response)

    def keep_alive(self) -> str:
        """An event and not a comment, which agents' idle timers do not count."""
        response, created = self._response("in_progress"), self._created
        self._created = True
        opening = "" if created else self._event("created", response=response)
        return opening + self._event("in_progress", response=response)

    def error_frame(self, error: ApiError) -> str:
        opening = "" if self._created else self.keep_alive()
        return opening + self._event(
            "failed", response=self._response("failed") | openai.error_body(error)
        )

    def _response(self, status: str) -> Json:
        echoed = {
            key: usual if self.body.get(key) is None else self.body[key]
            for key, usual in _ECHOED.items()
        }
        return echoed | {
            "id": f"resp_{self.reply.id}",
            "object": "response",
            "created_at": self.reply.created,
            "model": self.reply.model,
            "status": status,
            "store": False,
            "error": None,
            "incomplete_details": None,
            "output": [],
            "usage": None,
        }

    def _declared(self, call: ContentBlock) -> Declared:
        return self._tools.get(call.name, Declared(call.name))

    def _item(self, block: ContentBlock, whole: bool) -> Json:
        cut = self.reply.cut_short and block is self.reply.blocks[-1]
        status = "in_progress" if not whole else "incomplete" if cut else "completed"
        item: Json = {"id": _item_id(block), "status": status}
        text = block.text if whole else ""
        if block.kind != "call":
            item["content"] = [_part(block, text)] if whole else []
            if block.kind == "reasoning":
                return item | {"type": "reasoning", "summary": []}
            return item | {"type": "message", "role": "assistant"}
        tool = self._declared(block)
        item |= {"call_id": f"call_{block.id}", "name": tool.name}
        item |= {"namespace": tool.namespace} if tool.namespace else {}
        if tool.custom:
            given = (json_object(text) or {}).get(FREE_TEXT)
            return item | {
                "type": "custom_tool_call",
                "input": given if isinstance(given, str) else text,
            }
        return item | {"type": "function_call", "arguments": text}

    def _closing(self, block: ContentBlock) -> Iterator[str]:
        item = self._item(block, whole=True)
        if block.kind != "call":
            yield self._within(block, f"{_TEXT_TYPES[block.kind]}.done", text=block.text)
            yield self._within(block, "content_part.done", part=item["content"][0])
        elif "input" in item:
            yield self._within(block, "custom_tool_call_input.delta", delta=item["input"])
            yield self._within(block, "custom_tool_call_input.done", input=item["input"])
        else:
            done = {"name": item["name"], "arguments": block.text}
            yield self._within(block, "function_call_arguments.done", **done)
        yield self._event("output_item.done", output_index=block.index, item=item)

    def _within(self, block: ContentBlock, kind: str, **fields: Any) -> str:
        if block.kind != "call":
            fields["content_index"] = 0
        if kind.startswith("output_text"):
            fields["logprobs"] = []
        return self._event(kind, item_id=_item_id(block), output_index=block.index, **fields)

    def _event(self, kind: str, **fields: Any) -> str:
        return frame({"type": f"response.{kind}", "sequence_number": next(self._numbers), **fields})


def _item_id(block: ContentBlock) -> str:
    return {"text": "msg_", "reasoning": "rs_", "call": "fc_"}[block.kind] + block.id


def _part(block: ContentBlock, text: str) -> Json:
    part: Json = {"type": _TEXT_TYPES[block.kind], "text": text}
    return part | {"annotations": [], "logprobs": []} if block.kind == "text" else part
