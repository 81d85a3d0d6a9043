"""The experts, layer by layer: the hue says where each lives, and the strength how hot it is."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from engine_ext import ExpertMap, Home
from ui.window.monitor import colours
from ui.window.monitor.cells import Cells, Floats, mix, rgb, strengths
from ui.window.monitor.legends import LegendEntry
from ui.window.translation import grouped, tr

_HOME_NAMES = {Home.VRAM: "in VRAM", Home.RAM: "in RAM", Home.DISK: tr("on disk")}
_COLDEST = 0.2  # of the full colour, so that an unused expert still shows its home
_HEIGHT = 216


def homes_key(experts: ExpertMap) -> list[LegendEntry]:
    counts = np.bincount(experts.homes.ravel(), minlength=len(Home))
    best = Home(experts.homes.min())
    homes = [
        LegendEntry(
            grouped(f"{counts[home]:,} {_HOME_NAMES[home]}"), colour=colours.of_home(home, best)
        )
        for home in Home
        if counts[home]
    ]
    return [*homes, LegendEntry(tr("fainter: used less often"), colour=homes[0].colour, shade=True)]


class ExpertCells(Cells):
    def __init__(self) -> None:
        super().__init__(tr("Where each expert lives, and how often it is picked"), pixels=12)
        self._by_heat = False
        self._layers: Sequence[int] = ()  # each row's
        self._numbers: NDArray[np.intp] = np.zeros((0, 0), np.intp)  # each cell's expert
        self._homes: NDArray[np.uint8] = np.zeros((0, 0), np.uint8)
        self._heat: Floats = np.zeros((0, 0), np.float32)

    def show_experts(self, experts: ExpertMap, *, by_heat: bool) -> None:
        self._by_heat, self._homes, self._heat = by_heat, experts.homes, experts.heat
        self._layers = experts.layers or range(len(experts.heat))
        self._numbers = np.broadcast_to(np.arange(self._heat.shape[1]), self._heat.shape)
        if by_heat:
            self._numbers = np.argsort(-self._heat, axis=1)
            self._homes = np.take_along_axis(self._homes, self._numbers, axis=1)
            self._heat = np.take_along_axis(self._heat, self._numbers, axis=1)
        self._reshape(self._heat.shape, min(16, max(3, _HEIGHT // max(1, len(self._heat)))))

    def _labels_width(self) -> int:
        return self.fontMetrics().horizontalAdvance(tr("layer {0}", 0)) + 10

    def _paint_labels(self, painter: QPainter, grid: QRectF) -> None:
        layers, experts = self._heat.shape
        side, right = QRectF(0, 0, grid.left() - 10, grid.height()), Qt.AlignmentFlag.AlignRight
        painter.drawText(side, right | Qt.AlignmentFlag.AlignTop, tr("layer {0}", self._layers[0]))
        if layers > 1:
            painter.drawText(side, right | Qt.AlignmentFlag.AlignBottom, str(self._layers[-1]))
        ends = (
            (tr("most used"), tr("least used"))
            if self._by_heat
            else (tr("expert 0"), str(experts - 1))
        )
        self._paint_ends(painter, grid, *ends)

    def _colours(self) -> Floats:
        best = Home(self._homes.min())
        full = np.array([rgb(colours.of_home(home, best)) for home in Home])
        shares = _COLDEST + (1 - _COLDEST) * strengths(self._heat)
        return mix("card", full.take(self._homes, axis=0), shares)

    def _words(self, row: int, column: int) -> str:
        home, heat = _HOME_NAMES[Home(self._homes[row, column])], self._heat[row, column]
        expert = tr("Layer {0}, expert {1}", self._layers[row], self._numbers[row, column])
        return tr("{0}: {1}, picked by {2} of recent tokens", expert, home, f"{heat:.1%}")
