"""Muse Glimmer's tower."""

from engine_ext.convert.rope import rope_of
from engine_ext.convert.tensors import Change
from engine_ext.convert.towers.tower import Tower
from engine_ext.models.encoders.muse_glimmer import sees_all

_LAYER = {
    "ln1": "norm1",
    **{f"attn_{part}": f"attn.{part}_proj" for part in "qkv"},
    "attn_out": "attn.proj",
    "ln2": "norm2",
    "ffn_up": "mlp.fc1",
    "ffn_down": "mlp.fc2",
}


def plan_muse_glimmer(tower: Tower) -> None:
    vision = tower.vision({}, hidden_act="gelu", layer_norm_eps=1e-5)
    tower.describe("muse-glimmer", vision, epsilon=1e-5)
    width, patch, count = tower.width, tower.size("patch_size"), tower.size("block_count")
    side, merge = vision.count("pos_emb_height", 32), vision.count("merge_size", 2)
    kinds = [
        "full_attention" if sees_all(each, count) else "window_attention" for each in range(count)
    ]
    vision.require({"pos_emb_width": side, "layer_types": kinds})
    rope_of(vision).require({"rope_theta": 10_000})
    tower.model.require({"projector_hidden_act": "gelu"})
    tower.settings |= {"image_size": side * patch * merge, "spatial_merge_size": merge}

    # An image counts as several equal frames, so their kernels add up.
    own, frames = tower.root.within("vision_tower", "v"), vision.count("patch_temporal", 2)
    kernels = own.take("patch_embedder.patch_embedding", width, frames * 3 * patch**2)
    summed = Change(lambda rows: rows.reshape(len(rows), frames, -1).sum(axis=1))
    own.add("patch_embd", (width, 3, patch, patch), [kernels], summed)
    own.copy("position_embd", "patch_embedder.position_embedding_table", side * side, width)
    own.copy("pre_ln", "ln_pre", width, bias=True)
    for layer in tower.layers("vision_tower.layers"):
        tower.copy_layer(layer, _LAYER, bias=True, turned=tower.adjacent_pairs())
    own.copy("post_ln", "ln_post", width, bias=True)

    hidden = tower.model.count("projector_hidden_size", 4096)
    tower.root.copy("mm.0", "model.vision_adapter.fc1", hidden, width * merge**2)
    tower.root.copy("mm.1", "model.vision_adapter.fc2", hidden, hidden)
    tower.root.copy("mm.2", "model.vision_projection", tower.output_width, hidden)
