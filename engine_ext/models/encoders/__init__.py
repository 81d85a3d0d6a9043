"""One file for each kind of vision tower, which turns a picture into vectors for the prompt."""

from engine_ext.models.encoders.idefics3 import Idefics3
from engine_ext.models.encoders.qwen3vl import Qwen3Vl
from engine_ext.models.encoders.tower import Tower

# By a projector file's `clip.projector_type`.
TOWERS: dict[str, type[Tower]] = {"idefics3": Idefics3, "qwen3vl_merger": Qwen3Vl}
