"""A search for a type's name finds one type."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def public_types(path):
    """Its classes and aliases, and for a stub those that it passes on."""
    for node in ast.parse(path.read_bytes()).body:
        match node:
            case ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                pass
            case ast.ImportFrom(names=[ast.alias(asname=str() as name)]) if path.suffix == ".pyi":
                pass
            case _:
                continue
        if name[0].isupper() and not name.isupper():
            yield name


def test_no_two_exported_types_share_a_name():
    sources = [x for package in ("app", "ui", "monitor") for x in (ROOT / package).rglob("*.py")]
    places = defaultdict(list)
    for path in (*sources, ROOT / "engine_ext" / "__init__.pyi"):
        for name in public_types(path):
            places[name].append(path.relative_to(ROOT).as_posix())
    assert "ConversationStore" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
