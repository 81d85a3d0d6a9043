"""Measure the picture encoder. Times include reading the weights and scaling the picture.

    python -m benchmarks.pictures tiles path/to/llama-mtmd-cli SMOLVLM.gguf
    python -m benchmarks.pictures tower FOLDER

`tiles` runs SmolVLM's encoder and llama.cpp's in turn, on the same projector and picture. `tower`
writes a projector of Flash-Next's size with random weights into FOLDER (0.9 GB), and gives the time
and the peak RAM of a process that encodes a screenshot with it.
"""

import argparse
import io
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from PIL import Image, ImageDraw

from benchmarks.synth_weights import BF16, F32, Kind, random_weights
from engine_ext._native import Cancel
from engine_ext.config import DETAILS, EngineOptions
from engine_ext.models.encoders.encoder import EncoderWeights, ImageLayout, VisionEncoder
from engine_ext.models.encoders.qwen3vl import Qwen3Vl
from engine_ext.vision import encoding
from engine_ext.vision.image import ImageData, open_image
from engine_ext.vision.projector import find_encoder
from engine_ext.weights.metadata import Value
from engine_ext.weights.model_file import open_model
from engine_ext.weights.writer import TensorData, write_gguf

WIDTH, HIDDEN, OUTPUT = 1152, 4304, 2560


def screenshot(width: int, height: int) -> ImageData:
    image, file = Image.new("RGB", (width, height), "white"), io.BytesIO()
    for line in range(0, height, 24):
        ImageDraw.Draw(image).text(
            (8, line), f"Line {line} of a page. " * 12, "black", font_size=18
        )
    image.save(file, "PNG")
    return open_image(file.getvalue())


def encode(
    encoder: VisionEncoder, picture: ImageData, tokens: int, options: EngineOptions
) -> tuple[ImageLayout, float]:
    started, layout = time.perf_counter(), encoding.layout_of(encoder, picture, tokens)
    list(encoding.encode(encoder, picture, layout, options, Cancel()))
    return layout, time.perf_counter() - started


def compare_tiles(args: argparse.Namespace, options: EngineOptions) -> None:
    encoder, picture = find_encoder(open_model(args.model)), screenshot(2048, 512)
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "picture.png")).write_bytes(picture.data)
        command = [args.llama_mtmd_cli, "-m", args.model, "--mmproj", encoder.model.file.path]
        command += ["--image", path, "-p", "Hello", "-n", 1, "-t", options.threads]
        for _ in range(args.rounds):
            layout, seconds = encode(encoder, picture, DETAILS["full"], options)
            ours.append(seconds / len(layout.spans))
            log = subprocess.run([*map(str, command)], capture_output=True, text=True, check=True)
            times = re.findall(
                r"(?:encoding done|slice encoded) in (\d+) ms", log.stdout + log.stderr
            )
            if len(times) != len(layout.spans):
                sys.exit(f"llama.cpp reported {len(times)} tiles, not {len(layout.spans)}.")
            theirs.append(statistics.mean(map(int, times)) / 1000)
    we, they = statistics.median(ours), statistics.median(theirs)
    print(f"Seconds a tile: {we:.3f}, llama.cpp {they:.3f}, ratio {they / we:.2f}")


def write_encoder(path: Path, layers: int) -> None:
    rng, tensors = np.random.default_rng(0), []

    def add(name: str, kind: Kind, *shape: int, deviation: float = 0) -> None:
        def pieces() -> Iterator[bytes]:
            yield random_weights(rng, kind, count, deviation or math.prod(shape[:-1]) ** -0.5)

        count = math.prod(shape)
        tensors.append(TensorData(name, kind.id, shape, kind.nbytes(count), pieces()))

    def biased(name: str, kind: Kind, *shape: int) -> None:
        add(f"{name}.weight", kind, *shape)
        add(f"{name}.bias", F32, shape[-1], deviation=0.02)

    biased("v.patch_embd", F32, 16, 16, 3, WIDTH)
    add("v.patch_embd.weight.1", F32, 16, 16, 3, WIDTH)
    add("v.position_embd.weight", F32, WIDTH, 48 * 48)
    for block in (f"v.blk.{layer}" for layer in range(layers)):
        biased(f"{block}.ln1", F32, WIDTH)
        biased(f"{block}.attn_qkv", BF16, WIDTH, 3 * WIDTH)
        biased(f"{block}.attn_out", BF16, WIDTH, WIDTH)
        biased(f"{block}.ln2", F32, WIDTH)
        biased(f"{block}.ffn_up", BF16, WIDTH, HIDDEN)
        biased(f"{block}.ffn_down", BF16, HIDDEN, WIDTH)
    biased("v.post_ln", F32, WIDTH)
    biased("mm.0", BF16, 4 * WIDTH, 4 * WIDTH)
    biased("mm.2", BF16, 4 * WIDTH, OUTPUT)
    half = np.full(3, 0.5, np.float32)
    vision: dict[str, Value] = {
        "block_count": layers,
        "embedding_length": WIDTH,
        "feed_forward_length": HIDDEN,
        "projection_dim": OUTPUT,
        "attention.head_count": 16,
        "attention.layer_norm_epsilon": 1e-6,
        "image_size": 768,
        "patch_size": 16,
        "spatial_merge_size": 2,
        "image_mean": half,
        "image_std": half,
    }
    keys: dict[str, Value] = {
        "general.architecture": "clip",
        "clip.projector_type": "qwen3vl_merger",
        "clip.has_vision_encoder": True,
        "clip.use_gelu": True,
    }
    write_gguf(path, keys | {f"clip.vision.{key}": each for key, each in vision.items()}, tensors)


def encoder_row(path: Path, size: list[int], tokens: int, options: EngineOptions) -> str:
    encoder = Qwen3Vl(EncoderWeights(open_model(path)))
    layout, seconds = encode(encoder, screenshot(*size), tokens, options)
    return f"| {tokens:,} | {layout.tokens:,} | {seconds:.1f} | {peak_ram() / 1e6:,.0f} |"


def peak_ram() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    status = Path(f"/proc/{psutil.Process().pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) << 10


def measure_encoder(args: argparse.Namespace, options: EngineOptions) -> None:
    path = args.folder / f"mmproj-synthetic-{args.layers}-layers.gguf"
    if not path.exists():
        write_encoder(path, args.layers)
    print("| Cap | Tokens | Seconds | Peak RAM (MB) |\n|--:|--:|--:|--:|")
    for tokens in args.caps:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # for a peak of its own
            print(
                process.submit(encoder_row, path, args.size, tokens, options).result(), flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--cpu-isa", default="auto")
    commands = parser.add_subparsers(required=True)
    tiles, encoder = commands.add_parser("tiles"), commands.add_parser("tower")
    tiles.add_argument("llama_mtmd_cli", type=Path)
    tiles.add_argument("model", type=Path)
    tiles.add_argument("--rounds", type=int, default=3)
    tiles.set_defaults(run=compare_tiles)
    encoder.add_argument("folder", type=Path)
    encoder.add_argument("--caps", type=int, nargs="*", default=list(DETAILS.values()))
    encoder.add_argument("--size", type=int, nargs=2, default=[1920, 1080])
    encoder.add_argument("--layers", type=int, default=27)
    encoder.set_defaults(run=measure_encoder)
    args = parser.parse_args()
    args.run(args, EngineOptions(threads=args.threads, cpu_isa=args.cpu_isa))


if __name__ == "__main__":
    main()
