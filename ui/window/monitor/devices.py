"""A card of the Monitor page for each GPU, and one for the rest of the PC."""

from app.monitoring.memory import MemoryUse, memory_uses
from app.monitoring.snapshot import Snapshot
from monitor.readings import Gpu, Sample
from monitor.words import describe_gpu, describe_system, explain_gaps, explain_silence
from ui.window.monitor.cards import GAP, Card, side_by_side
from ui.window.monitor.legends import Facts, LegendEntry, MemoryBar, fullness
from ui.window.translation import grouped, tr
from ui.window.widgets import Frame, Label, clear, column, row


class Memory(Frame):
    def __init__(self) -> None:
        self._name, self._fullness = Label(kind="caption"), Label(kind="small")
        self._bar = MemoryBar()
        super().__init__(layout=column(row(self._name, None, self._fullness), self._bar, None))

    def show_use(self, name: str, usage: MemoryUse) -> None:
        self._name.setText(name)
        self._fullness.setText(fullness(usage))
        self._bar.show_use(usage)


class DeviceCards(Frame):
    def __init__(self) -> None:
        self._column = column(gap=GAP)
        self._cards: dict[str | None, _DeviceCard] = {}
        super().__init__(layout=self._column)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        held = {
            usage.pci_address: usage for usage in memory_uses(snapshot.placement, snapshot.sample)
        }
        gpus = {at: Gpu(name=usage.name, pci_address=at) for at, usage in held.items() if at}
        gpus |= {gpu.pci_address: gpu for gpu in snapshot.shown_gpus}
        if list(self._cards) != (addresses := [*sorted(gpus), None]):
            clear(self._column)
            self._cards = {address: _DeviceCard() for address in addresses}
            for card in self._cards.values():
                self._column.addWidget(card)
        for address, card in self._cards.items():
            if address:
                card.show_gpu(gpus[address], held.get(address), snapshot.sample)
            else:
                card.show_system(snapshot.sample, held.get(None))


class _DeviceCard(Card):
    def __init__(self) -> None:
        self._place, self._notes = Label(kind="small"), Label(kind="small", wrap=True)
        self._memory, self._facts = Memory(), Facts(tr("Readings"))
        self._memory.setContentsMargins(0, 3, 0, 0)
        facts = Frame(layout=column(self._facts, None))
        halves = side_by_side((self._memory, 1), (facts, 1), gap=48)
        super().__init__("", [self._place], halves, self._notes)

    def show_gpu(self, gpu: Gpu, usage: MemoryUse | None, sample: Sample) -> None:
        self.title.setText(gpu.name or "")
        self._place.setText(" · ".join(filter(None, [gpu.pci_address, ", ".join(gpu.sources)])))
        facts = describe_gpu(gpu)
        notes = explain_gaps(gpu) if facts else explain_silence(sample)
        if usage and gpu.vram_scope == "card":  # the bar says it all
            facts.pop("VRAM", None)
        self._show(facts, "VRAM", usage, notes)

    def show_system(self, sample: Sample, usage: MemoryUse | None) -> None:
        self.title.setText(tr("Processor, RAM and disks"))
        facts = describe_system(sample.system)
        facts.pop("RAM", None)
        self._show(facts, "RAM", usage, "")

    def _show(
        self, facts: dict[str, str], memory: str, usage: MemoryUse | None, notes: str
    ) -> None:
        self._facts.show_entries(
            [LegendEntry(tr(label), grouped(text)) for label, text in facts.items()]
        )
        self._notes.setText(notes)
        self._notes.setVisible(bool(notes))
        self._memory.setVisible(usage is not None)
        if usage:
            self._memory.show_use(memory, usage)
