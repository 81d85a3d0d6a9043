// What the launch of an op may use, and the launches that kernels/ defines.
#pragma once

#include "gpu/transfers.h"

namespace arclight::gpu {

// What the kernels need to know of a tensor type at run time.
struct FormatInfo {
  int position;  // in `formats::All`
  bool quantised;
  bool halved;  // each half of a group has its own scale
  int zero;     // the code of a weight of 0
  bool is_bfloat16;
  bool is_f32;
  int block_values;
  int block_bytes;  // of a whole panel
  int codebook_size;
  const uint32_t* codebook;  // on the device
};

// What outlives a launch.
struct Resources {
  static constexpr int kCounters = 1 << 14;

  explicit Resources(const Selector& selector);

  std::unique_ptr<Queue> queue;
  Transfers transfers;
  int cores;
  int shape;
  int tile_lanes;
  bool has_matrix_units;   // if not, the tile is its twin
  int decode_tile_tokens;  // the fewest for which decode takes the tile
  bool has_blas;
  int blas_work;  // the fewest tokens, and rows, that are worth it
  std::map<int, FormatInfo> formats;
  Allocation codebooks;
  Allocation counters;  // zero between kernels
  Allocation workspace;
  size_t workspace_bytes = 0;
};

struct Context {
  Resources& resources;
  Phase phase;
  int tokens;
  bool rehearsal;       // nothing is launched, but the workspace grows as it would have to
  size_t reserved = 0;  // of the workspace, by an op that runs as several others

  bool is_decode() const { return phase == Phase::kDecode; }

  // Every call gives the same memory, and its contents last until the next op.
  template <class T>
  T* workspace(size_t count) const {
    return reinterpret_cast<T*>(workspace_of(count * sizeof(T)));
  }
  std::byte* workspace_of(size_t bytes) const;

  // Workspace that later calls leave alone. It stays put only in a run as long as was rehearsed.
  template <class T>
  T* reserve(size_t count) {
    T* memory = workspace<T>(count);
    reserved += round_up<size_t>(count * sizeof(T), 256);
    return memory;
  }
};

// Counts of work-groups. Only `x` may pass 65,535.
struct Grid {
  int x;
  int y = 1;
  int z = 1;
};

void run(const Copy& op, const Context& context);
void run(const Quantize& op, const Context& context);
void run(const Activate& op, const Quantize& quantize, const Context& context);
void run(const RopeAngles& op, const Context& context);
void run(const SelectKeys& op, const Context& context);
void run(const Route& op, const Context& context);
void run(const MixExperts& op, const Context& context);
void run(const Convolve& op, const Context& context);
void run(const DeltaNet& op, const Context& context);
void run(const Mamba2& op, const Context& context);
void run(const HeadMatmul& op, const Context& context);
void run(const ReadStreams& op, const Quantize& quantize, const Context& context);
void run(const WriteStreams& op, const Context& context);
void run(const GateStreams& op, const Context& context);
void run(const Sweep& op, const Context& context);
void run(const WriteAndNorm& op, const Context& context);
void run(const PrepareHeads& op, const Context& context);
void run(const GatedAttention& op, const Context& context);
void run(const GatedDeltaNet& op, const Context& context);
void run(const TopLogits& op, const Context& context);
void run(const AssignPicks& op, const Context& context);
void run(const FetchExperts& op, const Context& context);
void run(const TakePicks& op, const Context& context);
void run(const StreamKV& op, const Context& context);
void run(const Linear& op, const Context& context);
void run(const LayerNorm& op, const Context& context);
void run(const Rotate& op, const Context& context);
void run(const FullAttention& op, const Context& context);

constexpr int kMaxPrefillKey = 128;
void run_prefill(const DeltaNet& op, const Context& context);

// The three kinds of product. Those for prefill take one product, without what follows it.
void multiply_decode(const Products& op, const Context& context);
void multiply_prefill(const Product& product, const Context& context);
void multiply_with_blas(const Matmul& op, const Context& context);

inline bool is_present(const Product& product) {
  return product.dense.out.data || product.routed.out.data;
}

}  // namespace arclight::gpu
