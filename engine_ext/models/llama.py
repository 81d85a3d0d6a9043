"""Llama, and the models that share its shape: Mistral, SmolLM."""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import attention
from engine_ext.models.layers.feed_forward import feed_forward
from engine_ext.models.layers.residual import head, norm
from engine_ext.models.layers.rotary import rotary_angles


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    angles = rotary_angles(net, model)
    for layer in net.layers():
        # Converters reorder this family's queries and keys so that rotary pairs are neighbours.
        normed = norm(net, layer, "attn_norm", x)
        net.add(x, attention(net, layer, normed, angles, adjacent_pairs=True))
        net.add(x, feed_forward(net, layer, norm(net, layer, "ffn_norm", x)))
    return head(net, model, x)
