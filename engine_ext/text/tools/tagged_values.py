"""The tags of a tagged call, and where the bare text of one argument ends among them."""

import re
from collections.abc import Callable

from engine_ext.text.tools.scanner import Reading, Scanner, Sink

CALL, FUNCTION, PARAMETER = "<tool_call>", "<function=", "<parameter="
END_CALL, END_FUNCTION, END_PARAMETER = "</tool_call>", "</function>", "</parameter>"
PARAMETERS = (PARAMETER, "<parameter name=")

_IN_TAG = re.compile(r"[^\n<>]+")


def read_name(scanner: Scanner) -> Reading[str]:
    """The rest of an opening tag, which may have quotes, or lack its `>` before a line break."""
    name = yield from scanner.run_of(_IN_TAG)
    if (yield from scanner.sees(">")):
        scanner.advance(1)
    elif not (yield from scanner.sees("\n")):
        return ""
    return name.strip().strip("\"'")


class BareValue:
    """One argument's text. Its closing tag may be missing, misspelt or doubled.

    A tag is part of the value, as in a file about this form, unless the call goes on after it.
    """

    def __init__(self, scanner: Scanner, key: str, is_due: Callable[[str], bool]) -> None:
        """`is_due` says whether the tool has an argument of some name that is still to come."""
        self._scanner = scanner
        self._key = key
        self._is_due = is_due
        self._parts: list[str] = []
        self._has_lines = True  # or the model writes the whole call on one line

    @property
    def text(self) -> str:
        return "".join(self._parts)

    def read(self, sink: Sink) -> Reading[bool]:
        """Gives the text to `sink` as it comes, and returns whether it is whole."""

        def keep(text: str) -> None:
            self._parts += filter(None, [text])
            sink(text)

        scanner = self._scanner
        self._has_lines = yield from scanner.sees("\n")
        scanner.advance(int(self._has_lines))
        while marker := (yield from scanner.until(("\n", "<"), keep)):
            scanner.rewind(scanner.mark() - 1)
            if (yield from scanner.attempt(self._ending())):
                return True
            keep(scanner.advance(len(marker)))
        # The turn has ended. If prose followed a closing tag, both are in the text by now.
        spoilt = any(tag in self.text for tag in (END_PARAMETER, END_FUNCTION, END_CALL))
        return not (scanner.cut_short or spoilt)

    def _ending(self) -> Reading[bool]:
        scanner = self._scanner
        broke = yield from scanner.sees("\n")
        scanner.advance(int(broke))
        starts_line = broke or not (self._has_lines and self._parts)
        if not (yield from scanner.sees("<")):
            return not (scanner.text or scanner.cut_short or END_PARAMETER in self.text)
        if (yield from scanner.attempt(self._closing_tag(starts_line))):
            return (yield from scanner.looks_at(self._call_goes_on()))
        return (yield from scanner.looks_at(self._call_ends())) or (
            starts_line and (yield from scanner.looks_at(self._next_argument()))
        )

    def _closing_tag(self, starts_line: bool) -> Reading[bool]:
        scanner, key = self._scanner, self._key
        if (yield from scanner.take(END_PARAMETER)):
            if starts_line and (yield from scanner.looks_at(scanner.take(END_PARAMETER))):
                return "<parameter" not in self.text and (yield from scanner.take(END_PARAMETER))
            return True
        if (yield from scanner.take(f"</parameter={key}>", "</parameter\n")):
            return True
        return starts_line and (yield from scanner.take(f"</{key}>")) and f"<{key}" not in self.text

    def _call_goes_on(self) -> Reading[bool]:
        scanner, tags = self._scanner, (*PARAMETERS, END_FUNCTION, END_CALL, CALL, FUNCTION)
        yield from scanner.skip_space()
        return (yield from scanner.sees(*tags)) or any(x.startswith(scanner.text) for x in tags)

    def _call_ends(self) -> Reading[bool]:
        scanner = self._scanner
        if not (yield from scanner.take(END_FUNCTION, END_CALL)):
            return False
        if (yield from scanner.at_end()):
            return not scanner.cut_short
        return (yield from scanner.sees(END_CALL, CALL, FUNCTION))

    def _next_argument(self) -> Reading[bool]:
        found = yield from self._scanner.take(*PARAMETERS)
        return found and self._is_due((yield from read_name(self._scanner)))
