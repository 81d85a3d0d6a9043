"""The gated delta net: linear attention, whose memory is one matrix for each head."""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.graph.storage import Constant


def has_delta_net(layer: ModelWeights) -> bool:
    """The tensors say so more surely than the settings, which differ among converters."""
    return "ssm_a" in layer


def delta_net(net: Recorder, layer: ModelWeights, x: Rows, output_gate: Activation) -> Rows:
    key_size, heads = layer.size("ssm.state_size"), layer.size("ssm.time_step_rank")
    key_width, value_width = layer.size("ssm.group_count") * key_size, layer.size("ssm.inner_size")
    value_size, mixed_width = value_width // heads, 2 * key_width + value_width

    net.stage = "qkv"
    projected = net.linear(x, layer.matrix("attn_qkv", "attn_gate", fused="attn_qkv_gate"))
    qkv, gate = net.split(projected, mixed_width, value_width)
    rates = net.linear(x, layer.matrix("ssm_beta", "ssm_alpha", fused="ssm_beta_alpha"))
    beta, alpha = net.split(rates, heads, heads)

    net.stage = "delta net"
    kernel = convolution_kernel(layer, "ssm_conv1d", layer.size("ssm.conv_kernel"), mixed_width)
    qkv = net.convolve(qkv, kernel, Activation.SILU)
    recalled = net.delta_net(
        net.split(qkv, key_width, key_width, value_width),
        alpha,
        beta,
        decay=layer.vector("ssm_a", heads),
        alpha_bias=layer.vector("ssm_dt.bias", heads),
        key_size=key_size,
    )
    recalled = net.norm(recalled, layer.vector("ssm_norm", value_size), value_size)

    net.stage = "out"
    return net.linear(net.activate(output_gate, gate, recalled), layer.matrix("ssm_out"))


def convolution_kernel(layer: ModelWeights, name: str, taps: int, channels: int) -> Constant:
    """The file keeps a channel's taps together; the kernels want a tap's channels together."""
    stored = layer.vector(name, taps * channels)
    return Constant(stored.nbytes, lambda reader: stored.make(reader).reshape(channels, taps).T)
