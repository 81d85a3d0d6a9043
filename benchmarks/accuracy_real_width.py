"""Compares Flash-Next's logits with llama.cpp's at the real widths, on random weights.

    python -m benchmarks.accuracy_real_width LLAMA_CPP_FOLDER [--device cpu --device sycl]

The model has 4 layers of 16 experts and the full-size n-gram table, and the prompt is long enough
for the indexer to leave out half of it. The measure is the RMS difference of one position's logits
as a share of their standard deviation, and its median over positions must be under 3%. Two faults,
made on Arclight's side only, must each break that limit, or else the check would prove nothing.
"""

import argparse
import struct
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import synth_flash_next as synth
from benchmarks.accuracy_llama_cpp import LlamaCpp
from benchmarks.synth_weights import IQ4_NL, random_weights
from engine_ext.config import EngineOptions
from engine_ext.load import load_engine
from engine_ext.weights.model_file import open_model

LIMIT = 0.03
TOKENS = 4096
STRIDE = 16  # the logits of every position would take 4 GB
DENSE = slice(0, 2048 // STRIDE)  # the indexer still takes every token
SPARSE = slice(3072 // STRIDE, None)
# Random attention is nearly uniform, so its output is small whichever tokens it sees. Longer
# queries make it as selective as a trained model's.
QUERY_GAIN = 4.5

Logits = NDArray[np.float32]


def table_rows(tokens: Sequence[int]) -> Iterator[int]:
    """The rows of the n-gram table that these tokens hash to, worked out apart from the engine."""
    first, second, third = synth.HASH_MULTIPLIERS
    previous = earlier = synth.END_TOKEN
    for token in tokens:
        pair = token * first ^ previous * second
        hashes = [pair] * 8 + [pair ^ earlier * third] * 8
        for value, size, offset in zip(hashes, synth.HEAD_SIZES, synth.HEAD_OFFSETS, strict=True):
            yield offset + value % size
        previous, earlier = token, token if token == synth.END_TOKEN else previous


def fill_table(path: Path, tokens: Sequence[int], *, shift: int = 0) -> None:
    """Give each row that the tokens read its own values or, with `shift`, another row's."""
    rows = sorted(set(table_rows(tokens)))
    rng = np.random.default_rng(1)
    data = random_weights(rng, IQ4_NL, len(rows) * synth.TABLE_WIDTH, 1)
    values = np.roll(np.frombuffer(data, np.uint8).reshape(len(rows), -1), shift, axis=0)
    start = open_model(path).tensors["per_layer_token_embd.weight"].offset
    with path.open("r+b", buffering=0) as file:
        for row, content in zip(rows, values, strict=True):
            file.seek(start + row * content.nbytes)
            file.write(content.tobytes())


def sharpen_attention(path: Path) -> None:
    norm = open_model(path).tensors["blk.3.attn_q_norm.weight"]
    with path.open("r+b") as file:
        file.seek(norm.offset)
        file.write(np.full(norm.shape, QUERY_GAIN, "<f4").tobytes())


def set_indexer_budget(path: Path, tokens: int) -> None:
    key = b"qwen4exp.attention.indexer.top_k"
    with path.open("r+b") as file:
        file.seek(file.read(1 << 16).index(key) + len(key) + 4)  # past the value's type
        file.write(struct.pack("<I", tokens))


def our_logits(path: Path, tokens: Sequence[int], device: str) -> Logits:
    rows = []
    with load_engine(path, EngineOptions(device=device, context=TOKENS)) as engine:
        feeder = engine.feeder()
        for step in feeder.feed(np.array(tokens)):
            start = len(feeder) - step.tokens
            wanted = [at for at in range(step.tokens) if (start + at + 1) % STRIDE == 0]
            rows += [feeder.top_logits(step, range(at, at + 1), None).values[0] for at in wanted]
    return np.stack(rows)


def report(label: str, ours: Logits, theirs: Logits, *, must_match: bool = True) -> bool:
    shares = np.sqrt(np.mean((ours - theirs) ** 2, axis=1)) / theirs.std(axis=1)
    median = float(np.median(shares))
    passed = median < LIMIT if must_match else median >= LIMIT
    wanted = f"{'under' if must_match else 'over'} {LIMIT:.0%}"
    print(
        f"{label:44} median {median:6.2%}, worst {shares.max():6.2%}; must be {wanted}: "
        f"{'ok' if passed else 'FAILED'}",
        flush=True,
    )
    return passed


def check(path: Path, tokens: Sequence[int], theirs: Logits, device: str) -> bool:
    ours = our_logits(path, tokens, device)
    results = [
        report(f"{device}: tokens 1 to 2,048", ours[DENSE], theirs[DENSE]),
        report(f"{device}: tokens 3,073 to {TOKENS:,}", ours[SPARSE], theirs[SPARSE]),
    ]

    set_indexer_budget(path, TOKENS)
    ours = our_logits(path, tokens, device)
    set_indexer_budget(path, 2048)
    label = f"{device}: the same, with the indexer off"
    results.append(report(label, ours[SPARSE], theirs[SPARSE], must_match=False))

    fill_table(path, tokens, shift=1)
    ours = our_logits(path, tokens[:256], device)
    fill_table(path, tokens)
    label = f"{device}: tokens 1 to 256, wrong n-gram rows"
    results.append(report(label, ours, theirs[: len(ours)], must_match=False))
    return all(results)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("llama_cpp", type=Path, help="llama.cpp's source, built in build/")
    parser.add_argument("--device", action="append", help="may be repeated; default: cpu")
    arguments = parser.parse_args()

    tokens = np.random.default_rng(0).integers(0, synth.END_TOKEN, TOKENS).tolist()
    for position in 100, 700, 701, 3500:
        tokens[position] = synth.END_TOKEN
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.gguf")
        synth.write_model(path, layers=4, experts=16)
        sharpen_attention(path)
        fill_table(path, tokens)
        theirs = LlamaCpp(arguments.llama_cpp, Path(scratch)).logits(path, tokens, STRIDE)
        results = [check(path, tokens, theirs, device) for device in arguments.device or ["cpu"]]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
