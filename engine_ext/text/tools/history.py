"""Earlier calls and results, reshaped for templates that would drop, misplace or refuse them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise

from engine_ext.text.conversation import Messages, PromptMessage, joined, merge_turns

HistoryStep = Callable[[Messages], Iterable[PromptMessage]]


def result_as_user(message: PromptMessage) -> PromptMessage:
    if message["role"] != "tool":
        return message
    opened = joined("<tool_response>", message["content"], "\n")
    return {"role": "user", "content": joined(opened, "</tool_response>", "\n")}


def stray_results_as_user(messages: Messages) -> list[PromptMessage]:
    """For a template that takes a result only after a call."""
    shaped, follows_calls = [], False
    for message in messages:
        shaped.append(message if follows_calls else result_as_user(message))
        follows_calls = bool(message.get("tool_calls")) or shaped[-1]["role"] == "tool"
    return merge_turns(shaped)


def pictures_after_results(messages: Messages) -> list[PromptMessage]:
    """For a template whose results are only text. The user then shows their pictures."""
    shaped: list[PromptMessage] = []
    for are_results, group in groupby(messages, lambda each: each["role"] == "tool"):
        pictures = []
        for message in group:
            if are_results and not isinstance(parts := message["content"], str):
                pictures += [each for each in parts if "text" not in each]
                shaped.append({**message, "content": "".join(x.get("text", "") for x in parts)})
            else:
                shaped.append(message)
        shaped += [{"role": "user", "content": pictures}] if pictures else []
    return merge_turns(shaped)


def text_before_calls(messages: Messages) -> Iterator[PromptMessage]:
    """For a template that drops the text of a message with calls."""
    for message in messages:
        if message.get("tool_calls") and message["content"]:
            yield _without(message, "tool_calls") | {"end_turn": False}
            yield _without(message, "reasoning_content") | {"content": ""}
        else:
            yield message


def text_out_of_calls(messages: Messages) -> Iterator[PromptMessage]:
    """For a template that has room beside calls only for reasoning, and only in the last turn.

    The text is given as reasoning while the turn lasts, and then as the start of its answer.
    """
    ends = [at for at, x in enumerate(messages) if x["role"] != "tool" and not x.get("tool_calls")]
    text = ""
    for at, message in enumerate(messages):
        if message.get("tool_calls") and at > max(ends, default=-1):
            thought = joined(message.get("reasoning_content"), message["content"])
            yield {**message, "content": "", "reasoning_content": thought}
        elif message.get("tool_calls"):
            text = joined(text, message["content"])
            yield {**message, "content": ""}
        elif not text or message["role"] == "tool":
            yield message
        else:
            yield from merge_turns([{"role": "assistant", "content": text}, message])
            text = ""


def one_call_a_message(messages: Messages) -> Iterator[PromptMessage]:
    for message in messages:
        first, *rest = message.get("tool_calls") or [None]
        yield {**message, "tool_calls": [first]} if rest else message
        yield from ({"role": "assistant", "content": "", "tool_calls": [each]} for each in rest)


def results_after_their_calls(messages: Messages) -> Iterator[PromptMessage]:
    """For a template that takes each result for that of the latest call. They are in order."""
    calls: list[PromptMessage] = []  # messages of one call each
    for message in messages:
        if message.get("tool_calls"):
            calls.append(message)
            continue
        count = len(calls)
        if message["role"] == "tool":
            ids = [each["tool_calls"][0].get("id") for each in calls]
            count = ids.index(own) + 1 if (own := message.get("tool_call_id")) in ids else 1
        yield from calls[:count]
        del calls[:count]
        yield message
    yield from calls


def with_turns_closed(messages: Messages) -> Iterator[PromptMessage]:
    """For a template that wants an answer between calls and the next question."""
    yield from messages[:1]
    for before, message in pairwise(messages):
        if message["role"] == "user" and (before["role"] == "tool" or before.get("tool_calls")):
            yield {"role": "assistant", "content": [{"type": "text", "text": ""}]}
        yield message


def with_short_ids(messages: Messages) -> Iterator[PromptMessage]:
    """For a template that refuses an id unless it is nine letters and digits."""

    def short(given: object) -> str:
        return hashlib.sha256(ascii(given).encode()).hexdigest()[:9]

    for message in messages:
        if calls := message.get("tool_calls"):
            yield {**message, "tool_calls": [{**x, "id": short(x.get("id"))} for x in calls]}
        elif message["role"] == "tool":
            yield {**message, "tool_call_id": short(message.get("tool_call_id"))}
        else:
            yield message


def _without(message: PromptMessage, key: str) -> dict[str, object]:
    return {name: value for name, value in message.items() if name != key}
