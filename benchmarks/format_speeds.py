"""How fast a device multiplies by weights of each tensor type, apart from any model.

    python benchmarks/format_speeds.py [--device cpu] [--threads 2] [--cpu-isa avx2] [TYPE ...]

Windows stream more weights than any cache holds, and give GB/s of the type's size in the file.
A prompt gives billions of multiply-adds a second. Each figure is the best of several runs.
"""

import argparse

import numpy as np

from engine_ext import _native
from engine_ext.config import EngineOptions
from engine_ext.devices import open_device
from engine_ext.devices.arena import Arena
from engine_ext.devices.profiler import seconds_of
from engine_ext.graph import ops
from engine_ext.graph.graph import Node, Segment
from engine_ext.graph.layout import lay_out
from engine_ext.graph.storage import Address, Port
from engine_ext.weights.formats import FORMATS, PANEL_ROWS, Format, format_named

COLUMNS = 2560
PROMPT_TOKENS, PROMPT_ROWS = 256, 2560


def seconds_for(device: _native.Device, format: Format, rows: int, tokens: int, runs: int) -> float:
    random = np.random.default_rng(0)
    # No byte is below 32 or above 63, so every float among them is finite and normal. Products of
    # integers take the same time whatever the codes are.
    stored = random.integers(32, 64, (PANEL_ROWS, format.row_bytes(COLUMNS)), np.uint8)
    panel = np.empty(format.panel_bytes(PANEL_ROWS, COLUMNS), np.uint8)
    _native.pack(format.id, COLUMNS, stored, panel)

    panels = Port(format.panel_bytes(rows, COLUMNS))
    x, out = (ops.Rows(Address(Port(4 * tokens * n), 0), n, n) for n in (COLUMNS, rows))
    groups = Port(tokens * COLUMNS // 32 * _native.INT8_GROUP_BYTES)
    matrix = ops.Matrix(panels, format.id, rows, COLUMNS)  # type: ignore[arg-type]
    work = [ops.Quantize(x, groups), ops.Matmul(x, groups, matrix, None, 1, False, out)]
    segment = Segment(tokens, [Node(op, None, "product") for op in work])

    arena = Arena(device, lay_out([segment], []))
    arena.write(x.data, random.standard_normal((tokens, COLUMNS), np.float32))
    arena.write(panels, np.tile(panel, rows // PANEL_ROWS))
    bound = arena.bind(segment, "decode" if tokens <= _native.MAX_DECODE_TOKENS else "prefill")
    return min(seconds_of(bound, tokens) for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("types", nargs="*", type=format_named, metavar="TYPE")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--cpu-isa", default="auto")
    parser.add_argument("--mib", type=int, default=256, help="of weights, for a window")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    options = EngineOptions(device=args.device, threads=args.threads, cpu_isa=args.cpu_isa)
    _, device = open_device(options)

    print("| Type | 1 token, GB/s | 4 tokens, GB/s | 8 tokens, GB/s | Prompt, G products/s |")
    print("|---|--:|--:|--:|--:|")
    for format in args.types or FORMATS.values():
        rows = (args.mib << 20) // format.row_bytes(COLUMNS) // PANEL_ROWS * PANEL_ROWS
        gigabytes = rows * format.row_bytes(COLUMNS) / 1e9
        speeds = [
            gigabytes / seconds_for(device, format, rows, tokens, args.runs) for tokens in (1, 4, 8)
        ]
        products = PROMPT_TOKENS * PROMPT_ROWS * COLUMNS / 1e9
        prompt = products / seconds_for(device, format, PROMPT_ROWS, PROMPT_TOKENS, args.runs)
        cells = [format.name, *(f"{each:.1f}" for each in speeds), f"{prompt:.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
