"""The tiny Flash-Next with a vocabulary and a template, so that it can be shown pictures."""

import io
import shutil

import numpy as np
from PIL import Image

from engine_ext.vision.image import open_image, read_image
from engine_ext.vision.processor import PlacedImage
from tests.support.tiny_models import FIXTURES, FLASH_NEXT, rewritten
from tests.support.vocabularies import byte_level_keys

PROJECTOR = FLASH_NEXT.with_name("mmproj-tiny.gguf")
WORD = FIXTURES / "pictures" / "word.png"  # GARDEN, in large red letters
PROJECTORS = {each.parent.name: each for each in sorted(FIXTURES.glob("tiny/*/mmproj.gguf"))}
TINY_IMAGE_TOKEN = 99
START, END, PAD = 503, 504, 505

_TEMPLATE = """\
{% for message in messages %}<|im_start|>{{ message.role }}
{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}\
{% if part.type != 'image' %}{{ part.text }}\
{% elif message.role != 'assistant' %}<|vision_start|><|image_pad|><|vision_end|>{% endif %}\
{% endfor %}{% endif %}<|im_end|>
{% endfor %}<|im_start|>assistant
"""


def write_seeing_model(folder):
    """With its projector beside it."""
    keys = byte_level_keys()
    tokens, types = keys["tokenizer.ggml.tokens"], keys["tokenizer.ggml.token_type"]
    more = [f"w{index} " for index in range(len(tokens), 512)]
    more[START - 512 : PAD - 511] = ["<|vision_start|>", "<|vision_end|>", "<|image_pad|>"]
    more_types = [3 if each.startswith("<") else 4 for each in more]
    keys = byte_level_keys(tokens=tokens + more, token_type=np.int32([*types, *more_types]))
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(PROJECTOR, folder)
    keys |= {"tokenizer.chat_template": _TEMPLATE, "qwen4exp.context_length": 4096}
    return rewritten(FLASH_NEXT, folder / "seeing.gguf", keys)


def drawn(width=256, height=256, seed=0):
    """A picture of noise."""
    file, noise = io.BytesIO(), np.random.default_rng(seed)
    Image.fromarray(noise.integers(0, 256, (height, width, 3), np.uint8)).save(file, "BMP")
    return open_image(file.getvalue(), f"noise {seed}")


def showing(*pictures, text="What is this?", max_tokens=None, role="user"):
    parts = [{"type": "image", "image": each, "max_tokens": max_tokens} for each in pictures]
    return {"role": role, "content": [*parts, {"type": "text", "text": text}]}


def reference_of(name):
    return dict(np.load(FIXTURES / "tiny" / f"{name}.npz"))


def tiny_spans(processor, name):
    """The fixtures' picture, in its place among the tokens of that model's reference."""
    picture, tokens = (
        read_image(FLASH_NEXT.with_name("picture.png")),
        reference_of(name)["image_tokens"],
    )
    layout = processor.lay_out(picture, 16384 if name in ("lfm2", "mistral3") else 70)
    first = int(np.argmax(tokens == TINY_IMAGE_TOKEN))
    starts = tuple(first + np.cumsum([0, *layout.spans[:-1]]))
    return processor.encode([PlacedImage(picture, layout, starts, layout.tokens)])
