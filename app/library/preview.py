"""Reads a remote model's headers by range requests, to judge it before its weights are fetched."""

import json
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from app.library import catalogue, recognition
from app.library.errors import RefusedError
from app.library.hub import Hub, RemoteFile
from app.library.importing import converted_bytes
from app.library.selection import Selection
from app.library.transfer import read_range
from engine_ext import (
    CONFIG_FILE,
    Header,
    HeaderCutShortError,
    ModelFile,
    ModelFileError,
    check_config,
    has_draft_head,
    parse_header,
)

_FIRST_HEADER_BYTES = 1 << 16
_MAX_STEP = 4 << 20
_MAX_CONFIG = 4 << 20


@dataclass(frozen=True)
class Preview:
    selection: Selection  # with every size that the hub tells, less the companions of no use
    model: ModelFile  # headers alone: its paths lead nowhere
    draft: ModelFile | None = None  # the file that holds its draft head


def preview(hub: Hub, selection: Selection) -> Preview:
    """Raises `ModelFileError` for a model that the engine cannot run."""
    if selection.converts:
        model = _outline_of_checkpoint(hub, selection)
        return Preview(replace(selection, files=tuple(map(hub.measured, selection.files))), model)

    selection = replace(selection, files=tuple(map(hub.measured, selection.files)))
    model = _remote_model(hub, selection.files, selection.name)
    recognition.require_plan(model)
    headers = {}
    for role, listed in selection.companions.items():
        try:
            file = hub.measured(listed)
            companion = _remote_model(hub, (file,), file.name)
            recognition.require_companion(model, companion, role)
        except (ModelFileError, RefusedError) as error:
            selection = selection.without(role, error)
        else:
            selection, headers[role] = selection.with_companion(role, file), companion
    return Preview(selection, model, model if has_draft_head(model) else headers.get("draft head"))


def _remote_model(hub: Hub, files: tuple[RemoteFile, ...], name: str) -> ModelFile:
    paths = tuple(Path(PurePosixPath(each.name).name) for each in files)
    headers = [_header(hub, *each) for each in zip(files, paths, strict=True)]
    metadata = headers[0].metadata
    tensors = {tensor.name: tensor for header in headers for tensor in header.tensors}
    nbytes = sum(each.size or 0 for each in files)
    return ModelFile(paths, metadata, tensors, metadata.text("general.architecture"), name, nbytes)


def _header(hub: Hub, file: RemoteFile, path: Path) -> Header:
    data, length = b"", _FIRST_HEADER_BYTES
    while True:  # the parser refuses a header of absurd length
        data += read_range(hub, file, len(data), length)
        try:
            return parse_header(data, file.size, path)
        except HeaderCutShortError:
            if len(data) < length:
                raise
            length += min(3 * length, _MAX_STEP)


def _outline_of_checkpoint(hub: Hub, selection: Selection) -> ModelFile:
    file = next(each for each in selection.files if each.name == CONFIG_FILE)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, CONFIG_FILE).write_bytes(read_range(hub, file, 0, _MAX_CONFIG))
        try:
            model = check_config(Path(scratch), selection.name, selection.quant)
        except ModelFileError as error:
            raise _with_nearest(error, Path(scratch, CONFIG_FILE), selection) from None
    if model.tensors:
        return model
    return replace(model, nbytes=converted_bytes(selection.bytes or 0, selection.quant))  # BERT


def _with_nearest(error: ModelFileError, config: Path, selection: Selection) -> ModelFileError:
    try:
        kind = str(json.loads(config.read_bytes())["model_type"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return error
    nearest = catalogue.nearest(kind, converted_bytes(selection.bytes or 0, "Q4_0"))
    return ModelFileError(
        f"{error} The nearest model that it runs is {nearest.title}, at {nearest.address}."
    )
