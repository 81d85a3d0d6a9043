"""Gemma 4's tower, and the mere embedding that its unified form has in place of one."""

from itertools import product

from engine_ext.convert import blocks
from engine_ext.convert.documents import Document
from engine_ext.convert.rope import rope_of
from engine_ext.convert.tensors import (
    Change,
)
from engine_ext.convert.towers.tower import TANH_GELU, Tower, channels_first

_NORMS = {
    "ln1": "input_layernorm",
    "attn_post_norm": "post_attention_layernorm",
    "ln2": "pre_feedforward_layernorm",
    "ffn_post_norm": "post_feedforward_layernorm",
}
_LINEARS = {
    **{f"attn_{part}": f"self_attn.{part}_proj" for part in "qkv"},
    "attn_out": "self_attn.o_proj",
    **{f"ffn_{part}": f"mlp.{part}_proj" for part in ("gate", "up", "down")},
}
_BOUNDS = ("input_min", "input_max", "output_min", "output_max")
_FINITE = Change(lambda bound: bound.clip(-1e30, 1e30))
_DEFAULTS = {
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_hidden_layers": 16,
    "num_attention_heads": 12,
    "patch_size": 16,
}


def plan_gemma4(tower: Tower) -> None:
    vision = tower.vision(_DEFAULTS, hidden_activation=TANH_GELU)
    _describe(tower, "gemma4v", vision, vision.positive("rms_norm_eps", 1e-6))
    rope_of(vision).require({"rope_theta": 100})
    width, patch, own = (
        tower.width,
        tower.size("patch_size"),
        tower.root.within("vision_tower", "v"),
    )
    kernel = own.take("patch_embedder.input_proj", width, 3 * patch**2)
    own.add("patch_embd", (width, 3, patch, patch), [kernel], channels_first(patch))
    positions = vision.count("position_embedding_size", 10240)
    own.copy("position_embd", "patch_embedder.position_embedding_table", 2, positions, width)
    for layer in tower.layers("vision_tower.encoder.layers"):
        linears = {target: f"{name}.linear" for target, name in _LINEARS.items()}
        tower.copy_layer(layer, _NORMS | linears, bias=False)
        for part in "qk":
            size = width // tower.size("attention.head_count")
            layer.copy(f"attn_{part}_norm", f"self_attn.{part}_norm", size)
        if vision.get("use_clipped_linears", bool, False):
            for (target, name), bound in product(_LINEARS.items(), _BOUNDS):
                layer.add(f"{target}.{bound}", (1,), [layer.take(f"{name}.{bound}")], _FINITE)
    if vision.get("standardize", bool, False):
        blocks.norms(own, {"std_bias": "std_bias", "std_scale": "std_scale"}, width)


def plan_gemma4_unified(tower: Tower) -> None:
    vision = tower.vision({"patch_size": 16})
    width, no_layers = (
        vision.count("mm_embed_dim"),
        ("feed_forward_length", "block_count", "attention.head_count"),
    )
    vision = vision.with_defaults(_DEFAULTS | {"hidden_size": width})
    _describe(tower, "gemma4uv", vision, vision.positive("rms_norm_eps", 1e-6))
    tower.settings |= dict.fromkeys(no_layers, 0)
    side = tower.size("patch_size") * tower.size("projector.scale_factor")
    own, pixels = tower.root.within("model.vision_embedder", "v"), 3 * side**2
    for suffix in "", ".bias":
        own.copy(f"patch_norm.1{suffix}", f"patch_ln1{suffix}", pixels, change=channels_first(side))
    own.copy("patch_embd", "patch_dense", width, pixels, bias=True, change=channels_first(side))
    own.copy("patch_norm.2", "patch_ln2", width, bias=True)
    own.copy("patch_norm.3", "pos_norm", width, bias=True)
    positions = vision.count("mm_posemb_size", 1120, most=1 << 16)
    table = own.take("pos_embedding", positions, 2, width)
    rows = [table.take(2 * each + axis, 1) for axis in range(2) for each in range(positions)]
    own.add("position_embd", (2, positions, width), rows)


def _describe(tower: Tower, kind: str, vision: Document, epsilon: float) -> None:
    """With the projection that ends both."""
    tower.describe(kind, vision, epsilon=epsilon, mean=[0] * 3, deviation=[1] * 3)
    tower.keys["clip.use_gelu"] = True
    tower.settings["image_size"] = 224  # which no reader uses, and some require
    tower.settings["projector.scale_factor"] = vision.count("pooling_kernel_size", 3, most=16)
    projection = "model.embed_vision.embedding_projection"
    tower.root.copy("mm.input_projection", projection, tower.output_width, tower.width)
    tower.root.drop("model.audio_tower.", "model.embed_audio.")  # Arclight gives a model no sound
