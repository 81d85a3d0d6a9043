"""From a command's MODEL and flags to a model and the options to load it with."""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from app.models.loadable import Loadable, UnlistedModel
from engine_ext import EngineError, EngineOptions, open_model, task_of
from ui.cli.arguments import engine_options


def model_path(model: str) -> Path:
    """A file needs none of the library's packages, so measuring works where they are absent."""
    if _is_file(model):
        return Path(model)

    from app.library import Library
    from ui.cli.progress import library_progress

    with library_progress() as report:
        return Library().resolve(model, report)


def named_model(model: str) -> Loadable:
    """A model of the library comes with its own options."""
    path = model_path(model)
    return _unlisted(path) if _is_file(model) else listed_model(path)


def listed_model(path: Path) -> Loadable:
    """The library's entry for this file, if it has one."""
    from app.library import Library

    listed = next((each for each in Library().entries() if each.path == path), None)
    return listed or replace(_unlisted(path), task=task_of(open_model(path)))


def options_holding(tokens: int, arguments: Namespace) -> EngineOptions:
    """The options given, with a context of just `tokens` unless the user chose one."""
    given = engine_options(arguments)
    limits = next(each for each in EngineOptions.options() if each.name == "context")
    if tokens > limits.highest:
        raise EngineError(f"No context holds {tokens:,} tokens: use at most {limits.highest:,}.")
    context = given["context"] = given.get("context") or max(tokens, int(limits.lowest))
    if context < tokens:
        raise EngineError(
            f"This needs a context of {tokens:,} tokens, not {context:,}: leave out --context."
        )
    return EngineOptions(**given)


def _unlisted(path: Path) -> UnlistedModel:
    from app.library.recognition import require_model_at

    require_model_at(path)
    return UnlistedModel(path)


def _is_file(model: str) -> bool:
    return os.path.isfile(model) or Path(model).is_absolute()  # noqa: PTH113 (never raises)
