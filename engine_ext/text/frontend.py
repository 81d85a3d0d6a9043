"""The side of a loaded model that needs no device, and that any thread may use."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from engine_ext.config import SamplingParams
from engine_ext.errors import EngineError, ImageError
from engine_ext.vision.image import ImageData
from engine_ext.vision.processor import ImageProcessor, Messages, Shown, take_images
from engine_ext.weights.model_file import ModelFile

if TYPE_CHECKING:
    from engine_ext.text.template import ChatTemplate, Prompt
    from engine_ext.text.tokenizer import Tokenizer


class Frontend:
    def __init__(self, file: ModelFile, context: int, image_processor: ImageProcessor) -> None:
        self.file, self.context, self.image_processor = file, context, image_processor

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from engine_ext.text.tokenizer import Tokenizer  # benchmarks run without the text libraries

        return Tokenizer(self.file.metadata)

    @cached_property
    def template(self) -> "ChatTemplate":
        from engine_ext.text.sandbox import Sandbox
        from engine_ext.text.template import ChatTemplate

        sandbox = Sandbox()  # its process starts while the tokenizer is built
        return ChatTemplate(self.file.metadata, self.tokenizer, sandbox)

    @cached_property
    def recommended_sampling(self) -> SamplingParams:
        """The file's own defaults where it has sound ones, and ours for the rest."""
        sampling, metadata = SamplingParams(), self.file.metadata
        names = {"temp": "temperature", "penalty_repeat": "repeat_penalty"}
        for key in ("temp", "top_k", "top_p", "min_p", "penalty_repeat"):
            with suppress(EngineError):
                read = metadata.integer if key == "top_k" else metadata.number
                change: dict[str, Any] = {
                    names.get(key, key): round(read(f"general.sampling.{key}"), 6)
                }
                sampling = replace(sampling, **change)
        return sampling

    def prompt(self, messages: Messages, **variables: Any) -> "Prompt":
        """As `ChatTemplate.encode`, with room for the images among the messages' parts."""
        messages, images = take_images(messages)
        if images and self.image_processor.why_blind:
            raise ImageError(self.image_processor.why_blind)
        prompt = self.template.encode(messages, **variables)
        return self._with_images(prompt, images) if images else prompt

    def image_prompt(self, image: ImageData, max_tokens: int | None) -> "Prompt":
        """Of just this image, which shows its cost and can be encoded ahead."""
        from engine_ext.text.template import Prompt

        placeholder = self.tokenizer.encode(self.image_processor.encoder.placeholder)
        return self._with_images(Prompt(placeholder, opens_reasoning=False), [(image, max_tokens)])

    def _with_images(self, prompt: "Prompt", images: list[Shown]) -> "Prompt":
        tokens, placed = self.image_processor.place(prompt.tokens, images, self.tokenizer.encode)
        return replace(prompt, tokens=tokens, images=placed)
