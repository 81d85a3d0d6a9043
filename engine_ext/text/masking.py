"""Keeps text that spells a control token from becoming that token.

A template may join, trim or cut its input, so a spelling can appear that no single string held.
Therefore every `<`, `[` and `|` of the input is swapped for a rare character before rendering, and
swapped back once the tokens that the template itself wrote have been found.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from engine_ext.errors import EngineError
from engine_ext.text.tokenizer import any_of

_SIGNS = "<[|｜"  # nearly every control token has one
_TAG = re.compile(r"[<\[][^<>\[\]\s]{1,40}[>\]]")
_HTML = re.compile(
    "</?(table|caption|thead|tbody|tfoot|t[rhd]|h[1-6]|blockquote|strong|em|[abius]|su[bp]|code"
    "|html|body|img|span|bbox|ul|li|div|iframe|footer)>"
)
_RARE_CHARACTERS = range(0x1D000, 0x30000)


class MaskRule:
    """Which characters to hide in the text of one kind of author."""

    def __init__(self, template: str, guarded: frozenset[str], allowed: frozenset[str]) -> None:
        """`guarded` tokens must stay text, and `allowed` ones count as tokens."""
        # Templates look in messages for tags that they spell, such as <image> or </think>.
        tags = {tag for tag in _TAG.findall(template) if not any(tag in each for each in guarded)}
        visible = (tags | allowed) - guarded
        unsigned = [each for each in guarded if set(each).isdisjoint(_SIGNS)]
        self.pattern = re.compile(
            f"(?=[{re.escape(_SIGNS)}])(?:(?P<visible>{any_of(visible)})|.)|(?={any_of(unsigned)}).",
            re.DOTALL,
        )


def is_tag(token: str) -> bool:
    """Whether an added token is markup such as <think>, and not a word or a run of spaces."""
    return _TAG.fullmatch(token) is not None


def is_html(tag: str) -> bool:
    """Gemma 3 has tokens for such tags, which are ordinary text to it."""
    return _HTML.fullmatch(tag) is not None


class Mask:
    """The swaps of one rendering."""

    def __init__(self, text_in_use: str) -> None:
        self._spare = _spare_characters(frozenset(text_in_use))
        self._swaps: dict[str, str] = {}

    def hide(self, value: Any, rule: MaskRule) -> Any:
        """A copy of JSON data with every string in it masked."""
        if isinstance(value, str):
            return rule.pattern.sub(self._swap, value)
        if isinstance(value, Mapping):
            return {self.hide(key, rule): self.hide(each, rule) for key, each in value.items()}
        return [self.hide(each, rule) for each in value] if isinstance(value, list) else value

    def reveal(self, text: str) -> str:
        for original, swap in self._swaps.items():
            text = text.replace(swap, original)
        return text

    @property
    def characters(self) -> str:
        return "".join(self._swaps.values())

    def _swap(self, match: re.Match[str]) -> str:
        if match["visible"]:
            return match[0]
        if match[0] not in self._swaps:
            self._swaps[match[0]] = next(self._spare)
        return self._swaps[match[0]]


def _spare_characters(used: frozenset[str]) -> Iterator[str]:
    # Printable and without case, so that neither `repr` nor `upper` changes them.
    for each in map(chr, _RARE_CHARACTERS):
        if each not in used and each.isprintable() and each.upper() == each.lower():
            yield each
    raise EngineError("The conversation holds too many different rare characters: shorten it.")
