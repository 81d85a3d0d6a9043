// The operations that a plan is made of. Every back end runs all of them.
//
// An op is plain data: addresses on its device, and sizes. `engine_ext/graph/ops.py` declares the
// same fields in the same order, and `tests/support/reference_ops.py` computes each with NumPy.
// A null address means that an optional operand is absent. An output never overlaps an input.
#pragma once

#include <variant>

#include "portable.h"

namespace arclight {

// A run of up to this many tokens is a window. Each of its tokens gets the very same result as in
// a window of any other width, and any tail of it can be taken back afterwards.
constexpr int kMaxWindow = 8;

// Activations: `per_token` rows for each token, `stride` floats apart.
struct Rows {
  float* data;
  int width;
  int stride;
  int per_token;

  ARC_INLINE float* operator[](int row) const { return data + static_cast<size_t>(row) * stride; }
};

// 32 activations as integers, for products with quantised weights: value = scale * code.
struct alignas(16) Int8Group {
  static constexpr int kSize = 32;

  int8_t codes[kSize];  // -127 to 127
  float scale;
  float sum;           // scale * (the sum of the codes)
  float half_sums[2];  // the same for each 16
};

// Weights in the panel layout of `formats/layout.h`. `format` is the GGUF type id.
struct Matrix {
  const uint8_t* panels;
  int format;
  int rows;
  int columns;
};

// One matrix for each expert. They are found through a table, so each may live anywhere.
struct ExpertMatrices {
  const uint8_t* const* table;
  int format;
  int rows;
  int columns;
};

// Where a run stands in its sequence. It is data in a buffer, so that a graph can be replayed.
struct Step {
  int32_t start;    // the index of the run's first token
  int32_t settled;  // how many tokens the delta-net matrices hold; see `DeltaNet`
};

enum class CacheType : int { kF32, kF16, kInt8, kRotatedInt8 };

// Keys or values, as [heads][cells][head_size].
//
// An 8-bit cell is its codes, then an f16 scale for each `kSpan` of them or for the rest, and is
// padded to whole words. A scale is the f16 nearest to (the largest magnitude) / 127, and is not
// finite if a value is not. A code is value * (1 / scale), rounded to nearest and held to 127.
//
// A few outliers in a key would set its scale, so `kRotatedInt8` holds H k, where H is Hadamard's
// matrix over each `rotated_span()` values: for gap = 1, 2, 4..., the values a and b that lie that
// far apart become a + b and a - b. Then q . k = (H q / rotated_span()) . (H k).
struct Cache {
  static constexpr int kSpan = 64;

  void* data;
  CacheType type;
  int heads;
  int cells;
  int head_size;

  ARC_INLINE bool is_int8() const { return type >= CacheType::kInt8; }

  // The largest power of two that divides a head, up to `kSpan`; 1 where nothing is rotated.
  ARC_INLINE int rotated_span() const {
    const int size = type == CacheType::kRotatedInt8 ? head_size | kSpan : 1;
    return size & -size;
  }

  ARC_INLINE int cell_bytes() const {
    if (is_int8()) return head_size + 4 * ceil_div(head_size, 2 * kSpan);
    return head_size * (type == CacheType::kF32 ? 4 : 2);
  }

  ARC_INLINE uint8_t* cell(int head, int index) const {
    return static_cast<uint8_t*>(data) + (static_cast<size_t>(head) * cells + index) * cell_bytes();
  }
};

// For each token, `budget` slots for the ids of the blocks of cells that it attends to, ascending.
// The token at index t has n = (t + 1) / block_size whole blocks, and fills min(n, budget) slots.
struct Selection {
  int32_t* blocks;
  int block_size;
  int budget;
};

// Which experts each token uses. A pick is the number token * used + rank.
struct Routing {
  int32_t* experts;  // [picks], the best first
  float* weights;    // [picks]
  // For a device's own use, from `Route` to `ExpertMatmul`: the picks sorted by expert, and where
  // each expert's begin.
  int32_t* order;   // [picks]
  int32_t* starts;  // [expert_count + 1]
  int expert_count;
  int used;
};

enum class Activation : int { kIdentity, kSilu, kSigmoid };

// out[t][c] (+)= x[*first_row + t][c mod x.width]
struct Copy {
  static constexpr const char* kName = "Copy";
  Rows x;
  const int32_t* first_row;  // optional
  bool accumulate;
  Rows out;
};

// Rounds each row of x to nearest, ties to even, with scale = (a group's largest magnitude) / 127.
// A group that holds a NaN or an infinity gets a scale that is not finite, so the fault shows.
struct Quantize {
  static constexpr const char* kName = "Quantize";
  Rows x;
  Int8Group* out;  // [rows][x.width / 32]
};

// out (+)= scale * (weight . x + bias). Quantised weights meet `groups`, the others x itself.
struct Matmul {
  static constexpr const char* kName = "Matmul";
  Rows x;
  const Int8Group* groups;
  Matrix weight;
  const float* bias;  // optional
  float scale;
  bool accumulate;
  Rows out;
};

// Normalises each `span` values of a row by themselves, then multiplies by `weight`, which
// repeats every `weight_width` values (a multiple of `span`).
struct RmsNorm {
  static constexpr const char* kName = "RmsNorm";
  Rows x;
  int span;
  const float* weight;
  int weight_width;
  float epsilon;
  Rows out;
};

// out = function(x) * times
struct Activate {
  static constexpr const char* kName = "Activate";
  Rows x;
  Activation function;
  Rows times;  // optional
  Rows out;
};

// A token's row is the cosines and then the sines of frequencies[i] * position[axes[i]], taking
// the position of the token `lag` places earlier (or of the first token).
struct RopeAngles {
  static constexpr const char* kName = "RopeAngles";
  const Step* step;
  const int32_t* positions;  // [index in the sequence][3]
  const float* frequencies;
  const int32_t* axes;
  int lag;
  Rows out;
};

// Turns the first `angles.width` values of each head, and copies the rest.
struct Rope {
  static constexpr const char* kName = "Rope";
  Rows x;
  Rows angles;
  int head_size;
  bool adjacent;  // pairs are (2i, 2i + 1) if set, and otherwise (i, i + angles.width / 2)
  Rows out;
};

// Writes the token at index t to cell t / every, if it is the last of those `every` tokens.
struct Store {
  static constexpr const char* kName = "Store";
  const Step* step;
  Rows x;
  int every;
  Cache cache;
};

// Causal attention of grouped query heads. With a selection, a token sees its chosen blocks and
// the cells after its last whole block.
struct Attention {
  static constexpr const char* kName = "Attention";
  const Step* step;
  Rows queries;
  Cache keys;           // of the values' type, or rotated if that is 8 bits
  Cache values;         // never rotated
  Selection selection;  // optional
  float scale;
  Rows out;
};

// Chooses each token's best blocks by the sum over query heads of max(0, query . block's key).
// Of equal scores, the earlier block wins.
struct SelectBlocks {
  static constexpr const char* kName = "SelectBlocks";
  const Step* step;
  Rows queries;
  Cache keys;  // one head of floats, and a cell for each block
  Selection out;
};

// Picks the largest logits (of equal ones, the first) and weighs them by their softmax.
// The ids are valid whatever the logits are, NaN included.
struct Route {
  static constexpr const char* kName = "Route";
  Rows logits;
  Routing out;
};

// out[pick] = (the pick's expert) . x, where x has a row for each token or for each pick.
struct ExpertMatmul {
  static constexpr const char* kName = "ExpertMatmul";
  Rows x;
  const Int8Group* groups;
  ExpertMatrices weights;
  Routing routing;
  Rows out;
};

// out (+)= scale * (the weighted sum of a token's picks + sigmoid(shared_gate) * shared)
struct MixExperts {
  static constexpr const char* kName = "MixExperts";
  Rows picks;
  Routing routing;
  Rows shared;       // optional
  Rows shared_gate;  // one value for each token, with `shared`
  float scale;
  bool accumulate;
  Rows out;
};

// A causal convolution along the sequence, each channel by itself, with zeros before the start:
// out[t] (+)= function(sum over k of weight[k] * x[t - dilation * (taps - 1 - k)]).
struct Convolve {
  static constexpr const char* kName = "Convolve";
  const Step* step;
  Rows x;
  const float* weight;  // [taps][x.width]
  int taps;
  int dilation;
  float* history;  // [slots()][x.width]: the latest inputs, index t in slot t mod slots()
  Activation function;
  bool accumulate;
  Rows out;

  ARC_INLINE int slots() const { return (taps - 1) * dilation + kMaxWindow; }
};

// The gated delta rule. Value head j uses key head j mod key_heads, and for each token:
//
//   q = q / sqrt(|q|^2 + 1e-6) / sqrt(key_size)      k = k / sqrt(|k|^2 + 1e-6)
//   a = exp(decay * softplus(alpha + alpha_bias))    d = sigmoid(beta) * (v - a * S'k)
//   S = a * S + k d'                                 out = S'q
//
// `state` holds S after `step->settled` tokens, and counts as zero when that is 0. A run first
// replays the log from there to `step->start`. A window stores S as it then stands, and only logs
// its own tokens, so they can be taken back. A longer run stores S after its last token.
struct DeltaNet {
  static constexpr const char* kName = "DeltaNet";
  static constexpr int kLogSlots = 2 * kMaxWindow;
  const Step* step;
  Rows queries;
  Rows keys;
  Rows values;
  Rows alpha;  // one for each value head
  Rows beta;
  const float* decay;
  const float* alpha_bias;
  int key_size;
  int value_size;
  float* state;  // [value heads][key_size][value_size]
  float* log;    // [kLogSlots][value heads][k, d, a], index t in slot t mod kLogSlots
  Rows out;

  ARC_INLINE float* logged(int index, int head) const {
    return log + (index % kLogSlots * alpha.width + head) * (key_size + value_size + 1);
  }
};

// out = the mean over the residual streams of sigmoid(gates) * streams
struct ReadStreams {
  static constexpr const char* kName = "ReadStreams";
  Rows streams;
  Rows gates;
  Rows out;
};

// Stream s += 2 * sigmoid(gates[s]) * x
struct WriteStreams {
  static constexpr const char* kName = "WriteStreams";
  Rows x;
  Rows gates;
  Rows streams;
};

// Gives each stream its share of x: with m = (its keys . its queries) / sqrt(x.width),
// out = sigmoid(sign(m) * sqrt(max(|m|, 1e-6))) * x.
struct GateStreams {
  static constexpr const char* kName = "GateStreams";
  Rows x;
  Rows keys;
  Rows queries;
  Rows out;
};

// *out ^= every word. It reads memory as fast as the device can, so its time gives the bandwidth.
struct Sweep {
  static constexpr const char* kName = "Sweep";
  const uint32_t* words;
  int count;  // a multiple of 64
  uint32_t* out;
};

template <class... More>
using BasicOpOr = std::variant<Copy, Quantize, Matmul, RmsNorm, Activate, RopeAngles, Rope, Store,
                               Attention, SelectBlocks, Route, ExpertMatmul, MixExperts, Convolve,
                               DeltaNet, ReadStreams, WriteStreams, GateStreams, Sweep, More...>;

}  // namespace arclight
