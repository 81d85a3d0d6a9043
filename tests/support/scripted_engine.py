"""A stand-in for the engine that says what it is told to, for tests of what lies above it."""

import re
import threading
import time
from itertools import count
from types import SimpleNamespace

import numpy as np

from app.service.events import LoadProgress
from engine_ext.config import SamplingParams
from engine_ext.errors import CancelledError, ImageError
from engine_ext.events import (
    Cancelled,
    Encoded,
    EngineStats,
    Failed,
    Finished,
    ImageProgress,
    PromptProgress,
    StepTimings,
)
from engine_ext.executor.executor import Position
from engine_ext.text.template import Prompt
from engine_ext.weights.metadata import Metadata

STAGES = ("embed", "attention", "feed_forward", "output")
LAYERS = 4
HOLD = object()  # in a reply: wait here until `Script.release` is set, or the reply is cancelled
HANG = object()  # the same, but deaf to a cancel


class Script:
    """Pass it as `open_engine`. A reply is a text, or a list of texts, exceptions and `HOLD`."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.load_failure = None
        self.holds_load = False
        self.load_step = ""
        self.warnings = ()
        self.template_source = ""
        self.why_blind = "Scripted reads only text: choose a model that sees."  # empty it to see
        self.holds_encoding = False
        self.encoded = []  # each picture with its tokens, as often as it was encoded
        self.opens_reasoning = False
        self.token_seconds = 0
        self.parallel = 1
        self.requests = []
        self.release = threading.Event()
        self.prompts = []  # what each reply gave the template
        self.samplings = []
        self.engines = []
        self.position = Position(0)
        self.checks = 0
        self.check_failure = None
        self.forgotten = []

    def __call__(self, path, options, report, cancel):
        report(LoadProgress(0.5, self.load_step))
        if self.holds_load and not self.wait(cancel):
            raise CancelledError
        if self.load_failure:
            raise self.load_failure
        self.engines.append(ScriptedEngine(self, path))
        return self.engines[-1]

    def wait(self, cancel):
        while not (cancel.is_set() or self.release.wait(0.002)):
            pass
        return not cancel.is_set()


class ScriptedEngine:
    context = 4096
    layers = LAYERS
    recommended_sampling = SamplingParams(temperature=0.6, top_k=20)
    tokenizer = SimpleNamespace(encode=str.split, token_bytes=str.encode, end_ids=frozenset())
    template = SimpleNamespace(
        count_lost=lambda *_, **__: 0, end_ids=frozenset(), question_end_ids=frozenset()
    )

    def __init__(self, script, path):
        self._script = script
        self.closed = False
        self.device = SimpleNamespace(
            name="Scripted processor", backend="CPU", warnings=script.warnings
        )
        self.placement = None
        self.bytes_per_token = (96 << 20,)
        self.memory = {"weights": 96 << 20, "experts": 0, "cache": 24 << 20, "buffers": 8 << 20}
        metadata = Metadata({"tokenizer.chat_template": script.template_source})
        self.file = SimpleNamespace(name=path.stem, metadata=metadata)
        self.config = SimpleNamespace(parallel=script.parallel)
        self._running, self._ids = {}, count()
        self.image_processor = SimpleNamespace(why_blind=script.why_blind)

    @property
    def stats(self):
        return EngineStats(len(self._running), 0, len(self._running), 16)

    def position(self):
        return self._script.position

    def check(self):
        self._script.checks += 1
        if self._script.check_failure:
            raise self._script.check_failure

    def prompt(self, messages, **variables):
        self._script.prompts.append(SimpleNamespace(messages=list(messages), **variables))
        tokens, pictures = [], ()
        for content in (message["content"] for message in messages):
            for part in [{"text": content}] if isinstance(content, str) else content:
                if "image" in part:
                    alone = self.image_prompt(part["image"], part.get("max_tokens"))
                    tokens, pictures = tokens + alone.tokens, pictures + alone.images
                else:
                    tokens += part["text"].split()
        return Prompt(tokens, self._script.opens_reasoning, pictures)

    def image_prompt(self, image, max_tokens):
        """A picture takes all the tokens that it may."""
        if self.image_processor.why_blind:
            raise ImageError(self.image_processor.why_blind)
        placed = SimpleNamespace(image=image, tokens=max_tokens or 1024)
        return Prompt(["<picture>"] * placed.tokens, False, (placed,))

    def add(self, request, cancel, images):
        script = self._script
        script.samplings.append(request.sampling)
        script.requests.append(request)
        reply = script.replies.pop(0) if script.replies else "Fine."
        return self._start(images, cancel, self._reply(request, reply, cancel))

    def encode(self, images, cancel):
        return self._start(images, cancel, [[Encoded(sum(each.tokens for each in images))]])

    def step(self):
        events = []
        for id, steps in list(self._running.items()):
            events += [(id, event) for event in next(steps)]
        for id, event in events:
            if isinstance(event, Finished | Encoded | Cancelled | Failed):
                del self._running[id]
        time.sleep(self._script.token_seconds if events else 0.002)
        return events

    def _start(self, images, cancel, then):
        def steps(script=self._script):
            try:
                for each in images:
                    if (each.image, each.tokens) not in script.encoded:
                        each.image.decode(64)
                        yield [ImageProgress(0.5, sum(image.tokens for image in images))]
                        if script.holds_encoding and not (yield from self._hold(cancel)):
                            yield [Cancelled()]
                        script.encoded.append((each.image, each.tokens))
            except ImageError as error:
                yield [Failed.of(error)]
            yield from then

        id = next(self._ids)
        self._running[id] = steps()
        return id

    def _hold(self, cancel):
        while not (cancel.is_set() or self._script.release.is_set()):
            yield []
        return not cancel.is_set()

    def _reply(self, request, reply, cancel):
        script, parser, length, written = self._script, request.parser, len(request.token_ids), 0
        yield [PromptProgress(length, length), timings("prefill", length)]
        for part in [reply] if isinstance(reply, str) else reply:
            if isinstance(part, Exception):
                yield [*parser.flush(cut_short=True), Failed.of(part)]
            elif part is HANG:
                script.release.wait()
            elif part is HOLD:
                yield from () if parser.done else self._hold(cancel)
            for token in re.findall(r"\s*\S{1,4}|\s+", part) if isinstance(part, str) else ():
                if cancel.is_set() or parser.done:
                    break
                written += 1
                timed = [timings("decode", 1)] if written % 16 == 1 else []
                yield [*parser.push(token, script.token_seconds or 0.02), *timed]
        reason = "cancelled" if cancel.is_set() and not parser.done else "stop"
        finished = Finished(reason, length, 0, written, 0.1, 400.0, 50.0)
        yield [*parser.flush(cut_short=reason != "stop"), finished]

    def read_bandwidths(self, max_bytes):
        return [8e9]

    def on_idle(self, interrupted):
        pass

    def forget(self, owner):
        self._script.forgotten.append(owner)

    def close(self, save=True):
        self.closed = True


def timings(phase, tokens):
    """Layer n takes n + 1 ms to attend and 2 ms to feed forward; outside them go 1 and 3 ms."""
    seconds = np.zeros((LAYERS + 1, len(STAGES)), np.float32)
    seconds[:-1, 1] = np.arange(1, LAYERS + 1) / 1000
    seconds[:-1, 2] = 0.002
    seconds[-1, [0, 3]] = 0.001, 0.003
    return StepTimings(phase, tokens, STAGES, seconds)
