"""From a file and options to an engine."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from engine_ext._native import Cancel
from engine_ext.config import EngineOptions
from engine_ext.devices.loading import drop_cached_pages
from engine_ext.devices.opening import cpu_isa
from engine_ext.disk import DiskCache, fingerprint
from engine_ext.doctor.crashes import CrashWatch
from engine_ext.doctor.examination import canceller
from engine_ext.doctor.first_use import compile_kernels, prepare_device
from engine_ext.engine import Engine, Loading
from engine_ext.executor.assembly import assemble
from engine_ext.kv.snapshots import Snapshots
from engine_ext.models import check_runnable, record
from engine_ext.models.draft_files import find_draft_head
from engine_ext.offload.ranking import Ranking
from engine_ext.placement import ModelSizes
from engine_ext.placement.starting import Prepared, needed_devices, start
from engine_ext.ram import total_ram
from engine_ext.vision.card import card_for
from engine_ext.vision.processor import ImageProcessor
from engine_ext.weights.model_file import open_model


def load_engine(
    path: Path,
    options: EngineOptions,
    progress: Callable[[float], None] | None = None,
    cancel: Cancel | None = None,
    *,
    records: Path | None = None,
    checking: Callable[[str, float], None] | None = None,
    snapshots: Path | None = None,
) -> Engine:
    """`progress` gets the share that is done, and `cancel` raises `CancelledError`.

    With a folder for `records`, a GPU is tested before its first use, and `checking` follows that.
    With one for `snapshots`, what the engine has read for an owner outlasts it.
    """
    file = open_model(path)
    check_runnable(file)
    disk = DiskCache(snapshots, options.snapshot_disk_mib << 20) if snapshots else None
    image_processor = ImageProcessor(file, options, disk)
    head = find_draft_head(file, options)
    paths = tuple(dict.fromkeys(file.paths + (head.paths if head else ())))
    sizes = ModelSizes.of(file, head, options.lora)
    prepared: list[Prepared] = []
    for device in needed_devices(sizes, options, canceller(cancel)):
        beside = next((info for info, _ in prepared if info.family == "sycl"), None)
        prepared.append(prepare_device(options, file, records, checking, cancel, beside, device))
    watch = CrashWatch(records, prepared[0][0], options)
    with watch.working(), ExitStack() as undo:
        started = start(sizes, options, prepared)
        placement, config = started.placement, started.placement.config
        if not image_processor.why_blind:
            image_processor.card = card_for(options, started, prepared)
        head = head if placement.drafts else None
        whole_norm = options.mtp_norm == "whole"
        graph = record(file, config, head, whole_norm=whole_norm, adapters=options.lora)
        executor = assemble(graph, started, options, Ranking(records, file), progress, cancel)
        undo.callback(executor.close)
        # All that shapes a snapshot's bytes, or the arithmetic that filled them.
        model = fingerprint(
            (*paths, *(each.path for each in options.lora)),
            [each.scale for each in options.lora],
            (config.kv, config.block_size, options.mtp_norm, head is None, cpu_isa(options)),
            [(part.device.backend, part.layers) for part in placement.parts],
            [fast_paths for _, fast_paths in prepared],
        )
        loading = Loading(
            file,
            paths,
            options,
            started.described,
            placement,
            tuple(sizes.read_per_token(part.layers) for part in placement.parts),
            image_processor,
            Snapshots(disk, model) if disk else None,
            watch,
        )
        engine = Engine(loading, executor)
        if checking and engine.device.family == "sycl":
            with closing(engine.feeder()) as feeder:
                compile_kernels(feeder, checking, cancel or Cancel())
        undo.pop_all()
    if file.nbytes > total_ram() // 2 and placement.fit != "disk":
        drop_cached_pages(paths)
    return engine
