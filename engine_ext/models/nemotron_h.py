"""Nemotron-H and Nemotron 3. Each layer is one block alone: Mamba-2, attention without rotation, or
an MLP or experts with a squared ReLU and no gate.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention
from engine_ext.models.layers.feed_forward import experts, mixture_of_experts, mlp, route
from engine_ext.models.layers.mamba2 import mamba2
from engine_ext.models.layers.residual import draft_input, head_for_drafts, norm


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    for layer in net.layers():
        normed = norm(net, layer, "attn_norm", x)
        if "ssm_in" in layer:
            net.add(x, mamba2(net, layer, normed))
        elif "attn_output" in layer:
            net.add(x, attention(net, layer, normed, None))
        else:
            add_feed_forward(net, layer, x, normed)
    return head_for_drafts(net, model, norm(net, model, "output_norm", x))


def draft(net: Recorder, model: ModelWeights, _whole_norm: bool) -> Rows:
    """A layer of attention and one of experts, which the file holds as one.

    Its last norm is an RMS norm, as in vLLM. llama.cpp takes it for a layer norm.
    """
    layer = net.enter(model.layer_count())
    x = draft_input(net, layer)
    net.add(x, attention(net, layer, norm(net, layer, "attn_norm", x), None))
    add_feed_forward(net, layer, x, norm(net, layer, "post_attention_norm", x))
    return head_for_drafts(net, model, norm(net, layer, "nextn.shared_head_norm", x))


def add_feed_forward(net: Recorder, layer: ModelWeights, x: Rows, normed: Rows) -> None:
    function = Activation.SQUARED_RELU
    if "ffn_gate_inp" not in layer:
        net.add(x, mlp(net, layer, normed, function))
    elif "ffn_latent_down" not in layer:
        net.add(x, mixture_of_experts(net, layer, normed, function))
    else:  # the routed experts work at a narrower width
        routing = route(net, layer, normed)
        latent = net.linear(normed, layer.matrix("ffn_latent_down"))
        net.add(x, mlp(net, layer, normed, function, shared=True))
        mixed = net.mix_experts(experts(net, layer, latent, routing, function), routing)
        net.add(x, net.linear(mixed, layer.matrix("ffn_latent_up")))
