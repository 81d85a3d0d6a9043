"""The feed-forward block, dense or as a mixture of experts. By default it is a SwiGLU."""

from engine_ext.graph.model_weights import ModelWeights, Weight
from engine_ext.graph.ops import Activation, Routing, Rows
from engine_ext.graph.recorder import Recorder

SOFTMAX, SIGMOID = 1, 2  # the values of `expert_gating_func`


def feed_forward(net: Recorder, layer: ModelWeights, x: Rows) -> Rows:
    """Whichever of the two the layer has."""
    return mixture_of_experts(net, layer, x) if "ffn_gate_inp" in layer else mlp(net, layer, x)


def mlp(
    net: Recorder,
    layer: ModelWeights,
    x: Rows,
    function: Activation = Activation.SILU,
    *,
    shared: bool = False,
) -> Rows:
    """The layer's own, or its `shared` expert."""
    net.stage, suffix = ("shared expert", "_shexp") if shared else ("feed-forward", "")
    hidden = _activate(net, function, net.linear(x, _gate_and_up(layer, suffix)))
    return net.linear(hidden, layer.matrix(f"ffn_down{suffix}"))


def mixture_of_experts(
    net: Recorder, layer: ModelWeights, x: Rows, function: Activation = Activation.SILU
) -> Rows:
    """The routed experts, and the shared one where there is one, with its gate if it has that."""
    net.stage = "router"
    if "ffn_gate_inp_shexp" in layer:
        both = net.linear(x, layer.matrix("ffn_gate_inp", "ffn_gate_inp_shexp"))
        logits, shared_gate = net.split(both, layer.size("expert_count"), 1)
        routing = _choose(net, layer, logits)
    else:
        routing, shared_gate = route(net, layer, x), None
    has_shared = shared_gate or "ffn_up_shexp" in layer
    shared = mlp(net, layer, x, function, shared=True) if has_shared else None
    return net.mix_experts(experts(net, layer, x, routing, function), routing, shared, shared_gate)


def route(net: Recorder, layer: ModelWeights, x: Rows) -> Routing:
    net.stage = "router"
    return _choose(net, layer, net.linear(x, layer.matrix("ffn_gate_inp")))


def experts(
    net: Recorder,
    layer: ModelWeights,
    x: Rows,
    routing: Routing,
    function: Activation,
    limit: float = 0,
) -> Rows:
    """A row for each pick."""
    net.stage = "experts"
    hidden = net.expert_linear(x, _gate_and_up(layer, "_exps"), routing)
    hidden = _activate(net, function, hidden, limit)
    return net.expert_linear(hidden, layer.matrix("ffn_down_exps"), routing)


def _choose(net: Recorder, layer: ModelWeights, logits: Rows) -> Routing:
    layer.require(logits.width == layer.size("expert_count"), "experts")
    bias = layer.vector("exp_probs_b.bias", logits.width) if "exp_probs_b.bias" in layer else None
    # GLM's and Nemotron's files do not name their function. Only sigmoid routers have that bias.
    function = layer.optional("expert_gating_func") or (SIGMOID if bias else SOFTMAX)
    groups = layer.optional("expert_group_count")
    if function not in (SOFTMAX, SIGMOID) or (bias and function == SOFTMAX):
        layer.refuse("it scores its experts in a way that Arclight lacks, so choose another model")
    if 0 < layer.optional("expert_group_used_count") < groups:
        layer.refuse(
            "it picks its experts by groups, which Arclight lacks, so choose another model"
        )
    if layer.is_per_layer("expert_used_count"):
        layer.refuse("its layers each use their own number of experts, so choose another model")
    return net.route(
        logits,
        layer.size("expert_used_count"),
        sigmoid=function == SIGMOID,
        bias=bias,
        normalise=layer.flag("expert_weights_norm", default=True),
        scale=layer.optional("expert_weights_scale") or 1,
    )


def _gate_and_up(layer: ModelWeights, suffix: str) -> Weight:
    """Some files hold both as `ffn_up`, and some models have no gate."""
    if f"ffn_gate{suffix}" in layer or f"ffn_gate_up{suffix}" in layer:
        return layer.matrix(f"ffn_gate{suffix}", f"ffn_up{suffix}", fused=f"ffn_gate_up{suffix}")
    return layer.matrix(f"ffn_up{suffix}")


def _activate(net: Recorder, function: Activation, hidden: Rows, limit: float = 0) -> Rows:
    if function is Activation.SQUARED_RELU:  # which no model gates
        return net.activate(function, hidden)
    gate, up = net.split(hidden, hidden.width // 2, hidden.width // 2)
    return net.activate(function, gate, up, limit=limit)
