"""Conversations in the shapes that chat templates take, each with the meaning that it had.

Messages are in transformers' form. A content is a string, or a list of parts if it has images, and
a call's `arguments` are a mapping.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse, groupby
from typing import Any

from engine_ext.text.reasoning import THINK

PromptMessage = Mapping[str, Any]
Messages = Sequence[PromptMessage]

_MAX_LABEL_CHARACTERS = 200


def tidied(messages: Messages, continue_last: bool = False) -> list[PromptMessage]:
    """The shape that most templates expect.

    There is one system message at most, which is first and has no images. Neighbours differ in
    their roles, but for results, and those say by their order or by a label which call they answer.
    """
    turns = merge_turns(_with_one_system([_with_plain_text(each) for each in messages]))
    if turns and _is_empty_reply(turns[-1]) and not continue_last:
        turns = turns[:-1] or with_user_first([])
    # The start of a reply to a question may hold its reasoning, which templates then keep.
    whole = len(turns) - (continue_last and any(each["role"] == "user" for each in turns))
    return list(_with_results_in_order([*map(_with_tags_kept, turns[:whole]), *turns[whole:]]))


def with_instruction(messages: Messages, text: str) -> list[PromptMessage]:
    """`text` at the end of the system message, which is made if there is none."""
    system, turns = _split_system(messages)
    return [*merge_turns([*system, {"role": "system", "content": text}]), *turns]


def with_user_first(messages: Messages) -> list[PromptMessage]:
    """For a template that wants a question before all else. An empty one is added if need be."""
    system, turns = _split_system(messages)
    asks = bool(turns) and turns[0]["role"] == "user"
    return [*system, *([] if asks else [{"role": "user", "content": ""}]), *turns]


def without_empty_replies(messages: Messages) -> list[PromptMessage]:
    """The last message stays, since it may be the one to continue."""
    return merge_turns([*filterfalse(_is_empty_reply, messages[:-1]), *messages[-1:]])


def without_system_role(messages: Messages) -> list[PromptMessage]:
    """The system message as the start of the first question."""
    system, turns = _split_system(messages)
    return merge_turns([*({**each, "role": "user"} for each in system), *turns])


def joined(first: Any, second: Any, gap: str = "\n\n") -> Any:
    """Two contents as one."""
    if not (first and second):
        return first or second
    if isinstance(first, str) and isinstance(second, str):
        return first + gap + second
    return [*_parts(first), *_parts(gap), *_parts(second)]


def merge_turns(messages: Messages) -> list[PromptMessage]:
    """Neighbours of one role as one message, since many templates insist that roles alternate."""
    merged: list[PromptMessage] = []
    for role, group in groupby(messages, lambda each: each["role"]):
        first, *rest = group
        if role == "tool" or not rest:
            merged += [first, *rest]
            continue
        turn = dict(first)
        for key in ("content", "reasoning_content"):
            if contents := [each[key] for each in (first, *rest) if each.get(key)]:
                turn[key] = _all_joined(contents)
        if calls := [call for each in (first, *rest) for call in _calls(each)]:
            turn["tool_calls"] = calls
        merged.append(turn)
    return merged


def _all_joined(contents: Sequence[Any]) -> Any:
    if all(isinstance(each, str) for each in contents):
        return "\n\n".join(contents)
    return [part for each in contents for part in (*_parts("\n\n"), *_parts(each))][1:]


def _parts(content: Any) -> list[Any]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _calls(message: PromptMessage) -> Sequence[Mapping[str, Any]]:
    return message.get("tool_calls") or ()


def _is_empty_reply(message: PromptMessage) -> bool:
    return message["role"] == "assistant" and not (message["content"] or _calls(message))


def _split_system(messages: Messages) -> tuple[Messages, Messages]:
    count = int(bool(messages) and messages[0]["role"] == "system")
    return messages[:count], messages[count:]


def _with_plain_text(message: PromptMessage) -> PromptMessage:
    """Every template takes a string, and only some take a list of parts."""
    parts = _parts(message.get("content") or "")
    if all("text" in each for each in parts):
        return {**message, "content": "".join(each["text"] for each in parts)}
    return message


def _with_one_system(messages: Messages) -> list[PromptMessage]:
    """Agents add system messages at each turn. Those become part of what the user or a tool says.

    Moved to the top, each would have the whole conversation read again.
    """
    result: list[PromptMessage] = []
    for is_system, group in groupby(messages, lambda x: x["role"] in ("system", "developer")):
        if not is_system:
            result += group
        elif not (content := _all_joined([each["content"] for each in group if each["content"]])):
            continue
        elif not result:
            result += _opening(content)
        elif result[-1]["role"] == "assistant":
            result.append({"role": "user", "content": content})
        else:
            result[-1] = {**result[-1], "content": joined(result[-1]["content"], content)}
    return result


def _opening(content: Any) -> Iterator[PromptMessage]:
    """A system message, and a user's for its images."""
    if text := "".join(each.get("text", "") for each in _parts(content)):
        yield {"role": "system", "content": text}
    if images := [each for each in _parts(content) if "text" not in each]:
        yield {"role": "user", "content": images}


def _with_tags_kept(message: PromptMessage) -> PromptMessage:
    """Unless they are given the reasoning, templates take a tag in an answer for part of it."""
    text = "".join(each.get("text", "") for each in _parts(message["content"]))
    has_tag = THINK.open_tag in text or THINK.close_tag in text
    mentions = has_tag and not text.lstrip().startswith(THINK.open_tag)
    if mentions and message["role"] == "assistant":
        return {"reasoning_content": "", **message}
    return message


def _with_results_in_order(messages: Messages) -> Iterator[PromptMessage]:
    """Few templates show ids, so a model takes the nth result for that of the nth call."""
    known: dict[str, Mapping[str, Any]] = {}
    latest: list[str] = []  # the ids of the calls in the message before
    for are_results, group in groupby(messages, lambda each: each["role"] == "tool"):
        if are_results:
            yield from _ordered(list(group), latest, known)
            continue
        for message in group:
            latest = [each.get("id", "") for each in _calls(message)]
            known |= {x["id"]: x["function"] for x in _calls(message) if x.get("id")}
            yield message


def _ordered(
    results: Messages, ids: Sequence[str], known: Mapping[str, Mapping[str, Any]]
) -> Iterator[PromptMessage]:
    places = {each: at for at, each in enumerate(ids)}
    if len(places) == len(ids):  # some clients give all calls one id, and rely on the order
        results = sorted(results, key=lambda x: places.get(x.get("tool_call_id", ""), len(ids)))
    for at, result in enumerate(results):
        call_id = result.get("tool_call_id", "")
        if call_id in ids[at : at + 1] or call_id not in known:
            yield result
        else:
            call = known[call_id]
            arguments = json.dumps(call["arguments"], ensure_ascii=False)[:_MAX_LABEL_CHARACTERS]
            label = f"The result of {call['name']}({arguments}):"
            yield {**result, "content": joined(label, result["content"], "\n")}
