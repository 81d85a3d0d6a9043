"""The bias and the scales that a file gives beside a matrix, as a value for each packed row."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from engine_ext.graph.storage import Constant, Panels, Run
from engine_ext.weights.header import TensorInfo
from engine_ext.weights.reading import TensorReader


def bias_of(panels: Panels) -> Constant | None:
    return _for_each_row(panels, lambda run: run.bias, 0)


def row_scales_of(panels: Panels) -> Constant | None:
    return _for_each_row(panels, lambda run: run.scale, 1)


def scales_fit(run: Run) -> bool:
    """Whether the run has no scales, or one for each expert's matrix, or one for each row."""
    experts, rows = _shape(run)
    return run.scale is None or math.prod(run.scale.shape) in (experts, experts * rows)


def _shape(run: Run) -> tuple[int, int]:
    return math.prod(run.tensor.shape[2:]), math.prod(run.tensor.shape[1:2])


def _for_each_row(
    panels: Panels, tensor_of: Callable[[Run], TensorInfo | None], neutral: float
) -> Constant | None:
    """[experts, rows], unless no run has such a tensor."""
    experts, _ = _shape(panels.runs[0])

    def part(reader: TensorReader, run: Run) -> NDArray[np.float32]:
        tensor = tensor_of(run)
        values = reader.floats(tensor).reshape(experts, -1) if tensor else np.float32(neutral)
        return np.broadcast_to(values, _shape(run))[:, run.first : run.first + run.count]

    def make(reader: TensorReader) -> NDArray[np.float32]:
        return np.hstack([part(reader, run) for run in panels.runs])

    return Constant(4 * experts * panels.rows, make) if any(map(tensor_of, panels.runs)) else None
