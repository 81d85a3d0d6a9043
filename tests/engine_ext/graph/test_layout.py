from itertools import pairwise

import pytest

from engine_ext.config import EngineConfig, KVType
from engine_ext.errors import DeviceError
from engine_ext.graph.layout import SLAB_BYTES, Layout, lay_out
from engine_ext.graph.storage import Scratch, Transient
from engine_ext.models import record
from engine_ext.weights.model_file import open_model
from tests.support.real_models import real_model
from tests.support.tiny_models import FLASH_NEXT


def laid_out(path):
    graph = record(open_model(path), EngineConfig(256, 64, KVType.F16))
    return graph, lay_out([graph.body, graph.head], [graph.logits.data.storage])


def test_nothing_that_is_alive_shares_memory():
    graph, layout = laid_out(FLASH_NEXT)
    steps = [set(node.op.storages()) for node in graph.body.nodes + graph.head.nodes]
    lasting = {each for each in layout.places if not isinstance(each, Scratch)}
    tokens = dict.fromkeys(graph.head.storages(), 8) | dict.fromkeys(graph.body.storages(), 64)

    for index in range(len(steps)):
        alive = lasting | set().union(*steps[: index + 1]) & set().union(*steps[index:])
        places = (
            (
                layout.places[each],
                each.size(tokens[each]) if isinstance(each, Transient) else each.nbytes,
            )
            for each in alive - layout.slot.keys()
        )
        spans = sorted((id(at.slab), at.offset, at.offset + size) for at, size in places)
        assert all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(spans))


def test_layers_reuse_their_buffers():
    _, layout = laid_out(real_model("smollm2"))
    apart = sum(each.size(64) for each in layout.places if isinstance(each, Scratch))
    assert layout.bytes_by_use()["buffers"] < apart / 10


def test_weights_take_no_more_than_in_the_file():
    path = real_model("granite", "Q4_0")
    sizes = laid_out(path)[1].bytes_by_use()
    assert 0.95 < (sizes["weights"] + sizes["experts"]) / path.stat().st_size < 1.01


def test_no_allocation_reaches_4_gib():
    layout = Layout()
    for _ in range(100):
        layout.reserve("experts", 100 << 20)
    assert max(slab.nbytes for slab in layout.slabs) <= SLAB_BYTES
    with pytest.raises(DeviceError, match="smaller context"):
        layout.reserve("cache", 4 << 30)
