"""Shows the vision encoder within one of Ollama's own files as a projector file of its own."""

import re
from dataclasses import replace

import numpy as np

from engine_ext.models.encoders.pixtral import CLIP_DEVIATION, CLIP_MEAN
from engine_ext.weights.metadata import Metadata, Value
from engine_ext.weights.model_file import ModelFile

_KINDS = {
    "gemma3": "gemma3",
    "gemma4": "gemma4v",
    "mistral3": "pixtral",
    **dict.fromkeys(("qwen3vl", "qwen3vlmoe", "qwen35", "qwen35moe"), "qwen3vl_merger"),
}
_COLOURS = {"gemma4v": ((0, 0, 0), (1, 1, 1)), "pixtral": (CLIP_MEAN, CLIP_DEVIATION)}
_NAMES = {
    r"^v\.(patch_embed(ding)?|patch_conv)\.": "v.patch_embd.",
    r"^v\.(position_embedding|pos_embed)\.": "v.position_embd.",
    r"^v\.(post_layernorm|merger\.norm)\.": "v.post_ln.",
    r"^v\.encoder_norm\.": "v.pre_ln.",
    r"\.(layer_norm1|norm1|attn_norm)\.": ".ln1.",
    r"\.(layer_norm2|norm2|ffn_norm)\.": ".ln2.",
    r"\.attn_output\.": ".attn_out.",
    r"\.mlp\.(linear_)?fc1\.": ".ffn_up.",
    r"\.mlp\.(linear_)?fc2\.": ".ffn_down.",
    r"^v\.merger\.linear_fc1\.": "mm.0.",
    r"^v\.merger\.linear_fc2\.": "mm.2.",
    r"\.linear_fc": ".fc",
    r"^mm\.(mm_|linear_)": "mm.",
    r"^mm\.norm\.": "mm.input_norm.",
    r"\.merging_layer\.": ".",
}


def holds_encoder(model: ModelFile) -> bool:
    return model.architecture in _KINDS and any(name.startswith("v.") for name in model.tensors)


def projector_within(model: ModelFile) -> ModelFile:
    prefix, kind = f"{model.architecture}.", _KINDS[model.architecture]
    tensors = {name: x for name, x in model.tensors.items() if name.startswith(("v.", "mm."))}
    own = Metadata(
        {
            key.removeprefix(prefix): x
            for key, x in model.metadata.items()
            if key.startswith(prefix)
        },
        model.metadata.source,
    )
    deepstack = own.integers("vision.deepstack_visual_indexes", [])
    mean, deviation = _COLOURS.get(kind, ((0.5,) * 3,) * 2)
    keys: dict[str, Value] = {
        "attention.layer_norm_epsilon": 1e-5 if kind == "pixtral" else 1e-6,
        "spatial_merge_size": own.integer("spatial_merge_size", 2),
        **{key.removeprefix("vision."): x for key, x in own.items() if key.startswith("vision.")},
        "projection_dim": own.integer("embedding_length"),
        "image_mean": np.array(mean, np.float32),
        "image_std": np.array(deviation, np.float32),
        "is_deepstack_layers": np.isin(
            np.arange(min(own.integer("vision.block_count"), 1024)), deepstack
        ),
        "adjacent_pairs": False,  # it leaves Pixtral's queries and keys as they were trained
    }
    keys = {f"clip.vision.{key}": value for key, value in keys.items()}
    keys |= {"clip.has_vision_encoder": True, "clip.projector_type": kind}
    file = replace(model, architecture="clip", metadata=Metadata(keys, own.source), tensors=tensors)
    return file.renamed(lambda name: _name(name, deepstack))


def _name(name: str, deepstack: list[int]) -> str:
    for number, layer in enumerate(deepstack):
        name = name.replace(f"v.deepstack_merger.{number}.", f"v.deepstack.{layer}.")
    for pattern, replacement in _NAMES.items():
        name = re.sub(pattern, replacement, name)
    return name
