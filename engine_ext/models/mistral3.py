"""Ministral 3 and Devstral 2: Llama with YaRN, whose queries grow with their position."""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention
from engine_ext.models.layers.feed_forward import feed_forward
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import head_size, rotary_angles


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    angles = query_angles = rotary_angles(net, model)
    if growth := model.optional("attention.temperature_scale"):
        model.require(angles.width == head_size(model), "rotary positions")
        query_angles = rotary_angles(net, model, growth=growth)
    for layer in net.layers():
        normed = norm(net, layer, "attn_norm", x)
        out = attention(net, layer, normed, angles, adjacent_pairs=True, query_angles=query_angles)
        net.add(x, out)
        net.add(x, feed_forward(net, layer, norm(net, layer, "ffn_norm", x)))
    return head(net, model, x)
