"""All that the memory plan needs to know of a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from engine_ext._native import MAX_DECODE_TOKENS
from engine_ext.config import Adapter, EngineConfig, KVType
from engine_ext.events import Phase
from engine_ext.graph.graph import Graph, Node, Segment, kv_writes
from engine_ext.graph.layout import aligned, use_of
from engine_ext.graph.model_weights import ModelWeights
from engine_ext.graph.ops import Route
from engine_ext.graph.partition import Target, by_layer, partition_graph
from engine_ext.graph.storage import ExpertTable, Pool, Scratch, State, Storage
from engine_ext.graph.streaming import sparse_attention
from engine_ext.models import record
from engine_ext.weights.model_file import ModelFile

USUAL_CONTEXT = 32768
_SAMPLE = EngineConfig(4096, 512, KVType.F16)  # the sizes grow in proportion from these


@dataclass(frozen=True)
class PoolSize:
    """One layer's keys or values, which later layers may read too."""

    id: int
    token_bytes: tuple[float, ...]  # by `KVType`
    window: int = 0
    can_stream: bool = False

    def nbytes(self, config: EngineConfig) -> int:
        tokens = config.num_blocks(self.window) * config.block_size
        return round(self.token_bytes[config.kv] * tokens)


@dataclass(frozen=True)
class LayerSizes:
    """In bytes."""

    weights: int  # all but the routed experts
    pools: tuple[PoolSize, ...] = ()
    state: int = 0  # in each slot
    expert: int = 0  # each of them


def pools_of(layers: Iterable[LayerSizes]) -> list[PoolSize]:
    return list({pool.id: pool for layer in layers for pool in layer.pools}.values())


def cache_bytes(layers: Sequence[LayerSizes], config: EngineConfig) -> int:
    """The KV pools that a device with these layers needs, and one slot."""
    return sum(x.state for x in layers) + sum(x.nbytes(config) for x in pools_of(layers))


@dataclass(frozen=True)
class ModelSizes:
    """Embedding and n-gram tables stay in the file, and do not count."""

    layers: tuple[LayerSizes, ...]
    head_weights: int
    longest_context: int
    buffers_per_token: int  # of a prompt's chunk, on a GPU
    decode_buffers: int = 0
    head_buffers: int = 0
    experts: int = 0  # in each layer that has any
    experts_used: int = 0
    draft: LayerSizes | None = None  # its experts count among its weights: all are resident
    draft_buffers: int = 0
    cpu_buffers_per_token: int = 0
    # What each of those two grows or shrinks by, on a device that lacks some experts.
    gpu_buffers_change: int = 0
    cpu_buffers_change: int = 0
    whole_images: bool = False  # whether a chunk must hold a whole image

    @staticmethod
    def of(
        file: ModelFile, draft: ModelFile | None = None, adapters: tuple[Adapter, ...] = ()
    ) -> "ModelSizes":
        """From the headers alone. `draft` is the file that holds the draft head, if one is used."""
        graph = record(file, _SAMPLE, draft, adapters=adapters)
        *layers, head, drafting = _layer_sizes(graph)
        routes = (node.op.out for node in graph.body.nodes if isinstance(node.op, Route))
        routing = next(routes, None)
        sample = replace(graph, body=replace(graph.body, nodes=_unlike_layers(graph)))
        alone = replace(sample, draft=None)
        gpu, cpu = _buffers(alone, on_gpu=True), _buffers(alone, on_gpu=False)
        gpu_lacking, cpu_lacking = (
            (_buffers(alone, on_gpu=each, complete=False) for each in (True, False))
            if routing
            else (gpu, cpu)
        )
        head_buffers = aligned(4 * graph.logits.stride * MAX_DECODE_TOKENS)
        return ModelSizes(
            tuple(layers),
            head.weights,
            ModelWeights(file).size("context_length", USUAL_CONTEXT),
            gpu["prefill"],
            max(each["decode"] for each in (gpu, cpu, gpu_lacking, cpu_lacking)) - head_buffers,
            head_buffers,
            routing.expert_count if routing else 0,
            routing.used if routing else 0,
            drafting if graph.draft else None,
            _buffers(sample, on_gpu=True)["decode"] - gpu["decode"] if graph.draft else 0,
            cpu["prefill"],
            gpu_lacking["prefill"] - gpu["prefill"],
            cpu_lacking["prefill"] - cpu["prefill"],
            graph.whole_images,
        )

    def read_per_token(self, layers: range) -> int:
        """The weights of some layers that decoding one token reads; with the last, the head's."""
        own = self.layers[layers.start : layers.stop]
        head = self.head_weights if layers.stop == len(self.layers) else 0
        return head + sum(each.weights + each.expert * self.experts_used for each in own)

    @property
    def decode_experts(self) -> int:
        """The most experts of one layer that a decode run can pick."""
        return min(self.experts, MAX_DECODE_TOKENS * self.experts_used)


def _layer_sizes(graph: Graph) -> list[LayerSizes]:
    """Each layer's, then those of what lies outside the layers, and last the draft head's."""
    outside, drafting = graph.layers, graph.layers + 1
    drafts = graph.draft.body.nodes + graph.draft.head.nodes if graph.draft else []
    booked = [
        (n, outside if n.layer is None else n.layer) for n in graph.body.nodes + graph.head.nodes
    ]
    sizes = _pool_sizes(graph.body.nodes, drafts)
    totals = [Counter[str]() for _ in range(drafting + 1)]
    pools: list[dict[PoolSize, None]] = [{} for _ in totals]
    owners: dict[Storage, int] = {}
    for node, layer in [*booked, *((node, drafting) for node in drafts)]:
        for storage in node.op.storages():
            # State outside the layers comes before them.
            owners.setdefault(
                storage, 0 if layer == outside and isinstance(storage, State) else layer
            )
            if isinstance(storage, Pool):
                pools[layer][sizes[storage]] = None

    for storage, layer in owners.items():
        if isinstance(storage, ExpertTable):
            use, count = ("weights", storage.count) if layer == drafting else ("expert", 1)
            totals[layer][use] += count * aligned(storage.panels.nbytes)
            totals[layer]["weights"] += 2 * storage.nbytes  # with the staging's and pinned entries
        else:
            use = "state" if isinstance(storage, State) else use_of(storage)
            totals[layer][use] += aligned(storage.nbytes)
    return [
        LayerSizes(each["weights"], tuple(own), each["state"], each["expert"])
        for each, own in zip(totals, pools, strict=True)
    ]


def _pool_sizes(body: list[Node], drafts: list[Node]) -> dict[Pool, PoolSize]:
    sparse = {cache for _, op in sparse_attention(body) for cache in (op.keys, op.values)}
    sizes: dict[Pool, PoolSize] = {}
    for write in kv_writes(body + drafts):
        cache, pool = write.cache, write.cache.data
        entries = (kv.for_role(pool.role).nbytes(cache.head_size) for kv in KVType)
        token_bytes = tuple(cache.heads * nbytes / write.stride for nbytes in entries)
        sizes[pool] = PoolSize(len(sizes), token_bytes, pool.window, cache in sparse)
    return sizes


def _unlike_layers(graph: Graph) -> list[Node]:
    """Enough of the body to need all the scratch that the whole does. Fusing it all is slow.

    That is each new pair of kinds of layer, and the layers between which a value is handed on.
    """
    layers = by_layer(graph.body.nodes, range(graph.layers))
    named = [
        [s for s in Segment(0, nodes).storages() if isinstance(s, Scratch)] for nodes in layers
    ]
    kinds = [
        (*(type(node.op) for node in nodes), *(each.size(1) for each in scratch))
        for nodes, scratch in zip(layers, named, strict=True)
    ]
    firsts = {pair: index for index, pair in reversed(list(enumerate(pairwise(kinds))))}
    kept = {0, *firsts.values(), *(index + 1 for index in firsts.values())}
    users: dict[Scratch, list[int]] = defaultdict(list)
    for index, scratch in enumerate(named):
        for each in scratch:
            users[each].append(index)
    kept.update(at for own in users.values() if own[-1] - own[0] > 1 for at in (own[0], own[-1]))
    return [node for index in sorted(kept) for node in layers[index]]


def _buffers(graph: Graph, *, on_gpu: bool, complete: bool = True) -> dict[Phase, int]:
    """For a token of a chunk, and for the decode pass. A GPU's fused ops keep more alive."""
    (partition,) = partition_graph(graph, [Target(range(graph.layers), on_gpu, complete)])
    prefill, decode = partition.pass_layout("prefill"), partition.pass_layout("decode")
    return {
        "prefill": -(-prefill.bytes_by_use()["buffers"] // _SAMPLE.chunk),
        "decode": decode.bytes_by_use()["buffers"],
    }
