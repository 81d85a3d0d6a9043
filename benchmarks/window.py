"""How smooth the window is at size: python -m benchmarks.window

It opens real windows, on data of its own in a temporary folder. Replies come from the tests'
scripted engine, so that their length and pace are exact.
"""

import argparse
import functools
import gc
import importlib
import itertools
import multiprocessing
import os
import queue
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from app import paths
from app.conversations.store import ConversationStore
from app.conversations.tree import Conversation, Draft, Message
from app.library import Library
from app.service.service import share_the_gil
from ui.window.window import MainWindow

CONVERSATIONS = 10_000
LONG_MESSAGES = 2_000
TINY_MODEL = Path(__file__).parents[1] / "tests/fixtures/tiny/llama3.gguf"
QUERIES = ["word", "word4321", "word1 word22", "absent", "灯台", "zq"]
SECTION = """## A heading

A paragraph with **bold words**, some `code` and a formula, $x^2 + {n}$, which is long enough to
wrap over several lines of the reading column, as the paragraphs of most replies do.

- The first item of a list
- And the second

```python
def example(values):
    return [value * {n} for value in values]  # a comment
```

| Name | Value |
|---|---|
| Section | {n} |

"""
REPLIES = {  # how each opens, and what it repeats
    "prose": ("", "Paragraph {n}." + " It goes on in plain words, as a story does." * 6 + "\n\n"),
    "mixed": ("", SECTION),
    "code": ("```python\n", "def example_{n}(values):\n    return sorted(values)[{n}]  # why\n\n"),
    "table": ("| Name | Value | Note |\n|---|---|---|\n", "| Row {n} | {n} | a few words |\n"),
}
REPLY_TOKENS, TIMED_TOKENS, TURN_TOKENS, EARLIER_TOKENS = 20_000, 1_000, 100, 400
TOKEN = re.compile(r"\s*\S{1,4}|\s+")  # as the scripted engine splits text
UNTIL_PAINTED = """
import sys
from app import supervisor
from ui.cli.main import main
if supervisor.is_wanted():
    sys.exit(supervisor.supervise(sys.orig_argv[1:], print))
import os
from ui.window import sidebar
sidebar.Sidebar.paintEvent = lambda *_: os._exit(0)
main([])
"""


def fill_store() -> None:
    chance = random.Random(0)
    words = [f"word{number}" for number in range(20_000)]

    def conversation(name: str, texts: list[str]) -> None:
        made = Conversation(id=name, title=name)
        for place, text in enumerate(texts):
            message = Message(parent=made.leaf, role=("user", "assistant")[place % 2], content=text)
            made.messages[message.id], made.leaf = message, message.id
        store.save(made, made.messages.values())

    with closing(ConversationStore(paths.data_folder() / "conversations.db")) as store:
        for number in range(CONVERSATIONS):
            lengths = 10, 100, 10, 100
            conversation(f"Chat {number}", [" ".join(chance.choices(words, k=n)) for n in lengths])
        conversation("Long", ["A question?", SECTION.format(n=1)] * (LONG_MESSAGES // 2))


def seconds_of(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def run_until(condition: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer()
    timer.timeout.connect(lambda: loop.quit() if condition() else None)
    timer.start(100)
    loop.exec()


def rest(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def catch_up() -> None:
    """Wait for the work that was set off before, in the background too, to be done."""
    while True:
        began, used = time.perf_counter(), time.process_time()
        rest(0.5)
        if time.process_time() - used < 0.25 * (time.perf_counter() - began):
            return


def longest_block(action: Callable[[], object]) -> float:
    """The longest time for which the GUI thread did not get back to its events."""
    marks = [time.perf_counter()]
    beat = QTimer()
    beat.timeout.connect(lambda: marks.append(time.perf_counter()))
    beat.start(5)
    action()
    return max(later - earlier for earlier, later in itertools.pairwise(marks))


def write_in_turns(kind: str, skipped: int, pipe: Connection) -> None:
    """Stream a part of a reply at each word from the pipe, and answer with what it cost."""
    opening, piece = REPLIES[kind]
    tokens = TOKEN.findall(opening + "".join(piece.format(n=n) for n in range(1000, 4000)))
    parts: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def stream(first: int, count: int) -> None:
        text = "".join(tokens[first : first + count])
        length = len(message.content) + len(text)
        parts.put(text)
        run_until(lambda: len(message.content) >= length)

    def end() -> None:
        parts.put(None)
        run_until(lambda: window.session.reply is None)
        catch_up()

    with application():
        script = new_script("".join(tokens[:EARLIER_TOKENS]), iter(parts.get, None))
        window = open_window(script)
        rest(4)  # as long as it takes to type a question
        # After an earlier turn the first tokens scroll a full page, as the last do.
        window.session.send(Draft("Write a page."))
        run_until(lambda: window.session.reply is None)
        window.session.send(Draft("Write at length."))
        message = window.session.conversation.branch()[-1]
        stream(0, skipped)
        catch_up()
        script.token_seconds = 1 / 200
        pipe.send(None)
        for first in range(skipped, skipped + TIMED_TOKENS, TURN_TOKENS):
            pipe.recv()
            began = time.thread_time()
            block = longest_block(functools.partial(stream, first, TURN_TOKENS))
            pipe.send((time.thread_time() - began, block))
        pipe.recv()
        pipe.send(longest_block(end))
        window.close()


def measure_long_reply(kind: str) -> None:
    """A machine's speed drifts by more than the two ends differ, so they take turns, each in a
    process of its own."""
    context = multiprocessing.get_context("spawn")
    pipes, writers = [], []
    for skipped in (0, REPLY_TOKENS - TIMED_TOKENS):
        ours, theirs = context.Pipe()
        writer = context.Process(target=write_in_turns, args=(kind, skipped, theirs), daemon=True)
        writer.start()
        theirs.close()
        pipes.append(ours)
        writers.append(writer)
    for pipe in pipes:
        pipe.recv()
    seconds, longest = [0.0, 0.0], 0.0
    for _, end in itertools.product(range(TIMED_TOKENS // TURN_TOKENS), range(2)):
        pipes[end].send(None)
        cost, block = pipes[end].recv()
        seconds[end], longest = seconds[end] + cost, max(longest, block)
    for pipe, writer in zip(pipes, writers, strict=True):
        pipe.send(None)
        ending = pipe.recv()
        writer.join()
    first, last = (1000 * each / TIMED_TOKENS for each in seconds)
    print(
        f"{REPLY_TOKENS:,} tokens of {kind} at 200 tok/s: {first:.2f} ms a token at first and "
        f"{last:.2f} at last ({last / first:.2f} times); longest block {longest * 1000:.0f} ms, "
        f"and {ending * 1000:.0f} ms as it ends"
    )


@contextmanager
def application() -> Iterator[Path]:
    """Qt as the app sets it up, with a temporary folder for its data."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["ARCLIGHT_HOME"] = home
        running = QApplication([])
        share_the_gil()
        yield Path(home)
        running.quit()


def new_script(*replies: Iterable[str]) -> Any:
    return importlib.import_module("tests.support.scripted_engine").Script(*replies)


def open_window(script: Any) -> MainWindow:
    window = MainWindow({}, script)
    window.show()
    window.models.load(Library().add(TINY_MODEL))
    run_until(lambda: window.models.loaded)
    gc.freeze()  # as the app does
    return window


def measure_store() -> None:
    fill_store()
    start = [sys.executable, "-c", UNTIL_PAINTED]
    times = [seconds_of(lambda: subprocess.run(start, check=True)) for _ in range(3)]
    print(f"From the start to the first paint: {statistics.median(times):.2f} s")
    window = open_window(new_script())
    rest(6)  # the day's backup
    for query in QUERIES:
        search = functools.partial(window.store.search, query)
        seconds = statistics.median(seconds_of(search) for _ in range(5))
        print(f"Search for {query!r} in {CONVERSATIONS:,} conversations: {seconds * 1000:.0f} ms")

    def open_long() -> None:
        window.session.open("Long")
        QApplication.processEvents()
        window.repaint()

    print(f"Opening {LONG_MESSAGES:,} messages: {seconds_of(open_long) * 1000:.0f} ms")
    rest(2)
    began = time.process_time()
    rest(10)
    print(f"Idle: {(time.process_time() - began) / 10:.1%} of a core")
    window.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["store", *REPLIES])
    wanted = parser.parse_args().only or ["store", *REPLIES]
    if "store" in wanted:
        with application():
            measure_store()
    for kind in REPLIES:
        if kind in wanted:
            measure_long_reply(kind)


if __name__ == "__main__":
    main()
