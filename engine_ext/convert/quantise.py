"""Turns float32 rows into the bytes of a GGUF tensor type, rounding as llama.cpp does."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_BLOCK = 32


def _q8_0(values: Floats) -> NDArray[np.uint8]:
    blocks = values.reshape(-1, _BLOCK)
    scales = np.abs(_extremes(blocks) / np.float32(127))
    scaled = blocks * _reciprocal(scales)
    # Halves round away from zero. Adding 0.5 itself would also carry the float just below it up.
    scaled += np.copysign(np.nextafter(np.float32(0.5), np.float32(0)), scaled)
    return _with_scales(scales, scaled.astype(np.int8).view(np.uint8))


def _q4_0(values: Floats) -> NDArray[np.uint8]:
    blocks = values.reshape(-1, _BLOCK)
    scales = _extremes(blocks) / np.float32(-8)  # codes run from -8 to 7: the extreme takes -8
    codes = np.minimum((blocks * _reciprocal(scales) + np.float32(8.5)).astype(np.uint8), 15)
    return _with_scales(scales, codes[:, : _BLOCK // 2] | codes[:, _BLOCK // 2 :] << 4)


def _extremes(blocks: Floats) -> Floats:
    """Each block's value of the largest magnitude, as a column."""
    return np.take_along_axis(blocks, np.abs(blocks).argmax(axis=1, keepdims=True), axis=1)


def _reciprocal(scales: Floats) -> Floats:
    usable = np.abs(scales) >= np.finfo(np.float32).tiny
    result: Floats = np.divide(1, scales, out=np.zeros_like(scales), where=usable)
    return result


def _with_scales(scales: Floats, codes: NDArray[Any]) -> NDArray[np.uint8]:
    return np.concatenate([scales.astype("<f2").view(np.uint8), codes], axis=1)


ENCODERS: dict[str, Callable[[Floats], NDArray[Any]]] = {
    "F32": lambda values: values,
    "F16": lambda values: values.astype("<f2"),
    "Q8_0": _q8_0,
    "Q4_0": _q4_0,
}
