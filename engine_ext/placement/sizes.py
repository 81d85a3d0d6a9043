"""All that the memory plan needs to know of a model."""

from collections import Counter
from dataclasses import dataclass, replace

from engine_ext._native import MAX_WINDOW
from engine_ext.graph.graph import Graph, Limits, Segment
from engine_ext.graph.layout import aligned, use_of
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import KVType, Route
from engine_ext.graph.partition import Span, partition_graph
from engine_ext.graph.storage import ExpertTable, State, Storage
from engine_ext.graph.streaming import sparse_attention
from engine_ext.models import record
from engine_ext.weights.model_file import ModelFile

USUAL_CONTEXT = 32768
_SAMPLE_CONTEXT, _SAMPLE_CHUNK = 4096, 512  # the sizes grow in proportion from these
_SAMPLE_LAYERS = 5  # which hold every kind of layer, and so need the buffers that all do
_USUAL_BUFFERS_PER_TOKEN = 160 << 10


@dataclass(frozen=True)
class LayerSizes:
    """In bytes."""

    weights: int  # all but the routed experts
    cache_per_token: float = 0
    state: int = 0  # recurrent
    expert: int = 0  # each of them
    streamable_per_token: float = 0  # the part of the cache that can lie in host memory

    def cache(self, context: int) -> int:
        return self.state + round(self.cache_per_token * context)


@dataclass(frozen=True)
class ModelSizes:
    """Embedding and n-gram tables stay in the file, and do not count."""

    layers: tuple[LayerSizes, ...]
    head_weights: int
    longest_context: int
    buffers_per_token: int  # of a prompt's chunk, on a GPU
    head_buffers: int = 0
    experts: int = 0  # in each layer that has any
    experts_used: int = 0
    draft: LayerSizes | None = None  # its experts count among its weights: all are resident
    draft_buffers_per_token: int = 0
    processor_buffers_per_token: int = _USUAL_BUFFERS_PER_TOKEN
    # What each of those two grows or shrinks by, on a device that lacks some experts.
    gpu_buffers_change: int = 0
    processor_buffers_change: int = 0

    @staticmethod
    def of(file: ModelFile, cache_type: KVType, draft: ModelFile | None = None) -> "ModelSizes":
        """From the headers alone. `draft` is the file that holds the draft head, if one is used."""
        graph = record(file, Limits(_SAMPLE_CONTEXT, _SAMPLE_CHUNK, cache_type), draft)
        *layers, head, drafting = _layer_sizes(graph)
        routes = (node.op.out for node in graph.body.nodes if isinstance(node.op, Route))
        routing = next(routes, None)
        alone = replace(graph, draft=None)
        buffers, processors = (_buffers(alone, on_gpu=each) for each in (True, False))
        return ModelSizes(
            tuple(layers),
            head.weights,
            ModelWeights(file).size("context_length", USUAL_CONTEXT),
            buffers,
            _head_buffers(graph),
            routing.expert_count if routing else 0,
            routing.used if routing else 0,
            drafting if graph.draft else None,
            _buffers(graph, on_gpu=True) - buffers if graph.draft else 0,
            processors,
            _buffers(alone, on_gpu=True, complete=False) - buffers if routing else 0,
            _buffers(alone, on_gpu=False, complete=False) - processors if routing else 0,
        )

    @staticmethod
    def described(
        *,
        layers: int,
        dense_bytes: int,
        context: int,
        cache_bytes_per_token: int,
        expert_bytes: int = 0,
        experts: int = 0,
        experts_used: int = 0,
        draft_bytes: int = 0,
    ) -> "ModelSizes":
        """From a model's totals, where its header is not at hand. Its layers count as alike."""
        expert = expert_bytes // (layers * experts) if experts else 0
        layer = LayerSizes(dense_bytes // layers, cache_bytes_per_token / layers, expert=expert)
        return ModelSizes(
            (layer,) * layers,
            head_weights=0,
            longest_context=context,
            buffers_per_token=_USUAL_BUFFERS_PER_TOKEN,
            experts=experts,
            experts_used=experts_used,
            draft=replace(layer, weights=draft_bytes, expert=0) if draft_bytes else None,
        )

    def read_per_token(self, layers: range) -> int:
        """The weights of some layers that decoding one token reads; with the last, the head's."""
        own = self.layers[layers.start : layers.stop]
        head = self.head_weights if layers.stop == len(self.layers) else 0
        return head + sum(each.weights + each.expert * self.experts_used for each in own)

    @property
    def window_experts(self) -> int:
        """The most experts of one layer that a window can pick."""
        return min(self.experts, MAX_WINDOW * self.experts_used)


def _layer_sizes(graph: Graph) -> list[LayerSizes]:
    """Each layer's, then those of what lies outside the layers, and last the draft head's."""
    outside, drafting = graph.layers, graph.layers + 1
    owners: dict[Storage, int] = {}
    for node in graph.body.nodes + graph.head.nodes:
        for storage in node.op.storages():
            owners.setdefault(storage, outside if node.layer is None else node.layer)
    for segment in graph.draft.segments if graph.draft else ():
        for storage in segment.storages():
            owners.setdefault(storage, drafting)

    totals = [Counter[str]() for _ in range(drafting + 1)]
    for storage, layer in owners.items():
        if isinstance(storage, ExpertTable):
            use, count = ("weights", storage.count) if layer == drafting else ("expert", 1)
            totals[layer][use] += count * aligned(storage.panels.nbytes)
            totals[layer]["weights"] += (
                2 * storage.nbytes
            )  # with the staging's and mirror's entries
        elif isinstance(storage, State) and storage.recurrent:
            totals[layer]["state"] += aligned(storage.nbytes)
        else:
            totals[layer][use_of(storage)] += aligned(storage.nbytes)
    for node, op in sparse_attention(graph.body.nodes):
        totals[node.layer or 0]["sparse"] += op.keys.data.nbytes + op.values.data.nbytes
    return [
        LayerSizes(
            each["weights"],
            each["cache"] / _SAMPLE_CONTEXT,
            each["state"],
            each["expert"],
            each["sparse"] / _SAMPLE_CONTEXT,
        )
        for each in totals
    ]


def _head_buffers(graph: Graph) -> int:
    own = set(graph.head.storages()) - {graph.hidden.data.storage}
    return sum(aligned(each.nbytes) for each in own if use_of(each) == "buffers")


def _buffers(graph: Graph, *, on_gpu: bool, complete: bool = True) -> int:
    """For a token of a chunk. A GPU's fused ops keep more alive at once."""
    nodes = [each for each in graph.body.nodes if (each.layer or 0) < _SAMPLE_LAYERS]
    body, head = Segment(graph.body.capacity, nodes), Segment(graph.head.capacity)
    (partition,) = partition_graph(
        replace(graph, body=body, head=head), [Span(0, on_gpu, complete)]
    )[1]
    heads = [each.logits.data.storage.nbytes for each in (graph, graph.draft) if each]
    return (partition.layout.bytes_by_use()["buffers"] - sum(heads)) // _SAMPLE_CHUNK
