"""Grouped-query attention, plain or with an output gate."""

from engine_ext.graph.model_weights import ModelWeights, Weight
from engine_ext.graph.ops import Activation, Rows, Selection
from engine_ext.graph.recorder import Recorder
from engine_ext.models.layers.rotary import head_size


def attention(
    net: Recorder,
    layer: ModelWeights,
    x: Rows,
    angles: Rows,
    *,
    adjacent_pairs: bool = False,
    scale: float | None = None,
    window: int = 0,
) -> Rows:
    head_dim = head_size(layer)
    query_width, key_width = _widths(layer)

    net.stage = "qkv"
    weight = layer.matrix("attn_q", "attn_k", "attn_v", fused="attn_qkv")
    q, k, v = net.split(net.linear(x, weight), query_width, key_width, key_width)

    net.stage = "attention"
    q = net.rope(
        _head_norm(net, layer, "attn_q_norm", q), angles, head_dim, adjacent=adjacent_pairs
    )
    k = net.rope(
        _head_norm(net, layer, "attn_k_norm", k), angles, head_dim, adjacent=adjacent_pairs
    )
    out = net.attention(q, net.kv_write(k, v, head_dim, window=window), scale or head_dim**-0.5)

    net.stage = "out"
    return net.linear(out, layer.matrix("attn_output"))


def gated_attention(
    net: Recorder, layer: ModelWeights, x: Rows, angles: Rows, selection: Selection | None = None
) -> Rows:
    head_dim = head_size(layer)
    query_width, key_width = _widths(layer)

    net.stage = "qkv"
    stored = layer.matrix("attn_q", "attn_k", "attn_v", fused="attn_qkv")
    layer.require(stored.rows == 2 * (query_width + key_width), "projections")
    # The file gives each head's query and then its gate. We take all the queries first.
    heads = [stored.take(first, head_dim) for first in range(0, 2 * query_width, head_dim)]
    weight = Weight.join([*heads[::2], *heads[1::2], stored.take(2 * query_width, 2 * key_width)])
    q, gate, k, v = net.split(net.linear(x, weight), query_width, query_width, key_width, key_width)

    net.stage = "attention"
    q = net.rope(_head_norm(net, layer, "attn_q_norm", q), angles, head_dim)
    k = net.rope(_head_norm(net, layer, "attn_k_norm", k), angles, head_dim)
    out = net.attention(q, net.kv_write(k, v, head_dim), head_dim**-0.5, selection)

    net.stage = "out"
    return net.linear(net.activate(Activation.SIGMOID, gate, out), layer.matrix("attn_output"))


def _widths(layer: ModelWeights) -> tuple[int, int]:
    heads, head_dim = layer.size("attention.head_count"), head_size(layer)
    return heads * head_dim, layer.size("attention.head_count_kv", heads) * head_dim


def _head_norm(net: Recorder, layer: ModelWeights, name: str, x: Rows) -> Rows:
    head_dim = head_size(layer)
    return net.norm(x, layer.vector(name, head_dim), head_dim) if name in layer else x
