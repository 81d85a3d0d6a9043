"""OpenAI's /v1/completions: text that the model goes on from, with no chat template."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, Field

from app.api import ask
from app.api.protocols import openai
from app.api.protocols.openai_request import ResponseFormat
from app.api.reply import Began, Ended, Grew, ReplyStep
from app.api.shapes import Array, Json, Whole, refusal, saying, validated
from engine_ext import RawPrompt, ReplyRequest


def _unbatched(prompt: object) -> object:
    match prompt:
        case [str() | list() as only]:
            return only
    return prompt


class _Body(ask.SamplingBody):
    prompt: Annotated[
        str | Annotated[Array[int], Field(min_length=1)],
        BeforeValidator(_unbatched),
        saying("must be one string, or one array of token ids"),
    ]
    suffix: str = ""
    echo: bool = False
    stop: ask.Stops = []
    max_tokens: Whole = 16  # the protocol's own default; such text seldom ends by itself
    response_format: ResponseFormat = None


class Completions(openai.ChoiceProtocol):
    id_prefix = "cmpl-"
    chunk_object = "text_completion"

    def read(self, body: Json) -> ask.Ask:
        given = validated(_Body, body)
        prompt = given.prompt if isinstance(given.prompt, str) else tuple(given.prompt)
        self._echo = ""
        if given.echo:
            if not isinstance(prompt, str):
                raise refusal("echo", "needs text")
            self._echo = prompt
        request = ReplyRequest(
            [],
            given.sampling(given.stop, given.max_tokens),
            format=given.response_format,
            raw=RawPrompt(prompt, given.suffix),
        )
        return given.ask(request)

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
