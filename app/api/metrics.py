"""The text of /metrics, in Prometheus's format."""

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector

from app.api.journal import Journal
from app.monitoring.stats import read_stats
from app.service.events import LoadedModel
from app.service.service import ChatService
from engine_ext import EngineStats

MEDIA_TYPE = CONTENT_TYPE_PLAIN_0_0_4

_TOTALS = {
    "prompt": ("prompt_tokens", "Tokens of prompts, with those that were cached."),
    "cached": ("cached_tokens", "Tokens of prompts that did not have to be read again."),
    "reply": ("reply_tokens", "Tokens of replies."),
    "reading_seconds": ("prefill_seconds", "Time spent reading prompts."),
    "writing_seconds": ("decode_seconds", "Time spent writing replies."),
}


def metrics(journal: Journal, service: ChatService) -> bytes:
    return generate_latest(_Readings(journal, service))


@dataclass(frozen=True)
class _Readings(Collector):
    journal: Journal
    service: ChatService

    def collect(self) -> Iterator[Metric]:
        requests = CounterMetricFamily(
            "arclight_requests", "Requests that have ended.", labels=("route", "status")
        )
        for (route, status), count in self.journal.requests.items():
            requests.add_metric((route, str(status)), count)
        yield requests
        for key, (name, about) in _TOTALS.items():
            yield CounterMetricFamily(f"arclight_{name}", about, self.journal.totals[key])
        stats = read_stats(self.service)
        yield _gauge("requests_running", "Replies that the engine works on.", stats.running)
        yield _gauge("requests_waiting", "Jobs that wait for the engine.", stats.waiting)
        yield _gauge("engine_busy", "1 while the engine has work.", self.service.busy)
        if stats.blocks_total:
            yield from _of_kv_cache(stats)
        if model := self.service.model:
            yield from _of_model(model)


def _gauge(name: str, about: str, value: float) -> Metric:
    return GaugeMetricFamily(f"arclight_{name}", about, value)


def _of_kv_cache(stats: EngineStats) -> Iterator[Metric]:
    yield _gauge("kv_blocks", "Blocks of the KV cache.", stats.blocks_total)
    yield _gauge("kv_blocks_used", "Blocks that running replies hold.", stats.blocks_used)
    yield CounterMetricFamily(
        "arclight_prefix_cache_queries", "Tokens of prompts since the load.", stats.prompt_tokens
    )
    yield CounterMetricFamily(
        "arclight_prefix_cache_hits", "Those that the prefix cache held.", stats.cached_tokens
    )


def _of_model(model: LoadedModel) -> Iterator[Metric]:
    name = model.name.encode(errors="replace").decode()  # a file's name need not be Unicode
    labels = {"model": name, "device": model.device, "backend": model.backend}
    context = GaugeMetricFamily(
        "arclight_context_tokens", "The loaded model's context.", labels=tuple(labels)
    )
    context.add_metric(tuple(labels.values()), model.context)
    memory = GaugeMetricFamily(
        "arclight_memory_bytes", "The loaded model's memory, by use.", labels=("use",)
    )
    for use, size in model.memory.items():
        memory.add_metric((use,), size)
    yield from (context, memory)
