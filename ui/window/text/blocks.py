"""Markdown as a flat list of blocks. No HTML is made at any point, so none can be smuggled in."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from markdown_it.token import Token

from ui.window.text.dialect import make_parser

Style = Literal["strong", "em", "s", "code", "maths", "display"]
Marker = int | Literal["bullet", "to do", "done"]

_OPENABLE = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
# A bare link may hold a pair of brackets, and never ends in punctuation.
_BARE_LINK = re.compile(r"(https?://(?:[-\w.~:/?#@!&+,;=%]|\(\w*\))*(?:[\w/]|\(\w*\)))", re.ASCII)
_STYLES: dict[str, Style] = {"strong": "strong", "em": "em", "s": "s"}
_MAX_PARAGRAPH = 3000  # characters
_MAX_TABLE = 32  # lines, of which two are its heading
_OPENING_FENCE = re.compile(r"(`{3,}|~{3,}+) *([\w+#.-]*)\n")
_PIPED_LINES = re.compile(r"(?:\|.*\n){2,}\|.*\n?")
_TASK = re.compile(r"\[([ xX])\] +")
_BREAK_TAG = re.compile(r" *<br */?> *", re.IGNORECASE)
LINE_BREAK = "\u2028"
_parser = make_parser()


@dataclass(frozen=True)
class TextSpan:
    text: str
    styles: frozenset[Style] = frozenset()
    link: str = ""


@dataclass(frozen=True)
class Paragraph:
    spans: tuple[TextSpan, ...] = ()
    heading: int = 0
    indent: int = 0  # how many lists it is in
    marker: Marker | None = None  # on the first paragraph of a list's item
    quoted: bool = False
    rule: bool = False


@dataclass(frozen=True)
class Code:
    text: str
    language: str
    indent: int = 0


@dataclass(frozen=True)
class TableBlock:
    rows: tuple[tuple[tuple[TextSpan, ...], ...], ...]
    alignments: tuple[str, ...]


MarkdownBlock = Paragraph | Code | TableBlock


@dataclass(frozen=True)
class Parsed:
    """More text cannot change the first `settled_blocks`, and the rest are `open_source`."""

    blocks: list[MarkdownBlock]
    settled_blocks: int
    open_source: str


def can_open(link: str) -> bool:
    return bool(_OPENABLE.match(link))


def parse(source: str) -> Parsed:
    """`source` has Unix line ends."""
    if code := _unclosed_code(source):
        return Parsed([code], 0, source)
    starts = [0, *(match.end() for match in re.finditer("\n", source)), len(source)]  # of lines
    if table := _lone_table(source):
        too_long = len(table.rows) > _MAX_TABLE
        return _break_table(source, starts, []) if too_long else Parsed([table], 0, source)
    tokens = _parser.parse(source)
    reader = _Reader()
    settled_blocks = settled_length = 0
    for index, token in enumerate(tokens):
        if token.map:
            first, end = token.map
            too_long = starts[end] - starts[first] > _MAX_PARAGRAPH
            if too_long and (token.type, token.level) == ("paragraph_open", 0):
                return _break_paragraph(source, starts[first], reader.blocks)
            if end - first > _MAX_TABLE + 1 and (token.type, token.level) == ("table_open", 0):
                return _break_table(source, starts[first:], reader.blocks)
            # Only a whole first line settles the blocks before it: "#" may yet become "#1".
            if first < len(starts) - 2 and reader.can_restart_at(token):
                settled_blocks, settled_length = len(reader.blocks), starts[first]
        reader.read(tokens, index)
    return Parsed(reader.blocks, settled_blocks, source[settled_length:])


def _unclosed_code(source: str) -> Code | None:
    """A whole file in one fence is common, and the parser would read all of it for each token."""
    opening = _OPENING_FENCE.match(source)
    if not opening:
        return None
    fence, text = opening[1], source[opening.end() :].replace("\0", "\ufffd")
    if fence in text and re.search(rf"\n {{0,3}}{fence}", source):  # the first is far quicker
        return None
    if not text[text.rfind("\n") + 1 :].strip(" \t"):  # the parser has no blank last line
        text = text.rstrip(" \t")
    return Code(text.removesuffix("\n"), opening[2])


def _lone_table(source: str) -> TableBlock | None:
    """A growing table is read row by row, so that the rows above the last cost nothing."""
    if not _PIPED_LINES.fullmatch(source):
        return None
    names, rule, *lines = source.removesuffix("\n").split("\n")
    tables = [_short_table(f"{names}\n{rule}\n{line}") for line in lines]
    if not (first := tables[0]):
        return None
    rows = (row for table in filter(None, tables) for row in table.rows[1:])
    return TableBlock((first.rows[0], *rows), first.alignments)


@functools.lru_cache(maxsize=4 * _MAX_TABLE)
def _short_table(source: str) -> TableBlock | None:
    tokens = _parser.parse(source)
    return _table(tokens, 0) if tokens[0].type == "table_open" else None


def _break_paragraph(source: str, start: int, before: list[MarkdownBlock]) -> Parsed:
    """A model that loops writes one endless paragraph, each word of which would cost more."""
    text = source[start : start + _MAX_PARAGRAPH]
    places = (text.rfind(gap, len(text) // 2) + len(gap) for gap in ("\n", ". ", " "))
    cut = start + next((place for place in places if place > len(text) // 2), len(text))
    return _joined(before + parse(source[start:cut]).blocks, parse(source[cut:]))


def _break_table(source: str, lines: list[int], before: list[MarkdownBlock]) -> Parsed:
    """Qt lays a table out whole for each new row, so a long one goes on under a new heading."""
    start, body, cut = lines[0], lines[2], lines[_MAX_TABLE]
    rest = source[start:body] + source[cut:]
    return _joined(before + parse(source[start:cut]).blocks, parse(rest))


def _joined(settled: list[MarkdownBlock], rest: Parsed) -> Parsed:
    return Parsed(settled + rest.blocks, len(settled) + rest.settled_blocks, rest.open_source)


class _Reader:
    def __init__(self) -> None:
        self.blocks: list[MarkdownBlock] = []
        self._lists: list[int | None] = []  # each open list's next number; None for bullets
        self._marker: Marker | None = None
        self._quotes = 0
        self._in_table = False

    def can_restart_at(self, token: Token) -> bool:
        """Whether the text from this token on would read the same by itself."""
        if token.type == "list_item_open" and token.level == 1:
            return self._lists[-1] is None or self._lists[-1] == int(token.info)
        return token.level == 0

    def read(self, tokens: Sequence[Token], index: int) -> None:
        token = tokens[index]
        if token.type == "table_open":
            self._add(_table(tokens, index))
        elif token.type == "inline" and not self._in_table:
            opener = tokens[index - 1]
            heading = int(opener.tag[1]) if opener.type == "heading_open" else 0
            self._add_paragraphs(
                self._without_task_box(list(_spans(token.children or []))), heading
            )
        elif token.type in ("fence", "code_block"):
            language = next(iter(token.info.split()), "")
            self._add(Code(token.content.removesuffix("\n"), language, len(self._lists)))
        elif token.type == "math_block":
            self._add_paragraphs(
                [TextSpan(token.content.strip(), frozenset({"maths", "display"}))], 0
            )
        elif token.type == "hr":
            self._add(Paragraph(rule=True))
        self._track_nesting(token)

    def _track_nesting(self, token: Token) -> None:
        kind = token.type.rpartition("_")[0]
        if kind == "table":
            self._in_table = token.nesting > 0
        elif kind == "blockquote":
            self._quotes += token.nesting
        elif kind in ("bullet_list", "ordered_list"):
            self._place_marker()
            if token.nesting < 0:
                self._lists.pop()
            else:
                self._lists.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
        elif token.type == "list_item_open":
            number = self._lists[-1]
            self._marker = "bullet" if number is None else number
            self._lists[-1] = None if number is None else number + 1
        elif token.type == "list_item_close":
            self._place_marker()

    def _without_task_box(self, spans: list[TextSpan]) -> list[TextSpan]:
        """The box that begins a task takes the place of its bullet."""
        is_plain = self._marker == "bullet" and spans and spans[0] == TextSpan(spans[0].text)
        if not (is_plain and (box := _TASK.match(spans[0].text))):
            return spans
        self._marker = "to do" if box[1] == " " else "done"
        return [TextSpan(spans[0].text[box.end() :]), *spans[1:]]

    def _add_paragraphs(self, spans: list[TextSpan], heading: int) -> None:
        """A displayed formula gets a paragraph of its own."""
        runs: list[list[TextSpan]] = [[]]
        for span in spans:
            if "display" in span.styles:
                runs += [[span], []]
            elif runs[-1] or span.text.strip():
                runs[-1].append(span)
        for run in filter(None, runs):
            self._add(Paragraph(tuple(run[:-1] if run[-1].text == LINE_BREAK else run), heading))

    def _add(self, block: MarkdownBlock) -> None:
        if isinstance(block, Paragraph):
            nesting = len(self._lists)
            block = replace(block, indent=nesting, marker=self._marker, quoted=self._quotes > 0)
            self._marker = None
        self._place_marker()
        self.blocks.append(block)

    def _place_marker(self) -> None:
        """An item with no text of its own still shows its number: "42." is an answer."""
        if self._marker is not None:
            self._add(Paragraph())


def _table(tokens: Sequence[Token], start: int) -> TableBlock:
    rows: list[list[tuple[TextSpan, ...]]] = []
    alignments = []
    for token in tokens[start:]:
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "th_open":
            alignments.append(str(token.attrs.get("style", "")).removeprefix("text-align:"))
        elif token.type == "inline":
            rows[-1].append(tuple(map(_with_breaks, _spans(token.children or []))))
    return TableBlock(tuple(map(tuple, rows)), tuple(alignments))


def _with_breaks(span: TextSpan) -> TextSpan:
    """A cell has no other way to break a line than <br>."""
    is_literal = span.styles & {"code", "maths"}
    return span if is_literal else replace(span, text=_BREAK_TAG.sub(LINE_BREAK, span.text))


def _spans(tokens: Sequence[Token]) -> Iterator[TextSpan]:
    open_styles: list[Style] = []
    link = ""
    for token in tokens:
        styles = frozenset(open_styles)
        if token.tag in _STYLES and token.nesting > 0:
            open_styles.append(_STYLES[token.tag])
        elif token.tag in _STYLES:
            open_styles.pop()
        elif token.tag == "a":
            link = _target(token, "href")
        elif token.type == "image":  # never fetched: at most a link to it
            yield TextSpan(f"[{token.content or 'picture'}]", styles, link or _target(token, "src"))
        elif token.type in ("softbreak", "hardbreak"):
            yield TextSpan(LINE_BREAK)
        elif token.type == "code_inline":
            yield TextSpan(token.content, styles | {"code"}, link)
        elif token.type == "math_inline":
            displayed = token.meta.get("displayed")
            yield TextSpan(
                token.content, frozenset(["maths", "display"] if displayed else ["maths"])
            )
        else:
            parts = [token.content] if link else _BARE_LINK.split(token.content)
            for place, part in enumerate(parts):
                if part:
                    yield TextSpan(part, styles, part if place % 2 else link)


def _target(token: Token, attribute: str) -> str:
    target = str(token.attrs.get(attribute, ""))
    return target if can_open(target) else ""
