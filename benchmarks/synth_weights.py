"""Random tensors of any type, for the files that stand in for real models in benchmarks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine_ext.weights.metadata import Value
from engine_ext.weights.writer import Piece, TensorData, write_gguf

POOL_BYTES = 16 << 20
ROUTER_SKEW = 0.13

Shape = tuple[int, ...]  # fastest axis first


@dataclass(frozen=True)
class Kind:
    """A tensor type, with what it takes to give random blocks a chosen scale."""

    id: int
    block_values: int
    block_bytes: int
    scale_at: int = 0  # the byte offset of the block's f16 scale
    minimum: float = 0  # the f16 after it, in scales, that centres the weights on zero

    def nbytes(self, values: int) -> int:
        return values // self.block_values * self.block_bytes


F32, F16, BF16 = Kind(0, 1, 4), Kind(1, 1, 2), Kind(30, 1, 2)
Q2_0, Q4_0 = Kind(42, 64, 18), Kind(2, 32, 18)
Q5_0, Q8_0, MXFP4 = Kind(6, 32, 22), Kind(8, 32, 34), Kind(39, 32, 17)
Q4_K, Q5_K = Kind(12, 256, 144, minimum=7.5), Kind(13, 256, 176, minimum=15.5)
Q6_K = Kind(14, 256, 210, scale_at=208)
IQ1_M, IQ2_XXS, IQ2_S = Kind(29, 256, 56), Kind(16, 256, 66), Kind(22, 256, 82)
IQ4_NL, IQ4_XS = Kind(20, 32, 18), Kind(23, 256, 136)


def random_weights(rng: np.random.Generator, kind: Kind, count: int, deviation: float) -> bytes:
    """`count` weights of one type, with about the given standard deviation."""
    if kind.block_values == 1:
        return _floats(kind, rng.standard_normal(count, np.float32) * np.float32(deviation))
    blocks = rng.integers(0, 256, (count // kind.block_values, kind.block_bytes), np.uint8)
    if kind is Q2_0:  # its levels are -1, 0, 1 and 2, so scales of both signs centre it
        _set_f16(blocks, 0, rng.choice([-1, 1], len(blocks)) * deviation / math.sqrt(1.5))
        return blocks.tobytes()
    if kind is MXFP4:  # its scale is a power of two, and its levels' deviation about 3
        blocks[:, 0] = 127 + round(math.log2(deviation / 3))
        return blocks.tobytes()
    sample = blocks[:64].copy()
    _set_scale(sample, kind, 1)
    unit = gguf.dequantize(sample, gguf.GGMLQuantizationType(kind.id)).std()
    _set_scale(blocks, kind, deviation / unit)
    return blocks.tobytes()


def _set_scale(blocks: NDArray[np.uint8], kind: Kind, scale: float) -> None:
    if kind is IQ1_M:  # its scale is spread over the top nibbles of the last four words
        bits = int(np.float16(scale).view(np.uint16))
        nibbles = np.array([bits >> shift & 15 for shift in (0, 4, 8, 12)], np.uint8)
        blocks[:, 49::2] = blocks[:, 49::2] & 15 | nibbles << 4
        return
    _set_f16(blocks, kind.scale_at, scale)
    if kind.minimum:
        _set_f16(blocks, kind.scale_at + 2, scale * kind.minimum)


def _set_f16(blocks: NDArray[np.uint8], offset: int, values: ArrayLike) -> None:
    blocks[:, offset : offset + 2] = np.asarray(values, "<f2").reshape(-1, 1).view(np.uint8)


def _floats(kind: Kind, values: ArrayLike) -> bytes:
    floats = np.asarray(values, "<f4")
    if kind is BF16:
        return np.asarray(floats.view("<u4") >> 16, "<u2").tobytes()
    return floats.astype("<f4" if kind is F32 else "<f2").tobytes()


class RandomTensors:
    """A model's tensors, in the order of the file. Large ones are made as they are written."""

    def __init__(self) -> None:
        self.tensors: list[TensorData] = []
        self._rng = np.random.default_rng(0)
        self._prefix = ""

    def write(self, path: Path, keys: dict[str, Value]) -> list[TensorData]:
        path.unlink(missing_ok=True)  # the disk may not hold two
        write_gguf(path, keys, self.tensors, durable=False)
        return self.tensors

    def _router(self, kind: Kind, width: int, experts: int, *, shared_gate: bool = True) -> None:
        gains = np.exp(ROUTER_SKEW * self._rng.standard_normal((experts, 1)))
        router = gains * self._rng.standard_normal((experts, width)) / width**0.5
        self._given("ffn_gate_inp", kind, (width, experts), router)
        if shared_gate:
            self._random("ffn_gate_inp_shexp", kind, (width,))

    def _random(self, name: str, kind: Kind, shape: Shape, deviation: float = 0) -> None:
        """The bytes repeat a random pool, so that gigabytes are quick to write."""

        def pieces() -> Iterator[Piece]:
            nbytes = kind.nbytes(math.prod(shape))
            count = min(nbytes, POOL_BYTES) // kind.block_bytes * kind.block_values
            pool = random_weights(self._rng, kind, count, deviation or shape[0] ** -0.5)
            for done in range(0, nbytes, len(pool)):
                yield pool[: nbytes - done]

        self._add(name, kind, shape, pieces())

    def _given(self, name: str, kind: Kind, shape: Shape, values: ArrayLike) -> None:
        self._add(name, kind, shape, iter([_floats(kind, np.broadcast_to(values, shape[::-1]))]))

    def _add(self, name: str, kind: Kind, shape: Shape, pieces: Iterator[Piece]) -> None:
        is_whole = name in ("ssm_a", "ssm_d") or name.endswith((".bias", ".scale"))
        name = self._prefix + (name if is_whole else f"{name}.weight")
        self.tensors.append(TensorData(name, kind.id, shape, kind.nbytes(math.prod(shape)), pieces))
