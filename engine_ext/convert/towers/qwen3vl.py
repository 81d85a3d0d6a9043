"""The tower of Qwen3-VL, which later Qwens have without its deepstack."""

import math

import numpy as np

from engine_ext.convert.tensors import (
    Change,
    TensorScope,
)
from engine_ext.convert.towers.tower import TANH_GELU, Tower

_LAYER = {
    "ln1": "norm1",
    "attn_qkv": "attn.qkv",
    "attn_out": "attn.proj",
    "ln2": "norm2",
    "ffn_up": "mlp.linear_fc1",
    "ffn_down": "mlp.linear_fc2",
}


def plan_qwen3vl(tower: Tower) -> None:
    vision = tower.vision({}, hidden_act=TANH_GELU, temporal_patch_size=2)
    tower.describe("qwen3vl_merger", vision, epsilon=1e-6)
    width, patch, visual = tower.width, tower.size("patch_size"), tower.root.within("visual")
    merge, positions = (
        vision.count("spatial_merge_size", 2),
        vision.count("num_position_embeddings"),
    )
    layers, is_vl = (
        range(tower.size("block_count")),
        tower.language.architecture.startswith("qwen3vl"),
    )
    deepstack = vision.get("deepstack_visual_indexes", list, [8, 16, 24]) if is_vl else []
    if deepstack != [index for index in layers if index in deepstack]:
        raise vision.invalid("deepstack_visual_indexes")
    tower.keys["clip.use_gelu"] = True
    tower.settings |= {
        "image_size": math.isqrt(positions) * patch,
        "spatial_merge_size": merge,
        "is_deepstack_layers": np.array([index in deepstack for index in layers]),
    }
    if is_vl:
        tower.language.settings["n_deepstack_layers"] = len(deepstack)

    kernel, shape = (
        visual.take("patch_embed.proj", width, 3, 2, patch, patch),
        (width, 3, patch, patch),
    )
    visual.add("v.patch_embd", shape, [kernel], Change(lambda frames: frames[:patch], 2 * patch))
    visual.add(
        "v.patch_embd.weight.1", shape, [kernel], Change(lambda frames: frames[patch:], 2 * patch)
    )
    visual.copy("v.patch_embd.bias", "patch_embed.proj.bias", width)
    visual.copy("v.position_embd", "pos_embed", positions, width)
    for layer in tower.layers("visual.blocks"):
        tower.copy_layer(layer, _LAYER, bias=True)

    def merger(scope: TensorScope, norm_width: int, *targets: str) -> None:
        cell = width * merge**2
        scope.copy(targets[0], "norm", norm_width, bias=True)
        scope.copy(targets[1], "linear_fc1", cell, cell, bias=True)
        scope.copy(targets[2], "linear_fc2", tower.output_width, cell, bias=True)

    for number, index in enumerate(deepstack):
        scope = visual.within(f"deepstack_merger_list.{number}", f"v.deepstack.{index}")
        merger(scope, width * merge**2, "norm", "fc1", "fc2")
    merger(visual.within("merger"), width, "v.post_ln", "mm.0", "mm.2")
