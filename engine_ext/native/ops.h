// The operations that a graph is made of. Every back end runs all of them.
//
// An op is plain data: addresses on its device, and sizes. `engine_ext/graph/ops.py` declares the
// same fields in the same order, and `tests/support/reference_ops.py` computes each with NumPy.
// A null address means that an optional operand is absent. An output never overlaps an input.
#pragma once

#include <variant>

#include "portable.h"

namespace arclight {

// Which kernels a run takes.
//
// A prefill run is one chunk of one sequence. A decode run has a span of tokens from each of
// several. Its tokens get the same bits in any company, and any tail of a span can be rolled back.
enum class Phase : int { kPrefill, kDecode };

constexpr int kMaxDrafts = 7;
constexpr int kMaxRollback = kMaxDrafts + 1;  // the longest span of a decode run
constexpr int kMaxDecodeTokens = 8;           // in one run: a tile of the products' kernels
static_assert(kMaxRollback <= kMaxDecodeTokens);
constexpr int kMaxHead = 576;  // latent attention's: 512 values, and 64 more for the rotated key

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

// Consecutive tokens of one sequence in a run.
struct Span {
  int first_token;  // in the run
  int length;
  int start;      // the index of the first in its sequence
  int committed;  // how many tokens the recurrent matrices hold; see `DeltaNet`
  std::byte* slot;
};

// Where a token of a run stands. It is data in a buffer, so that a command graph can be replayed.
// Each repeats what its span has in common, which spares the kernels a dependent load.
struct alignas(16) Token {
  int32_t index;   // in its sequence
  int32_t offset;  // in its span
  int32_t length;
  int32_t committed;
  int32_t table;        // where its sequence's block table begins in `KVCache::tables`
  int32_t position[3];  // time, row and column
  std::byte* slot;      // its sequence's recurrent state
  int32_t ahead;        // how many tokens of its image follow it. They are in its span.
};

ARC_INLINE Span span_of(const Token* tokens, int token) {
  const Token& own = tokens[token];
  return {token - own.offset, own.length, own.index - own.offset, own.committed, own.slot};
}

// Floats of recurrent state, at the same offset in every slot.
using SlotOffset = size_t;

ARC_INLINE float* in_slot(const Span& span, SlotOffset offset) {
  return reinterpret_cast<float*>(span.slot + offset);
}

enum class KVType : int { kF32, kF16, kInt8, kRotatedInt8 };

// A pool of keys or values, as [blocks][heads][entries of a block][head_size]. A sequence's entry
// e is number e + `shift` of the blocks in its table.
//
// An 8-bit entry is its codes, then an f16 scale for each `kSpan` of them or for the rest, and is
// padded to whole words. A scale is the f16 nearest to (the largest magnitude) / 127, and is not
// finite if a value is not. A code is value * (1 / scale), rounded to nearest and held to 127.
//
// A few outliers in a key would set its scale, so `kRotatedInt8` holds H k, where H is Hadamard's
// matrix over each `rotated_span()` values: for gap = 1, 2, 4..., the values a and b that lie that
// far apart become a + b and a - b. Then q . k = (H q / rotated_span()) . (H k).
struct KVCache {
  static constexpr int kSpan = 64;

  void* data;
  KVType type;
  int heads;
  int head_size;
  int block_bits;   // a block has 2 to this power of entries
  int max_entries;  // of one sequence
  int shift;
  const int32_t* tables;

  ARC_INLINE bool is_int8() const { return type >= KVType::kInt8; }

  // The largest power of two that divides a head, up to `kSpan`; 1 where nothing is rotated.
  ARC_INLINE int rotated_span() const {
    const int size = type == KVType::kRotatedInt8 ? head_size | kSpan : 1;
    return size & -size;
  }

  ARC_INLINE int entry_bytes() const {
    if (is_int8()) return head_size + 4 * ceil_div(head_size, 2 * kSpan);
    return head_size * (type == KVType::kF32 ? 4 : 2);
  }

  ARC_INLINE int block_entries() const { return 1 << block_bits; }
  ARC_INLINE const int32_t* table_of(const Token& token) const { return tables + token.table; }

  // Where an entry of the first head lies, counted in entries.
  ARC_INLINE int locate(const int32_t* table, int entry) const {
    return locate(block_of(table, entry), entry);
  }

  // The same in two steps, so that a GPU has other work while the table is read.
  ARC_INLINE int block_of(const int32_t* table, int entry) const {
    return table[(entry + shift) >> block_bits];
  }
  ARC_INLINE int locate(int block, int entry) const {
    return (block * heads << block_bits) + ((entry + shift) & (block_entries() - 1));
  }

  ARC_INLINE uint8_t* at(int head, int location) const {
    return static_cast<uint8_t*>(data) +
           static_cast<size_t>((head << block_bits) + location) * entry_bytes();
  }
};

// For each token, `top_k` places for the ids of the strides of entries that it attends to,
// ascending. The token at index t has n = (t + 1) / stride whole ones, and fills min(n, top_k).
struct Selection {
  int32_t* ids;
  int stride;  // a power of 2, which divides a block
  int top_k;
};

// Which experts each token uses. A pick is the number token * used + rank.
struct Routing {
  int32_t* topk_ids;    // [picks], the best first
  float* topk_weights;  // [picks]
  // For a device's own use, from `Route` to `ExpertMatmul`: the picks sorted by expert, and where
  // each expert's begin.
  int32_t* order;   // [picks]
  int32_t* starts;  // [expert_count + 1]
  int expert_count;
  int used;

  // `AssignPicks` may put a place in the experts' tables, other than its own, above an id.
  static constexpr int kPlaceShift = 16;
  ARC_INLINE static int expert(int id) { return id & ((1 << kPlaceShift) - 1); }
  ARC_INLINE static int place(int id) { return id >> kPlaceShift ? id >> kPlaceShift : id; }
};

// The last two take `Activate::limit`, and so serve no other op.
enum class Activation : int {
  kIdentity,
  kSilu,
  kSigmoid,
  kGelu,  // by tanh, which is x * sigmoid(x * (kGeluLinear + kGeluCubic * x^2))
  kSquaredRelu,
  kSoftCap,        // limit * tanh(x / limit)
  kClampedSwiglu,  // gpt-oss's: y * sigmoid(kSwigluSlope * y), with y = min(x, limit)
};
constexpr float kGeluLinear = 1.5957691216f, kGeluCubic = 0.044715f * kGeluLinear;
constexpr float kSwigluSlope = 1.702f;

// out[t][c] (+)= scale * x[rows[t]][c mod x.width]
struct Copy {
  static constexpr const char* kName = "Copy";
  Rows x;
  const int32_t* rows;  // optional
  bool accumulate;
  Rows out;
  float scale;
};

// Rounds each row of x to nearest, ties to even, with scale = (a group's largest magnitude) / 127.
// A group that holds a NaN or an infinity gets a scale that is not finite, so the fault shows.
struct Quantize {
  static constexpr const char* kName = "Quantize";
  Rows x;
  Int8Group* out;  // [rows][x.width / 32]
};

// out (+)= scale * (row_scales * (weight . x) + bias). Quantised weights meet `groups`, the others
// x itself.
struct Matmul {
  static constexpr const char* kName = "Matmul";
  Rows x;
  const Int8Group* groups;
  Matrix weight;
  const float* bias;  // optional
  float scale;
  bool accumulate;
  Rows out;
  const float* row_scales;  // optional
};

// A matrix for each head: x and out have a row for each, and head h meets the `out.width` rows of
// the weight from h * out.width on, which are whole panels.
struct HeadMatmul {
  static constexpr const char* kName = "HeadMatmul";
  Rows x;
  const Int8Group* groups;
  Matrix weight;
  std::byte* work;  // for a device's own use: 16 bytes for each head, and 8 for each row of x
  Rows out;
};

// Normalises each `span` values of a row by themselves, then multiplies by `weight`, which
// repeats every `weight_width` values (a multiple of `span`). With y as that result,
// out = gain * (y, plus out if `accumulate`).
struct RmsNorm {
  static constexpr const char* kName = "RmsNorm";
  Rows x;
  int span;
  const float* weight;
  int weight_width;
  float epsilon;
  Rows out;
  bool accumulate;
  const float* gain;  // optional: one value
};

// out = function(x) * times. `kClampedSwiglu` takes 1 + (times, held within the limit) for times.
struct Activate {
  static constexpr const char* kName = "Activate";
  Rows x;
  Activation function;
  Rows times;  // optional
  Rows out;
  float limit;
};

// A token's row is the cosines and then the sines of frequencies[i] * position[axes[i]], each
// times scale * (1 + growth * ln(1 + floor(position[0] / period))).
struct RopeAngles {
  static constexpr const char* kName = "RopeAngles";
  const Token* tokens;
  const float* frequencies;
  const int32_t* axes;
  Rows out;
  float scale;
  float growth;
  int period;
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

// Writes the token at index t to entry t / stride, if it is the last of that stride.
struct KVWrite {
  static constexpr const char* kName = "KVWrite";
  const Token* tokens;
  Rows x;
  int stride;
  KVCache cache;
};

// Causal attention of grouped query heads. With a selection, a token sees its chosen strides and
// the entries after its last whole one. With a window, it sees that many of the latest entries.
struct Attention {
  static constexpr const char* kName = "Attention";
  const Token* tokens;
  Rows queries;
  KVCache keys;         // in the values' blocks, and of their type, or rotated if that is 8 bits
  KVCache values;       // never rotated. In latent attention they are the keys themselves.
  Selection selection;  // optional
  int window;           // 0 for none, as with a selection
  float scale;
  Rows out;
  int value_size;      // of each entry of `values`, so many of the first are taken
  const float* sinks;  // optional: for each query head, the score of one more entry, of zeros
  bool whole_images;   // whether a token also sees the `ahead` after it; never with a selection

  // The first entry that a token sees, were there no selection, and the end of them.
  ARC_INLINE int begin_of(const Token& token) const {
    return window > 0 && token.index >= window ? token.index + 1 - window : 0;
  }
  ARC_INLINE int end_of(const Token& token) const {
    return token.index + 1 + (whole_images ? token.ahead : 0);
  }
};

// The entries that one token attends to, in order.
struct Attended {
  const int32_t* ids = nullptr;
  int stride_bits = 0;
  int selected = 0;  // how many of them lie in chosen strides
  int tail = 0;      // the first of the rest
  int count;
  const int32_t* table;

  ARC_INLINE Attended(const Attention& op, int token)
      : count(op.end_of(op.tokens[token])), table(op.keys.table_of(op.tokens[token])) {
    const Selection& selection = op.selection;
    if (selection.ids && count >= (selection.top_k + 1) * selection.stride) {
      ids = selection.ids + static_cast<size_t>(token) * selection.top_k;
      while (1 << stride_bits < selection.stride) ++stride_bits;
      selected = selection.top_k * selection.stride;
      tail = count & -selection.stride;
    } else {
      tail = op.begin_of(op.tokens[token]);
    }
    count += selected - tail;
  }

  ARC_INLINE int operator[](int i) const {
    if (i >= selected) return tail + i - selected;
    return (ids[i >> stride_bits] << stride_bits) + (i & ((1 << stride_bits) - 1));
  }
};

// Chooses each token's best strides by the sum over query heads of max(0, query . stride's key).
// Of equal scores, the earlier wins.
struct SelectKeys {
  static constexpr const char* kName = "SelectKeys";
  const Token* tokens;
  Rows queries;
  KVCache keys;  // one head of floats, and an entry for each stride
  Selection out;
};

// An expert's score is its share of the softmax over all the logits, or its own logit's sigmoid.
// This picks the largest logits or, with a bias, the largest of score + bias; of equal ones, the
// first. A pick's weight is scale * score, over the sum of the picks' scores if `normalise`.
// The ids are valid whatever the logits are, NaN included.
struct Route {
  static constexpr const char* kName = "Route";
  Rows logits;
  Routing out;
  bool by_sigmoid;
  const float* bias;  // optional, with the sigmoid
  bool normalise;
  float scale;
};

// out[pick] = row_scales * (weights . x) + bias, all of the pick's expert. x has a row for each
// token or for each pick.
struct ExpertMatmul {
  static constexpr const char* kName = "ExpertMatmul";
  Rows x;
  const Int8Group* groups;
  ExpertMatrices weights;
  Routing routing;
  Rows out;
  const float* bias;        // optional: [experts][weights.rows]
  const float* row_scales;  // the same
};

// out (+)= scale * (the weighted sum of a token's picks + sigmoid(shared_gate) * shared)
struct MixExperts {
  static constexpr const char* kName = "MixExperts";
  Rows picks;
  Routing routing;
  Rows shared;       // optional
  Rows shared_gate;  // optional: one value for each token. Without it, the sigmoid is 1.
  float scale;
  bool accumulate;
  Rows out;
};

// A causal convolution along the sequence, each channel by itself, with zeros before the start:
// out[t] (+)= function(bias + sum over k of weight[k] * x[t - dilation * (taps - 1 - k)]).
struct Convolve {
  static constexpr const char* kName = "Convolve";
  const Token* tokens;
  Rows x;
  const float* weight;  // [taps][x.width]
  int taps;
  int dilation;
  SlotOffset history;  // [ring()][x.width]: the latest inputs, index t at t mod ring()
  Activation function;
  bool accumulate;
  Rows out;
  const float* bias;  // optional

  ARC_INLINE int ring() const { return (taps - 1) * dilation + kMaxRollback; }
};

// The gated delta rule. Value head j uses key head j / repeats mod key_heads, and for each token:
//
//   q = q / sqrt(|q|^2 + 1e-6) / sqrt(key_size)      k = k / sqrt(|k|^2 + 1e-6)
//   a = exp(decay * softplus(alpha + alpha_bias))    d = sigmoid(beta) * (v - a * S'k)
//   S = a * S + k d'                                 out = S'q
//
// `state` holds S after a span's `committed` tokens, and counts as zero when that is 0. A run first
// replays the log from there to the span's start. Decode stores S as it then stands, and only logs
// its own tokens, so they can be rolled back. Prefill stores S after its last token.
struct DeltaNet {
  static constexpr const char* kName = "DeltaNet";
  static constexpr int kRing = 2 * kMaxRollback;
  const Token* tokens;
  Rows queries;
  Rows keys;
  Rows values;
  Rows alpha;  // one for each value head
  Rows beta;
  const float* decay;
  const float* alpha_bias;
  int key_size;
  int value_size;
  SlotOffset state;  // [value heads][key_size][value_size]
  SlotOffset log;    // [kRing][value heads][k, d, a], index t at t mod kRing
  Rows out;
  int repeats;

  // Where a value head's query, and its key, begin in their rows.
  ARC_INLINE int key_column(int head) const { return head / repeats * key_size % keys.width; }

  ARC_INLINE float* logged(const Span& span, int index, int head) const {
    return in_slot(span, log) + (index % kRing * alpha.width + head) * (key_size + value_size + 1);
  }
};

// Mamba-2's scan, in the terms of `DeltaNet`, whose state and log it keeps in the same way. The
// paper's C, B and x are the queries, keys and values. Consecutive value heads share a key head.
//
//   step = softplus(dt + dt_bias)      a = exp(decay * step)      d = step * v
//   S = a * S + k d'                   out = S'q + skip * v
struct Mamba2 {
  static constexpr const char* kName = "Mamba2";
  static constexpr int kRing = DeltaNet::kRing;
  const Token* tokens;
  Rows queries;
  Rows keys;
  Rows values;
  Rows dt;  // one for each value head, as are the next three
  const float* decay;
  const float* dt_bias;
  const float* skip;
  int key_size;
  int value_size;
  SlotOffset state;
  SlotOffset log;
  Rows out;

  ARC_INLINE int key_column(int head) const {
    return head * (keys.width / key_size) / dt.width * key_size;
  }

  ARC_INLINE float* logged(const Span& span, int index, int head) const {
    return in_slot(span, log) + (index % kRing * dt.width + head) * (key_size + value_size + 1);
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
using BasicOpOr =
    std::variant<Copy, Quantize, Matmul, HeadMatmul, RmsNorm, Activate, RopeAngles, Rope, KVWrite,
                 Attention, SelectKeys, Route, ExpertMatmul, MixExperts, Convolve, DeltaNet, Mamba2,
                 ReadStreams, WriteStreams, GateStreams, Sweep, More...>;

}  // namespace arclight
