"""Qwen3-VL, dense or with experts: Qwen3 with positions along three axes.

Some of the vision encoder's middle layers are added to an image's tokens after the first layers.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention
from engine_ext.models.layers.feed_forward import feed_forward
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import rotary_angles

USUAL_DEEPSTACK = 3


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    count = deepstack_count(model)
    deepstack = net.deepstack(x.width, count) if count else []
    angles = rotary_angles(net, model)
    for index, layer in enumerate(net.layers()):
        net.add(x, attention(net, layer, norm(net, layer, "attn_norm", x), angles))
        net.add(x, feed_forward(net, layer, norm(net, layer, "ffn_norm", x)))
        if index < count:
            net.add(x, deepstack[index])
    return head(net, model, x)


def deepstack_count(model: ModelWeights) -> int:
    """Of any model's file."""
    if not model.file.architecture.startswith("qwen3vl"):
        return 0
    count = model.file.metadata.integer(model.key("n_deepstack_layers"), USUAL_DEEPSTACK)
    model.require(0 <= count <= model.layer_count(), "deepstack")
    return count
