"""Reads the headers of the user's own files, and sorts out the models among them."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from app.library import names, recognition
from app.library.discovery import Candidate
from app.library.entry import ModelEntry
from engine_ext import (
    EngineError,
    EngineOptions,
    ModelFileError,
    find_draft_head,
    find_projector,
    open_model,
)

_USUAL = EngineOptions()
_OLLAMA_TEMPLATE = (
    "Its chat template is in Ollama's own format: to talk to it, download it from the hub."
)


@dataclass
class Findings:
    models: list[ModelEntry] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # a sentence for each other file


def identity(path: Path) -> tuple[int, int] | Path:
    """The same for all the names and links of one file."""
    try:
        status = path.stat()
    except OSError:
        return path
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else Path(os.path.realpath(path))


def examine(candidate: Candidate) -> ModelEntry:
    """Raises `ModelFileError` for a file that is no model, or one that the engine cannot run."""
    file = open_model(candidate.path)
    shown = candidate.path.name if names.is_gguf(candidate.path.name) else candidate.name
    recognition.require_model(replace(file, paths=(Path(shown),)))
    projector, head = candidate.projector or find_projector(file), find_draft_head(file, _USUAL)
    options = {"mmproj": str(candidate.projector)} if candidate.projector else {}
    entry = recognition.describe(file, candidate.name, sees=projector is not None)
    # As for a download, the size is that of all the files that loading it opens.
    files = {*file.paths, *(head.paths if head else ()), *filter(None, [projector])}
    size = sum(each.stat().st_size for each in files if each.exists())
    if entry.note and candidate.source == "Ollama":
        entry = replace(entry, note=_OLLAMA_TEMPLATE)
    return replace(entry, bytes=size, source=candidate.source, options=options)


def sort_out(
    candidates: Iterable[Candidate], known: Iterable[Path], tick: Callable[[], None]
) -> Findings:
    """Projectors and draft heads are left out in silence, since their models find them."""
    findings, seen = Findings(), {identity(each) for each in known}
    for candidate in candidates:
        tick()
        if candidate.adapter:  # its file is its base model's, which is judged by its own name
            findings.passed_over.append(
                f"{candidate.name} needs a LoRA adapter: add {candidate.adapter} in the settings "
                "of its base model."
            )
            continue
        if (key := identity(candidate.path)) in seen:
            continue
        seen.add(key)
        try:
            findings.models.append(examine(candidate))
        except EngineError as error:
            if not _is_companion(candidate.path):
                findings.passed_over.append(str(error))
    return findings


def _is_companion(path: Path) -> bool:
    try:
        return recognition.role_of(open_model(path)) in ("projector", "draft head")
    except ModelFileError:
        return False
