"""Random blocks of every tensor type, and their values by an oracle that is not ours."""

import numpy as np
from gguf import GGMLQuantizationType, quants

# Where each type's block has its f16 scales; at the start unless listed.
SCALE_OFFSETS = {
    "Q4_1": (0, 2),
    "Q5_1": (0, 2),
    "Q4_K": (0, 2),
    "Q5_K": (0, 2),
    "Q2_K": (80, 82),
    "Q3_K": (108,),
    "Q6_K": (208,),
}


def random_blocks(format, values, rng):
    """Random bytes, but with scales that are finite, of both signs and of like size."""
    if format.name == "F8_E4M3":  # all that are under 4, the subnormal ones too
        return rng.integers(0, 0x48, values, np.uint8) | rng.integers(0, 2, values, np.uint8) << 7
    if not format.quantised:
        floats = rng.standard_normal(values).astype(np.float32)
        return quants.quantize(floats, GGMLQuantizationType(format.id)).view(np.uint8)
    count = values // format.block_values
    blocks = rng.integers(0, 256, (count, format.block_bytes), np.uint8)

    def scales():
        return (rng.uniform(0.5, 1, count) * rng.choice([-0.01, 0.01], count)).astype("<f2")

    if format.name == "MXFP4":
        blocks[:, 0] = rng.integers(120, 126, count)
    elif format.name == "NVFP4":
        blocks[:, :4] = rng.integers(0, 24, (count, 4))
    elif format.name == "IQ1_M":  # its scale is the top nibbles of the last four 16-bit words
        nibbles = scales().view("<u2")[:, None] >> np.arange(0, 16, 4) & 15
        blocks[:, 49::2] = blocks[:, 49::2] & 15 | nibbles << 4
    else:
        for offset in SCALE_OFFSETS.get(format.name, (0,)):
            blocks[:, offset : offset + 2] = scales().view(np.uint8).reshape(-1, 2)
    return blocks.ravel()


def oracle_values(format, blocks):
    """By the `gguf` package or, for the types that its release lacks, by their definitions."""
    if format.name == "F8_E4M3":
        exponent, fraction = blocks.astype(int) >> 3 & 15, (blocks & 7) / 8
        size = np.where(exponent, (1 + fraction) * 2.0 ** (exponent - 7), fraction / 64)
        return np.float32(np.where(blocks & 128, -size, size)).ravel()
    if format.name not in ("Q1_0", "Q2_0"):
        return quants.dequantize(blocks, GGMLQuantizationType(format.id)).ravel()
    blocks, bits = blocks.reshape(-1, 18), int(format.name[1])
    codes = (blocks[:, 2:, None] >> np.arange(0, 8, bits) & 2**bits - 1).reshape(len(blocks), -1)
    levels = codes - 1 if bits == 2 else 2 * codes - 1
    return (levels * blocks[:, :2].copy().view("<f2").astype(np.float32)).ravel()
