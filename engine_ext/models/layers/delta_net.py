"""The gated delta net: linear attention, whose memory is one matrix for each head."""

from engine_ext.graph.model_weights import ModelWeights, Weight
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.convolution import convolve


def has_delta_net(layer: ModelWeights) -> bool:
    """The tensors say so more surely than the settings, which differ among converters."""
    return "ssm_a" in layer


def delta_net(net: Recorder, layer: ModelWeights, x: Rows, output_gate: Activation) -> Rows:
    key_size, heads = layer.size("ssm.state_size"), layer.size("ssm.time_step_rank")
    key_width, value_width = layer.size("ssm.group_count") * key_size, layer.size("ssm.inner_size")
    value_size, mixed_width = value_width // heads, 2 * key_width + value_width

    net.stage = "qkv"
    if "ssm_in" in layer:  # the first conversions of Qwen3-Next
        inputs = _by_part(layer, "ssm_in", key_width, key_width, value_width, value_width)
    else:
        inputs = layer.matrix("attn_qkv", "attn_gate", fused="attn_qkv_gate")
    qkv, gate = net.split(net.linear(x, inputs), mixed_width, value_width)
    if "ssm_ba" in layer:
        rates = _by_part(layer, "ssm_ba", heads, heads)
    else:
        rates = layer.matrix("ssm_beta", "ssm_alpha", fused="ssm_beta_alpha")
    beta, alpha = net.split(net.linear(x, rates), heads, heads)

    net.stage = "delta net"
    qkv = convolve(net, layer, "ssm_conv1d", qkv, layer.size("ssm.conv_kernel"), Activation.SILU)
    recalled = net.delta_net(
        net.split(qkv, key_width, key_width, value_width),
        alpha,
        beta,
        decay=layer.vector("ssm_a", heads),
        alpha_bias=layer.vector("ssm_dt.bias", heads),
        key_size=key_size,
        # Checkpoints keep the value heads of one key head together. Most converters deal them out.
        grouped=not layer.flag("ssm.v_head_reordered", default=True),
    )
    recalled = net.norm(recalled, layer.vector("ssm_norm", value_size), value_size)

    net.stage = "out"
    return net.linear(net.activate(output_gate, gate, recalled), layer.matrix("ssm_out"))


def _by_part(layer: ModelWeights, name: str, *widths: int) -> Weight:
    """A matrix that holds its parts for one key head, then for the next, in the parts' order."""
    stored, groups = layer.matrix(name), layer.size("ssm.group_count")
    fits = stored.rows == sum(widths) and not any(width % groups for width in widths)
    layer.require(fits, "delta net")
    return Weight.join(stored.deal(*(width // groups for width in widths)))
