#include "cpu/kernels/kv_entries.h"

#include "formats/scalar_lanes.h"

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

void rotate(const KVCache& cache, float* x) {
  for (int gap = 1; gap < cache.rotated_span(); gap *= 2) {
    for (float* low = x; low < x + cache.head_size; low += 2 * gap) {
      for (int i = 0; i < gap; ++i) {
        const float a = low[i], b = low[gap + i];
        low[i] = a + b;
        low[gap + i] = a - b;
      }
    }
  }
}

// Gives the scale, as the bits of an f16.
uint16_t round_span(const float* x, int count, int8_t* codes) {
  float largest = 0, poison = 0;
  for (int i = 0; i < count; ++i) {
    largest = std::max(largest, std::fabs(x[i]));
    poison += x[i] * 0;  // NaN unless every value is finite
  }
  const uint16_t bits = formats::float_to_half(largest / 127 + poison);
  const float scale = formats::half_to_float(bits), inverse = scale > 0 ? 1 / scale : 0;
  for (int i = 0; i < count; ++i) {
    codes[i] = static_cast<int8_t>(std::min(127.0f, std::max(-127.0f, std::rint(x[i] * inverse))));
  }
  return bits;
}

}  // namespace

void write_entry(const KVCache& cache, int head, int location, const float* x) {
  void* entry = cache.at(head, location);
  const int size = cache.head_size;
  if (cache.type == KVType::kF32) return copy(x, static_cast<float*>(entry), size);
  if (cache.type == KVType::kF16) return copy(x, static_cast<uint16_t*>(entry), size);
  float rotated[kMaxHead];
  copy(x, rotated, size);
  rotate(cache, rotated);
  auto* codes = static_cast<int8_t*>(entry);
  auto* scale = reinterpret_cast<uint16_t*>(codes + size);
  for (int first = 0; first < size; first += KVCache::kSpan) {
    *scale++ = round_span(rotated + first, std::min(KVCache::kSpan, size - first), codes + first);
  }
}

void read_entry(const KVCache& cache, int head, int location, float* out) {
  const void* entry = cache.at(head, location);
  const int size = cache.head_size;
  if (cache.type == KVType::kF32) return copy(static_cast<const float*>(entry), out, size);
  if (cache.type == KVType::kF16) return copy(static_cast<const uint16_t*>(entry), out, size);
  const auto* codes = static_cast<const int8_t*>(entry);
  const auto* scale = reinterpret_cast<const uint16_t*>(codes + size);
  for (int first = 0; first < size; first += KVCache::kSpan) {
    const Real each = formats::half_to_float(*scale++);
    for_lanes(std::min(KVCache::kSpan, size - first),
              [&](int i, int n) { store(out + first + i, load(codes + first + i, n) * each, n); });
  }
}

void prepare_query(const KVCache& keys, const float* query, float scale, float* out) {
  scale /= static_cast<float>(keys.rotated_span());
  for_lanes(keys.head_size, [&](int i, int n) { store(out + i, load(query + i, n) * scale, n); });
  rotate(keys, out);
}

void run(const KVWrite& op, const Context& context) {
  context.for_rows(op.x, [&](int token) {
    const Token& own = op.tokens[token];
    if ((own.index + 1) % op.stride != 0) return;
    const int location = op.cache.locate(op.cache.table_of(own), own.index / op.stride);
    for (int head = 0; head < op.cache.heads; ++head) {
      write_entry(op.cache, head, location, op.x[token] + head * op.cache.head_size);
    }
  });
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
