"""Qwen4 and Qwen3.8-Flash-Next, which have the same blocks, and so one GGUF architecture."""

from dataclasses import replace

import numpy as np

from engine_ext.convert import blocks
from engine_ext.convert.config import Config
from engine_ext.convert.documents import Document, unsupported
from engine_ext.convert.families.qwen35 import (
    HYBRID_DEFAULTS,
    hybrid_settings,
    mix_and_feed_forward,
)
from engine_ext.convert.plan import ModelType, Plan
from engine_ext.convert.tensors import PLUS_ONE, ImaginedSource, TensorScope
from engine_ext.weights.metadata import printable

_MAX_SHARDS = 1 << 16


def plan_qwen4(config: Config, plan: Plan) -> None:
    document, recurrent = config.document, hybrid_settings(config, plan)
    gate = document.get("output_gate_type", str, "silu")
    if gate not in ("silu", "sigmoid"):
        raise unsupported(f"output_gate_type set to {printable(gate)}")
    plan.settings["ssm.silu_gate"] = gate == "silu"
    layers = list(plan.layers(config))
    if "mtp.fc_hidden" in plan.root:
        layers.append(_draft_head(config, plan))
        recurrent.append(False)
    plan.set_list("attention.recurrent_layers", recurrent)
    plan.set_counts(
        document, {"hyper_connection.count": "hc_count", "hyper_connection.low_rank": "hc_lowrank"}
    )
    for layer, recurs in zip(layers, recurrent, strict=True):
        for target, name in ("hc_attn", "attn"), ("hc_ffn", "mlp"):
            _mixer(layer.within(f"{name}_hyper_connection"), config, target, writes=True)
        mix_and_feed_forward(layer, config, plan, recurs=recurs)
        if not recurs and "indexer_n_heads" in document:
            _indexer(layer.within("self_attn.indexer", "indexer"), config, plan)
    if "indexer_n_heads" in document:
        stride = document.count("indexer_compress_ratio")
        plan.set_list("attention.compress_ratios", [0 if each else stride for each in recurrent])
    match document.get("ple_layer_ids", list, []):
        case [int(number)] if 0 < number <= config.layers:
            _ngrams(number - 1, config, plan)
        case [_, *_]:
            raise unsupported("n-gram tables in several layers")
    _mixer(plan.root.within("model.hyper_connection_mixer"), config, "output_hc", writes=False)


def _draft_head(config: Config, plan: Plan) -> TensorScope:
    """Gives the scope of its layer. Its two projections become one, of both inputs side by side."""
    head, width = plan.draft_head(config, "mtp"), config.width
    head.copy("nextn.enorm", "pre_fc_norm_embedding", width, change=PLUS_ONE)
    wide = config.document.count("hc_count") * width
    head.copy("nextn.hnorm", "pre_fc_norm_hidden", wide, change=PLUS_ONE)
    halves = [head.take(f"fc_{each}", width, width) for each in ("embedding", "hidden")]
    rows = [half.take(row, 1) for row in range(width) for half in halves]
    head.add("nextn.eh_proj", (width, 2 * width), rows)
    _mixer(head.within("hyper_connection_mixer"), config, "nextn.hc_head", writes=False)
    return head.within("layers.0")


def _mixer(scope: TensorScope, config: Config, target: str, *, writes: bool) -> None:
    count, low = config.document.count("hc_count"), config.document.count("hc_lowrank")
    wide = count * config.width
    scope.copy(f"{target}_norm", "hc_norm", wide, change=PLUS_ONE)
    scope.copy(f"{target}_down", "input_mix_weight_down", low, wide)
    scope.copy(f"{target}_up", "input_mix_weight_up", wide, low)
    if writes:
        scope.copy(f"{target}_inject", "block_inject_weight", count, wide)


def _indexer(scope: TensorScope, config: Config, plan: Plan) -> None:
    document, width = config.document, config.width
    names = {"head_count": "n_heads", "key_length": "head_dim", "top_k": "budget"}
    plan.set_counts(document, {f"attention.indexer.{k}": f"indexer_{v}" for k, v in names.items()})
    size = document.count("indexer_head_dim")
    queries = document.count("indexer_n_heads") * size
    both = scope.take("index_qk_proj", queries + size, width)
    scope.add("q_proj", (queries, width), [both.take(0, queries)])
    scope.add("k_proj", (size, width), [both.take(queries, size)])
    blocks.norms(scope, {"q_norm": "q_layernorm", "k_norm": "k_layernorm"}, size, PLUS_ONE)


def _ngrams(index: int, config: Config, plan: Plan) -> None:
    document, width = config.document, config.width
    scope = plan.root.within(f"model.layers.{index}.ple", f"blk.{index}")
    wide, embedding = document.count("hc_count") * width, document.count("ple_embed_dim", width)
    taps, ends = document.count("ple_conv_kernel_size", 4), document.fields.get("eos_token_id")
    boundary = ends[0] if isinstance(ends, list) and ends else ends
    if not isinstance(boundary, int) or not 0 <= boundary < config.vocabulary:
        raise document.invalid("eos_token_id")
    plan.set_list("ple.layers", [index])
    plan.settings |= {"ple.conv_kernel": taps, "ple.eos_token_id": boundary}
    scope.copy("ple_key", "key_proj", wide, embedding)
    scope.copy("ple_value", "value_proj", width, embedding)
    names = {f"ple_{name}": name for name in ("norm_key", "norm_query", "norm_conv")}
    blocks.norms(scope, names, wide, PLUS_ONE)
    scope.add("ple_conv1d", (wide, taps), [scope.take("conv1d", wide, 1, taps)])
    _table(replace(scope, prefix="").within("ple_embedding"), document, plan, embedding)


def _table(scope: TensorScope, document: Document, plan: Plan, embedding: int) -> None:
    """The checkpoint holds the table's hashes. Without it, only their sizes matter."""
    longest, each_length = (
        document.count("ngram_size", 3, 16),
        document.count("heads_per_ngram", 8, 256),
    )
    heads, base = (
        max(longest - 1, 1) * each_length,
        document.count("ngram_vocab_size_base", 20_000_000),
    )
    plan.settings |= {
        "ple.ngram_size": longest,
        "ple.heads_per_ngram": each_length,
        "embedding_length_per_layer_input": (columns := embedding // heads),
    }
    is_imagined = isinstance(scope.source, ImaginedSource)
    for key, name, likely in (
        ("layer_multipliers", "layer_multipliers", np.ones(longest)),
        ("head_vocab_sizes", "ngram_heads_vocab_sizes", np.full(heads, base)),
        ("head_offsets", "ngram_heads_offsets", np.arange(heads) * base),
    ):
        stored = scope.take(name, len(likely), types=["I64"]).stored
        plan.settings[f"ple.{key}"] = (likely if is_imagined else stored.raw(0, 1)[0]).astype(
            np.uint64
        )
    count = document.count("split_ngram_parts", 512, _MAX_SHARDS)
    shards = [
        scope.take(name, (*scope.shape(name), -(-heads * base // count))[0], columns)
        for name in (f"ngram_embedding.shard_{each}" for each in range(count))
    ]
    scope.add("per_layer_token_embd", (sum(each.count for each in shards), columns), shards)


_DEFAULTS = HYBRID_DEFAULTS | {"hc_count": 4, "hc_lowrank": 320}
_INDEXER = {"indexer_head_dim": 256, "indexer_budget": 2048, "indexer_compress_ratio": 4}
_FIXED = {"indexer_kv_heads": 1}
MODEL_TYPES = {
    "qwen4_text": ModelType(
        "qwen4exp", plan_qwen4, _DEFAULTS | _INDEXER | {"indexer_n_heads": 16}, _FIXED
    ),
    "qwen4_moe_text": ModelType(
        "qwen4exp", plan_qwen4, _DEFAULTS | _INDEXER | {"indexer_n_heads": 4}, _FIXED
    ),
    "qwen4_exp_text": ModelType("qwen4exp", plan_qwen4, _DEFAULTS, _FIXED),
}
