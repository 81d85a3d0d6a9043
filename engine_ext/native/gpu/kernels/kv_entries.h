// The entries of a KV cache, a quad at a time. `KVCache` in ops.h says how they are stored.
#pragma once

#include "gpu/kernels/common.h"

namespace arclight::gpu {

constexpr int kSpanQuads = KVCache::kSpan / 4;
static_assert(kSpanQuads <= kSubGroup, "a span is rotated and scaled within a sub-group");

// Four values of a cache as they are stored, beside `Quad` itself.
struct alignas(8) Halves {
  uint32_t pairs[2];
};
struct Bytes {
  uint32_t codes;
};

// The entries of one head.
template <class Stored>
struct CachedHead {
  const Stored* first;
  int quads;
  int stride;

  ARC_DEVICE CachedHead(const KVCache& cache, int head)
      : first(reinterpret_cast<const Stored*>(cache.at(head, 0))),
        quads(cache.head_size / 4),
        stride(std::is_same_v<Stored, Bytes> ? cache.entry_bytes() / 4 : quads) {}

  ARC_DEVICE const Stored* operator[](int location) const { return first + location * stride; }

  ARC_DEVICE Quad read(int location, int at) const {
    const Stored stored = first[location * stride + at];
    if constexpr (std::is_same_v<Stored, Bytes>) {
      const auto* scales = reinterpret_cast<const uint16_t*>((*this)[location] + quads);
      const float scale = from_half(scales[static_cast<unsigned>(at) / kSpanQuads]);
      const uint32_t raised = stored.codes ^ 0x80808080u;
      return make_quad([&](int i) { return mul_add(byte_value(raised, i), scale, -128 * scale); });
    } else if constexpr (std::is_same_v<Stored, Halves>) {
      return make_quad([&](int i) { return from_half(stored.pairs[i / 2] >> 16 * (i % 2)); });
    } else {
      return stored;
    }
  }
};

// Hadamard's rotation, where consecutive lanes hold consecutive quads. All lanes call it.
ARC_DEVICE Quad rotated(const KVCache& cache, Quad x) {
  const int lanes = cache.rotated_span() / 4;
  if (lanes == 0) return x;
  x = {{x[0] + x[1], x[0] - x[1], x[2] + x[3], x[2] - x[3]}};
  x = {{x[0] + x[2], x[1] + x[3], x[0] - x[2], x[1] - x[3]}};
  for (int gap = 1; gap < lanes; gap *= 2) {
    const float sign = thread_index() & gap ? -1.0f : 1.0f;
    x = make_quad([&](int i) { return mul_add(x[i], sign, shuffle_xor(x[i], gap)); });
  }
  return x;
}

// Thread i writes quad i of an entry. All call it, and those past the head's end hold zeros.
ARC_DEVICE void write_entry(const KVCache& cache, int head, int location, Quad x) {
  uint8_t* entry = cache.at(head, location);
  const int at = thread_index();
  const bool is_within = 4 * at < cache.head_size;
  if (cache.is_int8()) {
    x = rotated(cache, x);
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
