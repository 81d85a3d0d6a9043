"""A JSON schema in a normal form, which is the same however the schema is spelt.

References, `allOf`, `anyOf`, `oneOf`, `const` and lists of types are resolved, so that a value has
a list of variants, each of one type. The schema may be nonsense: what has no meaning here is left
among a variant's `checks`, for `enforcement.py` to judge.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from engine_ext.errors import SchemaError
from engine_ext.text.tools.offer import Schema

MAX_CHAIN = 128  # references and combinations that lead to one value's keywords
MAX_STEPS = 100_000  # unions within `allOf` multiply

_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_IMPLIED_TYPES = {"properties": "object", "items": "array", "prefixItems": "array"}
_FLAGGED_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
# The keywords that are resolved here, if their values are of these kinds.
_RESOLVED: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("allOf", "anyOf", "oneOf", "enum", "prefixItems"), list),
    **dict.fromkeys(("properties", "patternProperties"), dict),
    **dict.fromkeys(("additionalProperties", "additionalItems"), (dict, bool)),
    "items": (dict, bool, list),
    # The rest of these say nothing of what is valid.
    **dict.fromkeys(("const", "title", "description", "default", "examples", "x-guidance"), object),
    **dict.fromkeys(("$defs", "definitions", "$schema", "$id", "$anchor", "$comment"), object),
}

_Parts = tuple[Schema, ...]  # schemas whose own keywords all hold


@dataclass
class Variant:
    """One kind of value. A subschema that is None allows anything."""

    type: str | None = None
    enum: list[Any] | None = None
    properties: dict[str, SchemaNode] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    pattern_properties: dict[str, SchemaNode] = field(default_factory=dict)
    other_properties: SchemaNode | None = None
    prefix_items: list[SchemaNode] = field(default_factory=list)
    items: SchemaNode | None = None
    checks: list[tuple[str, Any]] = field(default_factory=list)  # other keywords; they may repeat

    def children(self) -> list[SchemaNode]:
        named = [*self.properties.values(), *self.pattern_properties.values(), *self.prefix_items]
        return named + [each for each in (self.other_properties, self.items) if each]

    def bounds(self, keyword: str) -> list[float]:
        return [each for key, each in self.checks if key == keyword and type(each) in (int, float)]


class SchemaNode:
    """The values that fit all of some subschemas. Nodes may contain each other in a circle."""

    def __init__(self, document: _Document, schemas: Sequence[Any]) -> None:
        self._document = document
        self._schemas = schemas

    @cached_property
    def variants(self) -> list[Variant]:
        """Empty if nothing fits. Raises `SchemaError` past the limits."""
        return self._document.variants(self._schemas)

    @property
    def types(self) -> set[str]:
        """Empty if the schema does not say."""
        listed = {json_type(value) for each in self.variants for value in each.enum or ()}
        return listed | {each.type for each in self.variants if each.type}


def read_schema(schema: Schema, type_name: str | None = None) -> SchemaNode:
    """The node of a whole schema, narrowed to one type if that is given."""
    return _Document(schema).node([schema, {"type": type_name}] if type_name else [schema])


def argument_types(parameters: Schema) -> dict[str, set[str]]:
    """The types of each argument that a tool declares."""
    types: dict[str, set[str]] = {}
    try:
        for variant in read_schema(parameters, "object").variants:
            for name, node in variant.properties.items():
                types[name] = types.get(name, set()) | node.types
    except SchemaError:  # unless it is enforced, a schema is only a hint
        pass
    return types


def json_type(value: object) -> str:
    return _TYPES[type(value)]


def unenforceable(cause: str) -> SchemaError:
    return SchemaError(f"The JSON schema cannot be enforced ({cause}): simplify it.")


class _Document:
    """One schema, with the nodes that have been made of it."""

    def __init__(self, root: Schema) -> None:
        self._root = root
        self._nodes: dict[frozenset[int], SchemaNode] = {}
        self._steps = 0

    def node(self, schemas: Sequence[Any]) -> SchemaNode:
        distinct = {id(each): each for each in schemas}
        self._count(len(distinct))
        return self._nodes.setdefault(frozenset(distinct), SchemaNode(self, [*distinct.values()]))

    def variants(self, schemas: Sequence[Any]) -> list[Variant]:
        cases = self._product([self._cases(each, ()) for each in schemas])
        return [variant for parts in cases for variant in self._merged(parts)]

    def _cases(self, schema: Any, chain: tuple[int, ...]) -> list[_Parts]:
        """The ways to fit a schema. One that only leads back to itself has none."""
        if schema is False or id(schema) in chain:
            return []
        if not isinstance(schema, dict):
            return [()]
        if len(chain) >= MAX_CHAIN:
            raise unenforceable(f"it has a chain of over {MAX_CHAIN} references")
        chain += (id(schema),)
        bases = [self._target(schema.get("$ref")), *_given(schema, "allOf", list)]
        factors = [self._cases(each, chain) for each in bases]
        factors.append([(schema,)])
        for union in filter(None, (_given(schema, key, list) for key in ("anyOf", "oneOf"))):
            factors.append([case for each in union for case in self._cases(each, chain)])
        return self._product(factors)

    def _product(self, factors: Sequence[list[_Parts]]) -> list[_Parts]:
        cases: list[_Parts] = [()]
        for factor in (each for each in factors if each != [()]):
            self._count(len(factor) * sum(map(len, cases)) + len(cases) * sum(map(len, factor)))
            cases = [first + second for first in cases for second in factor]
        return cases

    def _merged(self, parts: _Parts) -> Iterator[Variant]:
        checks = [item for part in parts for item in _keywords(part) if self._is_check(*item)]
        whole = Variant(enum=_common_values(parts), checks=checks)
        self._count(len(checks) + len(whole.enum or ()) // 100)
        for name in _common_types(parts):
            variant = replace(whole, type=name)
            if whole.enum is not None:
                variant.enum = [each for each in whole.enum if _is_of_type(each, name)]
            elif name in ("object", None):
                self._add_properties(variant, parts)
            elif name == "array":
                self._add_items(variant, parts)
            if variant.enum != []:
                yield variant

    def _add_properties(self, variant: Variant, parts: _Parts) -> None:
        def own(part: Schema, name: str) -> Any:
            other = "patternProperties" in part or part.get("additionalProperties", True)
            return _given(part, "properties", dict).get(name, other)

        required = [each["required"] for each in parts if _are_names(each.get("required"))]
        variant.required = list(dict.fromkeys(name for names in required for name in names))
        listed = [name for part in parts for name in _given(part, "properties", dict)]
        for name in dict.fromkeys(listed + variant.required):
            variant.properties[name] = self.node([own(part, name) for part in parts])
        patterned = [_given(part, "patternProperties", dict) for part in parts]
        for pattern in dict.fromkeys(key for each in patterned for key in each):
            schemas = [each[pattern] for each in patterned if pattern in each]
            variant.pattern_properties[pattern] = self.node(schemas)
        others = [part["additionalProperties"] for part in parts if "additionalProperties" in part]
        if listed and not (others or any(patterned) or variant.bounds("minProperties")):
            others = [False]  # or a weak model invents more properties for ever
        variant.other_properties = self.node(others) if others else None

    def _add_items(self, variant: Variant, parts: _Parts) -> None:
        lists = [
            (part["items"], part.get("additionalItems", True))  # as drafts before 2020 spell it
            if isinstance(part.get("items"), list)
            else (_given(part, "prefixItems", list), part.get("items", True))
            for part in parts
        ]
        for at in range(max(len(first) for first, _ in lists)):
            schemas = [first[at] if at < len(first) else rest for first, rest in lists]
            variant.prefix_items.append(self.node(schemas))
        variant.items = self.node([rest for _, rest in lists])

    def _is_check(self, keyword: str, value: Any) -> bool:
        match keyword:
            case "$ref":
                return self._target(value) is None
            case "type":
                return not _named_types(value)
            case "required":
                return not _are_names(value)
            case "uniqueItems":
                return value is not False
        return not isinstance(value, _RESOLVED.get(keyword, ()))

    def _target(self, reference: Any) -> Any:
        """What a `$ref` names within this schema, or None."""
        if not isinstance(reference, str):
            return None
        name, _, pointer = reference.partition("#")
        if pointer[:1] not in ("", "/"):
            return self._named.get(f"#{pointer}")
        found = self._named.get(name) if name else self._root
        for step in pointer.split("/")[1:]:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            if isinstance(found, list):
                found = {str(at): each for at, each in enumerate(found)}
            found = found.get(key) if isinstance(found, dict) else None
        return found

    @cached_property
    def _named(self) -> dict[str, Schema]:
        """The subschemas that have an `$id` or an `$anchor`."""
        named: dict[str, Schema] = {}
        waiting: list[Any] = [self._root]
        while waiting:
            if isinstance(each := waiting.pop(), dict):
                for key, prefix in ("$id", ""), ("$anchor", "#"):
                    if isinstance(each.get(key), str):
                        named[prefix + each[key].removesuffix("#")] = each
                waiting += each.values()
            elif isinstance(each, list):
                waiting += each
        return named

    def _count(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise unenforceable("it has too many parts, once its unions are multiplied out")


def _given(schema: Schema, keyword: str, kind: type) -> Any:
    return value if isinstance(value := schema.get(keyword), kind) else kind()


def _keywords(schema: Schema) -> Iterator[tuple[str, Any]]:
    """Draft 4 and OpenAPI 3.0 make a bound exclusive with a flag beside it."""
    for keyword, value in schema.items():
        if keyword not in _FLAGGED_BOUNDS or not isinstance(value, bool):
            yield keyword, value
        elif value and _FLAGGED_BOUNDS[keyword] in schema:
            yield keyword, schema[_FLAGGED_BOUNDS[keyword]]


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _named_types(value: Any) -> list[str]:
    names = value if isinstance(value, list) else [value]
    return names if all(each in _TYPES.values() for each in names) else []


def _common_types(parts: _Parts) -> Sequence[str | None]:
    lists = [names for part in parts if (names := _named_types(part.get("type")))]
    if not lists:
        implied = (name for key, name in _IMPLIED_TYPES.items() for part in parts if key in part)
        return [next(implied, None)]
    widened = [{*names, "integer"} if "number" in names else set(names) for names in lists]
    common = set.intersection(*widened)
    return sorted(common - {"integer"} if "number" in common else common)


def _common_values(parts: _Parts) -> list[Any] | None:
    lists = [part["enum"] for part in parts if isinstance(part.get("enum"), list)]
    lists += [[part["const"]] for part in parts if "const" in part]
    if not lists:
        return None
    others = [set(map(_identity, values)) for values in lists[1:]]
    return [each for each in lists[0] if all(_identity(each) in other for other in others)]


def _identity(value: Any) -> object:
    """Equal for the values that JSON calls equal: 1 is 1.0, and is not true."""
    if isinstance(value, dict):
        return frozenset((key, _identity(each)) for key, each in value.items())
    if isinstance(value, list):
        return tuple(map(_identity, value))
    return repr(value).encode() if isinstance(value, bool) else value


def _is_of_type(value: Any, name: str | None) -> bool:
    kind = "integer" if isinstance(value, float) and value.is_integer() else json_type(value)
    return name in (None, kind) or (kind, name) == ("integer", "number")
