"""Runs llama.cpp's vocabulary cases through the tokenizer, and times opening each vocabulary.

python -m benchmarks.accuracy_vocabularies LLAMA_CPP_FOLDER
"""

import argparse
import sys
import time
from pathlib import Path

from engine_ext.text.tokenizer import Tokenizer
from engine_ext.weights.model_file import open_model

VOCABULARIES = [
    "gpt-2",
    "refact",
    "starcoder",
    "mpt",
    "command-r",
    "llama-bpe",
    "qwen2",
    "qwen35",
    "llama-spm",
    "phi-3",
    "gemma-4",
]


def check(path: Path) -> bool:
    started = time.perf_counter()
    metadata = open_model(path).metadata
    opened = time.perf_counter()
    tokenizer = Tokenizer(metadata)
    built = time.perf_counter()

    between = "\n__ggml_vocab_test__\n"
    texts = Path(f"{path}.inp").read_bytes().decode().removesuffix(between).split(between)
    lines = Path(f"{path}.out").read_text().splitlines()
    cases = [(text, list(map(int, line.split()))) for text, line in zip(texts, lines, strict=True)]
    wrong = [text for text, ids in cases if tokenizer.encode(text) != ids]
    print(
        f"{path.name:26} {len(cases) - len(wrong)} of {len(cases)} cases; "
        f"{len(metadata.strings('tokenizer.ggml.tokens')):7,} tokens, "
        f"header {opened - started:.3f} s, tokenizer {built - opened:.2f} s"
    )
    for text in wrong:
        print(f"    wrong ids for {text!r}")
    return not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("llama_cpp", type=Path, help="llama.cpp's source folder")
    folder = parser.parse_args().llama_cpp / "models"
    results = [check(folder / f"ggml-vocab-{name}.gguf") for name in VOCABULARIES]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
