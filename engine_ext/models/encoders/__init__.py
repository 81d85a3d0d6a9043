"""One file for each kind of encoder: of images, for a prompt, and of texts, for search."""

from collections.abc import Callable

from engine_ext.graph.ops import Rows
from engine_ext.graph.text_recorder import TextRecorder
from engine_ext.models.encoders import bert, qwen3
from engine_ext.models.encoders.encoder import VisionEncoder
from engine_ext.models.encoders.gemma3 import Gemma3
from engine_ext.models.encoders.gemma4 import Gemma4, Gemma4Unified
from engine_ext.models.encoders.idefics3 import Idefics3
from engine_ext.models.encoders.lfm2 import Lfm2
from engine_ext.models.encoders.muse_glimmer import MuseGlimmer
from engine_ext.models.encoders.pixtral import Pixtral
from engine_ext.models.encoders.qwen3vl import Qwen3Vl

# By a projector file's `clip.projector_type`.
ENCODERS: dict[str, type[VisionEncoder]] = {
    "gemma3": Gemma3,
    "gemma4uv": Gemma4Unified,
    "gemma4v": Gemma4,
    "idefics3": Idefics3,
    "lfm2": Lfm2,
    "muse-glimmer": MuseGlimmer,
    "pixtral": Pixtral,
    "qwen3vl_merger": Qwen3Vl,
}

# By architecture. Each records the way to every token's last hidden state.
TEXT_ENCODERS: dict[str, Callable[[TextRecorder], Rows]] = {
    "bert": bert.forward,
    "nomic-bert": bert.nomic_forward,
    "qwen3": qwen3.forward,
}
