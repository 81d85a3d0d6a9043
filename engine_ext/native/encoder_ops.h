// The ops of the vision and text encoders. A GPU has kernels for all but `VarlenAttention`.
//
// `engine_ext/graph/encoder_ops.py` declares the same fields in the same order, and
// `tests/support/reference_ops.py` computes each with NumPy. A token may be a patch.
#pragma once

#include "ops.h"

namespace arclight {

// Unless an op is `exact`, its products on the CPU are of 16-bit integers. That is as precise as
// f16, and twice as fast as floats. The length of every product must be even.

constexpr int kMaxEncoderHead = 128;

enum class Gelu : int { kNone, kTanh, kErf };

// out (+)= gelu(weight . x + bias). The weights are `out.width` rows as a GGUF file stores them.
struct Linear {
  static constexpr const char* kName = "Linear";
  Rows x;
  const uint8_t* weight;
  int format;
  size_t row_bytes;
  const float* bias;
  Gelu gelu;
  bool accumulate;
  bool exact;
  Rows out;
  const float* limits;  // optional: the least and the most of x, and then of weight . x + bias
};

struct LayerNorm {
  static constexpr const char* kName = "LayerNorm";
  Rows x;
  const float* weight;
  const float* bias;
  float epsilon;
  Rows out;
};

// Turns values i and i + size / 2 of each head, in place. A row of `angles` is as long as a head:
// the cosines, and then the sines.
struct Rotate {
  static constexpr const char* kName = "Rotate";
  Rows x;
  Rows angles;
};

// Every query sees all of the `length` keys. Scores are divided by sqrt(head_size).
struct FullAttention {
  static constexpr const char* kName = "FullAttention";
  Rows queries;
  Rows keys;
  Rows values;
  int length;
  int head_size;
  bool exact;
  Rows out;
};

// Attention within each of some sequences that lie end to end. Several heads of queries may share
// one of keys. Scores are divided by sqrt(head_size).
struct VarlenAttention {
  static constexpr const char* kName = "VarlenAttention";
  Rows queries;
  Rows keys;
  Rows values;
  const int32_t* starts;  // each sequence's first row, rising, and then the number of tokens
  int head_size;
  bool causal;
  bool exact;
  Rows out;
};

}  // namespace arclight
