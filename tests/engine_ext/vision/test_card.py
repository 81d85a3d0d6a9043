from dataclasses import replace

import numpy as np
import pytest

from engine_ext._native import instruction_sets, open_cpu
from engine_ext.config import EngineOptions
from engine_ext.errors import DeviceError, ImageError
from engine_ext.graph.encoder_ops import Gelu, Linear
from engine_ext.graph.graph import Node, Segment
from engine_ext.load import load_engine
from engine_ext.vision.card import WORKSPACE_BYTES, Card
from engine_ext.vision.processor import ImageProcessor
from engine_ext.weights.formats import format_named
from engine_ext.weights.model_file import open_model
from tests.support.seeing import PROJECTORS, tiny_spans
from tests.support.tiny_models import TINY

OPTIONS = EngineOptions(device="cpu", mmproj=str(PROJECTORS["qwen3vl"]))


@pytest.mark.parametrize(
    ("spare", "is_required", "is_used"),
    [(1 << 30, False, True), (WORKSPACE_BYTES, False, False), (0, True, True)],
)
def test_a_card_is_used_if_it_has_room_or_is_asked_for(spare, is_required, is_used):
    opened = []
    processor = ImageProcessor(open_model(TINY["qwen3vl"]), OPTIONS)
    processor.card = Card(
        lambda: opened.append(1) or open_cpu(1, instruction_sets()[0]), lambda: spare, is_required
    )
    assert np.isfinite(tiny_spans(processor, "qwen3vl")[0].vectors).all()
    assert bool(opened) == is_used


def test_a_type_that_a_gpu_lacks_stays_on_the_cpu_or_is_named():
    op = Linear(None, None, format_named("Q4_K").id, 0, None, Gelu.NONE, False, False, None)
    encoder, card = Segment(1, [Node(op, None, "test")]), Card(None, lambda: 1 << 30, False)
    assert not card.takes(encoder, 0)
    with pytest.raises(ImageError, match="a projector in Q4_K: use --image-device cpu"):
        replace(card, is_required=True).takes(encoder, 0)


def test_a_gpu_that_the_model_is_not_on_is_refused():
    with pytest.raises(DeviceError, match="not on a GPU"):
        load_engine(TINY["qwen3vl"], replace(OPTIONS, image_device="gpu"))
