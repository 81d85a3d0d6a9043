// The op by which a GPU attends to a KV pool that lies in host memory.
//
// All layers take turns with one staging pool of full size, so that attention need not know. Only
// the entries that a run will read are put there.
#pragma once

#include "ops.h"

namespace arclight {

// Three places for one layer's keys or values. All have entries of `staged`'s kind.
struct StreamedKV {
  KVCache staged;
  uint8_t* whole;     // laid out like `staged`, on the host
  uint8_t* resident;  // [heads][lines][stride]
};

// Runs between `KVWrite` and `Attention`. It copies the run's own entries from `staged` to `whole`,
// and the earlier ones that its tokens attend to from `whole` to `staged`.
//
// Strides are numbered by their place in the pool, so sequences that share a block share its
// resident copies. Stride s may be resident in line s mod `lines`, and is then taken from there.
// Decode makes the strides that it fetches resident; prefill stages them all, and leaves the lines.
struct StreamKV {
  static constexpr const char* kName = "StreamKV";
  const Token* tokens;
  Selection selection;
  StreamedKV keys;
  StreamedKV values;
  int lines;
  int32_t* tags;  // [lines]: each one's stride, or -1. Whoever else writes `whole` must clear them.
};

}  // namespace arclight
