"""Write the IQ formats' codebooks as a C++ header, from the grids in the `gguf` package.

Run by the build. `Indexed` in codes.h says how an entry is laid out.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from gguf import quants
from numpy.typing import NDArray


def levels_of(quant: Any) -> NDArray[np.int64]:
    """For each entry of a grid, the rank of each weight among the grid's values."""
    quant.init_grid()
    return np.asarray(np.searchsorted(quant.grid_map, quant.grid.reshape(quant.grid_shape)))


def codebook(name: str, levels: NDArray[np.int64]) -> str:
    """The C++ description of one codebook."""
    count, weights = levels.shape
    shifts = np.array([8 * (weight % 4) + 4 * (weight // 4) for weight in range(weights)])
    nodes = ",".join(f"{node:#x}" for node in (levels << shifts).sum(axis=1))
    return (
        f"struct {name} {{\n"
        f"  static constexpr int kWeights = {weights};\n"
        f"  static constexpr int kIndexBits = {count.bit_length() - 1};\n"
        f"  alignas(64) static constexpr uint32_t kEntries[{count}] = {{{nodes}}};\n"
        "};\n"
    )


def main() -> None:
    """Write the header to the path given as the only argument."""
    names = ("IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S")
    books = {name: levels_of(getattr(quants, name)) for name in names}
    ternary = levels_of(quants.IQ1_S)
    books["IQ1"] = np.concatenate([ternary, ternary + 4])  # shifted up, then shifted down
    body = "".join(codebook(name, levels) for name, levels in books.items())
    header = f"#pragma once\n#include <cstdint>\nnamespace arclight::codebooks {{\n{body}}}\n"
    Path(sys.argv[1]).write_text(header, encoding="ascii")


if __name__ == "__main__":
    main()
