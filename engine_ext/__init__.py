"""The inference engine. `__init__.pyi` lists its public names.

Each loads at first use, so that a command that needs one error class does not wait for NumPy.
"""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path


@cache
def _modules() -> dict[str, str]:
    """Where each public name is defined."""
    stub = ast.parse(Path(__file__).with_name("__init__.pyi").read_bytes())
    imports = (node for node in stub.body if isinstance(node, ast.ImportFrom))
    return {alias.name: node.module or "" for node in imports for alias in node.names}


def __getattr__(name: str) -> object:
    if name not in _modules():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_modules()[name]), name)
