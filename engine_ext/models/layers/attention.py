"""Grouped-query attention, plain or with an output gate, and the steps that variants share."""

from engine_ext.graph.model_weights import ModelWeights, Weight
from engine_ext.graph.ops import Activation, Rows, Selection
from engine_ext.graph.recorder import Recorder
from engine_ext.graph.storage import Constant
from engine_ext.models.layers.rotary import head_size


def attention(
    net: Recorder,
    layer: ModelWeights,
    x: Rows,
    angles: Rows | None,
    *,
    adjacent_pairs: bool = False,
    query_angles: Rows | None = None,
    scale: float | None = None,
    window: int = 0,
    sinks: Constant | None = None,
    whole_images: bool = False,
) -> Rows:
    """Without `angles`, nothing tells it the tokens' positions."""
    head_dim = head_size(layer)
    query_width, key_width = widths(layer, head_dim)

    net.stage = "qkv"
    weight = layer.matrix("attn_q", "attn_k", "attn_v", fused="attn_qkv")
    q, k, v = net.split(net.linear(x, weight), query_width, key_width, key_width)

    net.stage = "attention"
    q = place(net, layer, "q", q, query_angles or angles, head_dim, adjacent=adjacent_pairs)
    k = place(net, layer, "k", k, angles, head_dim, adjacent=adjacent_pairs)
    kv = net.kv_write(k, v, head_dim, window=window)
    out = net.attention(q, kv, scale or head_dim**-0.5, sinks=sinks, whole_images=whole_images)
    return project_out(net, layer, out)


def gated_attention(
    net: Recorder, layer: ModelWeights, x: Rows, angles: Rows, selection: Selection | None = None
) -> Rows:
    head_dim = head_size(layer)
    query_width, key_width = widths(layer, head_dim)

    net.stage = "qkv"
    stored = layer.matrix("attn_q", "attn_k", "attn_v", fused="attn_qkv")
    layer.require(stored.rows == 2 * (query_width + key_width), "projections")
    # The file gives each head's query and then its gate. We take all the queries first.
    queries, gates = stored.take(0, 2 * query_width).deal(head_dim, head_dim)
    weight = Weight.join([queries, gates, stored.take(2 * query_width, 2 * key_width)])
    q, gate, k, v = net.split(net.linear(x, weight), query_width, query_width, key_width, key_width)

    net.stage = "attention"
    q, k = place(net, layer, "q", q, angles, head_dim), place(net, layer, "k", k, angles, head_dim)
    out = net.attention(q, net.kv_write(k, v, head_dim), head_dim**-0.5, selection)
    return project_out(net, layer, out, gate)


def widths(layer: ModelWeights, head_dim: int) -> tuple[int, int]:
    """Of all the queries, and of all the keys."""
    heads = layer.size("attention.head_count")
    return heads * head_dim, layer.size("attention.head_count_kv", heads) * head_dim


def place(
    net: Recorder,
    layer: ModelWeights,
    part: str,
    x: Rows,
    angles: Rows | None,
    head_dim: int,
    *,
    adjacent: bool = False,
) -> Rows:
    """Queries or keys, normed if the layer has a norm for them, and turned by their position."""
    if (name := f"attn_{part}_norm") in layer:
        x = net.norm(x, layer.vector(name, head_dim), head_dim)
    return net.rope(x, angles, head_dim, adjacent=adjacent) if angles else x


def project_out(net: Recorder, layer: ModelWeights, heads: Rows, gate: Rows | None = None) -> Rows:
    net.stage = "out"
    gated = net.activate(Activation.SIGMOID, gate, heads) if gate else heads
    return net.linear(gated, layer.matrix("attn_output"))


def sliding_window(layer: ModelWeights, usual_period: int = 0) -> int:
    """0 in a layer that attends to everything, as the last of each period does.

    A period of 0 means that every layer slides.
    """
    assert layer.index is not None
    key, metadata = "attention.sliding_window_pattern", layer.file.metadata
    if layer.is_per_layer(key):
        slides = bool(layer.of_layer(key))
    else:
        period = metadata.integer(layer.key(key), usual_period)
        slides = period == 0 or (layer.index + 1) % period != 0
    has_window = slides and layer.optional("attention.sliding_window")
    return layer.size("attention.sliding_window") if has_window else 0
