"""Reads config.json into the dimensions that every language model has, or refuses the model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine_ext.convert.documents import Document, damaged, unsupported
from engine_ext.weights.metadata import Value, printable

CONFIG_FILE = "config.json"


@dataclass(frozen=True)
class Config:
    document: Document  # of the language model, with transformers' defaults
    vocabulary: int
    layers: int
    width: int
    heads: int
    kv_heads: int
    head_size: int
    tied: bool  # the embedding is the output matrix too

    @staticmethod
    def of(document: Document) -> "Config":
        width, heads = document.count("hidden_size"), document.count("num_attention_heads")
        # Nemotron's configs may leave the count to their list of layers.
        listed = len(document.get("layers_block_type", list, [])) or None
        config = Config(
            document,
            vocabulary=document.count("vocab_size", most=1 << 21),
            layers=document.count("num_hidden_layers", listed, most=1024),
            width=width,
            heads=heads,
            kv_heads=document.count("num_key_value_heads", heads),
            head_size=document.count("head_dim", width // heads, 4096),
            tied=document.get("tie_word_embeddings", bool, False),
        )
        if config.heads % config.kv_heads or config.head_size % 2:
            raise damaged(CONFIG_FILE, "its attention heads do not fit together")
        return config

    def expert_count(self) -> int:
        keys = ("num_experts", "n_routed_experts", "num_local_experts")
        return self.document.count(self.document.first(*keys), most=4096)

    def layer_kinds(self, kinds: Mapping[str, bool], usual: list[bool] | None = None) -> list[bool]:
        """For each layer, what `kinds` says of its type."""
        document = self.document
        if usual is not None and "layer_types" not in document:
            return usual
        types = list(map(str, document.get("layer_types", list)))
        if len(types) != self.layers:
            raise document.invalid("layer_types")
        if unknown := set(types) - kinds.keys():
            raise unsupported(f"layers of the type {printable(min(unknown))}")
        return [kinds[each] for each in types]

    def sliding_layers(self, period: int) -> list[bool]:
        """Unless the config lists them, all but the last of each `period`."""
        usual = [(index + 1) % period != 0 for index in range(self.layers)]
        return self.layer_kinds({"sliding_attention": True, "full_attention": False}, usual)


def sampling_metadata(generation: Document) -> dict[str, Value]:
    """The sampling that the model's makers recommend in generation_config.json."""
    keys: dict[str, Value] = {}
    for field, key in (
        ("temperature", "temp"),
        ("top_p", "top_p"),
        ("min_p", "min_p"),
        ("repetition_penalty", "penalty_repeat"),
    ):
        value = generation.fields.get(field)
        if isinstance(value, int | float) and 0 <= value <= 10:
            keys[f"general.sampling.{key}"] = float(value)
    top_k = generation.fields.get("top_k")
    if isinstance(top_k, int) and 0 <= top_k <= 1_000_000:
        keys["general.sampling.top_k"] = np.int32(top_k)
    return keys
