"""Holds a reply to a JSON schema or to calls of its tools, by forbidding every other token."""

from dataclasses import replace
from typing import Literal

import numpy as np
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper
from numpy.typing import NDArray

from engine_ext.errors import EngineError
from engine_ext.text.channels import Channels
from engine_ext.text.reasoning import ReasoningTags
from engine_ext.text.reply_layout import ReplyLayout
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.text.tools.enforcement import (
    answer_variants,
    argument_variants,
    cause_of,
    parser_limits,
)
from engine_ext.text.tools.offer import JsonFormat, Tool, ToolOffer
from engine_ext.text.tools.rules import ANY_TEXT, Rules, either, literal, text_without
from engine_ext.text.tools.schemas import Variant, read_schema, unenforceable
from engine_ext.text.tools.tool_format import ToolFormat

# What may come before the constrained part. With "past", the prompt ends within the answer.
Reasoning = Literal["none", "optional", "opened", "past"]

_NOT_JSON = r"/[^{\s](?s:.*)/"


class GrammarConstraint:
    """One reply's place in its grammar."""

    def __init__(self, matcher: LLMatcher) -> None:
        self._matcher = matcher
        matcher.compute_logit_bias()  # some schemas show only here that nothing fits them
        self._check()

    def restrict(self, logits: NDArray[np.float32]) -> None:
        allowed = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)[: len(logits)]
        self._check()
        np.putmask(logits[: len(allowed)], allowed == 0, -np.inf)
        logits[len(allowed) :] = -np.inf

    def accept(self, token: int) -> None:
        if not self._matcher.is_stopped():
            self._matcher.consume_token(token)
            self._check()

    def _check(self) -> None:
        if self._matcher.is_error():
            raise unenforceable(cause_of(self._matcher.get_error()))


class Constraints:
    """Makes the constraints of one model. Slow to build, and safe for any thread."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        layout: ReplyLayout,
        tool_format: ToolFormat,
        end_ids: frozenset[int],
    ) -> None:
        self._layout, self._tool_format = layout, tool_format
        vocabulary = _Vocabulary(tokenizer, end_ids, "".join((*layout.markers, *tool_format.tags)))
        self._tokenizer = LLTokenizer(TokenizerWrapper(vocabulary), eos_token=sorted(end_ids))

    def make(
        self, offer: ToolOffer | None, answer: JsonFormat | None, reasoning: Reasoning
    ) -> GrammarConstraint:
        """With neither an `offer` nor an `answer`, it allows any text that has no call.

        Raises `SchemaError` for a schema that is wrong, or that nothing could satisfy.
        """
        rules = Rules()
        if isinstance(self._layout, Channels):
            start = self._in_channels(self._layout, offer, answer, reasoning, rules)
        else:
            start = self._after_tags(self._layout, offer, answer, reasoning, rules)
        grammar = rules.grammar(start)
        limits = parser_limits(len(offer.tools) if offer and offer.held else 0)
        return GrammarConstraint(LLMatcher(self._tokenizer, grammar, log_level=0, limits=limits))

    def _after_tags(
        self,
        tags: ReasoningTags,
        offer: ToolOffer | None,
        answer: JsonFormat | None,
        reasoning: Reasoning,
        rules: Rules,
    ) -> str:
        body = self._body(offer, answer, reasoning == "optional", rules)
        if reasoning not in ("opened", "optional"):
            return body
        opening = literal(tags.open_tag) if reasoning == "optional" else ""
        thought = f"({opening} {rules.through(tags.close_tag)} /\\n{{1,2}}/?)"
        start = f"{thought}{'?' if opening else ''} {body}"
        if offer and not (answer or offer.is_binding):  # a thought may then end in its calls
            start += f" | {opening} {rules.add_terminal(text_without(tags.close_tag))}"
        return start

    def _in_channels(
        self,
        channels: Channels,
        offer: ToolOffer | None,
        answer: JsonFormat | None,
        reasoning: Reasoning,
        rules: Rules,
    ) -> str:
        """One message of reasoning at most, and then an answer, or calls after a preamble."""
        prose = rules.add_terminal(text_without(*channels.markers, *self._tool_format.markers))
        if not self._tool_format.is_addressed:
            said = self._body(offer, answer, False, rules)
        else:
            said = rules.json(answer_variants(answer)) if answer else prose
        if reasoning == "past" and not (offer and offer.forced):
            return said
        restart = literal(channels.closing.removeprefix(channels.close_tag))
        message = f"{rules.through(channels.close_tag)} {restart}"
        forms = [f"{either(*map(literal, channels.answer_headers))} {said}"]
        if offer and self._tool_format.is_addressed:
            calls = self._addressed_calls(channels, offer, rules)
            forms = [calls] if offer.forced else [*forms, calls]
            if not (offer.forced or answer):
                words = rules.through(channels.close_tag, before=prose)
                forms.append(f"{literal(channels.preamble_header)} {words} {restart} {calls}")
        leads = {"optional": f"({literal(channels.open_tag)} {message})?", "none": ""}
        return f"{leads.get(reasoning, message)} {either(*forms)}"

    def _addressed_calls(self, channels: Channels, offer: ToolOffer, rules: Rules) -> str:
        def one(tool: Tool) -> str:
            headers = either(*(literal(each.format(tool.name)) for each in channels.call_headers))
            rest = self._tool_format.grammar(
                {tool.name: self._arguments(tool, offer)}, False, rules
            )
            return f"{rules.add_terminal(headers)} {literal(self._tool_format.opening)} {rest}"

        call = rules.add(either(*map(one, offer.forced or offer.tools)))
        has_more = offer.parallel and channels.several
        return rules.add(f"{call} ({literal(channels.closing)} {call})*") if has_more else call

    def _body(
        self, offer: ToolOffer | None, answer: JsonFormat | None, may_think: bool, rules: Rules
    ) -> str:
        opening, markers = self._tool_format.opening, self._tool_format.markers
        if offer is None:
            if answer:
                return rules.json(answer_variants(answer))
            return rules.add_terminal(text_without(*markers) if opening else _NOT_JSON)
        tools = {each.name: self._arguments(each, offer) for each in offer.forced or offer.tools}
        calls = rules.add(self._tool_format.grammar(tools, offer.parallel, rules))
        if offer.forced:
            return f"{literal(opening)} {calls}"
        if answer:
            return either(rules.json(answer_variants(answer)), f"{literal(opening)} {calls}")
        if not (opening or offer.held):
            return either(rules.add_terminal(_NOT_JSON), calls)
        not_thought = f"{ANY_TEXT} & ~({literal(self._layout.open_tag)} {ANY_TEXT})"
        text = rules.add_terminal(not_thought if may_think else ANY_TEXT)
        forms = self._tool_format.unannounced(tools, text, rules) if offer.held else []
        if opening:
            openings = [each for each in markers if each.endswith((">", "]"))]  # whole tags
            forms.append(f"{rules.through(*openings, before=text)} {calls}")
        return either(text, *forms)

    def _arguments(self, tool: Tool, offer: ToolOffer) -> list[Variant]:
        if offer.held:
            return list(map(_closed, argument_variants(tool)))
        if self._tool_format.needs_guiding and not (tool.strict or offer.forced):
            tool = replace(tool, parameters={})  # a schema would fix the arguments' order
        return argument_variants(tool)


def _closed(arguments: Variant) -> Variant:
    """Only the declared ones. A model that is past one's place would else misspell its name."""
    if arguments.other_properties or arguments.pattern_properties or not arguments.properties:
        return arguments
    return replace(arguments, other_properties=read_schema({"enum": []}))


class _Vocabulary:
    """A tokenizer as llguidance wants it. A grammar allows only control tokens in `written`."""

    bos_token_id = None

    def __init__(self, tokenizer: Tokenizer, end_ids: frozenset[int], written: str) -> None:
        if not end_ids:
            raise EngineError("This model has no end token, so its reply cannot be constrained.")
        self._tokenizer = tokenizer
        self.eos_token_id = min(end_ids)
        self.tokens = [tokenizer.token_bytes(index) for index in range(tokenizer.size)]
        unwritten = (each for each in tokenizer.control_tokens if each not in written)
        forbidden = (tokenizer.encode(each)[0] for each in unwritten)
        self._forbidden = end_ids.union(forbidden)
        self.special_token_ids = sorted(self._forbidden)
        self._of_byte = {data[0]: at for at, data in enumerate(self.tokens) if len(data) == 1}
        self._line_break = len(tokenizer.encode("\n"))

    def __call__(self, data: bytes) -> list[int]:
        """The tokens of text that the grammar forces, which must spell exactly that."""
        text, encode = data.decode(), self._tokenizer.encode
        # SentencePiece puts a space at the start of a text, but none after a line break.
        for start, skipped in (("", 0), ("\n", self._line_break)):
            ids = encode(start + text)[skipped:]
            if b"".join(self.tokens[at] for at in ids) == data and self._forbidden.isdisjoint(ids):
                return ids
        return [self._of_byte[byte] for byte in data if byte in self._of_byte]
