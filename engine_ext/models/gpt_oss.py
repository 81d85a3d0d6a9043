"""gpt-oss: every other layer slides, and each head has a sink, a learned score that takes attention
and gives no value. Every projection has a bias, and the experts clamp their SwiGLU.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention, sliding_window
from engine_ext.models.layers.feed_forward import experts, route
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import rotary_angles

PERIOD = 2
SWIGLU_LIMIT = 7


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    angles = rotary_angles(net, model)
    for layer in net.layers():
        normed, window = norm(net, layer, "attn_norm", x), sliding_window(layer, PERIOD)
        sinks = layer.vector("attn_sinks", layer.size("attention.head_count"))
        net.add(x, attention(net, layer, normed, angles, window=window, sinks=sinks))

        normed = norm(net, layer, "post_attention_norm", x)
        routing = route(net, layer, normed)
        picks = experts(net, layer, normed, routing, Activation.CLAMPED_SWIGLU, SWIGLU_LIMIT)
        net.add(x, net.mix_experts(picks, routing))
    return head(net, model, x)
