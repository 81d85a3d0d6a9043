// Products of a token's queries with a run of cached keys, for attention and for the indexer.
#pragma once

#include "cpu/kernels/kv_entries.h"

namespace arclight::cpu::ARCLIGHT_ISA {

constexpr int kRunKeys = 32;
constexpr int kMaxHeads = 4;  // query heads that pass over a key together

// How many keys, or vectors of a value, the registers hold sums for.
template <int Heads>
constexpr int kAtOnce = 5 * Heads < kRegisters ? 4 : 2;

// Where the entries of a run lie. Past `count` the last repeats, so that a kernel may read on.
struct Locations {
  int count;
  int each[kRunKeys];

  // Of the entries from `first` up to `end`.
  Locations(const KVCache& cache, const int32_t* table, int first, int end)
      : count(std::min(kRunKeys, end - first)) {
    first = std::min(first, end - 1);
    const int last = std::min(first + kRunKeys, end) - 1, start = cache.locate(table, first);
    if ((first + cache.shift) >> cache.block_bits == (last + cache.shift) >> cache.block_bits) {
      for (int k = 0; k < kRunKeys; ++k) each[k] = start + std::min(k, last - first);
    } else {
      for (int k = 0; k < kRunKeys; ++k) each[k] = cache.locate(table, std::min(first + k, last));
    }
  }
};

// A run's entries in one head, and where the next run's lie, which are asked for meanwhile.
template <class T>
struct Run {
  int count;
  const T* entries[kRunKeys];
  const uint8_t* next[kRunKeys];

  // 8-bit entries are read into `spare`, which has room for a run of floats.
  Run(const KVCache& cache, int head, const Locations& now, const Locations& ahead,
      float* spare = nullptr)
      : count(now.count) {
    const uint8_t* first = cache.at(head, 0);
    const size_t bytes = cache.entry_bytes();
    for (int k = 0; k < kRunKeys; ++k) {
      entries[k] = reinterpret_cast<const T*>(first + now.each[k] * bytes);
      next[k] = first + ahead.each[k] * bytes;
    }
    if constexpr (std::is_same_v<T, float>) {
      for (int k = 0; cache.is_int8() && k < kRunKeys; ++k, spare += cache.head_size) {
        read_entry(cache, head, now.each[k], spare);
        entries[k] = spare;
      }
    }
  }
};

// scores[h][k] = query h . key k
template <int Heads, class T>
ARC_INLINE void score(const float* queries, const Run<T>& keys, int size,
                      float (*scores)[kRunKeys]) {
  constexpr int kKeys = kAtOnce<Heads>;
  const int padded = round_up(keys.count, std::max(kKeys, kLanes));
  Real products[Heads][kRunKeys];
  for (int first = 0; first < padded; first += kKeys) {
    Real sums[Heads][kKeys];
    ARC_UNROLL
    for (int k = 0; k < kKeys; ++k) {
      for (size_t at = 0; at < size * sizeof(T); at += 64) prefetch(keys.next[first + k] + at);
      ARC_UNROLL
      for (int h = 0; h < Heads; ++h) sums[h][k] = 0.0f;
    }
    for_lanes(size, [&](int i, int n) {
      Real query[Heads];
      ARC_UNROLL
      for (int h = 0; h < Heads; ++h) query[h] = in_register(load(queries + h * size + i, n));
      ARC_UNROLL
      for (int k = 0; k < kKeys; ++k) {
        const Real key = in_register(load(keys.entries[first + k] + i, n));
        ARC_UNROLL
        for (int h = 0; h < Heads; ++h) sums[h][k] = mul_add(query[h], key, sums[h][k]);
      }
    });
    ARC_UNROLL
    for (int h = 0; h < Heads; ++h) {
      ARC_UNROLL
      for (int k = 0; k < kKeys; ++k) products[h][first + k] = sums[h][k];
    }
  }
  for (int h = 0; h < Heads; ++h) {
    for (int k = 0; k < padded; k += kLanes) store(scores[h] + k, sums_of(products[h] + k));
  }
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
