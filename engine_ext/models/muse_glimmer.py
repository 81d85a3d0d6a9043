"""Muse Glimmer: three sliding layers to one full one, which has no rotation. A sigmoid gates the
attention, and there is a norm both before and after each block.

The file's norm weights already include their +1, and the queries' norm their scale.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import place, project_out, sliding_window, widths
from engine_ext.models.layers.feed_forward import mlp
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import head_size, rotary_angles

PERIOD = 4
POST_EPSILON = 1e-8  # of the norms after a block


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.norm(net.embed(), None)
    angles, epsilon = rotary_angles(net, model), model.number("post_norm_epsilon", POST_EPSILON)
    for layer in net.layers():
        out = attend(net, layer, norm(net, layer, "attn_norm", x), angles)
        net.add(x, norm(net, layer, "post_attention_norm", out, epsilon))
        out = mlp(net, layer, norm(net, layer, "ffn_norm", x))
        net.add(x, norm(net, layer, "post_ffw_norm", out, epsilon))
    return head(net, model, x, model.number("logit_scale"))


def attend(net: Recorder, layer: ModelWeights, x: Rows, angles: Rows) -> Rows:
    head_dim, window = head_size(layer), sliding_window(layer, PERIOD)
    query_width, key_width = widths(layer, head_dim)

    net.stage = "qkv"
    projected = net.linear(x, layer.matrix("attn_q", "attn_gate", "attn_k", "attn_v"))
    q, gate, k, v = net.split(projected, query_width, query_width, key_width, key_width)

    net.stage = "attention"
    q = place(net, layer, "q", q, angles if window else None, head_dim, adjacent=True)
    k = place(net, layer, "k", k, angles if window else None, head_dim, adjacent=True)
    out = net.attention(q, net.kv_write(k, v, head_dim, window=window), head_dim**-0.5)
    return project_out(net, layer, out, gate)
