"""Turns a conversation into a prompt with the model's own chat template."""

import json
import math
import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from engine_ext.errors import EngineError, ModelFileError
from engine_ext.text.masking import Mask, MaskRule, is_html, is_tag
from engine_ext.text.reasoning import MISTRAL_THINK
from engine_ext.text.reply_layout import Thinking
from engine_ext.text.sandbox import Sandbox
from engine_ext.text.templates import chat_template
from engine_ext.text.tokenizer import Tokenizer, any_of
from engine_ext.text.tools.json_calls import GRANITE
from engine_ext.text.tools.named_calls import MISTRAL
from engine_ext.text.tools.python_calls import PYTHONIC
from engine_ext.weights.metadata import Metadata

if TYPE_CHECKING:
    from engine_ext.vision.processor import PlacedImage

MAX_TEMPLATE_CHARACTERS = 1 << 18

_TOKEN_VARIABLES = {
    "bos_token": "bos",
    "eos_token": "eos",
    "unk_token": "unknown",
    "pad_token": "padding",
}
# Control tokens that are part of a reply, in the formats whose calls we may write as text.
_CALL_TOKENS = frozenset((*GRANITE.tags, *PYTHONIC.tags, *MISTRAL.tags))
_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")
_VEIL = f"VEIL{secrets.randbits(96)}"  # within a tag, it keeps the template from finding that


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]
    opens_reasoning: bool  # the reply will start inside a reasoning block
    images: tuple["PlacedImage", ...] = ()


class ChatTemplate:
    """Renders as transformers does, except that only the template can write control tokens.

    Added tags that are not control tokens, such as <think> and <tool_call>, count as tokens in the
    assistant's own messages, and are text everywhere else.
    """

    def __init__(
        self, metadata: Metadata, tokenizer: Tokenizer, sandbox: Sandbox | None = None
    ) -> None:
        self._source = chat_template(metadata)
        if not self._source.strip():
            raise ModelFileError(
                f"{metadata.source} has no chat template: choose the model's instruct or chat "
                "form, or for one of Ollama's, download it from the hub."
            )
        self._tool_source = metadata.text("tokenizer.chat_template.tool_use", self._source)
        if max(len(self._source), len(self._tool_source)) > MAX_TEMPLATE_CHARACTERS:
            raise ModelFileError(
                f"{metadata.source} has a chat template of over {MAX_TEMPLATE_CHARACTERS:,} "
                "characters: get another copy of the model."
            )
        self._sandbox = sandbox or Sandbox()
        self._tokenizer = tokenizer
        self._layout = Thinking.of(self._source).layout
        self._token_variables = {
            variable: tokenizer.token_bytes(index).decode("utf-8", "replace")
            for variable, role in _TOKEN_VARIABLES.items()
            if (index := tokenizer.special_id(role)) is not None
        }
        control, sources = tokenizer.control_tokens, self._source + self._tool_source
        tags = frozenset(filter(is_tag, tokenizer.added_tokens)) - control
        calls = control & _CALL_TOKENS
        self._assistant_rule = MaskRule(sources, guarded=control - calls, allowed=tags | calls)
        html = frozenset(each for each in tags if is_html(each) and each not in sources)
        self._rule = MaskRule(sources, guarded=control | (tags - html), allowed=html)

    def encode(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        continue_last: bool = False,
        **variables: Any,
    ) -> Prompt:
        """The prompt for the next reply or, with `continue_last`, for more of the last message.

        `variables` go to the template: `tools`, `enable_thinking` and so on.
        """
        if continue_last and (thought := _unfinished_thought(messages)):
            # Templates close the reasoning of any message, so it goes after a new reply's start.
            text, mask = self._render(messages[:-1], False, variables, thought)
            opening = "" if self._ends_in_reasoning(text) else self._layout.opening
            text += opening + mask.hide(thought, self._assistant_rule)
        else:
            text, mask = self._render(messages, continue_last, variables)
            if continue_last and self._layout.open_tag not in str(messages[-1].get("content")):
                text = self._as_answer(text)
        tokens = self._with_one_bos(self._tokenizer.encode(text, unmask=mask.reveal))
        return Prompt(tokens, self._ends_in_reasoning(text))

    def count_lost(self, messages: Sequence[Mapping[str, Any]], **variables: Any) -> float:
        """How many texts and calls of a conversation of this shape would not reach the prompt.

        It is infinite if the template refuses the shape. The texts' own lengths cost nothing.
        """
        marks: list[str] = []

        def mark() -> str:
            marks.append(f"Probe{len(marks)}x")
            return marks[-1]

        def marked(message: Mapping[str, Any]) -> dict[str, Any]:
            kept = {key: message.get(key) for key in ("role", "tool_call_id")}
            calls = [
                {**each, "function": {**each["function"], "arguments": {"value": mark()}}}
                for each in message.get("tool_calls") or ()
            ]
            continued = message is messages[-1] and not calls  # perhaps, and then it is not empty
            content = mark() if message["content"] or continued else ""
            return kept | {"content": content, "tool_calls": calls or None}

        try:
            text, _ = self._render(list(map(marked, messages)), False, variables)
        except EngineError:
            return math.inf
        return len(set(marks).difference(re.findall(r"Probe\d+x", text)))

    @cached_property
    def end_ids(self) -> frozenset[int]:
        """The tokens that end a reply: the file's own, and the one that this template writes."""
        inner = self._tokenizer.added_tokens & {self._layout.close_tag}  # files name it at times
        own = self._tokenizer.end_ids.difference(*map(self._tokenizer.encode, inner))
        reply = {"role": "assistant", "content": "ProbeAnswer", "reasoning": "ProbeThought"}
        messages = [{"role": "user", "content": "Probe"}, reply]
        with suppress(EngineError):
            text, _ = self._render(messages, False, {"add_generation_prompt": False})
            before, _, after = text.partition("ProbeAnswer")
            closer = re.match(any_of(self._tokenizer.added_tokens), after.lstrip())
            # One that closes the reasoning too ends only a part.
            if closer and closer[0] not in before.partition("ProbeThought")[2]:
                return own.union(self._tokenizer.encode(closer[0]))
        return own

    @cached_property
    def question_end_ids(self) -> frozenset[int]:
        """The token that follows a message of the user's. It need not be one that ends a reply."""
        with suppress(EngineError):
            text, _ = self._render([{"role": "user", "content": "Probe"}], False, {})
            after = text.partition("Probe")[2].lstrip()
            if closer := re.match(any_of(self._tokenizer.control_tokens), after):
                return frozenset(self._tokenizer.encode(closer[0]))
        return frozenset()

    def _render(
        self,
        messages: Sequence[Mapping[str, Any]],
        continue_last: bool,
        variables: dict[str, Any],
        later_text: str = "",  # which the mask must be able to hide too
    ) -> tuple[str, Mask]:
        if not messages:
            raise EngineError("The conversation is empty: send a message first.")
        source = self._source if variables.get("tools") is None else self._tool_source
        try:
            data = json.dumps([messages, variables], ensure_ascii=False, default=dict)
            mask = Mask(data + source + later_text)
            conversation, variables = json.loads(data)
            conversation = [self._prepare(message, mask) for message in conversation]
            variables = mask.hide(variables, self._rule)
        except (TypeError, ValueError, RecursionError) as error:
            raise EngineError(
                "The conversation is not plain JSON data, or is nested too deeply: simplify it."
            ) from error

        end_mark = _mark_end(conversation[-1]) if continue_last else None
        defaults = {"tools": None, "documents": None, "add_generation_prompt": not continue_last}
        variables = self._token_variables | defaults | variables | {"messages": conversation}
        try:
            text = self._sandbox.render(source, variables, verbatim=mask.characters)
        except EngineError as error:  # it may quote the conversation
            raise EngineError(mask.reveal(str(error))) from None
        text = text.replace(_VEIL, "")
        return _cut_at(text, end_mark) if end_mark else text, mask

    def _prepare(self, message: object, mask: Mask) -> dict[str, Any]:
        if not isinstance(message, dict):
            raise EngineError("Each message must be an object with a role and a content.")
        fields = {key: value for key, value in message.items() if value is not None}
        if not fields.get("tool_calls"):
            fields.pop("tool_calls", None)  # templates ask only whether it is there
        # Templates differ in their name for earlier reasoning, so it is given under both.
        if reasoning := [fields[key] for key in _REASONING_FIELDS if key in fields]:
            fields = {"thinking": reasoning[0], **fields, "reasoning_content": reasoning[0]}
        if self._layout is MISTRAL_THINK and any(reasoning[:1]):  # there it is a part, and only so
            fields = {key: each for key, each in fields.items() if key not in _REASONING_FIELDS}
            text = fields.get("content", "")
            parts = [{"type": "text", "text": text}] if isinstance(text, str) else text
            fields["content"] = [{"type": "thinking", "thinking": reasoning[0]}, *parts]
        if isinstance(fields.get("content"), str) and self._reads_only_parts:
            fields["content"] = [{"type": "text", "text": fields["content"]}]
        rule = self._assistant_rule if fields.get("role") == "assistant" else self._rule
        hidden = dict(mask.hide(fields, rule))
        if reasoning and isinstance(hidden.get("content"), str):
            # Some templates cut an answer at these tags, even if they are given its reasoning.
            hidden["content"] = re.sub("(</?think)>", rf"\1{_VEIL}>", hidden["content"])
        return hidden

    @cached_property
    def _reads_only_parts(self) -> bool:
        """The templates of some models that see would leave out a content that is plain text."""

        def shows(content: object) -> bool:
            variables = self._token_variables | {"messages": [{"role": "user", "content": content}]}
            with suppress(EngineError):
                return "Probe" in self._sandbox.render(self._source, variables, verbatim="")
            return False

        takes_pictures = "image" in self._source
        return takes_pictures and not shows("Probe") and shows([{"type": "text", "text": "Probe"}])

    def _with_one_bos(self, tokens: list[int]) -> list[int]:
        bos = self._tokenizer.special_id("bos")
        if bos is None:
            return tokens
        written = next((at for at, token in enumerate(tokens) if token != bos), len(tokens))
        return [bos, *tokens[written:]] if written or self._tokenizer.adds_bos else tokens

    def _as_answer(self, text: str) -> str:
        """Nemotron Nano 2's template makes any last message the start of a thought."""
        before, opening, answer = text.rpartition(self._layout.opening)
        is_thought = opening and self._ends_in_reasoning(text)
        return before + opening + self._layout.closing + answer if is_thought else text

    def _ends_in_reasoning(self, text: str) -> bool:
        _, tag, rest = text.rpartition(self._layout.open_tag)
        # A control token after the tag ends the turn in which the tag was only mentioned.
        return bool(tag) and not any(
            each in rest for each in (self._layout.close_tag, *self._tokenizer.control_tokens)
        )


def _unfinished_thought(messages: Sequence[Mapping[str, Any]]) -> str:
    """The reasoning of a last message that has nothing else yet."""
    match messages:
        case [_, *_, {"role": "assistant", "content": "", "reasoning_content": str() as thought}]:
            return "" if messages[-1].get("tool_calls") else thought
    return ""


def _mark_end(message: dict[str, Any]) -> str:
    """Put a unique word after the message's text, to find that place in the rendering."""
    mark = f"END{secrets.randbits(96)}"
    content = message.get("content")
    holders = [(part, "text") for part in content] if isinstance(content, list) else []
    for holder, key in reversed([(message, "content"), *holders]):
        if isinstance(holder, dict) and isinstance(holder.get(key), str):
            holder[key] += mark + " "  # the space shows whether the template trims
            return mark
    raise EngineError("The last message has no text to continue: ask for a new reply.")


def _cut_at(text: str, mark: str) -> str:
    before, found, after = text.rpartition(mark)
    if not found:
        raise EngineError(
            "This model's chat template cannot continue a message: ask for a new one."
        )
    return before if after.startswith(" ") else before.rstrip()
