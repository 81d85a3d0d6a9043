"""Writes a GGUF with the shapes and quant types of Flash-Next IQ2_XS, and random weights.

    python benchmarks/synth_flash_next.py full.gguf                             # 39 GB of weights
    python benchmarks/synth_flash_next.py small.gguf --layers 8 --experts 128   # 2.7 GB
    python benchmarks/synth_flash_next.py mtp-full.gguf --draft-head            # 2.2 GB

It is for measuring speed and memory: it has no tokenizer, and its output means nothing. llama.cpp
loads it too. The n-gram table is full size, but a hole in the file (zeros, and no disk space on
Linux) except for the last rows of each head. The routers are skewed so that, on isotropic inputs,
the most used 47% of the experts take about 71% of the picks, as published for the real model.

Needs only numpy and gguf: the engine does not have to be built.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1]))

from benchmarks.synth_weights import (
    BF16,
    F16,
    F32,
    IQ1_M,
    IQ2_S,
    IQ2_XXS,
    IQ4_NL,
    IQ4_XS,
    Q2_0,
    Q4_0,
    Q4_K,
    Q5_K,
    Q6_K,
    Kind,
    RandomTensors,
    random_weights,
)
from engine_ext.weights.metadata import Value
from engine_ext.weights.writer import Hole, Piece, TensorData

WIDTH = 2560
STREAMS_WIDTH = 4 * WIDTH
QKV_WIDTH = 10240
VALUES_WIDTH = 6144
EXPERT_WIDTH = 640
EXPERTS_USED = 10
VOCABULARY = 248320
END_TOKEN = 248044

TABLE_ROWS = 320_001_536
TABLE_WIDTH = 160
HEAD_SIZES = [
    20_000_000 + extra
    for extra in (3, 23, 33, 47, 59, 63, 69, 77, 81, 93, 107, 147, 153, 159, 161, 171)
]
HEAD_OFFSETS = [sum(HEAD_SIZES[:head]) for head in range(len(HEAD_SIZES))]
HASH_MULTIPLIERS = [23703573157769, 20109073645365, 8052911324071]
FILLED_ROWS = 1024


class Weights(RandomTensors):
    def __init__(self, layers: int, experts: int, *, draft_head: bool = False) -> None:
        super().__init__()
        (self._draft_head if draft_head else self._model)(layers, experts)

    def _draft_head(self, layers: int, experts: int) -> None:
        """The side file, all in Q4_0 as the smaller published one is."""
        for name in "token_embd", "output":
            self._random(name, Q4_0, (WIDTH, VOCABULARY))
        self._prefix = f"blk.{layers}."
        self._given("nextn.enorm", F32, (WIDTH,), 1)
        self._given("nextn.hnorm", F32, (STREAMS_WIDTH,), 1)
        self._random("nextn.eh_proj", Q4_0, (2 * WIDTH, WIDTH))
        self._hyper_connection("nextn.hc_head", inject=False)
        self._hyper_connection("hc_attn")
        self._hyper_connection("hc_ffn")
        self._attention(Q4_0)
        self._experts(experts, Q4_0, Q4_0, down=Q4_0)

    def _model(self, layers: int, experts: int) -> None:
        self._random("token_embd", IQ4_XS, (WIDTH, VOCABULARY), deviation=1)
        self._random("output", Q5_K, (WIDTH, VOCABULARY))
        self._hyper_connection("output_hc", inject=False)
        for layer in range(layers):
            self._prefix = f"blk.{layer}."
            self._layer(layer, experts)
        self._prefix = ""
        self._add("per_layer_token_embd", IQ4_NL, (TABLE_WIDTH, TABLE_ROWS), self._table())

    def _layer(self, layer: int, experts: int) -> None:
        dense = (Q5_K, Q4_K, Q6_K, IQ4_XS, Q5_K)[layer % 5]
        routed = IQ1_M if layer % 16 == 5 else IQ2_XXS if layer % 4 == 2 and layer > 2 else IQ2_S
        self._hyper_connection("hc_attn")
        self._hyper_connection("hc_ffn")
        if layer % 4 == 3:
            self._attention(dense)
        else:
            self._delta_net(dense)
        if layer == 1:
            self._ngram_mixer()
        self._experts(experts, routed, dense)

    def _hyper_connection(self, name: str, inject: bool = True) -> None:
        self._given(f"{name}_norm", F32, (STREAMS_WIDTH,), 1)
        self._random(f"{name}_down", BF16, (STREAMS_WIDTH, 320))
        self._random(f"{name}_up", BF16, (320, STREAMS_WIDTH))
        if inject:
            self._random(f"{name}_inject", BF16, (STREAMS_WIDTH, 4))

    def _attention(self, kind: Kind) -> None:
        for part, rows in ("q", 2 * VALUES_WIDTH), ("k", 512), ("v", 512):
            self._random(f"attn_{part}", kind, (WIDTH, rows))
        self._random("attn_output", kind, (VALUES_WIDTH, WIDTH))
        for part, rows in ("q", 512), ("k", 128):
            self._given(f"attn_{part}_norm", F32, (256,), 1)
            self._random(f"indexer.{part}_proj", BF16, (WIDTH, rows))
            self._given(f"indexer.{part}_norm", F32, (128,), 1)

    def _delta_net(self, kind: Kind) -> None:
        self._random("attn_qkv", kind, (WIDTH, QKV_WIDTH))
        self._random("attn_gate", kind, (WIDTH, VALUES_WIDTH))
        self._random("ssm_alpha", BF16, (WIDTH, 48))
        self._random("ssm_beta", BF16, (WIDTH, 48))
        self._random("ssm_conv1d", F32, (4, QKV_WIDTH))
        self._given("ssm_a", F32, (48,), -self._rng.uniform(0.02, 1, 48))
        self._given("ssm_dt.bias", F32, (48,), -1)
        self._given("ssm_norm", F32, (128,), 1)
        self._random("ssm_out", kind, (VALUES_WIDTH, WIDTH))

    def _ngram_mixer(self) -> None:
        self._random("ple_key", Q2_0, (WIDTH, STREAMS_WIDTH))
        self._random("ple_value", BF16, (WIDTH, WIDTH))
        for part in "key", "query", "conv":
            self._given(f"ple_norm_{part}", F32, (STREAMS_WIDTH,), 1)
        self._random("ple_conv1d", F16, (4, STREAMS_WIDTH), deviation=0.1)

    def _experts(self, experts: int, routed: Kind, shared: Kind, down: Kind = Q2_0) -> None:
        self._router(BF16, WIDTH, experts)
        for part in "gate", "up":
            self._random(f"ffn_{part}_exps", routed, (WIDTH, EXPERT_WIDTH, experts))
            self._random(f"ffn_{part}_shexp", shared, (WIDTH, EXPERT_WIDTH))
        self._random("ffn_down_exps", down, (EXPERT_WIDTH, WIDTH, experts))
        self._random("ffn_down_shexp", IQ4_NL, (EXPERT_WIDTH, WIDTH))

    def _table(self) -> Iterator[Piece]:
        for size in HEAD_SIZES:
            yield Hole(IQ4_NL.nbytes((size - FILLED_ROWS) * TABLE_WIDTH))
            yield random_weights(self._rng, IQ4_NL, FILLED_ROWS * TABLE_WIDTH, 1)
        yield Hole(IQ4_NL.nbytes((TABLE_ROWS - sum(HEAD_SIZES)) * TABLE_WIDTH))


def metadata(layers: int, experts: int) -> dict[str, Value]:
    ratios = [4 if layer % 4 == 3 else 0 for layer in range(layers)]
    keys: dict[str, Value] = {
        "block_count": layers,
        "context_length": 262144,
        "embedding_length": WIDTH,
        "vocab_size": VOCABULARY,
        "attention.head_count": 24,
        "attention.head_count_kv": 2,
        "attention.key_length": 256,
        "attention.value_length": 256,
        "attention.layer_norm_rms_epsilon": 1e-6,
        "rope.freq_base": 1e7,
        "rope.dimension_count": 64,
        "rope.dimension_sections": np.array([11, 11, 10, 0], np.int32),
        "full_attention_interval": 4,
        "attention.compress_ratios": np.array(ratios, np.int32),
        "attention.indexer.head_count": 4,
        "attention.indexer.key_length": 128,
        "attention.indexer.top_k": 2048,
        "ssm.conv_kernel": 4,
        "ssm.state_size": 128,
        "ssm.inner_size": VALUES_WIDTH,
        "ssm.group_count": 16,
        "ssm.time_step_rank": 48,
        "expert_count": experts,
        "expert_used_count": EXPERTS_USED,
        "expert_feed_forward_length": EXPERT_WIDTH,
        "expert_shared_feed_forward_length": EXPERT_WIDTH,
        "hyper_connection.count": 4,
        "hyper_connection.low_rank": 320,
        "embedding_length_per_layer_input": TABLE_WIDTH,
        "ple.layers": np.array([1], np.int32),
        "ple.ngram_size": 3,
        "ple.heads_per_ngram": 8,
        "ple.conv_kernel": 4,
        "ple.eos_token_id": END_TOKEN,
        "ple.image_token_id": 248056,
        "ple.layer_multipliers": np.array(HASH_MULTIPLIERS, np.uint64),
        "ple.head_vocab_sizes": np.array(HEAD_SIZES, np.uint64),
        "ple.head_offsets": np.array(HEAD_OFFSETS, np.uint64),
    }
    return {
        "general.architecture": "qwen4exp",
        "general.name": "Synthetic Flash-Next",
        "tokenizer.ggml.model": "none",
        **{f"qwen4exp.{key}": value for key, value in keys.items()},
    }


def write_model(path: Path, layers: int, experts: int) -> list[TensorData]:
    return Weights(layers, experts).write(path, metadata(layers, experts))


def write_draft_head(path: Path, layers: int, experts: int) -> list[TensorData]:
    keys = {
        key: value for key, value in metadata(layers + 1, experts).items() if ".ple." not in key
    }
    ratios = np.array([0, 0, 0, 4] * (layers // 4) + [4], np.int32)
    keys |= {"qwen4exp.nextn_predict_layers": 1, "qwen4exp.attention.compress_ratios": ratios}
    return Weights(layers, experts, draft_head=True).write(path, keys)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("path", type=Path)
    parser.add_argument("--layers", type=int, default=48, help="a multiple of 4")
    parser.add_argument("--experts", type=int, default=512, help=f"at least {EXPERTS_USED}")
    parser.add_argument("--draft-head", action="store_true", help="write its MTP side file instead")
    arguments = parser.parse_args()
    if arguments.layers < 4 or arguments.layers % 4 or arguments.experts < EXPERTS_USED:
        parser.error(f"--layers must be a multiple of 4, and --experts at least {EXPERTS_USED}")

    write = write_draft_head if arguments.draft_head else write_model
    tensors = write(arguments.path, arguments.layers, arguments.experts)
    sizes = {each.name: each.nbytes / 1e9 for each in tensors if "token_embd" not in each.name}
    routed = sum(size for name, size in sizes.items() if "_exps" in name)
    dense = sum(sizes.values()) - routed
    read = dense + routed * EXPERTS_USED / arguments.experts
    print(f"experts {routed:.2f} GB, dense {dense:.2f} GB, read per token {read:.2f} GB")


if __name__ == "__main__":
    main()
