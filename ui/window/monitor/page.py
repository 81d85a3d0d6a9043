"""The Monitor page: the strip at full size, with all that the monitor knows."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QMenu

from app.monitoring import exports
from app.monitoring.snapshot import Snapshot
from app.remote.service import RemoteService
from app.service.events import LoadedModel
from monitor.words import driver_advice, explain_problems
from ui.window.background import Task
from ui.window.models import Models
from ui.window.monitor import colours
from ui.window.monitor.cards import (
    Card,
    EngineTiles,
    ExpertsCard,
    ReplyTiles,
    TimingCards,
    VerdictCard,
)
from ui.window.monitor.devices import DeviceCards
from ui.window.monitor.legends import Key, LegendEntry
from ui.window.monitor.live import Live
from ui.window.monitor.quiet_card import QuietCard
from ui.window.monitor.remedy import RemedyBox
from ui.window.monitor.timeline import PHASE_NAMES, Timeline
from ui.window.monitor.watched import Watched
from ui.window.power import PowerControl
from ui.window.session import Session
from ui.window.translation import reworded, tr
from ui.window.widgets import (
    Button,
    Choice,
    Frame,
    Label,
    Page,
    ShortLabel,
    add_action,
    column,
    row,
    tooltip,
)

_SPANS = {
    60: tr("Last minute"),
    300: tr("Last 5 minutes"),
    900: tr("Last 15 minutes"),
    3600: tr("Last hour"),
}
_EXPORTS = {
    tr("Readings as CSV"): (exports.readings_csv, "readings", ".csv"),
    tr("Layer timings as CSV"): (exports.timings_csv, "timings", ".csv"),
    tr("Trace for Perfetto"): (exports.trace, "trace", ".json"),
}
_SHADES = [
    LegendEntry(PHASE_NAMES[phase], colour=x, shade=True) for phase, x in colours.PHASES.items()
]


class MonitorPage(Page):
    def __init__(
        self,
        watched: Watched,
        models: Models,
        session: Session,
        power: PowerControl,
        show_page: Callable[[str], None],
    ) -> None:
        super().__init__(1160)
        self._watched, self._notices = watched, models.notices
        self._models = models
        self._paused: Snapshot | None = None
        self._model = ShortLabel(kind="muted")
        self._span = Choice(tr("Time shown"), _SPANS)
        self._span.activated.connect(self._refresh)
        self._pause = Button(tr("Pause"), self._toggle_pause, icon="pause")
        self._exporter = Button(tr("Export"), self._offer_exports, icon="export")
        self._timeline, self._key = Timeline(), Key(tr("Colours of the timeline"))
        verdict = VerdictCard(RemedyBox(models, session, power, show_page))
        tiles, timings, self._devices = ReplyTiles(), TimingCards(), DeviceCards()
        quiet, experts = QuietCard(power), ExpertsCard()
        self._cards = verdict, tiles, quiet, timings, experts, self._devices
        self._free = Button(tr("Free the GPU"), power.free, icon="eject")
        self._engine = EngineTiles()
        self._local_only = verdict, quiet, timings, self._engine
        self._advice = Label(wrap=True)
        diagnose = partial(show_page, "Diagnostics")
        advice = row(
            self._advice, Button(tr("Open diagnostics"), diagnose), margins=(16, 10, 10, 10)
        )
        self._driver = Frame("hint", advice)
        self._remote = Label(kind="muted", wrap=True)
        controls = self._free, self._span, self._pause, self._exporter
        self.add(
            column(row(Label(tr("Monitor"), "title"), None, *controls), self._model, gap=2),
            self._driver,
            self._remote,
            *self._cards[:2],
            Card(tr("Timeline"), [self._key], self._timeline),
            self._engine,
            *self._cards[2:],
            None,
        )
        Live(self, watched, self._refresh)

    def _refresh(self) -> None:
        seconds = self._span.currentData()
        snapshot = self._paused or self._watched.snapshot(seconds)
        self._model.setText(
            _describe(snapshot.model) if snapshot.model else tr("No model is loaded")
        )
        remote = self._watched.remote
        self._advice.setText("" if remote else reworded(driver_advice(snapshot.sample)))
        self._remote.setText(_what_is_told(remote, snapshot) if remote else "")
        self._remote.setVisible(remote is not None)
        for part in self._local_only:
            part.setHidden(remote is not None)
        on_cpu = self._models.loaded and self._models.loaded.backend == "CPU"
        self._free.present(tr("Free the RAM") if on_cpu else tr("Free the GPU"), "eject")
        self._free.setVisible(self._models.in_use())
        self._devices.setHidden(bool(remote and not remote.server.is_arclight))
        self._advice.setToolTip(tooltip(explain_problems(snapshot.sample)))
        self._driver.setVisible(bool(self._advice.text()))
        lines = [
            LegendEntry(
                f"{_short(gpu.name)} (bus {gpu.pci_address[-7:-5]})", colour=colours.of_gpu(n)
            )
            for n, gpu in enumerate(snapshot.shown_gpus)
        ]
        self._key.show_entries([*(lines if len(lines) > 1 else ()), *_SHADES])
        self._timeline.show_snapshot(snapshot, seconds)
        for card in self._cards:
            card.show_snapshot(snapshot)
        if not self._paused:
            self._engine.show_stats(self._watched.stats())

    def _toggle_pause(self) -> None:
        """The readings go on being taken, so nothing is missing afterwards."""
        self._paused = None if self._paused else self._watched.snapshot()
        self._pause.present(*((tr("Resume"), "play") if self._paused else (tr("Pause"), "pause")))
        self._refresh()

    def _offer_exports(self) -> None:
        menu = QMenu(self)
        for text, kind in _EXPORTS.items():
            add_action(menu, f"{text}…", "", partial(self._export, *kind))
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        corner = self._exporter.mapToGlobal(self._exporter.rect().bottomRight())
        menu.popup(corner + QPoint(-menu.sizeHint().width(), 4))

    def _export(self, format: exports.ExportFormat, subject: str, suffix: str) -> None:
        snapshot = self._paused or self._watched.snapshot()
        suggested = f"arclight-{subject}-{time.strftime('%Y%m%d-%H%M%S')}{suffix}"
        name, _ = QFileDialog.getSaveFileName(self, tr("Export"), suggested, f"*{suffix}")
        if name:
            path, notices = Path(name if Path(name).suffix else name + suffix), self._notices
            work = partial(exports.export, snapshot, format, path)
            Task(self, work, lambda _: notices.remark(tr("Saved {0}.", path.name)), notices.problem)


def _describe(model: LoadedModel) -> str:
    devices = [part.device.name for part in model.placement.parts] if model.placement else []
    return f"{model.name} · {model.backend} · {' + '.join(devices) or model.device}"


def _what_is_told(remote: RemoteService, snapshot: Snapshot) -> str:
    host = remote.server.host
    if not remote.server.is_arclight:
        return tr(
            "Only the speeds of {0} are known: an Arclight would tell of its hardware too.", host
        )
    return explain_problems(snapshot.sample) or tr(
        "These are the readings of {0}, not of this PC.", host
    )


def _short(name: str | None) -> str:
    """Without the maker and the trade marks."""
    return re.sub(r"^(Intel(\(R\))?|NVIDIA) |\((R|TM)\)| Graphics$", "", name or "")
