// Prepares a prompt's rounded activations for the f16 tile of prefill_product.cpp.
#pragma once

#include "gpu/kernels/common.h"

namespace arclight::gpu::kernels {

// Turns a row of `Int8Group`s into f16, over a factor that keeps them within its range.
struct WidenInputs {
  static constexpr int kThreads = 256;
  using Local = GroupSum;
  const Int8Group* groups;
  int count;          // in a row
  bool is_for_quads;  // of lanes that share a row of the tile, and take 4 weights in turn
  Words* out;
  float* factors;

  ARC_DEVICE void operator()(Local& sum) const {
    const Int8Group* row = groups + static_cast<size_t>(group_x()) * count;
    float scales = 0;
#pragma unroll 1
    for (int i = thread_index(); i < count; i += thread_count())
      scales += load_fixed(&row[i].scale);
    scales = sum(scales);
    if (thread_index() == 0) factors[group_x()] = scales / 127;
#pragma unroll 1
    for (int i = thread_index(); i < 2 * count; i += thread_count()) {
      const Words codes = load_fixed(reinterpret_cast<const Words*>(row[i / 2].codes) + i % 2);
      const float scale = load_fixed(&row[i / 2].scale) * code_factor(scales);
      const auto pair = [&](int at) ARC_INLINED {
        const auto value = [&](int k) {
          return (byte_value(codes[k / 4] ^ 0x80808080u, k % 4) - 128) * scale;
        };
        return to_halves(value(2 * at), value(2 * at + 1));
      };
      Words* to = out + 2 * (static_cast<size_t>(group_x()) * 2 * count + i);
      unrolled<2>([&](int v) ARC_INLINED {
        Words words;
        unrolled<4>([&](int w) ARC_INLINED {
          words[w] = is_for_quads ? pair(2 * w + v) : pair(4 * v + w);
        });
        to[v] = words;
      });
    }
  }
};

}  // namespace arclight::gpu::kernels
