"""Where one step's time goes: a cell for each layer and stage, the stronger the slower."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from app.monitoring.verdict import WAITS
from engine_ext import StepTimings
from ui.window import figures
from ui.window.monitor.cells import Cells, Floats, mix, rgb, strengths
from ui.window.monitor.legends import LegendEntry
from ui.window.monitor.terms import meaning
from ui.window.translation import tr


class HeatMap(Cells):
    def __init__(self, pixels: int) -> None:
        super().__init__(tr("Time of each stage in each layer"), pixels)
        self.stages: list[str] = []
        self.seconds = np.zeros((0, 0), np.float32)  # [stages, layers]

    def show_timings(self, timings: StepTimings | None, row_height: int, fill: int = 0) -> None:
        """Stages outside the layers have no row. The rows grow if `fill` pixels have room."""
        self.stages, self.seconds = [], np.zeros((0, 0), np.float32)
        if timings:
            layers = timings.seconds[:-1].T
            used = np.flatnonzero(layers.any(axis=1))
            self.stages, self.seconds = [timings.stages[n] for n in used], layers[used]
        self._reshape(self.seconds.shape, max(row_height, fill // max(1, len(self.stages))))

    def key(self) -> list[LegendEntry]:
        entries = [
            LegendEntry(tr("Quick"), colour="accent", shade=True),
            LegendEntry(tr("Slow"), colour="accent"),
        ]
        waits = any(stage in WAITS for stage in self.stages)
        return [*entries, LegendEntry(tr("Waiting"), colour="amber")] if waits else entries

    def _label_words(self, row: int) -> str:
        return meaning(self.stages[row])

    def _labels_width(self) -> int:
        return max(map(self.fontMetrics().horizontalAdvance, self.stages)) + 8

    def _paint_labels(self, painter: QPainter, grid: QRectF) -> None:
        height = grid.height() / len(self.stages)
        for place, stage in enumerate(self.stages):
            box = QRectF(0, place * height - 1, grid.left(), height)
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, stage)
        self._paint_ends(painter, grid, tr("layer {0}", 0), str(self.seconds.shape[1] - 1))

    def _colours(self) -> Floats:
        full = np.array([rgb("amber" if stage in WAITS else "accent") for stage in self.stages])
        return mix("soft", full[:, None], strengths(self.seconds))

    def _words(self, row: int, column: int) -> str:
        time = figures.milliseconds(float(self.seconds[row, column]))
        return tr("Layer {0}, {1}: {2}", column, self.stages[row], time)
