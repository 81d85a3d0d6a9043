"""Allocates and loads what a memory plan says, and gives the runner for it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import accumulate, pairwise

from engine_ext import _native
from engine_ext.config import EngineOptions
from engine_ext.devices.arena import Arena
from engine_ext.devices.loading import Task, run_tasks, weight_tasks
from engine_ext.devices.profiler import (
    WAIT_FOR_CARD,
    WAIT_FOR_CPU,
    WAIT_FOR_DISK,
    WAIT_FOR_LINK,
    Profiler,
)
from engine_ext.devices.threads import default_threads
from engine_ext.graph.graph import Graph, Segment
from engine_ext.graph.partition import Partition, Span, partition_graph
from engine_ext.graph.streaming import STREAMING_STAGE, streams_of
from engine_ext.offload.body import RoutedBody
from engine_ext.offload.cache import ExpertCache
from engine_ext.offload.policy import Rates
from engine_ext.offload.ranking import Ranking
from engine_ext.placement import Part, Tier
from engine_ext.runtime.backup import StateBackup
from engine_ext.runtime.runner import Runner
from engine_ext.runtime.starting import Start
from engine_ext.runtime.station import PlainBody, Station

MIN_READERS = 4  # an SSD needs several reads in flight, however few cores there are


def assemble(
    plan: Graph,
    start: Start,
    options: EngineOptions,
    ranking: Ranking,
    progress: Callable[[float], None] | None,
    cancel: _native.Cancel | None,
) -> Runner:
    """`plan` is unfused."""
    parts, devices, processor = start.placement.parts, start.devices, start.processor
    spans = [Span(p.layers.start, p.on_gpu, p.complete, p.resident_cells) for p in parts]
    recorded_stages, (plan, partitions) = plan.stages, partition_graph(plan, spans)
    used = {node.stage for each in partitions for form in each.forms for node in form}
    stages = [stage for stage in recorded_stages if stage in used or stage in plan.stages]
    profiler = Profiler(plan.layers, stages + _waits(parts))

    with ExitStack() as undo:
        stations: list[Station] = []
        tasks: list[Task] = []
        caches: list[ExpertCache] = []
        for part, partition, device, remembered in zip(
            parts, partitions, devices, _remembered(ranking, partitions), strict=True
        ):
            arena = Arena(device, partition.layout)
            tasks += weight_tasks(arena)
            body: PlainBody | RoutedBody
            if partition.blocks:
                cache = ExpertCache(device, processor, part, partition.blocks, remembered)
                body = RoutedBody(partition, arena, profiler, cache, options.miss_route)
                undo.callback(body.close)
                tasks += cache.store.allocating_tasks()
                caches.append(cache)
            else:
                body = PlainBody(Segment(partition.capacity, partition.whole), arena, profiler)
            tags = [op.tags for op in streams_of(partition.forms[0])]
            stations.append(
                Station(arena, body, profiler, partition.outgoing, partition.capacity, tags)
            )
            if part.runs_ahead:
                stations[-1].backup = StateBackup(arena)
        _load(tasks, caches, options, progress, cancel)
        for station in stations:
            if isinstance(station.body, RoutedBody):
                station.body.prepare()
        runner = Runner(plan, stations[-1].arena, stations, ranking)
        undo.pop_all()
    return runner


def _load(
    tasks: list[Task],
    caches: Sequence[ExpertCache],
    options: EngineOptions,
    progress: Callable[[float], None] | None,
    cancel: _native.Cancel | None,
) -> None:
    """First `tasks`, which give the caches their slots, and then the experts."""
    threads = max(MIN_READERS, options.threads or default_threads())
    first = sum(task.nbytes for task in tasks)
    parts = (cache.store.part for cache in caches)
    share = first / (first + sum(p.all_expert_bytes - p.expert_bytes(Tier.FILE) for p in parts))
    report = progress or (lambda _: None)
    run_tasks(tasks, threads, lambda done: report(share * done), cancel)
    reading = [task for cache in caches for task in cache.loading_tasks()]
    run_tasks(reading, threads, lambda done: report(1 - (1 - share) * (1 - done)), cancel)


def _waits(parts: Sequence[Part]) -> list[str]:
    """The stages that were not recorded. A card's experts may leave it at any time."""
    waits = []
    if any(part.experts and part.on_gpu for part in parts):
        waits += [WAIT_FOR_LINK, WAIT_FOR_CPU, WAIT_FOR_DISK]
    elif not all(part.complete for part in parts):
        waits.append(WAIT_FOR_DISK)
    if any(part.resident_cells for part in parts):
        waits.append(STREAMING_STAGE)
    return waits + [WAIT_FOR_CARD] * (len(parts) > 1)


def _remembered(ranking: Ranking, partitions: Sequence[Partition]) -> list[Rates | None]:
    blocks = [block for partition in partitions for block in partition.blocks]
    rates = ranking.load((len(blocks), blocks[0].routing.expert_count)) if blocks else None
    ends = accumulate((len(partition.blocks) for partition in partitions), initial=0)
    return [None if rates is None else rates[first:end] for first, end in pairwise(ends)]
