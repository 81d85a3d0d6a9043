"""Finds the file that holds a model's draft head."""

import re
from contextlib import suppress
from pathlib import Path

from engine_ext.config import EngineConfig, EngineOptions, KVType
from engine_ext.errors import ModelFileError
from engine_ext.models import DRAFT_HEADS, has_draft_head, record
from engine_ext.weights.model_file import ModelFile, open_model

_NAME = re.compile(r"(?is)(mtp|.*assistant).*\.gguf")
_SMALLEST = EngineConfig(16, 1, KVType.F16)


def find_draft_head(file: ModelFile, options: EngineOptions) -> ModelFile | None:
    """The one that was asked for, or the model's own, or the smallest beside it that fits.

    Repositories keep each quant in a folder of its own, so the folder above is searched too.
    """
    if options.spec == 0:
        return None
    if options.mtp:
        return open_model(Path(options.mtp))
    if file.architecture not in DRAFT_HEADS:
        return None
    for folder in (None, *file.path.absolute().parents[:2]):
        for head in sorted(_side_files(folder), key=lambda each: each.nbytes) if folder else [file]:
            with suppress(ModelFileError):
                if has_draft_head(head):
                    record(file, _SMALLEST, head)
                    return head
    return None


def _side_files(folder: Path) -> list[ModelFile]:
    files = []
    with suppress(OSError):
        for path in sorted(each for each in folder.iterdir() if _NAME.fullmatch(each.name)):
            with suppress(ModelFileError):
                files.append(open_model(path))
    return files
