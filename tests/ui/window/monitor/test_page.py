import json
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QFileDialog

import engine_ext
from app.monitoring.memory import OTHERS, MemoryUse
from app.service.events import Unloaded
from engine_ext.events import Cancelled, EngineStats, ExpertMap, Home, StepTimings
from tests.support.described_pcs import B60, B70, GIB
from tests.support.scripted_engine import HOLD, ScriptedEngine
from tests.support.watched import Watched, gpu, model_on
from ui.window.monitor.cards import EngineTiles
from ui.window.monitor.expert_map import ExpertCells
from ui.window.monitor.heat_map import HeatMap
from ui.window.monitor.lanes import thinned
from ui.window.monitor.legends import fullness
from ui.window.monitor.stage_table import StageTable
from ui.window.monitor.terms import meaning
from ui.window.widgets import ShortLabel

TIMELINE = "Readings over time"


@pytest.fixture
def watch(start, script, monkeypatch):
    """Opens the Monitor page on a made-up PC."""

    def opened(pc):
        monkeypatch.setattr("ui.window.window.Activity", lambda _sampler: pc.activity)
        user = start(script)
        user.click("Monitor")
        return user

    return opened


def two_cards():
    first = gpu(0, power_w=30, temperature_c=50, vram_used_bytes=23 * GIB)
    pc = Watched(model_on(B60, B60), first, gpu(1, power_w=20))
    pc.wait(20)
    pc.draw(150, 120)
    pc.read(4000, 10)
    pc.write(1000, 50)
    pc.finish(drafted=80, accepted=60)
    pc.draw(31, 21)
    pc.wait(10)
    return pc


def point_at(timeline, x):
    place, none = QPointF(x, 20), Qt.MouseButton.NoButton
    move = QMouseEvent(QEvent.Type.MouseMove, place, place, none, none, Qt.KeyboardModifier(0))
    QApplication.sendEvent(timeline.viewport(), move)


def test_the_graphs_follow_a_reply_while_it_runs(user, script):
    script.replies = [["word " * 40, HOLD]]
    user.send("Go")
    user.wait(lambda: user.sees("50.0") and user.sees("22.00 ms a step"))
    assert user.find(TIMELINE).lanes[0].lines[0].values == pytest.approx(50)
    user.click("Monitor")
    (heat_map,) = user.visible(HeatMap)
    assert heat_map.describe(QPointF(heat_map.width() - 1, 1)) == "Layer 3, attention: 4.00 ms"
    table = user.find("Time of each stage")
    assert [table.item(0, n).text() for n in range(3)] == ["attention", "10.00 ms", "45.5%"]
    table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    assert table.item(0, 0).text() == "output"


def test_a_reply_for_which_the_engine_has_no_room_is_said_to_wait(user, monkeypatch):
    def waits(engine, _request, _reply, cancel):
        yield from engine._hold(cancel)
        yield [Cancelled()]

    monkeypatch.setattr(ScriptedEngine, "_reply", waits)
    monkeypatch.setattr(ScriptedEngine, "stats", EngineStats(1, 1, 16, 16))
    user.send("Go")
    user.wait(lambda: user.sees("Waiting for the model to finish other work…"))
    user.click("Monitor")
    user.wait(lambda: user.sees("1 waiting"))


def test_requests_and_blocks_are_counted_while_replies_run(user, script):
    script.replies = [["One", HOLD], ["Two", HOLD]]
    user.send("First")
    user.press("Ctrl+N")
    user.send("Second")
    user.click("Monitor")
    user.wait(lambda: user.sees("2 running") and user.sees("2 of 16 blocks"))
    script.release.set()
    user.wait(lambda: user.sees("0 running") and user.sees("0 of 16 blocks"))


@pytest.mark.parametrize(
    ("stats", "cache", "hits"),
    [
        (EngineStats(), ["–", "no model is in memory"], ["–", "no model is in memory"]),
        (EngineStats(0, 0, 0, 8), ["0%", "0 of 8 blocks"], ["–", "no prompt has been read"]),
        (
            EngineStats(0, 0, 2, 8, 4000, 3000),
            ["25%", "2 of 8 blocks"],
            ["75%", "3,000 of 4,000 tokens"],
        ),
    ],
)
def test_a_share_of_nothing_is_not_shown_as_zero(qtbot, stats, cache, hits):
    qtbot.addWidget(tiles := EngineTiles())
    tiles.show_stats(stats)
    texts = [each.text() for each in tiles.findChildren(ShortLabel)]
    assert texts[3:] == ["Context (KV) in use", *cache, "Prefix cache hits", *hits]


def test_a_long_time_is_not_cut_short(qtbot):
    table = StageTable()
    qtbot.addWidget(table)
    table.show_timings(StepTimings("prefill", 1, ("experts",), np.float32([[12_345.6]])))
    table.show()
    qtbot.waitUntil(lambda: table.columnWidth(1) >= table.sizeHintForColumn(1))


def test_a_memorys_plan_is_not_passed_off_as_its_measured_use():
    assert (
        fullness(MemoryUse("RAM", None, 8 * GIB, {"weights": GIB})) == "1.0 GiB planned of 8.0 GiB"
    )
    measured = MemoryUse("RAM", None, 8 * GIB, {"weights": GIB, OTHERS: GIB})
    assert fullness(measured) == "2.0 GiB of 8.0 GiB"


def test_without_a_gpu_it_shows_the_processor_and_says_why(watch):
    user = watch(Watched(model_on()))
    assert user.find(TIMELINE).readout() == ["Speed –", "CPU 10%"]
    user.wait_to_see("No graphics card gives readings")
    assert user.sees("Send a message")
    assert not user.sees("Energy")


def test_the_page_makes_room_for_a_card_that_appears(watch):
    user = watch(pc := Watched())
    timeline = user.find(TIMELINE)
    pc.gpus = [gpu(power_w=30, temperature_c=50, vram_used_bytes=GIB)]
    pc.wait(2)
    pc.activity.record(Unloaded())
    user.wait(lambda: len(timeline.lanes) == 5)
    user.wait(lambda: timeline.parentWidget().rect().contains(timeline.geometry()))


def test_each_card_has_its_line_and_the_values_follow_the_pointer(watch):
    user = watch(two_cards())
    timeline = user.find(TIMELINE)
    assert timeline.readout()[:3] == ["Speed –", "Power · board 31 W, 21 W", "Temperature 50 °C"]
    point_at(timeline, timeline._x(1040))
    assert timeline.readout()[:2] == ["Speed 50.0 tok/s", "Power · board 150 W, 120 W"]
    assert timeline.moment() == "20.0 s ago · Writing: 1,001 tokens in 20.0 s"
    for text in ("Limited by", "5.4 J/tok", "8,100 J in all, board", "75%", "60 of 80"):
        assert user.sees(text)
    uses = user.find("Memory by use", 0).accessibleDescription()
    assert all(
        use in uses for use in ("Weights", "Expert cache", "KV", "Buffers", "Other programs")
    )
    assert not user.window.grab().isNull()


def test_a_paused_page_holds_still_and_keeps_its_hour(watch):
    user = watch(pc := two_cards())
    pc.wait(100)
    user.click("Pause")
    pc.draw(99, 99)
    pc.wait(5)
    span, timeline = user.find("Time shown"), user.find(TIMELINE)
    span.choose(3600)
    span.activated.emit(span.currentIndex())
    assert timeline.readout()[1] == "Power · board 31 W, 21 W"
    assert timeline.lanes[1].lines[0].values.max() == 150
    user.click("Resume")
    assert timeline.readout()[1] == "Power · board 99 W, 99 W"


def test_the_expert_map_tells_homes_heat_and_the_hit_rate(watch):
    pc = Watched(model_on(B70), gpu())
    homes, heat = np.zeros((48, 512), np.uint8), np.zeros((48, 512), np.float32)
    homes[:, 500:], heat[0, 505] = Home.RAM, 0.25
    pc.activity.record(ExpertMap(homes, heat, 0.875))
    user = watch(pc)
    assert user.sees("88% hit rate")
    key = user.find("Homes of the experts").accessibleDescription()
    assert key == "24,000 in VRAM, 576 in RAM, fainter: used less often"
    order, (cells,) = user.find("Order"), user.visible(ExpertCells)
    corner = cells._grid().topLeft() + QPointF(0.1, 0.1)
    assert cells.describe(corner) == "Layer 0, expert 505: in RAM, picked by 25.0% of recent tokens"
    order.choose(False)
    order.activated.emit(1)
    assert cells.describe(corner).startswith("Layer 0, expert 0: in VRAM")
    assert not cells.grab().isNull()
    cells.show_experts(ExpertMap(homes[:2], heat[:2], None, layers=(1, 3)), by_heat=False)
    assert cells.describe(cells._grid().topLeft() + QPointF(0.1, 0.1)).startswith("Layer 1,")


def test_a_reading_that_is_unavailable_has_its_reason_and_no_line(watch):
    user = watch(Watched(None, gpu(temperature_c=40, unavailable={"power_w": "No counter."})))
    assert [lane.name for lane in user.find(TIMELINE).lanes] == ["Speed", "Temperature", "CPU"]
    assert "Power unavailable" in user.find("Readings", 0).accessibleDescription()
    assert user.sees("No counter.")


def test_an_export_is_saved_with_its_suffix(watch, tmp_path, monkeypatch):
    user = watch(two_cards())
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "след"), ""))
    user.click("Export")
    user.pick("Trace")
    user.wait_to_see("Saved след.json.")
    assert json.loads((tmp_path / "след.json").read_text())["traceEvents"]


def test_thinning_keeps_gaps_the_ends_of_lines_and_the_mean():
    values = np.array([9, 1, 3, 5, 7, 6, math.nan, 4, 2, 4, 8])
    times, thin = thinned(np.arange(11.0), values, 100)
    assert times.tolist() == [0, 2.5, 5, 6, 7, 8.5, 10]
    assert thin == pytest.approx([9, 4, 6, math.nan, 4, 3, 8], nan_ok=True)


def test_every_stage_of_every_architecture_is_explained(watch):
    sources = (Path(engine_ext.__file__).parent / "models").rglob("*.py")
    named = (x for x in sources if "encoders" not in x.parts)
    stages = {y for x in named for y in re.findall(r'stage = "(.+?)"', x.read_text("utf-8"))}
    assert "qkv" in stages
    assert [each for each in stages if not meaning(each)] == []
    user = watch(two_cards())
    heat_map = user.visible(HeatMap)[0]
    assert heat_map.describe(QPointF(2, 2)) == meaning("attention")
    assert meaning("experts") in user.visible(StageTable)[0].item(0, 0).toolTip()
    assert user.find("Colours of the layers").accessibleDescription() == "Quick, Slow"


@pytest.mark.parametrize(
    ("gpus", "words"),
    [
        ((), "install its driver"),
        ((gpu(sources=("sysfs",)),), "Level Zero"),
        ((gpu(sources=("NVML",)),), ""),
    ],
)
def test_a_missing_driver_is_told_at_the_top_with_its_remedy(watch, gpus, words):
    pc = Watched(None, *gpus)
    pc._latest = replace(pc.latest(), problems={"Sysman": "is not installed (it was not found)"})
    user = watch(pc)
    assert bool(user.named("Open diagnostics")) == bool(words)
    assert user.sees(words)
