"""A loaded model's images: their places in a prompt, and the encodings that it remembers."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from engine_ext._native import Cancel
from engine_ext.config import DETAILS, EngineOptions
from engine_ext.disk import DiskCache, fingerprint
from engine_ext.errors import ImageError
from engine_ext.models.encoders.encoder import Floats, ImageLayout, VisionEncoder
from engine_ext.request import PromptImage
from engine_ext.vision import encoding
from engine_ext.vision.cache import Encodings, Key
from engine_ext.vision.card import Card
from engine_ext.vision.image import ImageData
from engine_ext.vision.projector import find_encoder, open_encoder
from engine_ext.weights.model_file import ModelFile

Messages = Sequence[Mapping[str, Any]]
Shown = tuple[ImageData, int | None]  # with the most tokens that it may take
_Work = Generator[float, None, list[PromptImage]]  # it yields the share that is done


@dataclass(frozen=True)
class PlacedImage:
    image: ImageData
    layout: ImageLayout
    starts: tuple[int, ...]  # where in the prompt each of its spans begins
    tokens: int  # with its markers

    @property
    def key(self) -> Key:
        return self.image.digest, self.layout.size


def take_images(messages: Messages) -> tuple[Messages, list[Shown]]:
    """The messages as plain data for a chat template, and their images in order."""
    images: list[Shown] = []

    def plain(part: Any) -> Any:
        if not (isinstance(part, Mapping) and isinstance(part.get("image"), ImageData)):
            return part
        images.append((part["image"], part.get("max_tokens")))
        return {"type": "image"}

    return [
        {**each, "content": list(map(plain, each["content"]))}
        if isinstance(each, Mapping) and isinstance(each.get("content"), list | tuple)
        else each
        for each in messages
    ], images


class ImageJob:
    """The encoding of a prompt's images, a step at a time.

    Any thread may take a step, though only one at a time. Dropping the job frees all that it holds.
    """

    def __init__(self, work: _Work) -> None:
        self.progress = 0.0
        self.done = False
        self.result: list[PromptImage] = []  # once it is done
        self._work = work
        self.step()  # as far as the first image that is not remembered

    def step(self) -> None:
        """Decode an image, or run a part of one layer. A job that has raised an error is over.

        Raises `CancelledError`, `ImageError` or `ModelFileError`.
        """
        try:
            self.progress = next(self._work)
        except StopIteration as end:
            if end.value is None:
                raise RuntimeError("an image job was stepped after its end") from None
            self.progress, self.result, self.done = 1.0, end.value, True


class ImageProcessor:
    """Making it reads only the projector's header. Any thread may use it.

    A wrong projector that the options name raises `ModelFileError`. One that merely lies beside
    the model leaves it blind, and still good for text.
    """

    def __init__(
        self, model: ModelFile, options: EngineOptions, disk: DiskCache | None = None
    ) -> None:
        self._model = model
        self._options = options
        self._encoder: VisionEncoder | None = None
        self.why_blind = ""
        self.card: Card | None = None  # the model's GPU, once it has one that images may use
        try:
            named = options.mmproj
            self._encoder = open_encoder(model, Path(named)) if named else find_encoder(model)
        except ImageError as error:
            self.why_blind = str(error)
        projector = fingerprint(self._encoder.model.file.paths if self._encoder else ())
        self._encodings = Encodings(projector, disk)
        self._disk = disk
        self._lock = threading.Lock()  # of the encodings

    @property
    def encoder(self) -> VisionEncoder:
        if self._encoder is None:
            raise ImageError(self.why_blind)
        return self._encoder

    def lay_out(self, image: ImageData, max_tokens: int | None = None) -> ImageLayout:
        if max_tokens is not None:
            replace(self._options, image_tokens=max_tokens)  # which checks it
        return encoding.layout_of(self.encoder, image, max_tokens or self._options.image_tokens)

    def place(
        self, prompt: list[int], images: Sequence[Shown], tokenize: Callable[[str], list[int]]
    ) -> tuple[list[int], tuple[PlacedImage, ...]]:
        """Put each image's markers and spans where the template wrote a placeholder for it."""
        placeholder, filler = map(tokenize, (self.encoder.placeholder, self.encoder.span_token))
        places = [at for at, token in enumerate(prompt) if [token] == placeholder]
        if len(places) != len(images):
            raise ImageError(
                "This model's chat template has no place for one of the pictures: "
                "put each of them in a message from the user."
            )
        tokens: list[int] = []
        placed, done = [], 0
        for at, (image, max_tokens) in zip(places, images, strict=True):
            tokens += prompt[done:at]
            layout = self.lay_out(image, max_tokens)
            starts: list[int] = []
            first, done = len(tokens), at + 1
            for token in tokenize(layout.text):
                if [token] == filler:
                    starts.append(len(tokens))
                    tokens += filler * layout.spans[len(starts) - 1]
                else:
                    tokens.append(token)
            placed.append(PlacedImage(image, layout, tuple(starts), len(tokens) - first))
        return tokens + prompt[done:], tuple(placed)

    def fill(self, tokens: Sequence[int], image: ImageData) -> PlacedImage:
        """The image in the placeholders of a finished prompt, at whichever detail fits them."""
        pad = self._span_token_id()
        places = np.flatnonzero(np.asarray(tokens) == pad)
        limits = (self._options.image_tokens, *DETAILS.values(), max(1, len(places)))
        layouts = [encoding.layout_of(self.encoder, image, each) for each in limits]
        for layout in (each for each in layouts if each.tokens == len(places)):
            spans = layout.split(places)
            if all((np.diff(span) == 1).all() for span in spans):
                starts = tuple(int(span[0]) for span in spans)
                return PlacedImage(image, layout, starts, layout.tokens)
        raise ImageError(
            f"{image.name} takes {len(layouts[0].spans)} × {layouts[0].spans[0]:,} consecutive "
            f"tokens of the id {pad}, and there are {len(places):,} in all: correct the tokens."
        )

    def start(
        self, images: Sequence[PlacedImage], cancel: Cancel | None = None, owner: str | None = None
    ) -> ImageJob:
        """The work of encoding these images, which is done at once if all are remembered.

        With an `owner`, the encodings outlast the process.
        """
        return ImageJob(self._work(images, cancel or Cancel(), owner))

    def encode(
        self,
        images: Sequence[PlacedImage],
        progress: Callable[[float], None] = lambda _: None,
        cancel: Cancel | None = None,
        owner: str | None = None,
    ) -> list[PromptImage]:
        """All of a job. `progress` gets the share that is done, unless all are remembered."""
        job = self.start(images, cancel, owner)
        while not job.done:
            progress(job.progress)
            job.step()
        return job.result

    def _work(self, images: Sequence[PlacedImage], cancel: Cancel, owner: str | None) -> _Work:
        if not images:
            return []
        folder = self._disk.open_folder(owner) if self._disk and owner else None
        distinct = {each.key: each for each in images}
        known = {key: self._remembered(each) for key, each in distinct.items()}
        vectors = {key: each for key, each in known.items() if each is not None}
        new = [each for key, each in distinct.items() if key not in vectors]
        done, total = 0, sum(each.layout.tokens for each in new)
        for each in new:
            yield done / total
            vectors[each.key] = yield from _within(
                self._encoded(each, cancel), done / total, each.layout.tokens / total
            )
            done += each.layout.tokens
        with self._lock:
            for key, values in vectors.items():  # another job may have pushed some out
                self._encodings[key] = values
            self._encodings.keep([each.key for each in images], folder)
        return [
            PromptImage(start, span, each.layout.grid)
            for each in images
            for start, span in zip(each.starts, each.layout.split(vectors[each.key]), strict=True)
        ]

    def _encoded(self, placed: PlacedImage, cancel: Cancel) -> Generator[float, None, Floats]:
        """It is remembered at once, so that a later cancel does not lose it."""
        if (vectors := self._remembered(placed)) is None:  # or another job has made it meanwhile
            image, layout = placed.image, placed.layout
            vectors = yield from encoding.encode(
                self.encoder, image, layout, self._options, cancel, self.card
            )
            with self._lock:
                self._encodings[placed.key] = vectors
        return vectors

    def _remembered(self, placed: PlacedImage) -> Floats | None:
        shape = (placed.layout.tokens, self.encoder.vector_width)
        with self._lock:
            return self._encodings[placed.key] if self._encodings.find(placed.key, shape) else None

    def _span_token_id(self) -> int:
        """Flash-Next's files name it, so it is known even where they have no vocabulary."""
        token, metadata = self.encoder.span_token, self._model.metadata
        if (key := f"{self._model.architecture}.ple.image_token_id") in metadata:
            return metadata.integer(key)
        return metadata.strings("tokenizer.ggml.tokens").index(token)


def _within(
    work: Generator[float, None, Floats], start: float, share: float
) -> Generator[float, None, Floats]:
    """The same work, with its progress as a `share` of something larger."""
    while True:
        try:
            yield start + share * next(work)
        except StopIteration as end:
            return cast("Floats", end.value)
