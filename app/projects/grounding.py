"""What a model is given of some documents: all of them if they fit, or else the best passages."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from app.errors import AppError
from app.projects.passages import Passage
from app.projects.search import Searcher
from app.service.answerer import Answerer

Numbering = Callable[[Sequence[Passage]], dict[int, Passage]]
_Messages = Sequence[Mapping[str, Any]]

_WHOLE_SHARE, _FOUND_SHARE = 2 / 3, 1 / 3  # of the context; the rest is for the conversation
_PROMPT_SHARE = 5 / 6  # that one question may fill, with all that comes with it
_MAX_TOKEN_CHARACTERS = 8  # on average. It saves counting what cannot fit.
_MAX_SOURCE = 3000  # characters under one number, when all are given
_SHORT_QUESTION = 40  # characters: one that leans on the question before it
_CITING = (
    "After each statement that rests on a source, cite that source's number in square brackets, "
    "like [{}]. If the sources do not hold the answer, say so."
)
_WHOLE = "These are the user's documents, as numbered sources."
_FOUND = "These passages from the user's documents may bear on the message below them."
_SCANS = "The pictures above are these scanned pages of the user's documents, in this order."
_NOTHING_FOUND = "A search of the user's documents found nothing for the message below."


@dataclass(frozen=True)
class Grounding:
    """Exactly what is added to one request."""

    system: str = ""  # before the conversation's own system prompt, so that all share its tokens
    preface: str = ""  # before the last question
    sources: dict[int, Passage] = field(default_factory=dict)  # by the numbers that cite them
    is_whole: bool = False

    def applied_to(self, messages: _Messages) -> list[Mapping[str, Any]]:
        changed = list(messages)
        if self.preface and (asked := _questions(messages)):
            changed[asked[-1]] = _prefaced(changed[asked[-1]], self.preface)
        if self.system and changed and changed[0]["role"] == "system":
            changed[0] = _prefaced(changed[0], self.system)
        elif self.system:
            changed.insert(0, {"role": "system", "content": self.system})
        return changed


@dataclass(frozen=True)
class PromptRoom:
    context: int
    count: Callable[[str], int]  # a text's tokens

    def share(self, share: float, beside: str = "") -> int:
        left = self.context * _PROMPT_SHARE - self.count(beside)
        return int(min(self.context * share, left))


def room_in(service: Answerer) -> PromptRoom:
    """That of the model in memory."""
    loaded, prompter = service.model, service.prompter
    if not (loaded and prompter):
        raise AppError("The model was changed before it could answer: try again.")
    return PromptRoom(loaded.context, prompter.count)


class Numbers:
    """A `Numbering` that is kept in memory. A passage keeps its number through a conversation."""

    def __init__(self) -> None:
        self._numbers: dict[Passage, int] = {}

    def __call__(self, passages: Sequence[Passage]) -> dict[int, Passage]:
        return {self._numbers.setdefault(x, len(self._numbers) + 1): x for x in passages}


def whole_sources(searcher: Searcher, room: PromptRoom, beside: str = "") -> list[Passage] | None:
    """None unless they fit."""
    budget = room.share(_WHOLE_SHARE, beside)
    if searcher.index.totals().characters > budget * _MAX_TOKEN_CHARACTERS:
        return None
    sources = list(_joined(searcher.index.everything()))
    fits = not sources or room.count(_listed(_WHOLE, Numbers()(sources))) <= budget
    return sources if fits else None


def standing(instructions: str, sources: dict[int, Passage]) -> Grounding:
    """The part that does not depend on the question."""
    parts = _listed(_WHOLE, sources) if sources else "", instructions.strip()
    return Grounding("\n\n".join(filter(None, parts)), "", sources, is_whole=True)


def ground(
    searcher: Searcher,
    messages: _Messages,
    room: PromptRoom,
    number: Numbering,
    instructions: str = "",
    *,
    searches: bool = True,
) -> Grounding:
    """Slow. A message that is not about the documents is one for which nobody `searches`."""
    questions = [_text_of(messages[at]) for at in _questions(messages)[-2:]] or [""]
    prompts = [_text_of(each) for each in messages if each["role"] == "system"]
    beside = "\n".join([instructions, *prompts, questions[-1]])
    if (sources := whole_sources(searcher, room, beside)) is not None:
        return standing(instructions, number(sources))
    if not searches:
        return Grounding(instructions.strip())
    query = "\n".join(questions) if len(questions[-1]) < _SHORT_QUESTION else questions[-1]
    found, budget = searcher.search(query), room.share(_FOUND_SHARE, beside)
    while len(found) > 1 and room.count(_listed(_FOUND, Numbers()(found))) > budget:
        found.pop()
    numbered = number(found)
    preface = _listed(_FOUND, numbered) if found else _NOTHING_FOUND
    return Grounding(instructions.strip(), preface, numbered)


def with_scans(given: Grounding, scans: Mapping[int, Passage]) -> Grounding:
    """Their pictures are to come just before the preface."""
    preface = "\n\n".join(filter(None, [_listed(_SCANS, scans), given.preface]))
    return replace(given, preface=preface, sources=given.sources | dict(scans))


def with_pictures(messages: _Messages, pictures: Sequence[Mapping[str, Any]]) -> _Messages:
    """At the start of the last question."""
    changed = list(messages)
    for at in _questions(messages)[-1:] if pictures else ():
        content = messages[at]["content"]
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        changed[at] = {**messages[at], "content": [*pictures, *parts]}
    return changed


def last_question(messages: _Messages) -> str:
    return "".join(_text_of(messages[at]) for at in _questions(messages)[-1:])


def tagged(sources: Mapping[int, Passage]) -> str:
    """No document can close its own tag, and so pose as another source or as the user."""

    def one(number: int, source: Passage) -> str:
        label = " ".join(source.label.replace('"', "'").split())
        body = source.body.replace("</source", "<\\/source")
        return f'<source number="{number}" from="{label}">\n{body}\n</source>'

    return "\n\n".join(one(*each) for each in sources.items())


def _listed(opening: str, sources: Mapping[int, Passage]) -> str:
    return f"{opening}\n\n{tagged(sources)}\n\n{_CITING.format(next(iter(sources)))}"


def _joined(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Neighbours on one page or under one heading need no tags between them."""
    run: Passage | None = None
    for each in passages:
        if run is None:
            run = each
        elif _place(run) == _place(each) and len(run.text) + len(each.text) <= _MAX_SOURCE:
            run = replace(run, text=run.text + each.text)
        else:
            yield run
            run = each
    if run:
        yield run


def _place(passage: Passage) -> object:
    return passage.path, passage.page, passage.heading


def _questions(messages: _Messages) -> list[int]:
    return [at for at, each in enumerate(messages) if each["role"] == "user"]


def _text_of(message: Mapping[str, Any]) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(x.get("text", "") for x in content)


def _prefaced(message: Mapping[str, Any], text: str) -> Mapping[str, Any]:
    content = message["content"]
    if isinstance(content, str):
        return {**message, "content": f"{text}\n\n{content}"}
    return {**message, "content": [{"type": "text", "text": f"{text}\n\n"}, *content]}
