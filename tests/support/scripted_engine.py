"""A stand-in for the engine that says what it is told to, for tests of what lies above it."""

import re
import threading
import time
from types import SimpleNamespace

import numpy as np

from app.service.events import LoadProgress
from engine_ext.config import SamplingParams
from engine_ext.errors import CancelledError, ImageError
from engine_ext.events import Finished, PromptProgress, StepTimings, Text
from engine_ext.runtime.runner import Position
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
    tokenizer = SimpleNamespace(encode=str.split, end_ids=frozenset())
    template = SimpleNamespace(count_lost=lambda *_, **__: 0, end_ids=frozenset())

    def __init__(self, script, path):
        self._script = script
        self.closed = False
        self.device = SimpleNamespace(
            name="Scripted processor", backend="CPU", warnings=script.warnings
        )
        self.placement = None
        self.bytes_per_token = [96 << 20]
        self.memory = {"weights": 96 << 20, "experts": 0, "cache": 24 << 20, "buffers": 8 << 20}
        metadata = Metadata({"tokenizer.chat_template": script.template_source})
        self.file = SimpleNamespace(name=path.stem, metadata=metadata)
        runner = SimpleNamespace(position=lambda: script.position, check=self._check)
        self.sequence = SimpleNamespace(runner=runner, clear=lambda: None)
        self.image_processor = ScriptedImageProcessor(script)

    def _check(self):
        self._script.checks += 1
        if self._script.check_failure:
            raise self._script.check_failure

    def prompt(self, messages, **variables):
        self._script.prompts.append(SimpleNamespace(messages=list(messages), **variables))
        tokens, pictures = [], ()
        for content in (message["content"] for message in messages):
            for part in [{"text": content}] if isinstance(content, str) else content:
                if "image" in part:
                    alone = self.image_processor.alone(part["image"], part.get("max_tokens"), None)
                    tokens, pictures = tokens + alone.tokens, pictures + alone.images
                else:
                    tokens += part["text"].split()
        return Prompt(tokens, self._script.opens_reasoning, pictures)

    def generate(self, prompt, sampling, cancel, **_):
        script = self._script
        script.samplings.append(sampling)
        reply = script.replies.pop(0) if script.replies else "Fine."
        yield PromptProgress(len(prompt), len(prompt))
        yield timings("prefill", len(prompt))
        count = 0
        for part in [reply] if isinstance(reply, str) else reply:
            if isinstance(part, Exception):
                raise part
            if part is HANG:
                script.release.wait()
                continue
            if part is HOLD:
                script.wait(cancel)
                continue
            for token in re.findall(r"\s*\S{1,4}|\s+", part):
                if cancel.is_set():
                    break
                time.sleep(script.token_seconds)
                count += 1
                yield Text(token, script.token_seconds or 0.02)
                if count % 16 == 1:
                    yield timings("decode", 1)
        reason = "cancelled" if cancel.is_set() else "stop"
        yield Finished(reason, len(prompt), 0, count, 0.1, 400.0, 50.0)

    def read_bandwidths(self, most_bytes):
        return [8e9]

    def tend(self):
        pass

    def rest(self, interrupted):
        pass

    def forget(self, owner):
        self._script.forgotten.append(owner)

    def close(self):
        self.closed = True


class ScriptedImageProcessor:
    """A picture takes all the tokens that it may."""

    def __init__(self, script):
        self._script = script
        self.why_blind = script.why_blind

    def alone(self, picture, max_tokens, _tokenizer):
        if self.why_blind:
            raise ImageError(self.why_blind)
        placed = SimpleNamespace(image=picture, tokens=max_tokens or 1024)
        return Prompt(["<picture>"] * placed.tokens, False, (placed,))

    def encode(self, pictures, progress, cancel, _owner):
        script = self._script
        for each in pictures:
            if (each.image, each.tokens) not in script.encoded:
                each.image.decode(64)
                progress(0.5)
                if script.holds_encoding and not script.wait(cancel):
                    raise CancelledError
                script.encoded.append((each.image, each.tokens))
        return []


def timings(phase, tokens):
    """Layer n takes n + 1 ms to attend and 2 ms to feed forward; outside them go 1 and 3 ms."""
    seconds = np.zeros((LAYERS + 1, len(STAGES)), np.float32)
    seconds[:-1, 1] = np.arange(1, LAYERS + 1) / 1000
    seconds[:-1, 2] = 0.002
    seconds[-1, [0, 3]] = 0.001, 0.003
    return StepTimings(phase, tokens, STAGES, seconds)
