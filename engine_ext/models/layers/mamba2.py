"""Mamba-2: a state-space layer, whose memory is one matrix for each head."""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.convolution import convolve


def mamba2(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    width, heads = layer.size("ssm.inner_size"), layer.size("ssm.time_step_rank")
    groups, state_size = layer.size("ssm.group_count"), layer.size("ssm.state_size")
    layer.require(width % groups == 0, "Mamba heads")
    states = groups * state_size

    net.stage = "qkv"
    projected = net.linear(x, layer.matrix("ssm_in"))
    gate, xbc, dt = net.split(projected, width, width + 2 * states, heads)

    net.stage = "mamba"
    xbc = convolve(net, layer, "ssm_conv1d", xbc, layer.size("ssm.conv_kernel"), Activation.SILU)
    inputs, b, c = net.split(xbc, width, states, states)
    y = net.mamba2(
        inputs,
        b,
        c,
        dt,
        decay=layer.vector("ssm_a", heads),
        dt_bias=layer.vector("ssm_dt.bias", heads),
        skip=layer.vector("ssm_d", heads),
        state_size=state_size,
    )
    gated = net.activate(Activation.SILU, gate, y)
    normed = net.norm(gated, layer.vector("ssm_norm", width), width // groups)

    net.stage = "out"
    return net.linear(normed, layer.matrix("ssm_out"))
