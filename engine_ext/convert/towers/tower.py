"""A projector file in the making, and the layers that vision towers store alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from engine_ext.convert.config import CONFIG_FILE
from engine_ext.convert.documents import Document, damaged
from engine_ext.convert.plan import Plan
from engine_ext.convert.tensors import UNCHANGED, Change, TensorScope, interleaved
from engine_ext.weights.metadata import Value

TANH_GELU = "gelu_pytorch_tanh"


@dataclass
class Tower:
    """`settings` are keys without their "clip.vision."."""

    model: Document  # the whole config
    processor: Document
    language: Plan
    root: TensorScope
    settings: dict[str, Value] = field(default_factory=dict)
    keys: dict[str, Value] = field(default_factory=dict)  # those with another prefix

    @property
    def output_width(self) -> int:
        return self.language.size("embedding_length")

    @property
    def width(self) -> int:
        return self.size("embedding_length")

    def size(self, key: str) -> int:
        return cast("int", self.settings[key])

    def vision(self, defaults: Mapping[str, object], **fixed: object) -> Document:
        """The tower's own config. It leaves out what transformers has as its default."""
        vision = self.model.part("vision_config").with_defaults(defaults)
        vision.require(fixed)
        return vision

    def describe(
        self,
        kind: str,
        vision: Document,
        *,
        epsilon: float,
        mean: Sequence[float] = (0.5,) * 3,
        deviation: Sequence[float] = (0.5,) * 3,
    ) -> None:
        """The settings that every tower has."""
        self.keys["clip.projector_type"] = kind
        self.settings |= {
            "projection_dim": self.output_width,
            "patch_size": vision.count("patch_size", most=256),
            "embedding_length": vision.count("hidden_size"),
            "feed_forward_length": vision.count("intermediate_size"),
            "block_count": vision.count(vision.first("depth", "num_hidden_layers"), most=1024),
            "attention.head_count": vision.count(vision.first("num_heads", "num_attention_heads")),
            "attention.layer_norm_epsilon": epsilon,
            "image_mean": self.processor.numbers("image_mean", 3, mean),
            "image_std": self.processor.numbers("image_std", 3, deviation),
        }

    def layers(self, name: str) -> Iterator[TensorScope]:
        for index in range(self.size("block_count")):
            yield self.root.within(f"{name}.{index}", f"v.blk.{index}")

    def copy_layer(
        self,
        layer: TensorScope,
        names: Mapping[str, str],
        *,
        bias: bool,
        turned: Change = UNCHANGED,
    ) -> None:
        """`names` has the checkpoint's for each of GGUF's. Queries and keys are `turned`."""
        width, hidden = self.width, self.size("feed_forward_length")
        shapes = {
            "attn_qkv": (3 * width, width),
            "ffn_gate": (hidden, width),
            "ffn_up": (hidden, width),
            "ffn_down": (width, hidden),
        }
        for target, name in names.items():
            is_norm = target.startswith("ln") or target.endswith("norm")
            shape = (width,) if is_norm else shapes.get(target, (width, width))
            change = turned if target in ("attn_q", "attn_k") else UNCHANGED
            layer.copy(target, name, *shape, bias=bias, change=change)

    def adjacent_pairs(self) -> Change:
        size, rest = divmod(self.width, self.size("attention.head_count"))
        if rest or size % 2:
            raise damaged(CONFIG_FILE, "its vision tower's heads do not fit together")
        return interleaved(size)

    def metadata(self) -> dict[str, Value]:
        return {
            "general.architecture": "clip",
            "general.type": "mmproj",
            "clip.has_vision_encoder": True,
            **self.keys,
            **{f"clip.vision.{key}": value for key, value in self.settings.items()},
        }


def channels_first(side: int) -> Change:
    """For rows that hold a patch pixel by pixel, where GGUF's hold it colour by colour."""
    return Change(lambda rows: rows.reshape(-1, side, side, 3).transpose(0, 3, 1, 2))
