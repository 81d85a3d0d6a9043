"""Full-size models as headers alone, for what plans without reading a weight."""

from functools import cache
from pathlib import Path

from benchmarks import synth_families, synth_flash_next
from engine_ext.config import KVType
from engine_ext.placement.sizes import LayerSizes, ModelSizes, PoolSize
from engine_ext.weights.formats import FORMATS
from engine_ext.weights.header import TensorInfo
from engine_ext.weights.metadata import Metadata
from engine_ext.weights.model_file import ModelFile


@cache
def flash_next(layers=48, experts=512):
    weights = synth_flash_next.Weights(layers, experts)
    return _headers("Flash-Next", synth_flash_next.metadata(layers, experts), weights.tensors)


@cache
def family_model(name):
    model = synth_families.Model(None)
    synth_families.MODELS[name](model)
    return _headers(name, model.metadata, model.tensors)


def _headers(name, keys, written):
    path = Path(f"/nowhere/{name.lower()}.gguf")
    tensors = {
        each.name: TensorInfo(each.name, FORMATS[each.type_id], each.shape, path, 0, each.nbytes)
        for each in written
    }
    nbytes, architecture = sum(each.nbytes for each in written), keys["general.architecture"]
    return ModelFile((path,), Metadata(keys, path.name), tensors, architecture, name, nbytes)


def described(*, layers, dense_bytes, context, cache_bytes_per_token, expert_bytes=0, **routing):
    """The sizes of a model whose layers are alike, from its totals."""
    expert = expert_bytes // (layers * routing["experts"]) if expert_bytes else 0
    token_bytes = (cache_bytes_per_token / layers,) * len(KVType)
    each = (
        LayerSizes(dense_bytes // layers, (PoolSize(layer, token_bytes),), expert=expert)
        for layer in range(layers)
    )
    return ModelSizes(
        tuple(each), 0, context, 160 << 10, cpu_buffers_per_token=160 << 10, **routing
    )
