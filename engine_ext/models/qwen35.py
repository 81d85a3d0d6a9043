"""Qwen3-Next, 3.5 and 3.6, dense or with experts: three delta-net layers to one of attention."""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import gated_attention
from engine_ext.models.layers.delta_net import delta_net, has_delta_net
from engine_ext.models.layers.feed_forward import feed_forward
from engine_ext.models.layers.residual import draft_input, head_for_drafts, norm
from engine_ext.models.layers.rotary import rotary_angles


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    angles = rotary_angles(net, model)
    for layer in net.layers():
        transform(net, layer, x, angles)
    return head_for_drafts(net, model, norm(net, model, "output_norm", x))


def draft(net: Recorder, model: ModelWeights, _whole_norm: bool) -> Rows:
    """From the state that a token was chosen from, and that token, the logits of the next."""
    layer = net.enter(model.layer_count())
    x = draft_input(net, layer)
    transform(net, layer, x, rotary_angles(net, model))
    return head_for_drafts(net, model, norm(net, layer, "nextn.shared_head_norm", x))


def transform(net: Recorder, layer: ModelWeights, x: Rows, angles: Rows) -> None:
    normed = norm(net, layer, "attn_norm", x)
    if has_delta_net(layer):
        net.add(x, delta_net(net, layer, normed, output_gate=Activation.SILU))
    else:
        net.add(x, gated_attention(net, layer, normed, angles))
    net.add(x, feed_forward(net, layer, norm(net, layer, "post_attention_norm", x)))
