"""Compares the tokenizer with its makers' own on random hard text, in the real vocabularies.

    python -m benchmarks.accuracy_hard_text LLAMA_CPP_FOLDER

Needs tiktoken, which fetches its vocabularies, mistral-common and transformers. A ranked
vocabulary is given the merges that transformers' conversion gives it, as in a published file.
"""

import argparse
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module, resources
from pathlib import Path

from engine_ext.text.tokenizer import Tokenizer
from engine_ext.weights.metadata import Metadata
from engine_ext.weights.model_file import open_model

TEXTS = 5000
WORDS = """the The THE camelCase HTTPServer ǅungla naïve Straße İstanbul it's WE'LL 'Ve
Привет ελληνικά 東京タワー 中文，标点。 한국어 हिन्दी ภาษาไทย العَرَبِيَّة עִבְרִית
1 22 333 4444 3.14159 ½ ٣٤٥ Ⅷ 😀 👩\u200d👩\u200d👧 🇩🇪
... !? // /path/to <div> </td> ▁ _ `` {"a": """
PIECES = [
    *WORDS.split(),
    *(" ", " ", "  ", " " * 40, "\t", "\n", "\n\n", "\r\n", " \n ", "\n" * 35, "\xa0", "\u3000"),
    *("e\u0301", "\u200b", "\ufeff", "\x00", "\x1c", "\x85", "\ufffd", "\U0010fffd"),
]

Reference = tuple[str, Metadata, Callable[[str], list[int]]]


def from_ranks(ranks: dict[bytes, int], family: str, first: int = 0) -> Metadata:
    symbols = import_module("transformers.convert_slow_tokenizer").bytes_to_unicode()
    ids = {"".join(symbols[byte] for byte in token): rank for token, rank in ranks.items()}
    tokens = sorted(ids, key=ids.__getitem__)
    merges = []
    for token in tokens:
        cuts = [(token[:at], token[at:]) for at in range(1, len(token))]
        merges += sorted((ids[a], ids[b], f"{a} {b}") for a, b in cuts if a in ids and b in ids)
    keys: dict[str, str | list[str]] = {
        "model": "gpt2",
        "pre": family,
        "tokens": [*(f"[PAD{index}]" for index in range(first)), *tokens],
        "merges": [merge for *_, merge in merges],
    }
    return Metadata({f"tokenizer.ggml.{key}": value for key, value in keys.items()})


def references(llama_cpp: Path) -> Iterator[Reference]:
    for name, family in ("o200k_base", "gpt-4o"), ("cl100k_base", "dbrx"):
        encoding = import_module("tiktoken").get_encoding(name)
        yield name, from_ranks(encoding._mergeable_ranks, family), encoding.encode_ordinary

    reader = import_module("mistral_common.tokens.tokenizers.tekken").Tekkenizer
    tekken = reader.from_file(str(resources.files("mistral_common") / "data/tekken_240911.json"))
    metadata = from_ranks(tekken._model._mergeable_ranks, "tekken", tekken.num_special_tokens)
    yield "tekken", metadata, partial(tekken.encode, bos=False, eos=False)

    metadata = open_model(llama_cpp / "models" / "ggml-vocab-gemma-4.gguf").metadata
    gemma = import_module("transformers").GemmaTokenizer(
        {token: index for index, token in enumerate(metadata.strings("tokenizer.ggml.tokens"))},
        [tuple(each.split(" ")) for each in metadata.strings("tokenizer.ggml.merges")],
    )
    yield "gemma-4", metadata, partial(gemma.encode, add_special_tokens=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("llama_cpp", type=Path, help="llama.cpp's source folder")
    pick, failed = random.Random(0), False
    texts = ["".join(pick.choices(PIECES, k=pick.randint(1, 30))) for _ in range(TEXTS)]
    for name, metadata, encode in references(parser.parse_args().llama_cpp):
        tokenizer = Tokenizer(metadata)
        wrong = [text for text in texts if tokenizer.encode(text) != encode(text)]
        print(
            f"{name:12} {TEXTS - len(wrong):,} of {TEXTS:,}", *map(repr, sorted(wrong, key=len)[:3])
        )
        failed |= bool(wrong)
    sys.exit(failed)


if __name__ == "__main__":
    main()
