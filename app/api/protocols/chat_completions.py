"""OpenAI's /v1/chat/completions."""

from collections.abc import Iterator

from app.api.ask import Ask
from app.api.protocols import chat_request, openai
from app.api.reply import Began, ContentBlock, Ended, Grew, Opened, ReplyStep
from app.api.shapes import Json


class ChatCompletions(openai.ChoiceProtocol):
    id_prefix = "chatcmpl-"
    chunk_object = "chat.completion.chunk"

    def read(self, body: Json) -> Ask:
        return chat_request.read(body)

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
