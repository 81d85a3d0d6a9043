"""The back ends that the engine's tests run on."""

import os
from dataclasses import replace

import pytest

from engine_ext import _native
from engine_ext.config import EngineOptions


def _backends():
    """Each instruction set of this processor, and the GPU back ends that the run asks for."""
    backends = {isa: EngineOptions(device="cpu", cpu_isa=isa) for isa in _native.instruction_sets()}
    for gpu in os.environ.get("ARCLIGHT_TEST_GPUS", "sycl").split():
        backends[gpu] = EngineOptions(device=gpu, kv="f16")
    return backends


BACKENDS = _backends()


@pytest.fixture(scope="session", params=BACKENDS)
def backend(request):
    return BACKENDS[request.param]


@pytest.fixture(scope="session")
def device(backend):
    from engine_ext.devices import open_device

    return open_device(replace(backend, threads=3))[1]
