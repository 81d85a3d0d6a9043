"""Gemma 3: five sliding layers to one full one, each kind with its own rotation, and a norm both
before and after each block. The file's norm weights already include their +1.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation, Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention, sliding_window
from engine_ext.models.layers.feed_forward import mlp
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import head_size, rotary_angles, sliding_angles

PERIOD = 6
LAYERS_OF_27B = 62


def forward(net: Recorder, model: ModelWeights) -> Rows:
    scale = attention_scale(model)
    x = net.embed(model.size("embedding_length") ** 0.5)
    full, sliding = rotary_angles(net, model), sliding_angles(net, model)
    for layer in net.layers():
        window = sliding_window(layer, PERIOD)
        normed, angles = norm(net, layer, "attn_norm", x), sliding if window else full
        out = attention(net, layer, normed, angles, scale=scale, window=window, whole_images=True)
        net.add(x, norm(net, layer, "post_attention_norm", out))
        out = mlp(net, layer, norm(net, layer, "ffn_norm", x), Activation.GELU)
        net.add(x, norm(net, layer, "post_ffw_norm", out))
    return head(net, model, x)


def attention_scale(model: ModelWeights) -> float:
    """The 27B goes by an even share of its width, which only our importer's files say."""
    even_share = model.size("embedding_length") / model.size("attention.head_count")
    size = even_share if model.layer_count() == LAYERS_OF_27B else head_size(model)
    return model.number("attention.scale", size**-0.5)
