"""Allocates and loads what a placement says, and gives the executor for it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import accumulate, pairwise

from engine_ext import _native
from engine_ext.config import EngineOptions
from engine_ext.devices.loading import Task, load_weights, run_tasks, weight_tasks
from engine_ext.devices.opening import cpu_threads
from engine_ext.devices.profiler import (
    WAIT_FOR_CARD,
    WAIT_FOR_CPU,
    WAIT_FOR_DISK,
    WAIT_FOR_LINK,
    Profiler,
)
from engine_ext.executor.device_runner import DeviceRunner
from engine_ext.executor.executor import Executor
from engine_ext.graph.graph import Graph
from engine_ext.graph.partition import Partition, Target, partition_graph
from engine_ext.graph.streaming import STREAMING_STAGE
from engine_ext.offload.cache import ExpertCache
from engine_ext.offload.policy import Rates
from engine_ext.offload.ranking import Ranking
from engine_ext.placement import Part, Tier
from engine_ext.placement.starting import Start

MIN_READERS = 4  # an SSD needs several reads in flight, however few cores there are


def assemble(
    graph: Graph,
    start: Start,
    options: EngineOptions,
    ranking: Ranking,
    progress: Callable[[float], None] | None,
    cancel: _native.Cancel | None,
) -> Executor:
    """`graph` is as it was recorded, and not yet fused."""
    parts = start.placement.parts
    targets = [
        Target(p.layers, p.on_gpu, p.complete, p.resident_tokens, p.streams_layers) for p in parts
    ]
    partitions = partition_graph(graph, targets)
    used = {"embed", *(node.stage for each in partitions for node in each.nodes)}
    profiler = Profiler(
        graph.layers, [each for each in graph.stages if each in used] + _waits(parts)
    )

    with ExitStack() as undo:
        runners: list[DeviceRunner] = []
        tasks: list[Task] = []
        for part, partition, device, remembered in zip(
            parts, partitions, start.devices, _remembered(ranking, partitions), strict=True
        ):
            experts = None
            if partition.moe_layers:
                experts = ExpertCache(device, start.cpu, part, partition.moe_layers, remembered)
                undo.callback(experts.close)
            runner = DeviceRunner(
                graph,
                partition,
                device,
                profiler,
                experts,
                miss_route=options.miss_route,
                runs_ahead=part.runs_ahead,
                spare_bytes=part.spare,
            )
            undo.callback(runner.body.close)
            runners.append(runner)
            tasks += [
                *weight_tasks(runner.arena),
                *(experts.store.allocating_tasks() if experts else ()),
            ]
        _load(tasks, [each.experts for each in runners if each.experts], options, progress, cancel)
        for runner in runners:
            runner.body.prepare()
        executor = Executor(
            graph, runners, ranking, borrows_room=any(part.displaced for part in parts)
        )
        undo.pop_all()
    return executor


def assemble_whole(graph: Graph, device: _native.Device, *, fused: bool) -> Executor:
    """A small model on one device, with no placement and no expert cache."""
    (partition,) = partition_graph(graph, [Target(range(graph.layers), fused)])
    partition = replace(partition, moe_layers=[], pieces=[], rest=[])
    runner = DeviceRunner(graph, partition, device, Profiler(graph.layers, graph.stages))
    load_weights(runner.arena, MIN_READERS)
    return Executor(graph, [runner])


def _load(
    tasks: list[Task],
    caches: Sequence[ExpertCache],
    options: EngineOptions,
    progress: Callable[[float], None] | None,
    cancel: _native.Cancel | None,
) -> None:
    """First `tasks`, which give the caches their slots, and then the experts."""
    threads = max(MIN_READERS, cpu_threads(options))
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
    if any(part.streams_layers for part in parts) and WAIT_FOR_LINK not in waits:
        waits.append(WAIT_FOR_LINK)
    if any(part.resident_tokens for part in parts):
        waits.append(STREAMING_STAGE)
    return waits + [WAIT_FOR_CARD] * (len(parts) > 1)


def _remembered(ranking: Ranking, partitions: Sequence[Partition]) -> list[Rates | None]:
    layers = [layer for partition in partitions for layer in partition.moe_layers]
    rates = ranking.load((len(layers), layers[0].routing.expert_count)) if layers else None
    ends = accumulate((len(partition.moe_layers) for partition in partitions), initial=0)
    return [None if rates is None else rates[first:end] for first, end in pairwise(ends)]
