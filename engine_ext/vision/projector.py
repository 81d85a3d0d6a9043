"""Pairs a model with its projector, the file of its vision encoder. It reads only headers."""

import os
import re
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from engine_ext.errors import ImageError, ModelFileError
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.models.encoders import ENCODERS
from engine_ext.models.encoders.encoder import EncoderWeights, VisionEncoder
from engine_ext.models.qwen3vl import deepstack_count
from engine_ext.vision.ollama import holds_encoder, projector_within
from engine_ext.weights.metadata import PackedStrings, printable
from engine_ext.weights.model_file import ModelFile, open_model

_RELEASE = re.compile(r"([a-z]+)(\d+(?:\.\d+)?)[-_ ]")  # such as "qwen3.5-"


def is_projector(file: ModelFile) -> bool:
    return file.architecture == "clip"


def mismatch(model: ModelFile, projector: ModelFile) -> str:
    """Why the two do not belong together, as a sentence; empty if they do."""
    try:
        _check_release(model, projector)
        _encoder_for(model, projector)
    except ModelFileError as error:
        return str(error)
    return ""


def find_projector(model: ModelFile) -> Path | None:
    """The projector that fits the model, if there is one. It may be the model's own file."""
    with suppress(ImageError):
        return find_encoder(model).model.file.path
    return None


def open_encoder(model: ModelFile, path: Path) -> VisionEncoder:
    """From the projector that the user names. Raises `ModelFileError` if it does not fit."""
    return _encoder_for(model, open_model(path))


def find_encoder(model: ModelFile) -> VisionEncoder:
    """Raises `ImageError`, with the reason, if no projector in or beside the model fits it.

    Repositories keep each quant in a folder of its own, so the folder above is searched too.
    """
    folder = Path(os.path.abspath(model.path)).parent  # noqa: PTH100 (a link's own folder counts)
    reasons, within = [], [model.path] if holds_encoder(model) else []
    for path in [*within, *_candidates(folder, model), *_candidates(folder.parent, model)]:
        try:
            projector = model if path in within else open_model(path)
            _check_release(model, projector)
            return _encoder_for(model, projector)
        except ModelFileError as error:
            if path.parent == folder or path in within:
                reasons.append(str(error))
    if not any(model.architecture in each.architectures for each in ENCODERS.values()):
        reasons = []
    raise ImageError(
        next(iter(reasons), "")
        or f"{model.name} reads only text, or has no projector (an mmproj file) beside it: "
        "choose a model that sees."
    )


def _candidates(folder: Path, model: ModelFile) -> list[Path]:
    """Those whose names are most like the model's come first."""

    def likeness(path: Path) -> float:
        return SequenceMatcher(None, model.path.name.lower(), path.name.lower()).ratio()

    with suppress(OSError):
        named = (each for each in folder.iterdir() if re.match(r"(?i).*mmproj.*\.gguf$", each.name))
        return sorted(sorted(named), key=likeness, reverse=True)
    return []


def _encoder_for(model: ModelFile, projector: ModelFile) -> VisionEncoder:
    def refusal(cause: str) -> ModelFileError:
        return ModelFileError(
            f"{projector.path.name} is not a projector for {model.name}, since {cause}: "
            "get this model's own mmproj file, or choose a model that sees."
        )

    projector = projector_within(projector) if holds_encoder(projector) else projector
    metadata = projector.metadata
    if not is_projector(projector) or not metadata.flag("clip.has_vision_encoder", False):
        raise refusal("it holds no vision encoder")
    kind = metadata.text("clip.projector_type", metadata.text("clip.vision.projector_type", "mlp"))
    if kind not in ENCODERS or model.architecture not in ENCODERS[kind].architectures:
        raise refusal(f"its encoder is of the kind {printable(kind)}")
    encoder = ENCODERS[kind](EncoderWeights(projector))
    width = model.metadata.integer(f"{model.architecture}.embedding_length")
    if encoder.output_width != width:
        raise refusal(f"it makes vectors of {encoder.output_width:,} values, not {width:,}")
    if encoder.vector_width != width * (1 + deepstack_count(ModelWeights(model))):
        raise refusal("its deepstack layers are not that model's")
    if not _has_token(model, encoder.placeholder):
        raise refusal("that model has no token for pictures")
    return encoder


def _check_release(model: ModelFile, projector: ModelFile) -> None:
    """Releases of one family can agree in every size. Then only their names tell them apart."""
    ours, theirs = (_RELEASE.match(each.name.lower()) for each in (model, projector))
    if ours and theirs and ours[1] == theirs[1] and ours[2] != theirs[2]:
        raise ModelFileError(
            f"{projector.path.name} was made for {projector.name}, not for {model.name}: get the "
            "mmproj file from this model's own repository, or insist on this one with --mmproj."
        )


def _has_token(model: ModelFile, spelling: str) -> bool:
    """A file without a vocabulary, which serves only for checks, is given the benefit."""
    tokens = model.metadata.get("tokenizer.ggml.tokens")
    if isinstance(tokens, PackedStrings):  # unpacking a large one would slow every load
        return len(spelling).to_bytes(8, "little") + spelling.encode() in tokens.data
    return not isinstance(tokens, list) or spelling in tokens
