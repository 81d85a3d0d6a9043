// Reading and writing the entries of a KV cache, of any type.
#pragma once

#include "cpu/kernels/kernels.h"

namespace arclight::cpu::ARCLIGHT_ISA {

// An entry from or to `cache.head_size` floats. What is read of rotated keys stays rotated.
void write_entry(const KVCache& cache, int head, int location, const float* x);
void read_entry(const KVCache& cache, int head, int location, float* out);

// Makes one head's query fit to meet what is read of `keys`, and scales it.
void prepare_query(const KVCache& keys, const float* query, float scale, float* out);

// Calls `body` with a value of the type in which kernels take the cache's numbers: its own, or
// floats, if its entries have to be read first.
template <class Body>
void with_entry_type(const KVCache& cache, const Body& body) {
  cache.type == KVType::kF16 ? body(uint16_t{}) : body(float{});
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
