"""Qwen3.8-Flash-Next, and Qwen4, whose dense form has an MLP and no n-gram table.

A token's state is several residual streams. Each block reads a gated mean of them and writes back
to each with a weight of its own. Three layers in four are a delta net; the fourth attends to the
strides of tokens that an indexer picks. One layer adds rows of a table of hashed n-grams.

The file's norm weights already include their +1, and `ssm_a` is already -exp(A_log).
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from engine_ext.graph.model_weights import ModelWeights, Weight
from engine_ext.graph.ops import Activation, Rows, Selection
from engine_ext.graph.recorder import Recorder
from engine_ext.graph.storage import Constant
from engine_ext.models.layers.attention import gated_attention
from engine_ext.models.layers.convolution import convolve
from engine_ext.models.layers.delta_net import delta_net, has_delta_net
from engine_ext.models.layers.feed_forward import feed_forward
from engine_ext.models.layers.ngrams import NgramHash
from engine_ext.models.layers.residual import output_matrix
from engine_ext.models.layers.rotary import rotary_angles

USUAL_STRIDE = 4


def forward(net: Recorder, model: ModelWeights) -> Rows:
    embedding = net.embed()
    model.require(embedding.width == model.size("embedding_length"), "embeddings")
    streams = net.repeat(embedding, model.size("hyper_connection.count"))
    angles = _angles(net, model)

    for layer in net.layers():
        if layer.index in model.integers("ple.layers"):
            add_ngrams(net, model, layer, streams)
        transform(net, layer, streams, angles)
    return logits(net, model, "output_hc", streams, output_matrix(model))


def draft(net: Recorder, model: ModelWeights, whole_norm: bool) -> Rows:
    """From the streams that a token was chosen from, and that token, the logits of the next.

    Implementations disagree on whether `hnorm` spans each stream or all of them.
    """
    layer = net.enter(model.layer_count())
    width, count = model.size("embedding_length"), stream_count(model)
    embedding = net.norm(net.embed(), layer.vector("nextn.enorm", width))
    given, weight = net.given(count * width), layer.vector("nextn.hnorm", count * width)
    normed = net.norm(given, weight, None if whole_norm else width)
    pairs = (net.join(embedding, stream) for stream in net.split(normed, *[width] * count))
    streams = net.join(*(net.linear(pair, layer.matrix("nextn.eh_proj")) for pair in pairs))
    transform(net, layer, streams, _angles(net, model))
    return logits(net, layer, "nextn.hc_head", streams, output_matrix(model))


def transform(
    net: Recorder, layer: ModelWeights, streams: Rows, angles: Callable[[int], Rows]
) -> None:
    x, weights = read(net, layer, "hc_attn", streams)
    if has_delta_net(layer):
        is_silu = layer.flag("ssm.silu_gate", default=False)  # a key that only our importer writes
        y = delta_net(net, layer, x, Activation.SILU if is_silu else Activation.SIGMOID)
    elif "indexer.k_proj" in layer:
        selection = select_keys(net, layer, x, angles(0), angles(indexer_stride(layer) - 1))
        y = gated_attention(net, layer, x, angles(0), selection)
    else:
        y = gated_attention(net, layer, x, angles(0))
    write(net, streams, y, weights)

    x, weights = read(net, layer, "hc_ffn", streams)
    write(net, streams, feed_forward(net, layer, x), weights)


def logits(net: Recorder, scope: ModelWeights, name: str, streams: Rows, output: Weight) -> Rows:
    normed = stream_norm(net, scope, f"{name}_norm", net.outputs(streams))
    low = net.linear(normed, scope.matrix(f"{name}_down"), 1 / stream_count(scope))
    return net.linear(mix(net, scope, name, normed, low), output)


def _angles(net: Recorder, model: ModelWeights) -> Callable[[int], Rows]:
    """The rotary angles of the token so many places earlier. The layers share them."""
    own = cache(lambda: rotary_angles(net, model))
    return cache(lambda lag: net.delay(own(), lag) if lag else own())


def stream_count(model: ModelWeights) -> int:
    return model.size("hyper_connection.count")


def stream_norm(net: Recorder, layer: ModelWeights, name: str, streams: Rows) -> Rows:
    return net.norm(streams, layer.vector(name, streams.width), layer.size("embedding_length"))


def read(net: Recorder, layer: ModelWeights, name: str, streams: Rows) -> tuple[Rows, Rows]:
    """A block's input, and the logits of the weights with which its output is written back."""
    net.stage = "streams"
    count = stream_count(layer)
    normed = stream_norm(net, layer, f"{name}_norm", streams)
    weight = layer.matrix(f"{name}_down", f"{name}_inject", fused=f"{name}_down_inject")
    low, weights = net.split(net.linear(normed, weight, 1 / count), weight.rows - count, count)
    return mix(net, layer, name, normed, low), weights


def mix(net: Recorder, layer: ModelWeights, name: str, normed: Rows, low: Rows) -> Rows:
    gates = net.linear(net.activate(Activation.SILU, low), layer.matrix(f"{name}_up"))
    return net.read_streams(normed, gates, layer.size("embedding_length"))


def write(net: Recorder, streams: Rows, y: Rows, weights: Rows) -> None:
    net.stage = "streams"
    net.write_streams(streams, y, weights)


def indexer_stride(layer: ModelWeights) -> int:
    """Some converters write a ratio of 0 for layers that do have an indexer."""
    ratios = dict(enumerate(layer.integers("attention.compress_ratios")))
    size = ratios.get(layer.index or 0) or USUAL_STRIDE
    layer.require(1 <= size <= 64, "indexer")
    return size


def select_keys(
    net: Recorder, layer: ModelWeights, x: Rows, angles: Rows, stride_angles: Rows
) -> Selection:
    """The indexer. A stride's key is the mean of its tokens', turned as the first of them is."""
    net.stage = "indexer"
    heads, size = (layer.size(f"attention.indexer.{key}") for key in ("head_count", "key_length"))
    stride = indexer_stride(layer)
    projected = net.linear(x, layer.matrix("indexer.q_proj", "indexer.k_proj"))
    q, k = net.split(projected, heads * size, size)

    mean = Constant(4 * stride * size, lambda _: np.full(stride * size, 1 / stride, np.float32))
    k = net.norm(net.convolve(k, mean, Activation.IDENTITY), layer.vector("indexer.k_norm", size))
    k = net.rope(k, stride_angles, size)
    q = net.rope(net.norm(q, layer.vector("indexer.q_norm", size), size), angles, size)
    return net.select(q, k, stride, layer.size("attention.indexer.top_k") // stride)


def add_ngrams(net: Recorder, model: ModelWeights, layer: ModelWeights, streams: Rows) -> None:
    net.stage = "n-grams"
    table = model.tensor("per_layer_token_embd")
    hashes = NgramHash.of(model, (*table.shape, 1)[1])
    rows = net.lookup(table, hashes.row_ids, hashes.sizes.size)

    projected = net.linear(rows, layer.matrix("ple_key", "ple_value"))
    keys, value = net.split(projected, streams.width, layer.size("embedding_length"))
    keys = stream_norm(net, layer, "ple_norm_key", keys)
    gated = net.gate_streams(value, keys, stream_norm(net, layer, "ple_norm_query", streams))

    taps, dilation = layer.size("ple.conv_kernel"), layer.size("ple.ngram_size")
    normed = stream_norm(net, layer, "ple_norm_conv", gated)
    net.add(streams, gated)
    net.add(streams, convolve(net, layer, "ple_conv1d", normed, taps, Activation.SILU, dilation))
