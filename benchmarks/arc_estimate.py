"""Counts the hot kernels' instructions on Intel's GPUs, and estimates speeds from the counts.

    python -m benchmarks.arc_estimate

The products choose a tensor type at run time, so they are compiled here with Q4_K alone. A count
is of the longest way through a kernel's main loop, in instructions of one lane.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.synth_everyday import MODELS, Weights
from engine_ext.devices.libraries import plugin_path
from installers import sycl
from installers.arc_check import ocloc
from installers.arc_check.images import KernelImage, images_of
from installers.arc_check.listing import longest_passes, read_listing
from installers.arc_check.rules import CHIPS

NATIVE = Path(__file__).resolve().parents[1] / "engine_ext" / "native"
FLAGS = (
    "-fsycl -fsycl-device-code-split=per_kernel -fno-sycl-instrument-device-code -std=c++20 -O2 -w "
    "-foffload-fp32-prec-div -foffload-fp32-prec-sqrt -fp-model=precise -ffp-contract=off -DNDEBUG "
    "-fno-strict-aliasing --no-default-config --gcc-toolchain=/usr --sysroot=/ -fPIC -shared"
)
HEAD, SPAN, PROMPT_TOKENS = 128, 64, 64  # a head's values; those with one scale; a tile's tokens
DPAS_CYCLES, DPAS_PRODUCTS = 16, 8 * 16  # of an f16 one; the second for each lane
# What is taken to be reached, of the bandwidth and of the engines' time. They are assumptions.
BANDWIDTH_SHARE, ENGINE_SHARE = 0.8, 0.6
LAUNCH_SECONDS, LAYER_LAUNCHES = 5e-6, 7


@dataclass(frozen=True)
class Card:
    chip: str
    cores: int
    hertz: float
    bandwidth: float

    @property
    def lane_cycles(self) -> float:
        """In a second. A core has 8 engines of 16 lanes."""
        return self.cores * 8 * 16 * self.hertz * ENGINE_SHARE


CARDS = {"B580": Card("bmg-g21", 20, 2.67e9, 456e9), "B70": Card("bmg-g31", 32, 2.8e9, 608e9)}


@dataclass(frozen=True)
class Counts:
    decode: float  # for each weight, with one token
    batch: float  # the same with 5 to 8
    prefill: float  # the same with 64
    decode_attention: float  # for each 8-bit key and its value, and up to 8 query heads
    prefill_attention: float  # for each key and query head


def q4_k_products() -> list[KernelImage]:
    with tempfile.TemporaryDirectory() as folder:
        native = Path(shutil.copytree(NATIVE, Path(folder, "native")))
        formats = native / "formats" / "formats.h"
        listed = re.sub(r"(using All =\s+List)<[^>]*>", r"\1<F32, Q4_K>", formats.read_text())
        formats.write_text(listed)
        script = native / "formats" / "make_codebooks.py"
        subprocess.run([sys.executable, script, native / "codebooks.h"], check=True)
        sources = [f"gpu/kernels/{each}_product.cpp" for each in ("decode", "prefill")]
        includes = ["-I.", "-Igpu/sycl", "-isystem", sycl.compiler().parents[1] / "include"]
        command = [sycl.compiler(), *FLAGS.split(), *includes, *sources, "-o", "products.so"]
        subprocess.run([*map(str, command)], cwd=native, check=True, capture_output=True)
        return images_of(native / "products.so")


def count(compiler: ocloc.Ocloc, images: list[KernelImage], chip: str) -> Counts:
    lanes, registers = (8, 256) if chip == "acm-g10" else (16, 128)
    tile = f"XeTile<Dpas<{lanes}>>"

    def listing(name: str) -> str:
        image = next(each for each in images if each.name == name)
        return compiler.listing(image.spirv, chip, image.options)

    def for_each_dpas(name: str) -> float:
        text = listing(name)
        dpas = read_listing(text).dpas
        return longest_passes(text, "dpas", dpas)[0] / dpas

    # A step of decode has two groups of 32 weights, and a stage of a prompt has four.
    decode = longest_passes(listing(f"Grf<{registers},DecodeProduct<NoTile>>"), "dp4a", 16)[0]
    batch = longest_passes(listing(f"DecodeProduct<{tile}>"), "dpas", 2)[0]
    group, stage = longest_passes(listing(f"PrefillProduct<{tile},Group<Lanes>>"), "dpas", 16)[:2]
    # In a step, 16 lanes take one span of 16 entries.
    span = longest_passes(listing(f"DecodeAttention<{tile},true>"), "dpas", 9)[0]
    dpas_a_key = 2 * HEAD / DPAS_PRODUCTS
    return Counts(
        decode / 64,
        batch / 64,
        (stage + 3 * group) / 128,
        span * HEAD / SPAN,
        for_each_dpas(f"FlashAttention<{tile},{HEAD}>") * dpas_a_key,
    )


def estimate(card: Card, counts: Counts, model: str, prompt: int) -> tuple[float, float]:
    """Prefill and decode of a dense model, from its products, its attention and its launches."""
    sizes, tensors = MODELS[model], Weights(MODELS[model]).tensors
    matrices = [each for each in tensors if len(each.shape) == 2 and each.name[0] != "t"]
    weights = sum(each.shape[0] * each.shape[1] for each in matrices)
    reading = sum(each.nbytes for each in matrices) / card.bandwidth / BANDWIDTH_SHARE
    launches = sizes.layers * LAYER_LAUNCHES * LAUNCH_SECONDS
    decode = max(reading, weights * counts.decode / card.lane_cycles) + launches

    layers = sum("attn_k.weight" in each.name for each in tensors)
    keys = layers * sizes.heads * sizes.head_dim / HEAD * prompt / 2
    on_the_tile = PROMPT_TOKENS * DPAS_CYCLES / DPAS_PRODUCTS
    body = weights - sizes.width * sizes.vocabulary
    cycles = body * max(counts.prefill, on_the_tile) / PROMPT_TOKENS
    return card.lane_cycles / (cycles + keys * counts.prefill_attention), 1 / decode


def main() -> None:
    if not ((compiler := ocloc.find()) and (plugin := plugin_path("sycl"))):
        sys.exit("This needs what `python3 start.py arc-check` installs: run that first.")
    images = q4_k_products() + images_of(Path(plugin))
    counts = {chip: count(compiler, images, chip) for chip in CHIPS}
    for chip, each in counts.items():
        print(chip, *(f"{name} {value:,.1f}" for name, value in vars(each).items()), sep=", ")
    for name, card in CARDS.items():
        for model in "8b", "27b":
            prefill, decode = estimate(card, counts[card.chip], model, 512)
            print(f"{name}, {model}: prefill of 512 {prefill:,.0f}, decode {decode:.0f}")


if __name__ == "__main__":
    main()
