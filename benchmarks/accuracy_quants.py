"""Compares how far Arclight and llama.cpp stray from an F16 model when they run it quantised.

    python -m benchmarks.accuracy_quants LLAMA_CPP_FOLDER MODEL-F16.gguf [--device sycl]

llama-quantize makes the quantised files. Each engine's mean KL divergence is taken from its own
F16 logits, over the whole vocabulary, and Arclight's may be at most 1.1 times llama.cpp's.
"""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.accuracy_llama_cpp import LlamaCpp
from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.events import Sampled
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.request import Request
from engine_ext.text.tokenizer import Tokenizer
from engine_ext.weights.model_file import open_model

MAX_RATIO = 1.1
PROSE = Path(__file__).parents[1] / "tests" / "fixtures" / "prose.txt"
QUESTION = "Why is the sky blue? Answer in one sentence."

Logits = NDArray[np.float32]


def mean_kl(reference: Logits, other: Logits) -> float:
    def log_softmax(logits: Logits) -> NDArray[np.float64]:
        shifted = logits.astype(np.float64) - logits.max(axis=1, keepdims=True)
        return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))

    log_p, log_q = log_softmax(reference), log_softmax(other)
    return float((np.exp(log_p) * (log_p - log_q)).sum(axis=1).mean())


def run(path: Path, tokens: Sequence[int], device: str, ask: bool = True) -> tuple[Logits, str]:
    """Arclight's logits for the tokens, and its greedy answer to the question."""
    with load_engine(path, EngineOptions(device=device, context=len(tokens) + 256)) as engine:
        logits = all_logits(engine, list(tokens))
        prompt = engine.template.encode([{"role": "user", "content": QUESTION}]).tokens
        sampling, end_ids = SamplingParams(temperature=0, max_tokens=48), engine.template.end_ids
        events = engine.generate(Request(prompt, sampling, end_ids=end_ids)) if ask else ()
        answer = [each.token for each in events if isinstance(each, Sampled)]
        return logits, engine.tokenizer.decode(answer)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("llama_cpp", type=Path, help="llama.cpp's source, built in build/")
    parser.add_argument("model", type=Path, help="an F16 model")
    parser.add_argument("--quant", action="append", help="may be repeated; default: Q4_K_M, IQ4_XS")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--keep", type=Path, help="a folder to keep and reuse the files in")
    arguments = parser.parse_args()

    model = arguments.model
    tokens = Tokenizer(open_model(model).metadata).encode(PROSE.read_text("utf-8"))
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        llama_cpp = LlamaCpp(arguments.llama_cpp, Path(scratch))
        our_f16, _ = run(model, tokens, arguments.device, ask=False)
        their_f16 = llama_cpp.logits(model, tokens)
        print(
            f"{len(tokens)} tokens; KL between the engines in F16 {mean_kl(their_f16, our_f16):.6f}"
        )
        for quant in arguments.quant or ["Q4_K_M", "IQ4_XS"]:
            path = Path(
                arguments.keep or scratch, f"{model.stem.removesuffix('-F16')}-{quant}.gguf"
            )
            if not path.exists():
                llama_cpp.quantise(model, path, quant)
            logits, answer = run(path, tokens, arguments.device)
            ours = mean_kl(our_f16, logits)
            theirs = mean_kl(their_f16, llama_cpp.logits(path, tokens))
            good = ours <= MAX_RATIO * theirs
            passed &= good
            print(
                f"{quant}: KL from F16 {ours:.4f}, llama.cpp {theirs:.4f}, "
                f"ratio {ours / theirs:.2f}: {'ok' if good else 'FAILED'}\n    {answer!r}",
                flush=True,
            )
    sys.exit(not passed)


if __name__ == "__main__":
    main()
