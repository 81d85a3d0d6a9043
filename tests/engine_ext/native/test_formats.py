import numpy as np
import pytest

from engine_ext import _native
from engine_ext.weights.formats import FORMATS, format_named
from engine_ext.weights.reading import dequantize
from tests.support.blocks import oracle_values, random_blocks

every_format = pytest.mark.parametrize("format", FORMATS.values(), ids=lambda format: format.name)


@every_format
def test_random_blocks_have_the_oracles_values(format):
    values = 256 * 400 if format.quantised else 1003
    blocks = random_blocks(format, values, np.random.default_rng(0))
    expected = oracle_values(format, blocks)
    np.testing.assert_allclose(dequantize(format, blocks), expected, 0, 1e-6 * expected.std())


@every_format
def test_packing_adds_a_tenth_at_most(format):
    assert format.panel_bytes(640, 2560) <= 1.1 * 640 * format.row_bytes(2560)


@pytest.mark.parametrize("scale", [0.5, -2.0])
def test_q2_0_has_a_fourth_level(scale):
    block = np.frombuffer(np.float16(scale).tobytes() + b"\xe4" * 16, np.uint8)
    assert dequantize(format_named("Q2_0"), block).tolist() == [-scale, 0, scale, 2 * scale] * 16


def test_every_f16_converts_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16)
    values = dequantize(format_named("F16"), halves.view(np.uint8))
    np.testing.assert_array_equal(values, halves.view(np.float16))


@pytest.mark.parametrize("exponent", [0, 1, 2, 127, 250])
def test_mxfp4_scales_reach_beyond_f16(exponent):
    format, block = format_named("MXFP4"), np.array([exponent, *range(16)], np.uint8)
    np.testing.assert_array_equal(dequantize(format, block), oracle_values(format, block))


def test_every_finite_8_bit_float_converts_exactly():
    format, codes = format_named("F8_E4M3"), np.delete(np.arange(256, dtype=np.uint8), [127, 255])
    values = dequantize(format, codes)
    np.testing.assert_array_equal(values, oracle_values(format, codes))
    assert values[[1, 0x38, 126, -1]].tolist() == [2**-9, 1, 448, -448]


def test_every_nvfp4_scale_converts_exactly():
    format, blocks = format_named("NVFP4"), np.full((64, 36), 0x9F, np.uint8)
    blocks[:, :4] = np.arange(256).reshape(64, 4)
    np.testing.assert_array_equal(dequantize(format, blocks.ravel()), oracle_values(format, blocks))


def test_buffers_of_the_wrong_size_are_refused():
    q8 = format_named("Q8_0")
    with pytest.raises(ValueError, match="sizes"):
        _native.pack(q8.id, 32, np.zeros(34, np.uint8), np.zeros(34, np.uint8))
    with pytest.raises(ValueError, match="sizes"):
        _native.dequantize(q8.id, np.zeros(34, np.uint8), np.zeros(64, np.float32))
