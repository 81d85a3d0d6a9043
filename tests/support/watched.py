"""A made-up PC at work, on a clock of its own, for tests of what the monitor makes of it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from app.monitoring.activity import Activity
from app.service.events import Loaded, LoadedModel
from engine_ext.config import EngineOptions, SamplingParams
from engine_ext.events import Finished, PromptProgress, ReplyText, StepTimings
from engine_ext.placement import plan_memory
from monitor.history import Ring, row_of
from monitor.readings import Gpu, Sample, System
from tests.support.described_models import described
from tests.support.described_pcs import GIB, pc

ADDRESSES = ("0000:03:00.0", "0000:07:00.0")
LAYERS = 48
WITH_EXPERTS = {
    "dense_bytes": 4 * GIB,
    "expert_bytes": 36 * GIB,
    "experts": 512,
    "experts_used": 10,
}


def model_on(*cards, ram_gib=64, sizes=WITH_EXPERTS, **options):
    """Each part reads 2 GB for a token, at 400 GB/s."""
    placed = [replace(card, pci_address=at) for card, at in zip(cards, ADDRESSES, strict=False)]
    chosen = EngineOptions(**{"context": 32768} | options)
    model = described(layers=LAYERS, context=262144, cache_bytes_per_token=24 << 10, **sizes)
    plan = plan_memory(model, chosen, pc(ram_gib, *placed))
    return LoadedModel(
        name="A model",
        path=Path("model.gguf"),
        options=chosen,
        device=plan.parts[0].device.name,
        backend=plan.parts[0].device.backend,
        context=plan.context,
        layers=LAYERS,
        memory=plan.parts[0].bytes_by_use,
        sampling=SamplingParams(),
        has_thinking_switch=False,
        has_effort=False,
        warnings=(),
        placement=plan,
        bytes_per_token=(2_000_000_000,) * len(plan.parts),
        bandwidths=(400e9,) * len(plan.parts),
    )


def gpu(number=0, **readings):
    usual = {"name": "Arc", "integrated": False, "power_scope": "board", "vram_scope": "card"}
    return Gpu(pci_address=ADDRESSES[number], **usual | readings)


def step(phase="decode", tokens=1, **milliseconds):
    """Each stage's time, spread evenly over the layers. An underscore in a name is a space."""
    milliseconds = milliseconds or {"attention": 2, "experts": 8}
    seconds = np.zeros((LAYERS + 1, len(milliseconds)), np.float32)
    seconds[:-1] = np.array(list(milliseconds.values())) / 1000 / LAYERS
    stages = tuple(name.replace("_", " ") for name in milliseconds)
    return StepTimings(phase, tokens, stages, seconds, float(seconds.sum()))


class Watched:
    """It stands in for the sampler too: a sample a second, and one whenever it is hurried."""

    def __init__(self, model=None, *gpus):
        self.now = 1000.0
        self.gpus, self.system = gpus, System(cpu_percent=10, app_cpu_percent=8)
        self.history = Ring(4000)
        self.activity = Activity(self, lambda: self.now)
        self.hurry()
        if model:
            self.activity.record(Loaded(model))

    def latest(self):
        return self._latest

    def hurry(self):
        self._latest = Sample(self.now, 1.8e9 + self.now, self.system, tuple(self.gpus))
        self.history.add(self.now, row_of(self._latest))

    def draw(self, *watts):
        self.gpus = [replace(x, power_w=w) for x, w in zip(self.gpus, watts, strict=True)]

    def wait(self, seconds):
        end = self.now + seconds
        while self._latest.time + 1 <= end:
            self.now = self._latest.time + 1
            self.hurry()
        self.now = end

    def read(self, tokens, seconds, reused=0, timings=None):
        """The prompt, and the reply's first token."""
        self.activity.record(PromptProgress(reused, reused + tokens))
        self.wait(seconds)
        self.activity.record(PromptProgress(reused + tokens, reused + tokens))
        self.activity.record(timings or step("prefill", tokens))
        self.activity.record(ReplyText("", "x", seconds))

    def write(self, tokens, speed, timings=None):
        for _ in range(tokens):
            self.wait(1 / speed)
            self.activity.record(ReplyText("", "x", 1 / speed))
        self.activity.record(timings or step())

    def finish(self, speed=50.0, tokens=100, **more):
        return self.activity.record(Finished("stop", 10, 0, tokens, 0.5, 400.0, speed, **more))
