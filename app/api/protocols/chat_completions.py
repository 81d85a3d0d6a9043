"""OpenAI's /v1/chat/completions."""

from collections.abc import Iterator

from app.api import ask
from app.api.fields import Fields
from app.api.protocols import openai
from app.api.protocols.base import Json
from app.api.reply import Began, ContentBlock, Ended, Grew, Opened, ReplyStep
from engine_ext import Message, ReplyRequest


class ChatCompletions(openai.ChoiceProtocol):
    id_prefix = "chatcmpl-"
    chunk_object = "chat.completion.chunk"

    def read(self, body: Fields) -> ask.Ask:
        declared = (each for each in body.objects("tools") if each["type"] in ("function", None))
        tools = [ask.tool(openai.inner(each, "function")) for each in declared]
        mode, named = openai.tool_choice(body)
        names = [each.needed("name") for each in named]
        parallel = body.flag("parallel_tool_calls", True)
        request = ReplyRequest(
            [_message(each) for each in body.objects("messages")],
            ask.sampling(body, "stop", "max_tokens", "max_completion_tokens"),
            continue_last=body.flag("continue_final_message"),
            variables=ask.variables(body, body.text("reasoning_effort")),
            tools=ask.offer(tools, mode, names, parallel),
            format=openai.json_format(body.object("response_format")),
        )
        return ask.ask_for(body, request)

    def whole(self) -> Json:
        text, calls = (self.reply.of_kind(kind) for kind in ("text", "call"))
        content = "".join(block.text for block in text)
        message: Json = {"role": "assistant", "content": content or (None if calls else "")}
        for block in self.reply.of_kind("reasoning"):
            message["reasoning_content"] = block.text
        if calls:
            message["tool_calls"] = [_call(block, block.text) for block in calls]
        return self.answer("chat.completion", {"message": message})

    def frames(self, step: ReplyStep) -> Iterator[str]:
        match step:
            case Began():
                yield self.chunk({"delta": {"role": "assistant", "content": ""}})
            case Opened(ContentBlock(kind="call") as block):
                yield self._call_chunk(_call(block, ""))
            case Grew(ContentBlock(kind="call"), text):
                yield self._call_chunk({"function": {"arguments": text}})
            case Grew(block, text):
                key = "content" if block.kind == "text" else "reasoning_content"
                yield self.chunk({"delta": {key: text}})
            case Ended():
                yield from self.last_frames({"delta": {}})

    def _call_chunk(self, call: Json) -> str:
        index = len(self.reply.of_kind("call")) - 1
        return self.chunk({"delta": {"tool_calls": [{"index": index, **call}]}})


def _call(block: ContentBlock, arguments: str) -> Json:
    function = {"name": block.name, "arguments": arguments}
    return {"id": f"call_{block.id}", "type": "function", "function": function}


def _message(given: Fields) -> Message:
    role = given.choice("role", "system", "developer", "user", "assistant", "tool", "function")
    if role in ("tool", "function"):
        results = openai.parts(given, "content", from_tool=True)
        return ask.tool_result(given.text("tool_call_id"), results)
    if role != "assistant" and given["content"] is None:
        given.refuse("content", "is missing")
    message: Json = {"role": role, "content": ask.content(openai.parts(given, "content"))}
    if role == "assistant":
        for key in ("reasoning", "reasoning_content"):
            if isinstance(given[key], str):
                message["reasoning_content"] = given[key]
        if calls := given.objects("tool_calls"):
            message["tool_calls"] = [_earlier_call(each) for each in calls]
    return message


def _earlier_call(call: Fields) -> Json:
    function = call.object("function")
    return ask.earlier_call(call.text("id"), function.needed("name"), function["arguments"])
