"""Granite 3 and 4: Llama with four scales of its own, dense or with experts.

The hybrid has Mamba-2 in most layers, and then seldom any rotation.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention
from engine_ext.models.layers.feed_forward import feed_forward
from engine_ext.models.layers.mamba2 import mamba2
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import head_size, rotary_angles


def forward(net: Recorder, model: ModelWeights) -> Rows:
    residual_scale = model.number("residual_scale", 1)
    attention_scale = model.number("attention.scale", head_size(model) ** -0.5)
    rotates = model.flag("rope.scaling.finetuned", default=True)  # converters borrow this key

    x = net.embed(model.number("embedding_scale", 1))
    angles = rotary_angles(net, model) if rotates else None
    for layer in net.layers():
        normed = norm(net, layer, "attn_norm", x)
        if "ssm_in" in layer:
            out = mamba2(net, layer, normed)
        else:
            out = attention(net, layer, normed, angles, adjacent_pairs=True, scale=attention_scale)
        net.add(x, out, residual_scale)
        net.add(x, feed_forward(net, layer, norm(net, layer, "ffn_norm", x)), residual_scale)
    return head(net, model, x, 1 / model.number("logit_scale", 1))
