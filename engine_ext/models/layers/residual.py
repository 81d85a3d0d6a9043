"""What surrounds the blocks in a model with one residual stream: their norms, and the head."""

from engine_ext.graph.model_weights import ModelWeights, Weight
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder


def norm(
    net: Recorder, layer: ModelWeights, name: str, x: Rows, epsilon: float | None = None
) -> Rows:
    net.stage = "norm"
    return net.norm(x, layer.vector(name, x.width), epsilon=epsilon)


def output_matrix(model: ModelWeights) -> Weight:
    """A model with tied weights has no matrix of its own for this."""
    return model.matrix("output" if "output" in model else "token_embd")


def head(net: Recorder, model: ModelWeights, x: Rows, scale: float = 1) -> Rows:
    normed = net.norm(net.outputs(x), model.vector("output_norm", x.width))
    return _logits(net, model, normed, scale)


def head_for_drafts(net: Recorder, model: ModelWeights, normed: Rows) -> Rows:
    """Here the last norm comes before `outputs`, because a draft head takes its result."""
    return _logits(net, model, net.outputs(normed), 1)


def draft_input(net: Recorder, layer: ModelWeights) -> Rows:
    """DeepSeek's MTP: a token and the state that it was chosen from, as one more layer's input."""
    embedding = norm(net, layer, "nextn.enorm", net.embed())
    state = norm(net, layer, "nextn.hnorm", net.given(embedding.width))
    return net.linear(net.join(embedding, state), layer.matrix("nextn.eh_proj"))


def _logits(net: Recorder, model: ModelWeights, normed: Rows, scale: float) -> Rows:
    logits = net.linear(normed, output_matrix(model), scale)
    cap = model.optional("final_logit_softcapping")
    return net.activate(Activation.SOFT_CAP, logits, limit=cap) if cap else logits
