"""What only the GPU back ends have: fused ops, their choices of shape, BLAS and the top logits."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine_ext._native import Buffer
from engine_ext.devices import choose_device
from engine_ext.doctor.trials import measure_memory
from engine_ext.errors import DeviceError
from engine_ext.graph import ops
from engine_ext.graph.fused_ops import MAX_TOP_LOGITS, TopLogits
from engine_ext.graph.fusion import fused
from engine_ext.graph.graph import Node
from engine_ext.graph.late_norms import find_late_norms
from engine_ext.load import load_engine
from engine_ext.logits import all_logits
from engine_ext.offload.store import PAGED_SOURCE
from engine_ext.weights.formats import FORMATS
from tests.conftest import BACKENDS
from tests.support.fused_cases import CASES, around_a_norm, low_rank, three_products
from tests.support.op_bench import (
    Operands,
    assert_matches_reference,
    opened,
    run_on_device,
    tolerance_for,
)
from tests.support.reference_ops import INT8_GROUP, Reference

GPUS = [name for name, options in BACKENDS.items() if options.device != "cpu"]
TINY = Path(__file__).parents[2] / "fixtures" / "flash-next-tiny" / "tiny.gguf"

pytestmark = pytest.mark.parametrize("gpu", GPUS)


def fused_list(op_list):
    nodes = [Node(op, None, "test") for op in op_list]
    return [node.op for node in fused(nodes, find_late_norms(nodes))]


def assert_fused_matches(device, operands, op_list):
    """Against the reference's run of the basic ops, in every operand and guard."""
    expected = {storage: data.copy() for storage, data in operands.memory.items()}
    Reference(expected).run(op_list, operands.tokens, operands.phase)
    actual = run_on_device(device, operands, fused_list(op_list))

    tolerance = tolerance_for(op_list, operands, on_gpu=True)
    for storage, dtype in operands.types.items():
        if dtype is not None:
            old, want, got = (m[storage].view(dtype) for m in (operands.memory, expected, actual))
            written = want != old
            np.testing.assert_array_equal(got[~written], old[~written], "a stray write")
            scale = np.sqrt(np.mean(np.float64(want[written]) ** 2)) if written.any() else 0
            relative = 1e-6 if tolerance < 1e-3 else tolerance  # a gate magnifies f16's rounding
            np.testing.assert_allclose(got, want, relative, tolerance * scale, False)

    # A last bit can tip a code over, so the groups are checked against the device's own floats.
    for op in (op for op in op_list if isinstance(op, ops.Quantize)):
        rounded = Reference(actual | {op.out: operands.memory[op.out].copy()})
        rounded.run([op], operands.tokens, operands.phase)
        got, want = Reference(actual).array(op.out, INT8_GROUP), rounded.array(op.out, INT8_GROUP)
        np.testing.assert_array_equal(got["codes"], want["codes"])
        for field in ("scale", "sum", "halves"):
            np.testing.assert_allclose(got[field], want[field], 1e-6)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_fused_op_matches_its_parts(gpu, case, tmp_path):
    operands = Operands(case.tokens, tmp_path)
    assert_fused_matches(opened(gpu), operands, case.ops(operands))


@pytest.mark.parametrize("words", ["cores=1 graphs=0", "cores=40 shape=1", "cores=132 shape=2"])
@pytest.mark.parametrize("tokens", [1, 7])
def test_products_on_devices_of_other_sizes(gpu, words, tokens, tmp_path):
    """On many cores, work-groups split the long rows."""
    o = Operands(tokens, tmp_path)
    op_list = low_rank(o, "BF16", 10240) + low_rank(o, "Q5_K", 6144)
    op_list += three_products(o, "IQ2_XS", 2560)
    for _ in range(2):  # the first run must leave the counters as it found them
        assert_fused_matches(opened(gpu, words), o, op_list)


@pytest.mark.parametrize("tokens", [1, 8, 11])
@pytest.mark.parametrize(("width", "columns"), [(96, 4096), (5120, 64)])
def test_a_late_norm_gives_its_readers_the_same_results(gpu, width, columns, tokens, tmp_path):
    o = Operands(tokens, tmp_path)
    op_list = around_a_norm(o, width, columns)
    expected = Reference({storage: data.copy() for storage, data in o.memory.items()})
    expected.run(op_list, tokens, o.phase)

    actual = Reference(run_on_device(opened(gpu, "cores=132"), o, fused_list(op_list)))

    actual.tokens = tokens
    for op in op_list:
        if isinstance(op, ops.Matmul | ops.ExpertMatmul | ops.Activate):
            want = expected.view(op.out)
            np.testing.assert_allclose(actual.view(op.out), want, 5e-3, 5e-3 * want.std())


@pytest.mark.parametrize("words", ["", "cores=132 decode_tile_tokens=5 lanes=8"])
def test_a_token_gets_the_same_product_in_any_run(gpu, words, tmp_path):
    o = Operands(8, tmp_path)
    op_list = low_rank(o, "BF16", 10240) + three_products(o, "IQ2_S", 2560)
    op_list += around_a_norm(o, 2080, 64)
    outputs = [op.out for op in op_list if isinstance(op.out, ops.Rows)]
    widest = Reference(run_on_device(opened(gpu, words), o, fused_list(op_list)))
    for tokens in (1, 2, 5):
        narrow = Reference(run_on_device(opened(gpu, words), o, fused_list(op_list), tokens))
        widest.tokens = narrow.tokens = tokens
        for rows in outputs:
            np.testing.assert_array_equal(narrow.view(rows), widest.view(rows))


@pytest.mark.parametrize("type_name", [each.name for each in FORMATS.values() if each.id != 0])
def test_a_long_prompts_product_in_blas(gpu, type_name, tmp_path):
    """Within bfloat16's rounding, and by another way than the tile's."""
    o, columns = Operands(50, tmp_path), 1336 if "F" in type_name[:2] else 1536
    x, weight = o.rows(columns), o.matrix(type_name, 101, columns)
    quantize, groups = o.quantized(x, weight.panels)
    extras = (o.floats(101), 0.25, True) if "_0" in type_name else (None, 1, False)
    op_list = [*quantize, ops.Matmul(x, groups, weight, *extras, o.rows(101))]

    devices = [opened(gpu, f"blas={on} blas_work=48") for on in (1, 0)]
    assert_matches_reference(devices[0], o, op_list, 0.04)
    blas, tiled = (
        run_on_device(each, o, op_list)[op_list[-1].out.data.storage] for each in devices
    )
    assert (blas != tiled).mean() > 0.2


def test_a_token_gets_the_same_logits_in_any_run(gpu):
    tokens = np.random.default_rng(0).integers(0, 500, 40).tolist()
    with load_engine(TINY, replace(BACKENDS[gpu], context=64)) as engine:
        single, *wider = (all_logits(engine, tokens, chunk) for chunk in (1, 3, 8))
    for logits in wider:
        np.testing.assert_array_equal(logits, single)


@pytest.mark.parametrize(
    ("width", "count"), [(5, 5), (700, 40), (49152, 1), (248320, MAX_TOP_LOGITS)]
)
def test_top_logits(gpu, width, count, tmp_path):
    o = Operands(3, tmp_path)
    logits, ids, values = o.rows(width), o.integers(*[0] * 3 * count), o.floats(3 * count)
    scores = o.values(logits)
    scores[1] = o.rng.integers(-2, 1, width)  # ties
    scores[2, :3], scores[2, -1] = -np.inf, np.nan

    after = run_on_device(opened(gpu), o, [TopLogits(logits, count, ids, values)])

    best = np.sort(np.argsort(-np.nan_to_num(scores, nan=np.inf), kind="stable")[:, :count])
    np.testing.assert_array_equal(after[ids].view(np.int32)[: best.size], best.ravel())
    kept = np.take_along_axis(scores, best, 1).ravel()
    np.testing.assert_array_equal(after[values].view(np.float32)[: best.size], kept)


def test_the_pages_of_a_large_allocation_are_tagged(gpu):
    buffer, back = Buffer(opened(gpu, "tags=1"), 70 << 20, False), np.zeros(1, np.uint64)
    buffer.read(4 << 20, back)
    assert back[0] == 3


def test_without_timestamps_a_run_is_timed_by_the_host(gpu):
    device = opened(gpu, "timestamps=0")
    assert (
        measure_memory(device, replace(choose_device(gpu), free_bytes=1))["figures"]["read_gbs"] > 0
    )


def test_many_threads_copy_at_once(gpu):
    device, words = opened(gpu), np.arange(8 * 64, dtype=np.uint32)
    buffer, back = Buffer(device, words.nbytes, False), np.zeros_like(words)

    def copy(offset):
        for _ in range(1000):
            transfer = buffer.address + offset, words.ctypes.data + offset, 256
            device.copy_aside([transfer], PAGED_SOURCE)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(copy, range(0, words.nbytes, 256)))
    buffer.read(0, back)
    np.testing.assert_array_equal(back, words)


def test_a_device_that_is_not_there_is_refused(gpu):
    absent = "device=opencl:gpu:99" if gpu == "sycl" else "device=99"
    with pytest.raises(DeviceError, match="The GPU reported a fault"):
        opened(gpu, absent)
