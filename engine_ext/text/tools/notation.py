"""Grammars for arguments that are not written in JSON, from the variants of their schema.

Numbers are held as in JSON. A bare string is held to its length and its `enum`, but to no pattern.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from engine_ext.text.tools.rules import Rules, either, literal, text_without
from engine_ext.text.tools.schemas import SchemaNode, Variant

_ANY = [Variant(each) for each in ("string", "number", "boolean", "null", "array", "object")]
_CONSTANTS: dict[str | None, list[Any]] = {"boolean": [True, False], "null": [None]}


class Member(NamedTuple):
    expression: str
    required: bool


def member_list(members: Sequence[Member], separator: str, rules: Rules) -> str:
    """An expression for these in their order, of which those that are not required may lack."""
    if not members:
        return ""
    leading, _, required = _stretch(members, separator, rules)
    return leading if required else f"{leading}?"


def _stretch(members: Sequence[Member], separator: str, rules: Rules) -> tuple[str, str, bool]:
    """Rules for them at the list's start and after another, and whether one is required.

    By halves, since a long chain of rules overflows the compiler's stack.
    """
    if not (half := len(members) // 2):
        expression, required = members[0]
        leading = rules.add(expression)
        return leading, rules.add(f"({separator} {leading}){'' if required else '?'}"), required
    leading, following, required = _stretch(members[:half], separator, rules)
    later_leading, later_following, later_required = _stretch(members[half:], separator, rules)
    forms = [f"{leading} {later_following}", *([] if required else [later_leading])]
    both = rules.add(f"{following} {later_following}")
    return rules.add(either(*forms)), both, required or later_required


def length_pattern(text: Variant) -> str:
    """A pattern for the lengths that it may have; empty if it may have any."""
    least, most = text.bounds("minLength"), text.bounds("maxLength")
    bounds = f"{int(max(least, default=0))},{int(min(most)) if most else ''}"
    return f"/(?s:.{{{bounds}}})/" if least or most else ""


def bare_string(text: Variant, closing: str, rules: Rules) -> str:
    """A string that has no escapes, with the tag that ends it."""
    allowed = rules.add_terminal(length_pattern(text) or text_without(closing))
    return rules.through(closing, before=allowed)


class Notation(ABC):
    """Values with JSON's brackets, but with other strings, keys and constants."""

    separator: str  # an expression
    bare_key: str  # a pattern for any key

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._names: dict[SchemaNode | None, str] = {}

    @abstractmethod
    def spellings(self, value: Any) -> Iterable[str]:
        """The ways to write one value."""

    @abstractmethod
    def string(self, variant: Variant) -> str:
        """An expression for a string."""

    @abstractmethod
    def keys(self, name: str) -> Iterable[str]:
        """The ways to write a key, with what parts it from its value."""

    def order(self, names: Iterable[str]) -> Iterable[str]:
        return names

    def value(self, node: SchemaNode | None) -> str:
        """A rule for any value of the node, which may contain itself."""
        if node not in self._names:
            self._names[node] = name = self.rules.reserve()
            self.rules.define(name, either(*map(self._variant, node.variants if node else _ANY)))
        return self._names[node]

    def object(self, variant: Variant) -> str:
        return f'"{{" {self.members(variant)} "}}"'

    def members(self, variant: Variant) -> str:
        def key(*names: str) -> str:
            return either(*(literal(each) for name in names for each in self.keys(name)))

        members = [
            Member(f"{key(name)} {self.value(node)}", name in variant.required)
            for name in self.order(variant.properties)
            if (node := variant.properties[name]).variants
        ]
        others = [variant.other_properties, *variant.pattern_properties.values()]
        if values := [self.value(each) for each in others if each is None or each.variants]:
            undeclared = f" & ~{key(*variant.properties)}" if variant.properties else ""
            one = f"{self.rules.add_terminal(self.bare_key + undeclared)} {either(*values)}"
            members.append(Member(f"{one} ({self.separator} {one})*", required=False))
        return member_list(members, self.separator, self.rules)

    def _variant(self, variant: Variant) -> str:
        if values := variant.enum or _CONSTANTS.get(variant.type):
            return either(*(literal(each) for value in values for each in self.spellings(value)))
        match variant.type:
            case None:
                return self.value(None)
            case "string":
                return self.string(variant)
            case "object":
                return self.object(variant)
            case "array":
                return f'"[" {self._items(variant)} "]"'
        return self.rules.json([variant])

    def _items(self, array: Variant) -> str:
        least, limits = int(max(array.bounds("minItems"), default=0)), array.bounds("maxItems")
        most = int(min(limits)) if limits else None
        first = [*array.prefix_items, array.items][:most]
        first = first[: next((at for at, x in enumerate(first) if x and not x.variants), None)]
        tail = ""
        if len(first) > len(array.prefix_items) and most != len(first):
            counts = f"{max(0, least - len(first))},{'' if most is None else most - len(first)}"
            tail = f"({self.separator} {self.value(array.items)}){{{counts}}}"
        for at, node in reversed(list(enumerate(first))):
            item = self.rules.add(f"{self.separator if at else ''} {self.value(node)} {tail}")
            tail = item if at < least else f"{item}?"
        return tail
