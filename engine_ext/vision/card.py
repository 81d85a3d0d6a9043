"""Whether an image is encoded on the model's GPU."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from engine_ext._native import Device
from engine_ext.config import EngineOptions
from engine_ext.devices import open_chosen
from engine_ext.errors import DeviceError, ImageError
from engine_ext.graph.encoder_ops import FullAttention, Linear
from engine_ext.graph.graph import Segment
from engine_ext.placement.starting import Prepared, Start
from engine_ext.weights.formats import FORMATS

GPU_FORMATS = ("F32", "F16", "BF16", "Q8_0")
WORKSPACE_BYTES = 256 << 20  # for a product's operands, or a layer's keys and values


@dataclass(frozen=True)
class Card:
    """`open` gives a queue of its own, so that running replies do not wait for an image."""

    open: Callable[[], Device]
    spare_bytes: Callable[[], int]
    is_required: bool

    def takes(self, encoder: Segment, nbytes: int) -> bool:
        obstacle = next(_obstacles(encoder), None)
        if self.is_required and obstacle:
            raise ImageError(f"A GPU cannot run {obstacle}: use --image-device cpu.")
        return self.is_required or (not obstacle and nbytes + WORKSPACE_BYTES <= self.spare_bytes())


def card_for(options: EngineOptions, started: Start, prepared: Sequence[Prepared]) -> Card | None:
    """The one with the most to spare. An integrated GPU must be asked for."""
    is_required = options.image_device == "gpu"
    candidates = [
        (part, device)
        for part, device in zip(started.placement.parts, started.devices, strict=True)
        if (part.on_gpu if is_required else part.device.kind == "discrete")
    ]
    if is_required and not candidates:
        raise DeviceError("The model is not on a GPU, so use --image-device auto.")
    if options.image_device == "cpu" or not candidates:
        return None
    part, device = max(candidates, key=lambda each: each[0].spare)
    info, paths = next(each for each in prepared if each[0].id == part.device.id)

    def spare_bytes() -> int:
        free = device.free_bytes()  # a driver that cannot count says that all is
        return free - part.reserve if free < (info.memory_bytes or 0) else 0

    return Card(partial(open_chosen, info, options, paths), spare_bytes, is_required)


def _obstacles(encoder: Segment) -> Iterator[str]:
    for op in (node.op for node in encoder.nodes):
        if isinstance(op, Linear) and (name := FORMATS[op.format].name) not in GPU_FORMATS:
            yield f"a projector in {name}"
        if isinstance(op, FullAttention) and op.head_size % 4:
            yield f"a projector with heads of {op.head_size} values"
