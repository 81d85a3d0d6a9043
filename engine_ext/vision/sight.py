"""A loaded model's pictures: their places in a prompt, and the encodings that it remembers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from engine_ext._native import Cancel
from engine_ext.config import EngineOptions
from engine_ext.errors import ImageError
from engine_ext.models.encoders.tower import Layout, Tower
from engine_ext.request import PromptImage
from engine_ext.runtime.snapshots.keeper import fingerprint
from engine_ext.vision import DETAILS, encoding
from engine_ext.vision.cache import Encodings, Key
from engine_ext.vision.picture import Picture
from engine_ext.vision.projector import find_tower, open_tower
from engine_ext.weights.model_file import ModelFile

if TYPE_CHECKING:
    from engine_ext.text.template import Prompt
    from engine_ext.text.tokenizer import Tokenizer

Messages = Sequence[Mapping[str, Any]]
Shown = tuple[Picture, int | None]  # with the most tokens that it may take


@dataclass(frozen=True)
class PlacedPicture:
    picture: Picture
    layout: Layout
    starts: tuple[int, ...]  # where in the prompt each of its spans begins
    tokens: int  # with its markers

    @property
    def key(self) -> Key:
        return self.picture.digest, self.layout.size


def take_pictures(messages: Messages) -> tuple[Messages, list[Shown]]:
    """The messages as plain data for a chat template, and their pictures in order."""
    pictures: list[Shown] = []

    def plain(part: Any) -> Any:
        if not (isinstance(part, Mapping) and isinstance(part.get("image"), Picture)):
            return part
        pictures.append((part["image"], part.get("max_tokens")))
        return {"type": "image"}

    return [
        {**each, "content": list(map(plain, each["content"]))}
        if isinstance(each, Mapping) and isinstance(each.get("content"), list | tuple)
        else each
        for each in messages
    ], pictures


class Sight:
    """Making it reads only the projector's header. Any thread may use all of it but `encode`.

    A wrong projector that the options name raises `ModelFileError`. One that merely lies beside
    the model leaves it blind, and still good for text.
    """

    def __init__(
        self, model: ModelFile, options: EngineOptions, snapshots: Path | None = None
    ) -> None:
        self._model = model
        self._options = options
        self._tower: Tower | None = None
        self.why_blind = ""
        try:
            named = options.mmproj
            self._tower = open_tower(model, Path(named)) if named else find_tower(model)
        except ImageError as error:
            self.why_blind = str(error)
        projector = fingerprint(self._tower.model.file.paths if self._tower else ())
        self._encodings = Encodings(projector, snapshots, options.snapshot_disk_mib << 20)

    @property
    def tower(self) -> Tower:
        if self._tower is None:
            raise ImageError(self.why_blind)
        return self._tower

    def lay_out(self, picture: Picture, max_tokens: int | None = None) -> Layout:
        if max_tokens is not None:
            replace(self._options, image_tokens=max_tokens)  # which checks it
        return encoding.lay_out(self.tower, picture, max_tokens or self._options.image_tokens)

    def place(self, prompt: Prompt, pictures: Sequence[Shown], tokenizer: Tokenizer) -> Prompt:
        """Put each picture's markers and spans where the template wrote a placeholder for it."""
        placeholder = tokenizer.encode(self.tower.placeholder)
        places = [at for at, token in enumerate(prompt.tokens) if [token] == placeholder]
        if len(places) != len(pictures):
            raise ImageError(
                "This model's chat template has no place for one of the pictures: "
                "put each of them in a message from the user."
            )
        tokens: list[int] = []
        placed, done = [], 0
        for at, (picture, max_tokens) in zip(places, pictures, strict=True):
            tokens += prompt.tokens[done:at]
            layout, starts = self.lay_out(picture, max_tokens), []
            first, done = len(tokens), at + 1
            for token in tokenizer.encode(layout.text):
                if [token] == placeholder:
                    starts.append(len(tokens))
                    tokens += placeholder * layout.span_tokens
                else:
                    tokens.append(token)
            placed.append(PlacedPicture(picture, layout, tuple(starts), len(tokens) - first))
        return replace(prompt, tokens=tokens + prompt.tokens[done:], pictures=tuple(placed))

    def alone(self, picture: Picture, max_tokens: int | None, tokenizer: Tokenizer) -> Prompt:
        """A prompt of just this picture, which shows its cost and can be encoded ahead."""
        from engine_ext.text.template import Prompt

        empty = Prompt(tokenizer.encode(self.tower.placeholder), opens_reasoning=False)
        return self.place(empty, [(picture, max_tokens)], tokenizer)

    def fill(self, tokens: Sequence[int], picture: Picture) -> PlacedPicture:
        """The picture in the placeholders of a finished prompt, at whichever detail fits them."""
        pad = self._placeholder_id()
        places = np.flatnonzero(np.asarray(tokens) == pad)
        limits = (self._options.image_tokens, *DETAILS.values(), max(1, len(places)))
        layouts = [encoding.lay_out(self.tower, picture, each) for each in limits]
        for layout in (each for each in layouts if each.tokens == len(places)):
            spans = places.reshape(layout.spans, -1)
            if (np.diff(spans) == 1).all():
                return PlacedPicture(picture, layout, tuple(spans[:, 0].tolist()), layout.tokens)
        raise ImageError(
            f"{picture.name} takes {layouts[0].spans} × {layouts[0].span_tokens:,} consecutive "
            f"tokens of the id {pad}, and there are {len(places):,} in all: correct the tokens."
        )

    def encode(
        self,
        pictures: Sequence[PlacedPicture],
        progress: Callable[[float], None] = lambda _: None,
        cancel: Cancel | None = None,
        owner: str | None = None,
    ) -> list[PromptImage]:
        """`progress` gets the share that is done, and is not called if all are remembered.

        With an `owner`, as for `Engine.generate`, the encodings outlast the process.
        """
        if not pictures:
            return []
        new = {each.key: each for each in pictures if not self._is_remembered(each)}
        done, total = 0, sum(each.layout.tokens for each in new.values())

        def advance(share: float) -> None:
            progress((done + share * layout.tokens) / total)

        for key, each in new.items():
            layout = each.layout
            advance(0)
            self._encodings[key] = encoding.encode(
                self.tower, each.picture, layout, self._options, advance, cancel or Cancel()
            )
            done += layout.tokens
        self._encodings.keep([each.key for each in pictures], owner)
        return [
            PromptImage(start, vectors, each.layout.grid)
            for each in pictures
            for start, vectors in zip(each.starts, self._encodings[each.key], strict=True)
        ]

    def _is_remembered(self, placed: PlacedPicture) -> bool:
        shape = (placed.layout.spans, placed.layout.span_tokens, self.tower.output_width)
        return self._encodings.find(placed.key, shape)

    def _placeholder_id(self) -> int:
        """Flash-Next's files name it, so it is known even where they have no vocabulary."""
        placeholder, metadata = self.tower.placeholder, self._model.metadata
        if (key := f"{self._model.architecture}.ple.image_token_id") in metadata:
            return metadata.integer(key)
        return metadata.strings("tokenizer.ggml.tokens").index(placeholder)
