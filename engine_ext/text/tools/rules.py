"""Writing a grammar in llguidance's form of Lark."""

import json
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from engine_ext.text.tools.schemas import SchemaNode, Variant

ANY_TEXT = "/(?s:.*)/"

# One line, as models write their calls: with free white space a reply need never end.
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_OPTIONAL_SPACES = {"item_separator": ", ?", "key_separator": ": ?"}


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text else ""


def either(*expressions: str) -> str:
    return f"({' | '.join(expressions)})"


def text_without(*markers: str) -> str:
    """For a terminal: any text that holds none of these."""
    return f"{ANY_TEXT} & ~({ANY_TEXT} {either(*map(literal, markers))} {ANY_TEXT})"


class Rules:
    """A grammar's rules. A method that adds one returns its name."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._numbers = count()

    def add(self, expression: str, attributes: str = "") -> str:
        self.define(name := self.reserve(), expression, attributes)
        return name

    def reserve(self) -> str:
        """A name for a rule that contains itself, to `define` later."""
        return f"rule{next(self._numbers)}"

    def define(self, name: str, expression: str, attributes: str = "") -> None:
        self._lines.append(f"{name}{attributes}: {expression}")

    def add_terminal(self, expression: str) -> str:
        name = f"TEXT{next(self._numbers)}"
        self._lines.append(f"{name}: {expression}")
        return name

    def through(self, *markers: str, before: str = ANY_TEXT) -> str:
        """Text up to and including the first of `markers`."""
        return self.add(f"{before} {either(*map(literal, markers))}", "[lazy]")

    def json(
        self, variants: Sequence[Variant], *, shallow: bool = False, spaces_optional: bool = False
    ) -> str:
        """A value of one of these kinds. If `shallow`, what it contains is left free."""
        schema = _union(variants, lambda _: True) if shallow else _document(variants)
        schema["x-guidance"] = _JSON_STYLE | (_OPTIONAL_SPACES if spaces_optional else {})
        return self.add(f"%json {json.dumps(schema, ensure_ascii=False)}")

    def grammar(self, start: str) -> str:
        text = "\n".join([f"start: {start}", *self._lines])
        return text.encode(errors="replace").decode()  # JSON can spell half of a surrogate pair


def _document(variants: Sequence[Variant]) -> dict[str, Any]:
    """The JSON schema of these variants, with each node that contains others written once."""
    numbers: dict[SchemaNode, int] = {}
    queue: list[SchemaNode] = []

    def refer(node: SchemaNode) -> Any:
        if not any(each.children() for each in node.variants):
            return bool(node.variants) and _union(node.variants, refer)
        if node not in numbers:
            numbers[node] = len(queue)
            queue.append(node)
        return {"$ref": f"#/$defs/{numbers[node]}"}

    root = _union(variants, refer)
    return root | {"$defs": {numbers[each]: _union(each.variants, refer) for each in queue}}


def _union(variants: Sequence[Variant], refer: Callable[[SchemaNode], Any]) -> dict[str, Any]:
    schemas = [_schema(each, refer) for each in variants]
    return schemas[0] if len(schemas) == 1 else {"anyOf": schemas}


def _schema(variant: Variant, refer: Callable[[SchemaNode], Any]) -> dict[str, Any]:
    keywords = {
        "type": variant.type,
        "enum": variant.enum,
        "properties": {name: refer(each) for name, each in variant.properties.items()},
        "required": variant.required,
        "patternProperties": {key: refer(each) for key, each in variant.pattern_properties.items()},
        "additionalProperties": variant.other_properties and refer(variant.other_properties),
        "prefixItems": list(map(refer, variant.prefix_items)),
        "items": variant.items and refer(variant.items),
    }
    schema: dict[str, Any] = {key: each for key, each in keywords.items() if each or each is False}
    if variant.checks:
        schema = {"allOf": [schema, *({key: each} for key, each in variant.checks)]}
    return schema
