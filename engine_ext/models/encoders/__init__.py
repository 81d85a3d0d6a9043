"""One file for each kind of vision encoder, which turns an image into vectors for the prompt."""

from engine_ext.models.encoders.encoder import VisionEncoder
from engine_ext.models.encoders.idefics3 import Idefics3
from engine_ext.models.encoders.qwen3vl import Qwen3Vl

# By a projector file's `clip.projector_type`.
ENCODERS: dict[str, type[VisionEncoder]] = {"idefics3": Idefics3, "qwen3vl_merger": Qwen3Vl}
