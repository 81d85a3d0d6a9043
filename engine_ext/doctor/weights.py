"""Writes model files with random weights."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine_ext.doctor.specimens import Shapes, Specimen
from engine_ext.weights.formats import Format, format_named
from engine_ext.weights.metadata import Value
from engine_ext.weights.model_file import ModelFile, open_model
from engine_ext.weights.reading import dequantize
from engine_ext.weights.writer import Piece, TensorData, write_gguf

_POOL_BLOCKS = 1 << 15


def write_specimen(specimen: Specimen, path: Path) -> ModelFile:
    """The same file every time. Its vocabulary is as large as the specimen is wide."""
    shapes: dict[str, tuple[int, ...]] = {"token_embd": (specimen.width, specimen.width)}
    for layer in range(specimen.layers):
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in specimen.shapes.items()}
    settings = {f"specimen.{key}": value for key, value in specimen.settings().items()}
    metadata = {"general.architecture": "specimen", **settings}
    write_random_model(path, metadata, shapes, specimen.format, specimen.width)
    return open_model(path)


def write_random_model(
    path: Path, metadata: Mapping[str, Value], shapes: Shapes, format_name: str, width: int
) -> None:
    """Each matrix is made as it is written, so a large file needs little memory."""
    random, format = np.random.default_rng(0), format_named(format_name)
    pool = _random_blocks(format, width, random) if format.quantised else None

    def pieces(count: int, columns: int) -> Iterator[Piece]:
        if pool is None:
            yield from _random_floats(format, count, columns, random)
        else:
            yield pool[random.integers(0, len(pool), count // format.block_values)]

    def tensor(name: str, shape: tuple[int, ...]) -> TensorData:
        if (plain := _plain_values(name, shape, random)) is not None:
            floats = plain.astype("<f4")
            return TensorData(name, format_named("F32").id, shape, floats.nbytes, [floats])
        count = math.prod(shape)
        return TensorData(name, format.id, shape, format.row_bytes(count), pieces(count, shape[0]))

    write_gguf(path, metadata, [tensor(*each) for each in shapes.items()], durable=False)


def _plain_values(
    name: str, shape: tuple[int, ...], random: np.random.Generator
) -> NDArray[np.float64] | None:
    """The tensors that are F32 whatever the specimen's format is."""
    count = math.prod(shape)
    # These two are exact in half precision, so every path computes the same routing.
    if name == "token_embd":
        return random.integers(-7, 8, count) / 4
    if "ffn_gate_inp" in name:
        return random.integers(-100, 101, count) / 1024
    if name.endswith("ssm_a"):
        return -random.uniform(0.02, 0.5, count)
    return random.uniform(0.5, 1.5, count) if len(shape) == 1 or "conv1d" in name else None


def _random_floats(
    format: Format, count: int, columns: int, random: np.random.Generator
) -> Iterator[Piece]:
    values = random.standard_normal(count, np.float32) / np.float32(math.sqrt(columns))
    if format.name == "BF16":
        yield (values.view("<u4") >> 16).astype("<u2")
    elif format.name == "F8_E4M3":
        halves = (values / 256).astype("<f2").view("<u2")
        yield (halves >> 8 & 0x80 | halves >> 7 & 0x7F).astype(np.uint8)
    else:
        yield values.astype("<f2" if format.name == "F16" else "<f4")


def _random_blocks(format: Format, columns: int, random: np.random.Generator) -> NDArray[np.uint8]:
    """Those among random bytes that make weights of a real model's size, in any format."""
    blocks = random.integers(0, 256, (_POOL_BLOCKS, format.block_bytes), np.uint8)
    if format.name == "NVFP4":  # too few blocks would have four small scales
        blocks[:, :4] &= 15
    values = dequantize(format, blocks.ravel()).reshape(len(blocks), -1)
    with np.errstate(all="ignore"):
        size = np.sqrt(columns * np.mean(values**2, axis=1))
    return np.asarray(blocks[(size > 0.4) & (size < 1.6)])
