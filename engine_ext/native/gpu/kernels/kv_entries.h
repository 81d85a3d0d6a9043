// The entries of a KV cache, a quad at a time. `KVCache` in ops.h says how they are stored.
#pragma once

#include "gpu/kernels/common.h"

namespace arclight::gpu {

constexpr int kMaxHeadQuads = 64;
constexpr int kSpanQuads = KVCache::kSpan / 4;
static_assert(kSpanQuads <= kSubGroup, "a span is rotated and scaled within a sub-group");

// Four values of a cache as they are stored, beside `Quad` itself.
struct alignas(8) Halves {
  uint32_t pairs[2];
};

// Hadamard's rotation, where consecutive lanes hold consecutive quads. All lanes call it.
template <int Count>
ARC_DEVICE void rotate(const KVCache& cache, Quad (&quads)[Count]) {
  static_assert(Count <= 2);
  const int span = cache.rotated_span();
  if (span == 1) return;
  unrolled<Count>([&](int n) ARC_INLINED {
    Quad& x = quads[n];
    x = {{x[0] + x[1], x[0] - x[1], x[2] + x[3], x[2] - x[3]}};
    x = {{x[0] + x[2], x[1] + x[3], x[0] - x[2], x[1] - x[3]}};
  });
  if constexpr (Count == 2) {
    const Quad first = quads[0], second = quads[1];
    if (span > 4) quads[0] = first + second, quads[1] = mul_add(second, -1, first);
  }
#pragma unroll 1
  for (int gap = 1; gap < span / (4 * Count); gap *= 2) {
    const float sign = thread_index() & gap ? -1.0f : 1.0f;
    unrolled<Count>([&](int n) ARC_INLINED {
      Quad& x = quads[n];
      x = make_quad([&](int i) { return mul_add(x[i], sign, shuffle_xor(x[i], gap)); });
    });
  }
}

// Eight values of a query as f16, scaled, and rotated as the keys are. Consecutive lanes take
// consecutive ones, and all call it. Only `count` are read, and the rest are zeros.
ARC_DEVICE Words load_query(const KVCache& keys, const float* from, int count, float scale) {
  Quad x[] = {load<true>(from, count) * scale, load<true>(from + 4, count - 4) * scale};
  rotate(keys, x);
  return {{to_halves(x[0][0], x[0][1]), to_halves(x[0][2], x[0][3]), to_halves(x[1][0], x[1][1]),
           to_halves(x[1][2], x[1][3])}};
}

// Thread i writes quad i of an entry. All call it, and those past the head's end hold zeros.
ARC_DEVICE void write_entry(const KVCache& cache, int head, int location, Quad x) {
  uint8_t* entry = cache.at(head, location);
  const int at = thread_index();
  const bool is_within = 4 * at < cache.head_size;
  if (cache.is_int8()) {
    Quad own[] = {x};
    rotate(cache, own);
    x = own[0];
    const float peak =
        larger(larger(magnitude(x[0]), magnitude(x[1])), larger(magnitude(x[2]), magnitude(x[3])));
    const float poison = sum_lanes<kSpanQuads>(dot(x, Quad{}));  // NaN unless all are finite
    const uint32_t bits = to_half(largest_lane<kSpanQuads>(peak) / 127 + poison);
    const float scale = from_half(bits), inverse = scale > 0 ? 1 / scale : 0;
    uint32_t codes = 0;
    ARC_UNROLL
    for (int i = 0; i < 4; ++i) {
      const float code = larger(-127.0f, -larger(-127.0f, -nearest(x[i] * inverse)));
      codes |= (as_bits(code + 0x1.8p23f) & 0xFF) << 8 * i;
    }
    if (!is_within) return;
    reinterpret_cast<uint32_t*>(entry)[at] = codes;
    if (at % kSpanQuads != 0) return;
    reinterpret_cast<uint16_t*>(entry + cache.head_size)[at / kSpanQuads] =
        static_cast<uint16_t>(bits);
  } else if (is_within && cache.type == KVType::kF32) {
    reinterpret_cast<Quad*>(entry)[at] = x;
  } else if (is_within) {
    const uint64_t high = to_half(x[2]) | to_half(x[3]) << 16;
    reinterpret_cast<uint64_t*>(entry)[at] = high << 32 | to_half(x[0]) | to_half(x[1]) << 16;
  }
}

}  // namespace arclight::gpu
