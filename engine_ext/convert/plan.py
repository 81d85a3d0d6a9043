"""A GGUF file in the making: its settings, and the recipes of its tensors."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from engine_ext.convert.config import Config
from engine_ext.convert.documents import Document
from engine_ext.convert.tensors import UNCHANGED, Change, TensorScope
from engine_ext.weights.metadata import Value


@dataclass
class Plan:
    """`settings` are keys without the architecture's prefix."""

    architecture: str
    root: TensorScope
    settings: dict[str, Value] = field(default_factory=dict)

    def size(self, key: str) -> int:
        """A count that has been set."""
        return cast("int", self.settings[key])

    def set_counts(self, document: Document, fields: Mapping[str, str]) -> None:
        """Each of these keys, from its field."""
        self.settings |= {key: document.count(name) for key, name in fields.items()}

    def set_list(self, key: str, values: list[int] | list[bool]) -> None:
        self.settings[key] = np.array(values, bool if isinstance(values[0], bool) else np.int32)

    def layers(self, config: Config) -> Iterator[TensorScope]:
        for index in range(config.layers):
            yield self.root.within(f"model.layers.{index}", f"blk.{index}")

    def last_norm(self, config: Config, change: Change = UNCHANGED) -> None:
        self.root.copy("output_norm", "model.norm", config.width, change=change)

    def draft_head(self, config: Config, name: str) -> TensorScope:
        """It follows the layers, and is counted among them."""
        self.settings |= {"block_count": config.layers + 1, "nextn_predict_layers": 1}
        return self.root.within(name, f"blk.{config.layers}")


@dataclass(frozen=True)
class ModelType:
    """How to import one of transformers' model types."""

    architecture: str
    plan: Callable[[Config, Plan], None]  # all but the embeddings and the output matrix
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for fields that configs leave out
    # Fields that must have this value, which the GGUF would have no way to say.
    fixed: Mapping[str, Any] = field(default_factory=dict)
