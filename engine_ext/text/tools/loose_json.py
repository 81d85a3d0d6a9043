"""JSON as models write it: with Python's quotes and words, stray commas and forgotten brackets.

It is put right while it streams. What cannot be is passed on as it is, for the client to refuse.
"""

import json
import re
from collections.abc import Callable

from engine_ext.text.tools.scanner import Calls, Reading, Scanner, Sink
from engine_ext.text.tools.schemas import json_type

_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}  # templates write these too
_CLOSERS = {"{": "}", "[": "]", "(": "]"}
_WORD = re.compile(r"""[^\s"'{}\[\](),:<]+""")
_PLAIN_IN_STRING = re.compile(r"""[^"'\\\x00-\x1f]+""")
_HEX_DIGITS = re.compile("[0-9a-fA-F]+")
_ESCAPE_DIGITS = {"u": 4, "x": 2, "U": 8}


def dumped(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def parsed(text: str) -> object:
    """None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def typed(text: str, types: set[str]) -> str:
    """JSON for a bare value. What fits none of `types` stays a string, for the client to judge."""
    scanner, parts = Scanner.over(text), list[str]()
    scanner.cut_short = not types or "string" in types  # "[" is then no array that lacks its end
    next(read_value(scanner, parts.append), None)
    try:
        value = json.loads("".join(parts) + scanner.text)
        kind = json_type(value)
        allowed = kind in types or (kind == "integer" and "number" in types)
        if kind != "string" and (allowed or "string" not in types):
            return dumped(value)
    except (ValueError, RecursionError):
        pass
    return dumped(text if "string" in types or not isinstance(parsed(text), str) else parsed(text))


def send_bare(
    read: Callable[[Sink], Reading[bool]], calls: Calls, types: set[str]
) -> Reading[bool]:
    """An argument that has no quotes, as JSON. Like `read`, it returns whether that is whole.

    A string goes out as it comes, since it may be a long file.
    """
    if types == {"string"}:
        calls.arguments('"')
        whole = yield from read(lambda text: calls.arguments(dumped(text)[1:-1]))
        calls.arguments('"' if whole else "")
    else:
        parts: list[str] = []
        whole = yield from read(parts.append)
        calls.arguments(typed("".join(parts), types) if whole else "")
    return whole


def whole_value(scanner: Scanner) -> Reading[str]:
    parts: list[str] = []
    yield from read_value(scanner, parts.append)
    return "".join(parts)


def read_value(scanner: Scanner, sink: Sink) -> Reading[bool]:
    """Returns whether it is whole. A tag, or the end of the model's turn, closes its brackets."""
    closers: list[str] = []
    yield from scanner.skip_space()
    gap = ""  # held back, since a comma before a closing bracket is dropped
    while (ahead := (yield from scanner.peek())) not in ("", "<"):
        if not closers and ahead in ",:}])":
            return False
        if ahead.isspace() or ahead == ",":
            gap += scanner.advance(1)
            continue
        if ahead in "}])":
            if ahead != "}" or closers[-1] == "}":  # or the brace is that of an outer object
                scanner.advance(1)
            sink(closers.pop())
        else:
            sink(gap)
            if not (yield from _token(scanner, sink, closers)):
                return False
        gap = ""
        if not closers:
            return True
    if scanner.is_cut:
        return False
    sink("".join(reversed(closers)))
    return bool(closers)


def _token(scanner: Scanner, sink: Sink, closers: list[str]) -> Reading[bool]:
    if word := (yield from scanner.run_of(_WORD)):
        sink(_PYTHON_WORDS.get(word, word))
        return True
    sign = scanner.advance(1)
    if sign in "\"'":
        return (yield from _rest_of_string(scanner, sink, sign))
    if sign in _CLOSERS:
        closers.append(_CLOSERS[sign])
    sink(sign.replace("(", "["))
    return True


def _rest_of_string(scanner: Scanner, sink: Sink, quote: str) -> Reading[bool]:
    sink('"')
    while (yield from scanner.peek()):
        if plain := _PLAIN_IN_STRING.match(scanner.text):
            sink(scanner.advance(plain.end()))
        elif (sign := scanner.advance(1)) == quote:
            sink('"')
            return True
        elif sign == "\\":
            sink((yield from _escape(scanner, quote)))
        else:
            sink(dumped(sign)[1:-1])  # models often leave line breaks and tabs unescaped
    return False


def _escape(scanner: Scanner, quote: str) -> Reading[str]:
    """What follows a backslash. One that escapes nothing, as in a pattern, stands for itself."""
    letter = yield from scanner.peek()
    if letter and letter in "\"'\\/bfnrt":
        return scanner.advance(1) if letter == "'" else "\\" + scanner.advance(1)
    if letter == "u" or (quote == "'" and letter in _ESCAPE_DIGITS):
        start, count = scanner.mark(), _ESCAPE_DIGITS[letter]
        scanner.advance(1)
        digits = (yield from scanner.run_of(_HEX_DIGITS))[:count]
        scanner.rewind(start)
        if len(digits) == count and int(digits, 16) <= 0x10FFFF:
            scanner.advance(1 + count)
            return json.dumps(chr(int(digits, 16)))[1:-1]
    return "\\\\"
