"""The Markdown that models write, where it differs from CommonMark: the parser's own rules."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_inline import StateInline, emphasis
from mdit_py_plugins.dollarmath import dollarmath_plugin

_MAX_FORMULA = 2000  # characters
_SOURCE = f"(.{{1,{_MAX_FORMULA}}}?)"
_DELIMITED_MATHS = re.compile(rf"\\\({_SOURCE}\\\)|\\\[{_SOURCE}\\\]|\$\${_SOURCE}\$\$", re.DOTALL)
_OPENS_DISPLAY = re.compile(r"\\\[[^]]*|.*\\\[|\$\$(?!.*\$\$).*")
# A formula or a piece of code in one line, but no two prices and no two of a shell's variables.
_UNSPLIT = re.compile(
    r"(?<![\w\\])\$(?![\s$]|\|\$)[^$\n]{1,200}(?<!\s)\$(?!\w)|\\\(.{1,200}?\\\)|`[^`\n]{1,200}`"
)
_BARE_PIPE = re.compile(r"(?<!\\)\|")
_HIDDEN_PIPE = "\0"  # the parser has replaced every real one
_CJK = re.compile(
    "[\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef]"
)


def make_parser() -> MarkdownIt:
    # A link's definition would reach back into blocks that are settled, so it stays text.
    parser = MarkdownIt("js-default").disable("reference")
    parser.use(  # these options keep "$5 and $10" money
        dollarmath_plugin,
        allow_space=False,
        allow_digits=False,
        allow_labels=False,
        allow_blank_lines=False,
    )
    parser.inline.ruler.before("math_inline", "delimited_maths", _delimited_maths)
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.block.ruler.at("table", _table, {"alt": ["paragraph"]})
    parser.block.ruler.before("lheading", "display_lines", _display_lines, {"alt": ["paragraph"]})
    return parser


def _delimited_maths(state: StateInline, silent: bool) -> bool:
    """Models write \\(…\\), \\[…\\] and $$…$$ in the middle of a paragraph too."""
    match = _DELIMITED_MATHS.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        token = state.push("math_inline", "math", 0)
        token.content = "".join(filter(None, match.groups())).strip()
        token.meta["displayed"] = match[1] is None
    state.pos = match.end()
    return True


def _display_lines(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A formula's lines make one paragraph, also if one looks like a heading's rule or a list.

    One that is not closed runs to a blank line, so that it reads the same while it streams.
    """
    opening = _line(state, first)
    if state.is_code_block(first) or not _OPENS_DISPLAY.fullmatch(opening):
        return False
    if silent:  # within a paragraph, a "$$" may just as well close a formula
        return "$$" not in opening or _paragraph_so_far(state, first).count("$$") % 2 == 0
    closer, last = "$$" if opening.startswith("$$") else "\\]", first
    while last + 1 < end and not state.isEmpty(last + 1):
        last += 1
        if closer in _line(state, last) or state.eMarks[last] - state.bMarks[first] > _MAX_FORMULA:
            break
    state.line = last + 1
    state.push("paragraph_open", "p", 1).map = [first, state.line]
    inline = state.push("inline", "", 0)
    inline.content = state.getLines(first, state.line, state.blkIndent, False).strip()
    inline.map, inline.children = [first, state.line], []
    state.push("paragraph_close", "p", -1)
    return True


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _paragraph_so_far(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[min(state.line, line)] : state.bMarks[line]]


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A pipe in a formula or in code, as in $|x|$, does not end its cell."""
    source, count = state.src, len(state.tokens)
    if "hidden" not in state.env:
        state.env["hidden"] = _UNSPLIT.sub(lambda x: _BARE_PIPE.sub(_HIDDEN_PIPE, x[0]), source)
    state.src = state.env["hidden"]
    try:
        found = table(state, first, end, silent)
    finally:
        state.src = source
    for token in state.tokens[count:]:
        token.content = token.content.replace(_HIDDEN_PIPE, "|")
    return found


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Chinese and Japanese have no space after punctuation, which CommonMark's asterisks need."""
    start, count = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.posMax][:1]
    if state.src[start] == "*" and _CJK.search(before + after):
        for delimiter in state.delimiters[count:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True
