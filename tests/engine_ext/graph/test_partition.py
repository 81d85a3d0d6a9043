from dataclasses import replace

from engine_ext.config import EngineConfig, KVType
from engine_ext.graph.partition import Target, partition_graph
from engine_ext.models import record
from engine_ext.weights.model_file import open_model
from tests.support.tiny_models import FLASH_NEXT


def lacking_experts():
    graph = record(open_model(FLASH_NEXT), EngineConfig(64, 64, KVType.F16))
    return partition_graph(graph, [Target(range(graph.layers), on_gpu=True, complete=False)])[0]


def test_a_gpu_that_lacks_experts_keeps_no_room_for_a_prompt_in_the_whole_form():
    partition = lacking_experts()
    with_another = replace(partition, whole=lacking_experts().whole)
    assert (
        with_another.pass_layout("prefill").places.keys()
        == partition.pass_layout("prefill").places.keys()
    )
