"""The transformer layers of a vision encoder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.encoder_graph import Activations
from engine_ext.graph.encoder_ops import Gelu
from engine_ext.graph.encoder_recorder import MAX_ROWS, EncoderRecorder, Norm, Order, Projection
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Activation


@dataclass(frozen=True, eq=False)
class Transformer:
    """As it comes, it is SigLIP's. The file's tensors say what more a layer has."""

    net: EncoderRecorder
    angles: Activations | None = None
    # Of a head's queries and keys, where the file does not have each pair half a head apart.
    pair_order: Order | None = None
    rms: bool = False  # its norms
    gelu: Gelu = Gelu.TANH
    gate: Activation | None = None  # in place of that

    def run(self, x: Activations, lengths: Sequence[int]) -> None:
        """The rows are runs of these `lengths`, and a patch attends to its own run alone."""
        for index in range(self.net.layer_count):
            self.layer(index, x, lengths)

    def layer(self, index: int, x: Activations, lengths: Sequence[int]) -> None:
        with self.net.layer(index) as layer:
            self._layer(layer, x, lengths)

    def _layer(self, layer: ModelWeights, x: Activations, lengths: Sequence[int]) -> None:
        net, width = self.net, x.width
        queries, keys, values, exact = self._project(layer, x)

        # Older converters gave these two each other's names.
        swapped = layer.tensor("ffn_up").shape[0] != width
        up_name, down_name = ("ffn_down", "ffn_up") if swapped else ("ffn_up", "ffn_down")
        output, norm = net.projection("attn_out", width, width), self._norm("ln2", width)
        up = net.projection(up_name, width)
        gate = net.projection("ffn_gate", width, up.rows) if self.gate else None
        down = net.projection(down_name, up.rows, width)
        after_attention, after_feed_forward = (
            self._norm(name, width) if name in layer else None
            for name in ("attn_post_norm", "ffn_post_norm")
        )
        for first in range(0, x.count, MAX_ROWS):
            part = x.take(first, MAX_ROWS)
            net.stage = "attention"
            mixed = net.empty(part.count, width)
            for start, end in pairwise(accumulate(lengths, initial=0)):
                if (low := max(start, first)) < (high := min(end, first + part.count)):
                    seen = keys.take(start, end - start), values.take(start, end - start)
                    out = mixed.take(low - first, high - low)
                    net.attention(queries.take(low, out.count), *seen, exact, out)
            self._add(part, mixed, output, after_attention)
            net.stage = "feed_forward"
            normed = net.norm(part, norm)
            if gate and self.gate:
                hidden = net.gate(self.gate, net.linear(normed, gate), net.linear(normed, up))
            else:
                hidden = net.linear(normed, up, self.gelu)
            self._add(part, hidden, down, after_feed_forward)

    def _project(
        self, layer: ModelWeights, x: Activations
    ) -> tuple[Activations, Activations, Activations, bool]:
        """Queries, keys and values, and whether their weights call for exact products."""
        net, width = self.net, x.width
        net.stage, size = "qkv", head_size(layer)
        if self.pair_order is None and "attn_qkv" in layer:
            projections = [net.projection("attn_qkv", width, 3 * width)]
        else:
            starts, pairs = np.arange(0, width, size)[:, None], self.pair_order
            order = None if pairs is None else (starts + pairs).ravel()
            projections = [net.projection(f"attn_{each}", width, width, order) for each in "qk"]
            projections.append(net.projection("attn_v", width, width))
        norm, qkv = self._norm("ln1", width), net.empty(x.count, 3 * width)
        for part, outs in zip(x.parts(MAX_ROWS), qkv.parts(MAX_ROWS), strict=True):
            normed = net.norm(part, norm)
            for projection, out in zip(projections, outs.split(len(projections)), strict=True):
                net.linear(normed, projection, out=out)

        queries, keys, values = qkv.split(3)
        if "attn_q_norm" in layer:  # Gemma 4's, whose scores are then not divided as the op does
            net.norm(
                queries, net.rms_weights("attn_q_norm", size, size**0.5, self.pair_order), queries
            )
            net.norm(keys, net.rms_weights("attn_k_norm", size, 1, self.pair_order), keys)
            net.norm(values, net.rms_weights(None, size), values)
        if self.angles is not None:
            net.rotate(queries, self.angles)
            net.rotate(keys, self.angles)
        return queries, keys, values, projections[0].exact

    def _norm(self, name: str, width: int) -> Norm:
        return self.net.rms_weights(name, width) if self.rms else self.net.norm_weights(name, width)

    def _add(self, total: Activations, x: Activations, by: Projection, norm: Norm | None) -> None:
        if norm is None:
            self.net.add_linear(total, x, by)
        else:
            self.net.add_norm(total, self.net.linear(x, by), norm)


def head_size(model: ModelWeights) -> int:
    size, rest = divmod(model.size("embedding_length"), model.size("attention.head_count"))
    model.require(rest == 0, "heads")
    return size


def neighbours_apart(model: ModelWeights) -> Order:
    """The `pair_order` for a file in which the two of each pair are neighbours."""
    return np.arange(head_size(model)).reshape(-1, 2).T.ravel()


def axial_angles(
    net: EncoderRecorder,
    model: ModelWeights,
    places: NDArray[np.intp],
    base: float,
    *,
    staggered: bool = False,
) -> Activations:
    """Half of a head's pairs turn with the first of a patch's two `places`, and half with the
    second. If `staggered`, the second half's frequencies lie between those of the first.
    """
    pairs, rest = divmod(head_size(model), 4)
    model.require(rest == 0, "heads")

    def pieces(_: object) -> Iterator[NDArray[np.float32]]:
        steps = np.arange(pairs) + np.array([[0], [0.5 if staggered else 0]])
        angles = (places[..., None] * base ** -(steps / pairs)).reshape(len(places), -1)
        yield np.concatenate([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32)

    return net.given(len(places), 4 * pairs, pieces)
