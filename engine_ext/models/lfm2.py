"""LFM2, dense or with experts: a gated short convolution in place of most layers' attention."""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention, sliding_window
from engine_ext.models.layers.convolution import convolve
from engine_ext.models.layers.feed_forward import feed_forward
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import rotary_angles


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    angles = rotary_angles(net, model)
    for layer in net.layers():
        normed = norm(net, layer, "attn_norm", x)
        if "shortconv.conv" in layer:
            net.add(x, short_convolution(net, layer, normed))
        else:
            net.add(x, attention(net, layer, normed, angles, window=sliding_window(layer)))
        net.add(x, feed_forward(net, layer, norm(net, layer, "ffn_norm", x)))
    return head(net, model, x)


def short_convolution(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    net.stage = "qkv"
    b, c, h = net.split(net.linear(x, layer.matrix("shortconv.in_proj")), *[x.width] * 3)

    net.stage = "convolution"
    h, taps = net.activate(Activation.IDENTITY, b, h), layer.size("shortconv.l_cache")
    h = convolve(net, layer, "shortconv.conv", h, taps, Activation.IDENTITY)

    net.stage = "out"
    return net.linear(net.activate(Activation.IDENTITY, c, h), layer.matrix("shortconv.out_proj"))
