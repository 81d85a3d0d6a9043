"""What surrounds the blocks in a model with one residual stream: their norms, and the head."""

from engine_ext.graph.model_weights import ModelWeights, Weight
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder


def norm(net: Recorder, layer: ModelWeights, name: str, x: Rows) -> Rows:
    net.stage = "norm"
    return net.norm(x, layer.vector(name, x.width))


def output_matrix(model: ModelWeights) -> Weight:
    """A model with tied weights has no matrix of its own for this."""
    return model.matrix("output" if "output" in model else "token_embd")


def head(net: Recorder, model: ModelWeights, x: Rows, scale: float = 1) -> Rows:
    normed = net.norm(net.outputs(x), model.vector("output_norm", x.width))
    return net.linear(normed, output_matrix(model), scale)
