"""`arclight logits`: a model's raw output for given tokens, to compare with another engine's."""

import re
import secrets
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from app.errors import AppError
from engine_ext import all_logits, draft_logits, load_engine, read_image
from ui.cli import streams
from ui.cli.loading import model_path, options_holding


def run(arguments: Namespace) -> None:
    tokens = read_tokens(arguments.tokens)
    picture = read_image(arguments.image) if arguments.image else None
    options = options_holding(len(tokens), arguments)
    model = model_path(arguments.model)
    computed = {arguments.out: all_logits}
    if arguments.mtp_out is None:
        options = replace(options, spec=0)
    elif arguments.mtp_out.resolve() == arguments.out.resolve():
        raise AppError("--out and --mtp-out name the same file: choose two.")
    else:
        computed = {arguments.mtp_out: draft_logits} | computed
    with ExitStack() as stack:
        files = {path: stack.enter_context(_output(path)) for path in computed}
        engine = stack.enter_context(load_engine(model, options))
        inputs, spans = [arguments.tokens, *engine.paths], []
        if picture:
            inputs += [arguments.image, *engine.image_processor.encoder.model.file.paths]
            spans = engine.image_processor.encode([engine.image_processor.fill(tokens, picture)])
        for path, compute in computed.items():
            _refuse_to_overwrite(path, inputs)
            np.save(files[path], compute(engine, tokens, arguments.chunk, spans))


def read_tokens(path: Path) -> list[int]:
    """Ids separated by whitespace, or the JSON array that `tokenize` prints."""
    name = "Standard input" if path == Path("-") else str(path)
    try:
        with streams.standard_input() if path == Path("-") else path.open("rb") as source:
            text = streams.read_text(source, name).strip()
    except OSError as error:
        raise AppError(f"{name} cannot be read ({error.strerror}): check --tokens.") from None
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1].replace(",", " ")  # elsewhere, 1,234 might be one id or two
    words = text.split()
    if not words:
        raise AppError(f"{name} holds no token ids: give at least one.")
    for position, word in enumerate(words, 1):
        if not re.fullmatch(r"[0-9]{1,9}", word):
            raise AppError(
                f"{name} has {word[:24]!r} as its item {position}, which is no token id: "
                "give whole numbers from 0 up, separated by whitespace."
            )
    return [int(word) for word in words]


def _refuse_to_overwrite(out: Path, inputs: list[Path]) -> None:
    if out.is_file() and any(each.exists() and out.samefile(each) for each in inputs):
        raise AppError(f"{out} is an input of this command: choose another --out.")


@contextmanager
def _output(path: Path) -> Iterator[BinaryIO]:
    """Opened before the long work, and put in place only after it."""
    try:
        if path.exists() and not path.is_file():  # a device, which must not be replaced
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        draft = target.with_name(f".logits-{secrets.token_hex(4)}.part")
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        cause = error.strerror or error
        raise AppError(f"{path} cannot be written ({cause}): choose another --out.") from None
