"""The SwiGLU feed-forward block, dense or as a mixture of experts."""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder


def feed_forward(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    """Whichever of the two the layer has."""
    if "ffn_gate_inp" in layer:
        return mixture_of_experts(net, layer, x)
    net.stage = "feed-forward"
    return _dense(net, layer, x, "")


def mixture_of_experts(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    """The routed experts, and the gated shared expert where there is one."""
    count, used = layer.size("expert_count"), layer.size("expert_used_count")
    shared = shared_gate = None

    net.stage = "router"
    if "ffn_gate_inp_shexp" in layer:
        both = net.linear(x, layer.matrix("ffn_gate_inp", "ffn_gate_inp_shexp"))
        logits, shared_gate = net.split(both, count, 1)
    else:
        (logits,) = net.split(net.linear(x, layer.matrix("ffn_gate_inp")), count)
    routing = net.route(logits, used)

    if shared_gate:
        net.stage = "shared expert"
        shared = _dense(net, layer, x, "_shexp")

    net.stage = "experts"
    gate_up = layer.matrix("ffn_gate_exps", "ffn_up_exps", fused="ffn_gate_up_exps")
    hidden = _swiglu(net, net.expert_linear(x, gate_up, routing))
    picks = net.expert_linear(hidden, layer.matrix("ffn_down_exps"), routing)
    return net.mix_experts(picks, routing, shared, shared_gate)


def _dense(net: Recorder, layer: ModelWeights, x: Rows, suffix: str) -> Rows:
    hidden = _swiglu(net, net.linear(x, layer.matrix(f"ffn_gate{suffix}", f"ffn_up{suffix}")))
    return net.linear(hidden, layer.matrix(f"ffn_down{suffix}"))


def _swiglu(net: Recorder, gate_and_up: Rows) -> Rows:
    gate, up = net.split(gate_and_up, gate_and_up.width // 2, gate_and_up.width // 2)
    return net.activate(Activation.SILU, gate, up)
