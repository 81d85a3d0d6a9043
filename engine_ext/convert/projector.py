"""The vision tower of an idefics3 checkpoint, such as SmolVLM, as a projector file of its own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine_ext.convert.config import Config
from engine_ext.convert.documents import Document, unsupported
from engine_ext.convert.tensors import Recipe, Source
from engine_ext.weights.metadata import Value, printable

PROCESSOR_FILE = "preprocessor_config.json"

_ACTIVATION = "gelu_pytorch_tanh"


@dataclass(frozen=True)
class _Tower:
    layers: int
    width: int
    hidden: int
    heads: int
    tile: int  # pixels a side
    patch: int
    merge: int  # a token is made of this many patches a side
    epsilon: float


def projector_metadata(folder: Path, config: Config) -> dict[str, Value]:
    tower, processor = _read_tower(config), Document.read(folder / PROCESSOR_FILE, optional=True)
    keys: dict[str, Value] = {
        "projection_dim": config.width,
        "image_size": tower.tile,
        "preproc_image_size": processor.part("size").count("longest_edge", 4 * tower.tile),
        "patch_size": tower.patch,
        "embedding_length": tower.width,
        "feed_forward_length": tower.hidden,
        "block_count": tower.layers,
        "attention.head_count": tower.heads,
        "attention.layer_norm_epsilon": tower.epsilon,
        "projector.scale_factor": tower.merge,
    }
    for key in ("image_mean", "image_std"):
        channels = processor.get(key, list, [0.5] * 3)
        if len(channels) != 3 or not all(isinstance(each, int | float) for each in channels):
            raise processor.invalid(key)
        keys[key] = np.array(channels, np.float32)
    return {
        "general.architecture": "clip",
        "general.type": "mmproj",
        "clip.projector_type": "idefics3",
        "clip.has_vision_encoder": True,
        "clip.use_gelu": True,
        **{f"clip.vision.{key}": value for key, value in keys.items()},
    }


def plan_projector(config: Config, source: Source) -> list[Recipe]:
    """Every tensor of the projector; none if the model does not see."""
    if config.outer is None:
        return []
    tower, recipes = _read_tower(config), []
    width, hidden, root = tower.width, tower.hidden, "model.vision_model"

    def add(target: str, name: str, *shape: int) -> None:
        recipes.append(source.whole(f"{target}.weight", f"{root}.{name}.weight", shape))
        recipes.append(source.whole(f"{target}.bias", f"{root}.{name}.bias", shape[:1]))

    add("v.patch_embd", "embeddings.patch_embedding", width, 3, tower.patch, tower.patch)
    positions = f"{root}.embeddings.position_embedding.weight"
    patches = (tower.tile // tower.patch) ** 2
    recipes.append(source.whole("v.position_embd.weight", positions, (patches, width)))
    for index in range(tower.layers):
        block, layer = f"v.blk.{index}", f"encoder.layers.{index}"
        add(f"{block}.ln1", f"{layer}.layer_norm1", width)
        for part in ("q", "k", "v", "out"):
            add(f"{block}.attn_{part}", f"{layer}.self_attn.{part}_proj", width, width)
        add(f"{block}.ln2", f"{layer}.layer_norm2", width)
        add(f"{block}.ffn_up", f"{layer}.mlp.fc1", hidden, width)
        add(f"{block}.ffn_down", f"{layer}.mlp.fc2", width, hidden)
    add("v.post_ln", "post_layernorm", width)
    connector = "model.connector.modality_projection.proj.weight"
    shape = (config.width, width * tower.merge**2)
    return [*recipes, source.whole("mm.model.fc.weight", connector, shape)]


def _read_tower(config: Config) -> _Tower:
    """Configs leave out what transformers has as its default."""
    assert config.outer
    vision = config.outer.part("vision_config")
    if (activation := vision.get("hidden_act", str, _ACTIVATION)) != _ACTIVATION:
        raise unsupported(f"a vision tower with the activation {printable(activation)}")
    return _Tower(
        layers=vision.count("num_hidden_layers", 12, most=1024),
        width=vision.count("hidden_size", 1152),
        hidden=vision.count("intermediate_size", 3072),
        heads=vision.count("num_attention_heads", 16),
        tile=vision.count("image_size", 224),
        patch=vision.count("patch_size", 32),
        merge=config.outer.count("scale_factor", 2),
        epsilon=vision.positive("layer_norm_eps", 1e-6),
    )
