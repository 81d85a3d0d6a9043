"""What the graphs cost: python -m benchmarks.monitor [--model FILE.gguf --threads N] [--cards N]

It opens a real window, on data of its own in a temporary folder, and measures it at rest. With
--model it compares instead the speed of decoding without a window and under each page, in turns.
--cards adds stand-ins, which are sysfs trees from the tests, so that every graph is drawn.
"""

import argparse
import gc
import importlib
import statistics
import time
from pathlib import Path
from unittest import mock

from PySide6.QtCore import QTimer

from app.conversations.tree import Draft, Setup
from app.hardware import hardware_sources
from app.library import Library
from app.service.service import ChatService
from benchmarks.window import application, rest, run_until
from engine_ext.config import EngineOptions
from engine_ext.events import Finished
from engine_ext.text.reply_request import ReplyRequest
from ui.window.window import MainWindow

PAGES = ("Chat", "Monitor")
QUESTION, SAMPLING = "Tell a very long story.", {"temperature": 0.0, "max_tokens": 160}
ROUNDS, IDLE_SECONDS = 25, 20


def open_window(home: Path, cards: int, threads: int | None) -> MainWindow:
    trees = importlib.import_module("tests.support.sysfs_trees")
    stand_ins = [trees.Card(home, "b580", number + 1, 3 + 4 * number) for number in range(cards)]
    sources = hardware_sources(home / "sys" if cards else None)
    with mock.patch("ui.window.window.hardware_sources", return_value=sources):
        window = MainWindow({"threads": threads, "spec": 0})

    def draw_power() -> None:
        for number, card in enumerate(stand_ins):
            card.spend(energy1=20 + 5 * number + time.monotonic() % 7)
            card.open_in("self", 5 + number, number, {"drm-resident-vram0": "900 MiB"})

    meter = QTimer(window, interval=1000)
    meter.timeout.connect(draw_power)
    meter.start()
    window.show()
    gc.freeze()  # as the app does
    return window


def measure_rest(window: MainWindow) -> None:
    rest(40)  # so that the lines are long
    for page in PAGES:
        window.show_page(page)
        rest(2)
        began = time.process_time()
        rest(IDLE_SECONDS)
        print(f"{page} at rest: {(time.process_time() - began) / IDLE_SECONDS:.1%} of a core")


def speed_in_window(window: MainWindow, page: str) -> float:
    window.session.open(None)
    window.session.change(setup=Setup(sampling=SAMPLING))
    window.session.send(Draft(QUESTION))
    window.show_page(page)
    run_until(lambda: window.session.reply is None)
    cost = window.session.conversation.branch()[-1].statistics
    return cost.decode_tps or 0 if cost else 0


def measure_decoding(window: MainWindow, model: Path, threads: int | None) -> None:
    window.models.load(Library().add(model))
    run_until(lambda: window.models.loading is None)
    alone, ratios = [], {page: list[float]() for page in PAGES}
    with ChatService() as service:
        list(service.load(model, EngineOptions(threads=threads, spec=0)))
        for _ in range(ROUNDS):
            # This thread waits here, so the window does nothing meanwhile.
            *_, last = service.reply(
                ReplyRequest([{"role": "user", "content": QUESTION}], SAMPLING)
            )
            assert isinstance(last, Finished)
            alone.append(last.decode_tps or 0)
            for page in PAGES:
                ratios[page].append(speed_in_window(window, page) / alone[-1])
    print(f"Without a window: {statistics.median(alone):.1f} tok/s")
    for page, each in ratios.items():
        print(f"{page}: {statistics.median(each):.1%} of that ({min(each):.1%} to {max(each):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--cards", type=int, default=0)
    arguments = parser.parse_args()
    with application() as home:
        window = open_window(home, arguments.cards, arguments.threads)
        if arguments.model:
            measure_decoding(window, arguments.model, arguments.threads)
        else:
            measure_rest(window)
        window.close()


if __name__ == "__main__":
    main()
