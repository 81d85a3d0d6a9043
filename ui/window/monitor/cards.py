"""The Monitor page's cards about the engine: the verdict, speeds, timings and experts."""

from collections.abc import Iterable

from PySide6.QtWidgets import QHBoxLayout, QWidget

from app.monitoring.snapshot import Snapshot, Work
from app.monitoring.verdict import judge
from engine_ext import EngineStats
from monitor.words import SCOPE_NOTES
from ui.window import figures
from ui.window.monitor.expert_map import ExpertCells, homes_key
from ui.window.monitor.heat_map import HeatMap
from ui.window.monitor.legends import Key
from ui.window.monitor.remedy import RemedyBox
from ui.window.monitor.stage_table import StageTable
from ui.window.monitor.terms import meaning
from ui.window.monitor.timeline import PHASE_NAMES
from ui.window.translation import reworded, tr
from ui.window.widgets import (
    Choice,
    Frame,
    Label,
    LayoutPart,
    Progress,
    ShortLabel,
    column,
    row,
    tooltip,
)

GAP = 16


class Card(Frame):
    def __init__(self, title: str, asides: list[LayoutPart], *content: LayoutPart) -> None:
        self.title = ShortLabel(title, "strong")
        self.title.setMinimumHeight(28)
        _explain(self.title, title)
        heading = row(self.title, None, *asides, gap=12)
        super().__init__("card", column(heading, *content, None, margins=(20, 12, 20, 14)))


def _explain(widget: QWidget, term: str) -> None:
    if words := meaning(term):
        widget.setToolTip(tooltip(words))
        widget.setAccessibleDescription(words)


def side_by_side(*parts: tuple[QWidget, int], gap: int = GAP) -> QHBoxLayout:
    """Each with its share of the width."""
    layout = row(gap=gap)
    for widget, share in parts:
        layout.addWidget(widget, share)
    return layout


class VerdictCard(Frame):
    def __init__(self, remedy: RemedyBox) -> None:
        self._limit = Label(kind="heading", wrap=True)
        self._finding = Label(kind="muted", wrap=True)
        self._help = remedy
        self._share, self._bar = (
            Label(kind="caption"),
            Progress(tr("Share of the memory's bandwidth")),
        )
        reached = row(Label(tr("Bandwidth reached"), "small"), self._bar, self._share, gap=10)
        self._meter = Frame(layout=column(4, reached))
        _explain(self._meter, tr("Bandwidth reached"))
        finding = Frame(layout=column(self._limit, self._finding, self._meter, None, gap=6))
        layout = side_by_side((finding, 3), (self._help, 2), gap=28)
        layout.setContentsMargins(20, 16, 16, 16)
        super().__init__("card", layout)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        verdict = judge(snapshot)
        share = verdict.bandwidth_share if verdict else None
        self._help.offer(verdict.remedy if verdict else None, snapshot.work)
        self._meter.setVisible(share is not None)
        if share is not None:
            self._bar.show_share(share)
            self._share.setText(f"{share:.0%}")
        if verdict:
            self._limit.setText(tr("Limited by {0}", tr(verdict.limit)))
            self._finding.setText(reworded(verdict.finding))
        else:
            first = (
                tr("Send a message") if snapshot.model else tr("Load a model and send a message")
            )
            self._limit.setText(
                tr("Measuring…") if snapshot.work.phase else tr("Nothing has run yet")
            )
            self._finding.setText(
                tr(
                    "{0}: this page then says what limits the speed, and what would help most.",
                    first,
                )
            )


class _Tile(Frame):
    """One figure, under its name and over a note."""

    def __init__(self, name: str) -> None:
        self._figure, self._note = ShortLabel(kind="title"), ShortLabel(kind="small")
        lines = ShortLabel(name, "small"), self._figure, self._note
        super().__init__("card", column(*lines, gap=2, margins=(20, 14, 8, 14)))
        _explain(self, name)

    def show_figure(self, figure: str, note: str) -> None:
        self._figure.setText(figure or "–")
        self._note.setText(note)


class _TileRow(Frame):
    def __init__(self, names: Iterable[str]) -> None:
        self._tiles = {name: _Tile(name) for name in names}
        super().__init__(layout=side_by_side(*((tile, 1) for tile in self._tiles.values())))

    def _show_figures(self, texts: dict[str, tuple[str, str]]) -> None:
        for name, (figure, note) in texts.items():
            self._tiles[name].show_figure(figure, note)


class ReplyTiles(_TileRow):
    """The running reply's figures, or else the last one's."""

    def __init__(self) -> None:
        super().__init__(_of_reply(Work(timings={})))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        used = snapshot.model.pci_addresses if snapshot.model else None
        metered = (gpu for gpu in snapshot.shown_gpus if used is None or gpu.pci_address in used)
        has_power = snapshot.work.joules_per_token or any(gpu.power_w for gpu in metered)
        self._tiles[tr("Energy")].setVisible(bool(has_power))
        self._show_figures(_of_reply(snapshot.work))


class EngineTiles(_TileRow):
    """The figures of all requests together, the API's included."""

    def __init__(self) -> None:
        super().__init__(_of_engine(EngineStats()))

    def show_stats(self, stats: EngineStats) -> None:
        self._show_figures(_of_engine(stats))


def _of_engine(stats: EngineStats) -> dict[str, tuple[str, str]]:
    def share(part: int, whole: int, unit: str, otherwise: str) -> tuple[str, str]:
        if not whole:
            return "", otherwise if stats.blocks_total else tr("no model is in memory")
        return f"{part / whole:.0%}", tr("{0} of {1} {2}", f"{part:,}", f"{whole:,}", unit)

    return {
        tr("Requests"): (
            tr("{0} running", f"{stats.running:,}"),
            tr("{0} waiting", f"{stats.waiting:,}"),
        ),
        tr("Context (KV) in use"): share(stats.blocks_used, stats.blocks_total, tr("blocks"), ""),
        tr("Prefix cache hits"): share(
            stats.cached_tokens, stats.prompt_tokens, tr("tokens"), tr("no prompt has been read")
        ),
    }


def _of_reply(work: Work) -> dict[str, tuple[str, str]]:
    def speed(value: float | None) -> str:
        return f"{figures.number(value)} tok/s" if value else ""

    reply, now = work.finished, tr("now") if work.phase == "decode" else ""
    first, energy = tr("now") if work.phase == "prefill" else "", now
    if reply and reply.first_token_seconds:
        read = figures.tokens(reply.prompt_tokens - reply.reused_tokens)
        first = tr("{0} · {1} to first", read, figures.duration(reply.first_token_seconds))
    if reply and reply.joules and reply.power_scope:
        energy = tr("{0} in all, {1}", figures.joules(reply.joules), SCOPE_NOTES[reply.power_scope])
    each = f"{figures.joules(work.joules_per_token)}/tok" if work.joules_per_token else ""
    drafts = ("", tr("none were made") if reply else "")
    if work.drafted:
        drafts = (
            f"{work.accepted / work.drafted:.0%}",
            tr("{0} of {1}", f"{work.accepted:,}", f"{work.drafted:,}"),
        )
    return {
        tr("Writing"): (
            speed(work.decode_tps),
            figures.tokens(reply.reply_tokens) if reply else now,
        ),
        tr("Reading the prompt"): (speed(work.prefill_tps), first),
        tr("Energy"): (each, energy),
        tr("Drafts accepted"): drafts,
    }


class TimingCards(Frame):
    def __init__(self) -> None:
        self._work = Work(timings={})
        self._shown: object = ()
        self._phase = Choice(tr("Phase"), PHASE_NAMES, "quiet")
        self._phase.activated.connect(lambda: self._show_work(self._work))
        self._heat_map, self._table = HeatMap(pixels=12), StageTable()
        self._step, self._check = Label(kind="small"), Label(kind="small", wrap=True)
        self._stages = Card(tr("Stages"), [self._step], self._table)
        self._key = Key(tr("Colours of the layers"))
        layers = Card(tr("Layers by stage"), [self._phase], self._heat_map, self._key, self._check)
        super().__init__(layout=side_by_side((layers, 4), (self._stages, 3)))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._show_work(snapshot.work)

    def _show_work(self, work: Work) -> None:
        self._work, timings = work, work.timings.get(self._phase.currentData())
        if timings is self._shown:
            return
        self._shown = timings
        self._table.show_timings(timings)
        self._heat_map.show_timings(timings, row_height=22, fill=self._table.maximumHeight() - 86)
        self._key.show_entries(self._heat_map.key())
        self._key.setVisible(timings is not None)
        self._stages.setVisible(timings is not None)
        self._check.setVisible(bool(timings and timings.elapsed))
        if timings:
            total, tokens = float(timings.seconds.sum()), figures.tokens(timings.tokens)
            self._step.setText(tr("{0} for {1}", figures.milliseconds(total), tokens))
            if timings.elapsed:
                why = tr(": the cards work side by side") if total > 1.05 * timings.elapsed else ""
                self._check.setText(
                    tr(
                        "The stages come to {0} of the {1} that the host measured{2}.",
                        f"{total / timings.elapsed:.0%}",
                        figures.milliseconds(timings.elapsed),
                        why,
                    )
                )


class ExpertsCard(Card):
    def __init__(self) -> None:
        self._work = Work(timings={})
        self._shown: object = None
        self._cells, self._key = ExpertCells(), Key(tr("Homes of the experts"))
        self._order = Choice(
            tr("Order"), {True: tr("Most used first"), False: tr("By number")}, "quiet"
        )
        self._order.activated.connect(lambda: self._show_work(self._work))
        super().__init__(tr("Experts"), [self._order], self._cells, self._key)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._show_work(snapshot.work)

    def _show_work(self, work: Work) -> None:
        self._work, experts, by_heat = work, work.experts, self._order.currentData()
        self.setVisible(experts is not None)
        if experts and (experts, by_heat) != self._shown:
            self._shown = experts, by_heat
            hits = (
                "" if experts.hit_rate is None else tr(" · {0} hit rate", f"{experts.hit_rate:.0%}")
            )
            self.title.setText(tr("Experts{0}", hits))
            self._key.show_entries(homes_key(experts))
            self._cells.show_experts(experts, by_heat=by_heat)
