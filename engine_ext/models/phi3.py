"""Phi-3, 3.5 and 4: Llama's shape with fused projections, and LongRoPE on a part of each head."""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention, sliding_window
from engine_ext.models.layers.feed_forward import mlp
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import rotary_angles


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    angles = rotary_angles(net, model)
    for layer in net.layers():
        normed, window = norm(net, layer, "attn_norm", x), sliding_window(layer)
        if window >= model.size("context_length"):  # most files state one that is never filled
            window = 0
        net.add(x, attention(net, layer, normed, angles, window=window))
        net.add(x, mlp(net, layer, norm(net, layer, "ffn_norm", x)))
    return head(net, model, x)
