"""OpenAI's /v1/completions: text that the model goes on from, with no chat template."""

from collections.abc import Iterator

from app.api import ask
from app.api.fields import Fields
from app.api.protocols import openai
from app.api.protocols.base import Json
from app.api.reply import Began, Ended, Grew, ReplyStep
from engine_ext import RawPrompt, ReplyRequest

_USUAL_LENGTH = 16  # the protocol's own default; such text seldom ends by itself


class Completions(openai.ChoiceProtocol):
    id_prefix = "cmpl-"
    chunk_object = "text_completion"

    def read(self, body: Fields) -> ask.Ask:
        prompt = _prompt(body)
        self._echo = ""
        if body.flag("echo"):
            self._echo = prompt if isinstance(prompt, str) else body.refuse("echo", "needs text")
        usual = {"max_tokens": _USUAL_LENGTH} if body["max_tokens"] is None else {}
        request = ReplyRequest(
            [],
            usual | ask.sampling(body, "stop", "max_tokens"),
            format=openai.json_format(body.object("response_format")),
            raw=RawPrompt(prompt, body.text("suffix")),
        )
        return ask.ask_for(body, request)

    def whole(self) -> Json:
        text = "".join(block.text for block in self.reply.blocks)
        return self.answer("text_completion", {"text": self._echo + text})

    def frames(self, step: ReplyStep) -> Iterator[str]:
        match step:
            case Began() if self._echo:
                yield self.chunk({"text": self._echo})
            case Grew(_, text):
                yield self.chunk({"text": text})
            case Ended():
                yield from self.last_frames({"text": ""})


def _prompt(body: Fields) -> str | tuple[int, ...]:
    prompt = body["prompt"]
    if isinstance(prompt, list) and len(prompt) == 1 and isinstance(prompt[0], str | list):
        (prompt,) = prompt
    if isinstance(prompt, str):
        return prompt
    if not (isinstance(prompt, list) and prompt and all(type(each) is int for each in prompt)):
        body.refuse("prompt", "must be one string, or one array of token ids")
    return tuple(prompt)
