"""Pixtral, the tower of Mistral Small 3.1 and Ministral 3."""

from engine_ext.convert.rope import rope_of
from engine_ext.convert.towers.tower import Tower
from engine_ext.models.encoders.pixtral import CLIP_DEVIATION, CLIP_MEAN

_LAYER = {
    "ln1": "attention_norm",
    **{f"attn_{part}": f"attention.{part}_proj" for part in "qkv"},
    "attn_out": "attention.o_proj",
    "ln2": "ffn_norm",
    **{f"ffn_{part}": f"feed_forward.{part}_proj" for part in ("gate", "up", "down")},
}


def plan_pixtral(tower: Tower) -> None:
    model, vision = tower.model, tower.vision({"hidden_act": "gelu"}, hidden_act="silu")
    model.require({"projector_hidden_act": "gelu", "vision_feature_layer": -1})
    rope_of(vision).require({"rope_theta": 10_000})
    tower.describe("pixtral", vision, epsilon=1e-5, mean=CLIP_MEAN, deviation=CLIP_DEVIATION)
    width, patch, merge = (
        tower.width,
        tower.size("patch_size"),
        model.count("spatial_merge_size", 2),
    )
    tower.keys["clip.use_silu"] = True
    tower.settings |= {"image_size": vision.count("image_size"), "spatial_merge_size": merge}
    tower.root.copy("v.patch_embd", "vision_tower.patch_conv", width, 3, patch, patch)
    tower.root.copy("v.pre_ln", "vision_tower.ln_pre", width)
    for layer in tower.layers("vision_tower.transformer.layers"):
        tower.copy_layer(layer, _LAYER, bias=False, turned=tower.adjacent_pairs())

    projector, out = tower.root.within("multi_modal_projector", "mm"), tower.output_width
    bias = model.get("multimodal_projector_bias", bool, False)
    projector.copy("input_norm", "norm", width)
    projector.copy("patch_merger", "patch_merger.merging_layer", width, width * merge**2)
    projector.copy("1", "linear_1", out, width, bias=bias)
    projector.copy("2", "linear_2", out, out, bias=bias)
