"""The towers that are SigLIP: SmolVLM's, Gemma 3's and LFM2-VL's."""

import math
from collections.abc import Mapping

from engine_ext.convert.documents import Document
from engine_ext.convert.tensors import (
    PLUS_ONE,
)
from engine_ext.convert.towers.tower import TANH_GELU, Tower, channels_first

_LAYER = {
    "ln1": "layer_norm1",
    **{f"attn_{part}": f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")},
    "ln2": "layer_norm2",
    "ffn_up": "mlp.fc1",
    "ffn_down": "mlp.fc2",
}
_DEFAULTS = {
    "num_hidden_layers": 12,
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_attention_heads": 12,
    "image_size": 224,
    "patch_size": 16,
}
_RESAMPLING = {1: "lanczos", 2: "bilinear", 3: "bicubic"}


def plan_idefics3(tower: Tower) -> None:
    defaults = _DEFAULTS | {"hidden_size": 1152, "num_attention_heads": 16, "patch_size": 32}
    tile = _square(tower, "idefics3", "model.vision_model", defaults)
    merge = tower.settings["projector.scale_factor"] = tower.model.count("scale_factor", 2)
    longest = tower.processor.part("size").count("longest_edge", 4 * tile)
    tower.settings["preproc_image_size"] = longest
    connector = "model.connector.modality_projection.proj"
    tower.root.copy("mm.model.fc", connector, tower.output_width, tower.width * merge**2)


def plan_gemma3(tower: Tower) -> None:
    side = _square(tower, "gemma3", "vision_tower", _DEFAULTS) // tower.size("patch_size")
    tokens = tower.model.count("mm_tokens_per_image", 256)
    tower.settings["projector.scale_factor"] = side // math.isqrt(tokens)
    projector, width = tower.root.within("multi_modal_projector", "mm"), tower.width
    projector.copy("soft_emb_norm", "mm_soft_emb_norm", width, change=PLUS_ONE)
    projector.copy("input_projection", "mm_input_projection_weight", width, tower.output_width)


def plan_lfm2(tower: Tower) -> None:
    model, processor = tower.model, tower.processor
    model.require({"projector_hidden_act": "gelu", "vision_feature_layer": -1})
    processor.require({"use_thumbnail": True})
    vision = _layers(tower, "lfm2", "vision_tower", _DEFAULTS)
    width, patch, merge = tower.width, tower.size("patch_size"), model.count("downsample_factor", 2)
    splits = processor.get("do_image_splitting", bool, True)
    tower.settings |= {
        "image_size": 256,
        "projector.scale_factor": merge,
        "image_resize_algo": _RESAMPLING.get(processor.get("resample", int, 2), "bilinear"),
        "preproc_min_tiles": processor.count("min_tiles", 2) if splits else 1,
        "preproc_max_tiles": processor.count("max_tiles", 10) if splits else 1,
        "preproc_tile_size": processor.count("tile_size", 512),
        "preproc_max_pixels_tolerance": processor.positive("max_pixels_tolerance", 2),
    }
    embeddings = tower.root.within("vision_tower.embeddings", "v")
    kernel = embeddings.take("patch_embedding", width, 3 * patch**2)
    embeddings.add("patch_embd", (width, 3, patch, patch), [kernel], channels_first(patch))
    embeddings.copy("patch_embd.bias", "patch_embedding.bias", width)
    embeddings.copy("position_embd", "position_embedding", vision.count("num_patches", 256), width)

    projector, cell = tower.root.within("multi_modal_projector", "mm"), width * merge**2
    hidden, bias = (
        model.count("projector_hidden_size", 2560),
        model.get("projector_bias", bool, True),
    )
    if model.get("projector_use_layernorm", bool, True):
        projector.copy("input_norm", "layer_norm", cell, bias=True)
    projector.copy("1", "linear_1", hidden, cell, bias=bias)
    projector.copy("2", "linear_2", tower.output_width, hidden, bias=bias)


def _square(tower: Tower, kind: str, name: str, defaults: Mapping[str, object]) -> int:
    """For square images. Gives their pixels a side."""
    vision = _layers(tower, kind, name, defaults)
    tile = tower.settings["image_size"] = vision.count("image_size")
    embeddings, patch = tower.root.within(f"{name}.embeddings", "v"), tower.size("patch_size")
    embeddings.copy("patch_embd", "patch_embedding", tower.width, 3, patch, patch, bias=True)
    embeddings.copy("position_embd", "position_embedding", (tile // patch) ** 2, tower.width)
    return tile


def _layers(tower: Tower, kind: str, name: str, defaults: Mapping[str, object]) -> Document:
    vision = tower.vision(defaults, hidden_act=TANH_GELU)
    tower.describe(kind, vision, epsilon=vision.positive("layer_norm_eps", 1e-6))
    tower.keys["clip.use_gelu"] = True
    for layer in tower.layers(f"{name}.encoder.layers"):
        tower.copy_layer(layer, _LAYER, bias=True)
    tower.root.copy("v.post_ln", f"{name}.post_layernorm", tower.width, bias=True)
    tower.root.drop(f"{name}.head.")  # it pools an image for search
    return vision
