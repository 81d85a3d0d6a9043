import numpy as np

from engine_ext.executor.lookups import Lookups
from engine_ext.graph.graph import Lookup
from engine_ext.graph.storage import Port
from engine_ext.weights.formats import format_named
from engine_ext.weights.header import TensorInfo
from tests.support.blocks import oracle_values, random_blocks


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
