// Ops that do the work of several from ops.h in fewer launches, and the list of all ops.
//
// A fused op holds its parts, and means what they mean when run in order: it writes all that they
// write. So a device may always run the parts one by one instead, as it does for most of them in
// prefill, where launches cost little. A part that is all zeros is absent. Each part takes the
// output of the one before; `engine_ext/graph/fusion.py` has the exact conditions.
#pragma once

#include "encoder_ops.h"
#include "late_norm.h"
#include "miss_ops.h"
#include "ops.h"
#include "stream_ops.h"

namespace arclight {

// One of the two products, then perhaps one of the next three ops, and perhaps its rounding.
struct Product {
  static constexpr int kMaxStreams = 4;
  Matmul dense;
  ExpertMatmul routed;
  Activate activate;  // of the first columns; or of the first half, times the second
  ReadStreams read;   // with the product as its gates
  RmsNorm norm;       // of whole rows of a dense product
  Quantize quantize;
  LateNorm input_norm;   // optional
  LateNorm output_norm;  // with `norm`
};

// Products that do not depend on one another.
struct Products {
  static constexpr const char* kName = "Products";
  static constexpr int kMax = 3;
  Product each[kMax];
};

// For the gate of a block whose two projections have different formats.
struct ActivateAndQuantize {
  static constexpr const char* kName = "ActivateAndQuantize";
  Activate activate;
  Quantize quantize;
};

// What lies between two blocks. Only `norm` is always there, and it spans one stream. Without
// `write`, the mix adds to the norm's input, as `post` does.
struct WriteAndNorm {
  static constexpr const char* kName = "WriteAndNorm";
  MixExperts mix;
  WriteStreams write;
  RmsNorm post;  // of a block's output, in place of those two
  RmsNorm norm;
  Quantize quantize;
};

// Any of the steps that take a projection to attention, all over heads of one size.
struct HeadSteps {
  Convolve convolve;
  RmsNorm norm;
  Rope rope;
  KVWrite store;
};

// The steps for projections that do not depend on one another.
struct PrepareHeads {
  static constexpr const char* kName = "PrepareHeads";
  static constexpr int kMax = 5;
  HeadSteps each[kMax];
};

struct GatedAttention {
  static constexpr const char* kName = "GatedAttention";
  Attention attention;
  Activate gate;      // optional; the attention is its `times`
  Quantize quantize;  // optional
};

struct GatedDeltaNet {
  static constexpr const char* kName = "GatedDeltaNet";
  Convolve convolve;  // gives the queries, the keys and the values, in that order
  DeltaNet net;
  RmsNorm norm;       // of each head
  Activate gate;      // the norm is its `times`
  Quantize quantize;  // optional
};

// Each token's `count` largest logits (of equal ones, the first), in the order of their ids, so
// that a sampler need not fetch them all. NaN counts as the largest, so a fault shows.
struct TopLogits {
  static constexpr const char* kName = "TopLogits";
  static constexpr int kMax = 1024;
  Rows logits;
  int count;     // at most `kMax`, and at most logits.width
  int32_t* ids;  // [tokens][count]
  float* values;
};

using Op = BasicOpOr<Linear, LayerNorm, Rotate, FullAttention, VarlenAttention, Products,
                     ActivateAndQuantize, WriteAndNorm, PrepareHeads, GatedAttention, GatedDeltaNet,
                     TopLogits, AssignPicks, FetchExperts, TakePicks, StreamKV>;

}  // namespace arclight
