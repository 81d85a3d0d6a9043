"""DeepSeek's latent attention. A token's cache is one compressed row, which all the heads share.

The matrices that would expand it to keys and values go to the queries and to the results instead.
"""

from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Rows
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.attention import project_out
from engine_ext.models.layers.rotary import yarn_gain

LATENT_EPSILON = 1e-6  # of the two norms here, whatever the model's others have


def latent_attention(net: Recorder, layer: ModelWeights, x: Rows, angles: Rows) -> Rows:
    if "attn_kv_b" in layer and "attn_k_b" not in layer:
        layer.refuse("it was converted without a compressed cache, so choose a newer file of it")
    heads, head_dim = layer.size("attention.head_count"), layer.size("attention.key_length_mla")
    rank, turned = layer.size("attention.kv_lora_rank"), angles.width
    layer.require(turned < head_dim, "heads")

    net.stage = "qkv"
    if "attn_q_a" in layer:
        both = net.linear(x, layer.matrix("attn_q_a", "attn_kv_a_mqa"))
        low, latent, key = net.split(both, layer.size("attention.q_lora_rank"), rank, turned)
        source, queries = _norm(net, layer, "attn_q_a_norm", low), layer.matrix("attn_q_b")
    else:
        latent, key = net.split(net.linear(x, layer.matrix("attn_kv_a_mqa")), rank, turned)
        source, queries = x, layer.matrix("attn_q")
    layer.require(queries.rows == heads * head_dim, "projections")
    content, position = (
        net.linear(source, each) for each in queries.deal(head_dim - turned, turned)
    )

    net.stage = "attention"
    position = net.rope(position, angles, turned, adjacent=True)
    q = net.head_linear(content, layer.matrix("attn_k_b"), position)
    latent = _norm(net, layer, "attn_kv_a_norm", latent)
    kv = net.latent_write(latent, net.rope(key, angles, turned, adjacent=True))
    gain = yarn_gain(layer, layer.optional("rope.scaling.yarn_log_multiplier"))
    out = net.attention(q, kv, gain**2 * head_dim**-0.5)
    net.stage = "out"
    return project_out(net, layer, net.head_linear(out, layer.matrix("attn_v_b")))


def _norm(net: Recorder, layer: ModelWeights, name: str, x: Rows) -> Rows:
    return net.norm(x, layer.vector(name, x.width), epsilon=LATENT_EPSILON)
