"""Says what a GGUF file is and what it can do, from its header."""

import math
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from app.library import catalogue, names
from app.library.entry import Ability, Companion, ModelEntry
from engine_ext import (
    ARCHITECTURES,
    Adapter,
    EngineConfig,
    KVType,
    ModelFile,
    ModelFileError,
    Thinking,
    chat_template,
    check_runnable,
    is_projector,
    mismatch,
    open_model,
    record,
    record_search_model,
    task_of,
)

FileRole = Literal["model", "projector", "draft head", "adapter", "vocabulary"]

WHAT_IT_IS: dict[FileRole, str] = {
    "projector": "is a projector, with which a model sees pictures: put it beside that model",
    "draft head": "is a draft head, which makes a model faster: put it beside that model",
    "adapter": "is a LoRA adapter: add it in the settings of the model that it was trained on",
    "vocabulary": "holds a vocabulary and no weights: choose the model itself",
}
_SMALL_PLAN = EngineConfig(context=256, chunk=8, kv=KVType.F16)
_NO_TEMPLATE = "It has no chat template, so it can be measured but not talked to."


def role_of(file: ModelFile) -> FileRole:
    metadata, architecture = file.metadata, file.architecture
    kind = metadata.text("general.type", "model")
    if is_projector(file):
        return "projector"
    if kind == "adapter":
        return "adapter"
    if not file.tensors:
        return "vocabulary"
    drafts = metadata.integer(f"{architecture}.nextn_predict_layers", 0)
    has_own_layers = drafts < metadata.integer(f"{architecture}.block_count", 0) and any(
        name.startswith("blk.0.") for name in file.tensors
    )
    return "draft head" if drafts and not has_own_layers else "model"


def require_model(file: ModelFile) -> None:
    """Raise `ModelFileError`, saying what the file is, unless the engine can run it."""
    if (role := role_of(file)) != "model":
        raise ModelFileError(f"{file.path.name} {WHAT_IT_IS[role]}.")
    if task_of(file) != "chat":
        record_search_model(file)
    elif file.architecture in ARCHITECTURES:
        check_runnable(file)
    else:
        nearest = catalogue.nearest(file.architecture, file.nbytes)
        raise ModelFileError(
            f"{file.path.name} has the architecture {file.architecture!r}, which Arclight cannot "
            f"run. The nearest model that it runs is {nearest.title}, at {nearest.address}."
        )


def require_model_at(path: Path) -> None:
    """As `require_model`. For a companion, the error names the model that it lies beside."""
    file = open_model(path)
    if (role := role_of(file)) in get_args(Companion) and (model := _model_beside(file)):
        raise ModelFileError(f"{path.name} is the {role} of {model.path.name}: choose that file.")
    require_model(file)


def _model_beside(companion: ModelFile) -> ModelFile | None:
    role: Companion = "projector" if is_projector(companion) else "draft head"
    for path in sorted(companion.path.parent.glob("*.gguf")):
        with suppress(ModelFileError):
            if role_of(model := open_model(path)) == "model":
                require_companion(model, companion, role)
                return model
    return None


def require_plan(model: ModelFile) -> None:
    """Planning meets all that the engine lacks, and needs only the headers."""
    require_model(model)
    if task_of(model) == "chat":
        record(model, _SMALL_PLAN)


def require_companion(model: ModelFile, companion: ModelFile, role: Companion) -> None:
    """Raise `ModelFileError` unless `companion` can serve `model` in that role."""
    if role == "draft head":
        record(model, _SMALL_PLAN, companion)
    elif reason := mismatch(model, companion):
        raise ModelFileError(reason)


def require_adapter(model: Path, adapter: Adapter) -> None:
    """Raise `EngineError` unless the adapter fits the model."""
    record(open_model(model), _SMALL_PLAN, adapters=(adapter,))


def describe(file: ModelFile, name: str, *, sees: bool = False) -> ModelEntry:
    task = task_of(file)
    template = chat_template(file.metadata) if task == "chat" else ""
    thinking = Thinking.of(template)
    has: dict[Ability, bool] = {
        "thinking": thinking.is_taught or thinking.has_switch,
        "tools": "tools" in template,
        "pictures": sees,
        "embedding": task == "embedding",
        "reranking": task == "reranking",
    }
    return ModelEntry(
        name.encode("utf-8", "replace").decode(),  # a file's name need not be valid text
        file.path,
        file.nbytes,
        file.architecture,
        names.quant_in(name) or _commonest_type(file),
        abilities=tuple(each for each in has if has[each]),
        note="" if template.strip() or task != "chat" else _NO_TEMPLATE,
    )


def _commonest_type(file: ModelFile) -> str:
    weights: Counter[str] = Counter()
    for tensor in file.tensors.values():
        if tensor.name.startswith("blk."):
            weights[tensor.format.name] += math.prod(tensor.shape)
    return max(weights, key=weights.__getitem__, default="unknown")
