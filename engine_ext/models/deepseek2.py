"""GLM-4.7-Flash, which has DeepSeek's shape: latent attention, dense first layers, and then routed
experts beside a shared one.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.feed_forward import feed_forward
from engine_ext.models.layers.latent_attention import latent_attention
from engine_ext.models.layers.residual import draft_input, head_for_drafts, norm
from engine_ext.models.layers.rotary import rotary_angles


def forward(net: Recorder, model: ModelWeights) -> Rows:
    x = net.embed()
    angles = latent_angles(net, model)
    for layer in net.layers():
        transform(net, layer, x, angles)
    return head_for_drafts(net, model, norm(net, model, "output_norm", x))


def draft(net: Recorder, model: ModelWeights, _whole_norm: bool) -> Rows:
    """The head's own embeddings and output matrix are copies of the model's."""
    layer = net.enter(model.layer_count())
    x = draft_input(net, layer)
    transform(net, layer, x, latent_angles(net, model))
    return head_for_drafts(net, model, norm(net, layer, "nextn.shared_head_norm", x))


def transform(net: Recorder, layer: ModelWeights, x: Rows, angles: Rows) -> None:
    net.add(x, latent_attention(net, layer, norm(net, layer, "attn_norm", x), angles))
    net.add(x, feed_forward(net, layer, norm(net, layer, "ffn_norm", x)))


def latent_angles(net: Recorder, model: ModelWeights) -> Rows:
    """Where YaRN's gain is stated it goes to the scores, since only a part of each head turns."""
    is_stated = model.optional("rope.scaling.yarn_log_multiplier")
    return rotary_angles(net, model, gain=1 if is_stated else None)
