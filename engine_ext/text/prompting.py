"""From a request to the tokens that the model reads, and the rule that its reply obeys."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from engine_ext.errors import ContextFullError, EngineError
from engine_ext.text.arranging import arranged
from engine_ext.text.budget import EFFORT_BUDGETS, ReasoningBudget
from engine_ext.text.channels import Channels
from engine_ext.text.conversation import tidied, with_instruction
from engine_ext.text.fitting import Cut, after_cut, choose_cut
from engine_ext.text.reply_layout import ReplyLayout, Thinking
from engine_ext.text.reply_request import RawPrompt, ReplyRequest
from engine_ext.text.template import Prompt
from engine_ext.text.templates import chat_template
from engine_ext.text.tools.offer import ANY_OBJECT
from engine_ext.text.tools.teaching import ToolTeaching
from engine_ext.text.tools.tool_format import ToolFormat

if TYPE_CHECKING:
    from engine_ext.request import Constraint
    from engine_ext.text.constraint import Constraints, Reasoning
    from engine_ext.text.frontend import Frontend
    from engine_ext.text.tokenizer import Tokenizer

_GAP_TOKENS = ("<|fim_{}|>", "<fim_{}>")  # Qwen's spelling, and StarCoder's and Granite's


@dataclass(frozen=True)
class Prepared:
    prompt: Prompt
    layout: ReplyLayout
    tool_format: ToolFormat
    constraint: Constraint | None
    end_ids: frozenset[int]  # the tokens that end the reply
    question_end_ids: frozenset[int] = frozenset()
    logit_bias: Mapping[int, float] = field(default_factory=dict)
    cut: Cut | None = None
    budget: ReasoningBudget | None = None


class Prompter:
    """One model's. It does not touch the device, so any thread may use it during a reply."""

    def __init__(self, engine: Frontend) -> None:
        self._engine = engine
        metadata = engine.file.metadata
        self.template_source = chat_template(metadata)
        self._thinking = Thinking.of(self.template_source)
        self._teaching = ToolTeaching(
            metadata.text("tokenizer.chat_template.tool_use", self.template_source)
        )

    @property
    def tokenizer(self) -> Tokenizer:
        return self._engine.tokenizer

    def prepare(self, request: ReplyRequest) -> Prepared:
        """Raises `EngineError` for whatever is wrong with the request."""
        prompt, cut = self._fitted(request)
        if len(prompt.tokens) > self._engine.context:
            raise ContextFullError(len(prompt.tokens), self._engine.context)
        offer, constraint = request.tools, None
        is_held = offer and (offer.is_binding or self._teaching.tool_format.needs_guiding)
        if request.format or request.listed_tools or is_held:
            reasoning = self._reasoning(request, prompt)
            constraint = self._constraints.make(offer, request.format, reasoning)
        end_ids = (self._engine.tokenizer if request.raw else self._engine.template).end_ids
        return Prepared(
            prompt,
            self._thinking.layout,
            self._teaching.tool_format,
            constraint,
            end_ids,
            frozenset() if request.raw else self._engine.template.question_end_ids,
            {**request.logit_bias, **self._bans},
            cut,
            self._budget(request, prompt),
        )

    def prompt(self, request: ReplyRequest) -> Prompt:
        if request.raw:
            return Prompt(self._raw_tokens(request.raw), opens_reasoning=False)
        tools = request.listed_tools or (request.tools.tools if request.tools else ())
        messages = tidied(request.messages, request.continue_last)
        if request.format and request.format != ANY_OBJECT:  # a constraint shows no descriptions
            schema = json.dumps(request.format.schema, ensure_ascii=False)
            text = f"Answer with JSON that fits this schema:\n{schema}"
            messages = with_instruction(messages, text)
        messages, variables = arranged(messages, tools, self._teaching, self._engine.template)
        return self._engine.prompt(
            messages, continue_last=request.continue_last, **self._variables(request) | variables
        )

    def count(self, text: str) -> int:
        return len(self._engine.tokenizer.encode(text))

    def _fitted(self, request: ReplyRequest) -> tuple[Prompt, Cut | None]:
        if request.cut is None:
            return self.prompt(request), None

        @lru_cache(maxsize=1)
        def without(count: int) -> Prompt:
            return self.prompt(replace(request, messages=after_cut(request.messages, count)))

        context = self._engine.context
        cut = choose_cut(request.messages, request.cut, context, lambda n: len(without(n).tokens))
        return without(cut.messages), cut

    @cached_property
    def _bans(self) -> dict[int, float]:
        """Of the tokens that the file says its model must never write."""
        named = self._engine.file.metadata.integers("tokenizer.ggml.suppress_tokens", [])
        return {each: -math.inf for each in named if 0 <= each < self.tokenizer.size}

    @cached_property
    def _constraints(self) -> Constraints:
        from engine_ext.text.constraint import Constraints

        layout, tool_format = self._thinking.layout, self._teaching.tool_format
        return Constraints(self.tokenizer, layout, tool_format, self._engine.template.end_ids)

    def _variables(self, request: ReplyRequest) -> dict[str, Any]:
        variables = dict(request.variables)
        if self._thinking.switches_by_effort:
            thinks = variables.get("enable_thinking", "reasoning_effort" in variables)
            return variables | {"reasoning_effort": "high" if thinks else "none"}
        if variables.get("reasoning_effort") in ("high", "xhigh", "max"):
            # Templates differ in their word for the most, and refuse the others.
            variables["reasoning_effort"] = "xhigh" if "xhigh" in self.template_source else "high"
        if request.sampling.get("reasoning_budget") == 0 and not self._thinking.has_switch:
            variables.setdefault("reasoning_effort", "low")
        if (name := self._thinking.effort_variable) and "reasoning_effort" in variables:
            variables.setdefault(name, variables["reasoning_effort"])
        return variables

    def _budget(self, request: ReplyRequest, prompt: Prompt) -> ReasoningBudget | None:
        tokens = request.sampling.get("reasoning_budget")
        if tokens is None and not self._thinking.effort_variable:
            tokens = EFFORT_BUDGETS.get(str(request.variables.get("reasoning_effort")))
        is_off = self._thinking.has_switch and request.variables.get("enable_thinking") is False
        if is_off and prompt.opens_reasoning and not request.continue_last:
            tokens = 0  # Nemotron Nano 2's template names the switch, and does not read it
        is_answering = request.continue_last and not prompt.opens_reasoning
        if tokens is None or request.raw or is_answering:
            return None
        return ReasoningBudget(
            tokens, self.tokenizer, self._thinking.layout, prompt.opens_reasoning
        )

    def _reasoning(self, request: ReplyRequest, prompt: Prompt) -> Reasoning:
        if prompt.opens_reasoning:
            return "opened"
        in_channels = isinstance(self._thinking.layout, Channels)
        if request.raw or (in_channels and request.continue_last):
            return "past"
        wanted = in_channels or request.variables.get("enable_thinking", True)
        return "optional" if wanted and self._thinking.is_taught else "none"

    def _raw_tokens(self, raw: RawPrompt) -> list[int]:
        tokenizer = self._engine.tokenizer
        if not isinstance(raw.start, str):
            return list(raw.start)
        tokens = tokenizer.encode(self._around_gap(raw.start, raw.suffix) or raw.start)
        bos = tokenizer.special_id("bos")
        if bos is not None and (not tokens or (tokenizer.adds_bos and tokens[0] != bos)):
            return [bos, *tokens]
        return tokens

    def _around_gap(self, before: str, after: str) -> str:
        if not after:
            return ""
        for spelling in _GAP_TOKENS:
            prefix, suffix, middle = map(spelling.format, ("prefix", "suffix", "middle"))
            if {prefix, suffix, middle} <= self._engine.tokenizer.added_tokens:
                return prefix + before + suffix + after + middle
        raise EngineError("This model cannot fill a gap in a text: leave out the suffix.")
