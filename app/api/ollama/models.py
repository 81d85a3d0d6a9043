"""Ollama's /api/tags, /api/show and /api/ps. They read files' headers, and so are slow."""

import hashlib
import math
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from app.api.models import ServedModel, ServedModels
from app.api.ollama.replies import timestamp
from app.api.shapes import Json, Shape, validated
from app.library.recognition import describe
from app.service.events import LoadedModel
from engine_ext import ModelFileError, chat_template, open_model

VERSION = "0.13.4"  # that of Ollama whose fields these are; clients turn features on by it
_NEVER = "2318-01-01T00:00:00+00:00"


class NamedModel(Shape):
    model: str = ""
    name: str = ""  # the older word for it


@dataclass(frozen=True)
class _Facts:
    bytes: int = 0
    architecture: str = ""
    quant: str = ""
    parameters: int = 0
    thinks: bool = False
    template: str = ""
    keys: Json = field(default_factory=dict)


def tags(models: ServedModels) -> Json:
    return {"models": [_listed(each) for each in models.all()]}


def show(models: ServedModels, body: Json) -> Json:
    given = validated(NamedModel, body)
    model = models.find(given.model or given.name)
    facts, listed = _facts(model.path, _modified(model.path)), _listed(model)
    keys = facts.keys | {"general.parameter_count": facts.parameters}
    if model.context:  # clients size their prompts by it
        keys[f"{facts.architecture}.context_length"] = model.context
    abilities = {"completion": True, "tools": True, "thinking": facts.thinks, "vision": model.sees}
    return {
        "modelfile": f"FROM {model.name}",
        "parameters": f"num_ctx {model.context}" if model.context else "",
        "template": facts.template,
        "license": str(keys.get("general.license", "")),
        "details": listed["details"],
        "model_info": keys,
        "capabilities": [x for x in abilities if abilities[x]]
        if model.task == "chat"
        else [model.task],
        "modified_at": listed["modified_at"],
    }


def running(loaded: LoadedModel | None, expires_at: float | None) -> Json:
    if loaded is None:
        return {"models": []}
    held = sum(loaded.memory.values())
    on_gpu = loaded.placement and any(part.on_gpu for part in loaded.placement.parts)
    state = {
        "size": held,
        "size_vram": held if on_gpu else 0,
        "context_length": loaded.context,
        "expires_at": timestamp(expires_at) if expires_at else _NEVER,
    }
    return {"models": [_listed(ServedModel.of(loaded)) | state]}


def _listed(model: ServedModel) -> Json:
    modified = _modified(model.path)
    facts = _facts(model.path, modified)
    scale, unit = (1e9, "B") if facts.parameters >= 1e9 else (1e6, "M")
    return {
        "name": model.name,
        "model": model.name,
        "modified_at": timestamp(modified),
        "size": facts.bytes,
        # It tells files apart. A hash of the weights would take minutes.
        "digest": hashlib.sha256(repr((model.name, facts.bytes, modified)).encode()).hexdigest(),
        "details": {
            "parent_model": "",
            "format": "gguf",
            "family": facts.architecture,
            "families": [facts.architecture],
            "parameter_size": f"{facts.parameters / scale:.1f}{unit}",
            "quantization_level": facts.quant,
        },
    }


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0


@lru_cache(maxsize=256)
def _facts(path: Path, _modified: float) -> _Facts:
    try:
        file = open_model(path)
    except ModelFileError:  # one such file must not cost the list
        return _Facts()
    entry, template = describe(file, path.stem), chat_template(file.metadata)
    plain = (
        (key, x.item() if isinstance(x, np.generic) else x) for key, x in file.metadata.items()
    )
    keys = {
        key: value
        for key, value in plain
        if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
        if not key.startswith("tokenizer.chat_template")
    }
    parameters = sum(math.prod(each.shape) for each in file.tensors.values())
    thinks = "thinking" in entry.abilities
    return _Facts(file.nbytes, file.architecture, entry.quant, parameters, thinks, template, keys)
