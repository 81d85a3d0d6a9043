"""Qwen2, Qwen3 and Qwen3-MoE. The file says which of these a layer has, and the blocks follow it:
biases on the queries, keys and values (Qwen2), a norm on each head (Qwen3), routed experts.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention
from engine_ext.models.layers.feed_forward import feed_forward
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import rotary_angles


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    angles = rotary_angles(net, model)
    for layer in net.layers():
        net.add(x, attention(net, layer, norm(net, layer, "attn_norm", x), angles))
        net.add(x, feed_forward(net, layer, norm(net, layer, "ffn_norm", x)))
    return head(net, model, x)
