import threading
from dataclasses import replace

import numpy as np
import pytest

from engine_ext.executor import lookups as lookups_module
from engine_ext.executor.lookups import Lookups
from engine_ext.graph.graph import Lookup
from engine_ext.graph.storage import Port
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.weights.formats import format_named
from engine_ext.weights.header import TensorInfo
from engine_ext.weights.reading import TensorReader
from tests.conftest import BACKENDS
from tests.support.blocks import oracle_values, random_blocks
from tests.support.placements import GPUS
from tests.support.tiny_models import FLASH_NEXT


def test_rows_of_a_table_of_28_gigabytes(tmp_path):
    format, rows, rng = format_named("IQ4_NL"), 320_001_536, np.random.default_rng(0)
    table = TensorInfo("table", format, (160, rows), tmp_path / "таблица", 192, 90 * rows)
    ids = np.append(rng.integers(0, rows, 2000), rows - 1)
    blocks = random_blocks(format, 160 * len(ids), rng)
    with table.path.open("wb") as sparse:
        for row, stored in zip(ids.tolist(), blocks.reshape(-1, 90), strict=True):
            sparse.seek(192 + 90 * row)
            sparse.write(stored)
    expected = oracle_values(format, blocks).reshape(-1, 160)

    lookups = Lookups((Lookup(table, lambda tokens, start: tokens[start:], 1, Port(1)),))
    for start in (0, 1990):  # many rows are read in parallel, and a few directly
        ((_, found),) = lookups.of_tokens([(ids, start)])
        np.testing.assert_allclose(found, expected[start:], atol=1e-6)
    lookups.close()


@pytest.mark.parametrize(
    ("name", "cache_mib"), [("portable", None), *((gpu, mib) for gpu in GPUS for mib in (None, 1))]
)
def test_a_prompts_first_layers_run_while_its_ngrams_are_read(name, cache_mib, monkeypatch):
    options = replace(BACKENDS[name], kv="f32", context=128, spec=0, expert_cache_mib=cache_mib)
    tokens, has_begun = list(range(100, 124)), threading.Event()
    with load_engine(FLASH_NEXT, options) as engine:
        expected = all_logits(engine, tokens)
        body, ngrams = engine.executor.runners[0].body, engine.executor.graph.lookups[1].table
        prefill, rows = body.prefill, TensorReader.rows

        def telling(*arguments):
            prefill(*arguments)
            has_begun.set()

        def held_back(reader, table, *arguments):
            assert table is not ngrams or has_begun.wait(20)
            return rows(reader, table, *arguments)

        all_logits(engine, tokens[::-1])  # leaves other rows in the port
        monkeypatch.setattr(lookups_module, "MIN_TASK_VALUES", 1)
        monkeypatch.setattr(lookups_module, "READERS", 4)
        monkeypatch.setattr(body, "prefill", telling)
        monkeypatch.setattr(TensorReader, "rows", held_back)
        np.testing.assert_allclose(all_logits(engine, tokens), expected, atol=2e-4)


@pytest.mark.parametrize("cache_mib", [None, 1])
@pytest.mark.parametrize("gpu", GPUS)
def test_a_tokens_first_layer_is_queued_before_its_ngrams_are_read(gpu, cache_mib, monkeypatch):
    options = replace(BACKENDS[gpu], kv="f32", context=128, spec=0)
    tokens, events = np.arange(100, 104), []

    with load_engine(FLASH_NEXT, replace(BACKENDS["portable"], kv="f32", context=128)) as engine:
        expected = all_logits(engine, tokens, 1)
    options = replace(options, expert_cache_mib=cache_mib, miss_route="mirror")
    with load_engine(FLASH_NEXT, options) as engine:
        executor, rows = engine.executor, TensorReader.rows
        run, ngrams = executor.profiler.run, executor.graph.lookups[1].table

        def running(segment, *arguments):
            events.append("head" if segment is executor.head.segment else "layers")
            run(segment, *arguments)

        def reading(reader, table, *arguments):
            events.append("n-grams" if table is ngrams else "embedding")
            return rows(reader, table, *arguments)

        monkeypatch.setattr(executor.profiler, "run", running)
        monkeypatch.setattr(TensorReader, "rows", reading)
        np.testing.assert_allclose(all_logits(engine, tokens, 1), expected, atol=2e-4)
    assert events == ["embedding", "layers", "n-grams", "layers", "head"] * len(tokens)
