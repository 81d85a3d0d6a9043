"""The narrow column of live graphs beside the chat."""

from PySide6.QtCore import Qt

from app.monitoring.memory import OTHERS, memory_uses
from app.monitoring.snapshot import Snapshot
from app.monitoring.verdict import judge
from ui.window import figures
from ui.window.monitor.devices import Memory
from ui.window.monitor.heat_map import HeatMap
from ui.window.monitor.legends import Facts, LegendEntry
from ui.window.monitor.live import Live
from ui.window.monitor.timeline import BriefTimeline
from ui.window.monitor.watched import Watched
from ui.window.translation import reworded, tr
from ui.window.widgets import Frame, Label, Page, clear, column, row, tooltip

_WIDTH = 272
_SECONDS = 60
_STATES = {"prefill": tr("reading"), "decode": tr("now"), None: tr("last reply")}


class Strip(Frame):
    def __init__(self, watched: Watched) -> None:
        super().__init__("strip")
        self._watched = watched
        self._timings: object = None
        self.speed, self._state = Label(kind="figure"), Label(kind="small")
        self.timeline = BriefTimeline()
        self._limit = Label(kind="caption", wrap=True)
        self._verdict = Frame("advice", column(self._limit, margins=(10, 8, 10, 8)))
        self._rates = Facts(tr("Rates"))
        self._step = Label(kind="small")
        self.heat_map = HeatMap(pixels=11)
        self._memories: list[Memory] = []
        self._memory_column = column(gap=14)
        unit = Label("tok/s", "muted")
        for label in (unit, self._state):
            label.setAlignment(Qt.AlignmentFlag.AlignBottom)
            label.setContentsMargins(0, 0, 0, 5)
        heading = row(Label(tr("Layers by stage"), "caption"), None, self._step)
        self._layers = Frame(layout=column(heading, self.heat_map))
        page = Page(_WIDTH, margin=18)
        page.add(
            column(row(self.speed, unit, None, self._state, gap=6), self.timeline, gap=2),
            column(self._verdict, self._rates, gap=6),
            self._layers,
            self._memory_column,
            None,
        )
        page.body.setSpacing(12)
        self.setLayout(column(page))
        self.setFixedWidth(_WIDTH)
        Live(self, watched, self._refresh)

    def _refresh(self) -> None:
        snapshot = self._watched.snapshot(_SECONDS)
        work = snapshot.work
        speed = work.prefill_tps if work.phase == "prefill" else work.decode_tps
        self.speed.setText(figures.number(speed) if speed else "–")
        self._state.setText(_STATES[work.phase] if speed or work.phase else "")
        self.timeline.show_snapshot(snapshot, _SECONDS)
        self._show_verdict(snapshot)
        self._show_memory(snapshot)
        self._layers.setHidden(self._watched.remote is not None)
        if (timings := work.timings.get("decode")) is not self._timings:
            self._timings = timings
            self.heat_map.show_timings(timings, row_height=14)
            step = figures.milliseconds(float(timings.seconds.sum())) if timings else ""
            self._step.setText(step and tr("{0} a step", step))

    def _show_verdict(self, snapshot: Snapshot) -> None:
        work = snapshot.work
        verdict = judge(snapshot)
        self._verdict.setVisible(verdict is not None)
        if verdict:
            self._limit.setText(tr("Limited by {0}", tr(verdict.limit)))
            self._verdict.setToolTip(tooltip(reworded(f"{verdict.finding} {verdict.advice}")))
        rates = []
        if work.joules_per_token:
            rates.append(LegendEntry(tr("Energy"), f"{figures.joules(work.joules_per_token)}/tok"))
        if work.drafted:
            rates.append(LegendEntry(tr("Drafts accepted"), f"{work.accepted / work.drafted:.0%}"))
        if work.experts and work.experts.hit_rate is not None:
            rates.append(LegendEntry(tr("Expert hit rate"), f"{work.experts.hit_rate:.0%}"))
        self._rates.show_entries(rates)
        self._rates.setVisible(bool(rates))

    def _show_memory(self, snapshot: Snapshot) -> None:
        """The memories that hold the model: the cards', or if there are none the RAM."""
        held = [
            x for x in memory_uses(snapshot.placement, snapshot.sample) if x.uses.keys() - {OTHERS}
        ]
        shown = [usage for usage in held if usage.pci_address] or held
        if len(shown) != len(self._memories):
            clear(self._memory_column)
            self._memories = [Memory() for _ in shown]
            for memory in self._memories:
                self._memory_column.addWidget(memory)
        for number, (memory, usage) in enumerate(zip(self._memories, shown, strict=True), 1):
            vram = f"VRAM {number}" if len(shown) > 1 else "VRAM"
            memory.show_use(vram if usage.pci_address else usage.name, usage)
