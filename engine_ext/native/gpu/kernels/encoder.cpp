// The ops of a vision encoder. All but its norm are put into the terms of a prompt's kernels.
#include <cmath>

#include "gpu/kernels/weights.h"

namespace arclight::gpu {
namespace kernels {

// Turns a file's rows into a panel of floats, with zeros past their ends. Q8_0 becomes F16.
struct PackPanel {
  static constexpr int kThreads = 256;
  using Local = NoLocal;
  Linear op;
  int row_words;
  uint32_t* panels;

  ARC_DEVICE uint32_t word_of(const uint8_t* row, int at) const {
    if (op.format != formats::Q8_0::kId) {
      return 4u * at < op.row_bytes ? reinterpret_cast<const uint32_t*>(row)[at] : 0;
    }
    const uint8_t* block = row + at / 16 * formats::Q8_0::kFileBytes;
    const float scale = from_half(*reinterpret_cast<const uint16_t*>(block));
    const auto* codes = reinterpret_cast<const int8_t*>(block) + 2 + at % 16 * 2;
    return to_halves(codes[0] * scale, codes[1] * scale);
  }

  ARC_DEVICE void operator()(Local&) const {
    const int row = least(group_x() * kPanelRows + panel_row(), op.out.width - 1);
    uint32_t* own = panels + static_cast<size_t>(group_x()) * row_words * kPanelRows + panel_row();
    for (int at = slice_index(); at < row_words; at += kThreads / kPanelRows) {
      own[at * kPanelRows] = word_of(op.weight + row * op.row_bytes, at);
    }
  }
};

// out (+)= gelu(x, held within the limits), or 0 past the end of x. A work-group takes a row.
struct LimitRow {
  static constexpr int kThreads = 256;
  using Local = NoLocal;
  Rows x;
  const float* limits;  // optional
  Gelu gelu;
  bool accumulate;
  Rows out;

  ARC_DEVICE void operator()(Local&) const {
    const float low = limits ? limits[0] : -kInfinity, high = limits ? limits[1] : kInfinity;
    float* to = out[group_x()];
    for (int i = thread_index(); i < out.width; i += kThreads) {
      float value = i < x.width ? least(most(x[group_x()][i], low), high) : 0;
      if (gelu == Gelu::kTanh) value = activate(Activation::kGelu, value);
      if (gelu == Gelu::kErf) value *= (1 + error_function(value * 0.70710678f)) / 2;
      to[i] = accumulate ? to[i] + value : value;
    }
  }
};

// A work-group takes a row.
struct NormRow {
  static constexpr int kThreads = 256;
  using Local = GroupSum[2];
  LayerNorm op;

  ARC_DEVICE void operator()(Local& sums) const {
    const float* x = op.x[group_x()];
    const int width = op.x.width;
    float total = 0, squares = 0;
    for (int i = thread_index(); i < width; i += kThreads) total += x[i];
    const float mean = sums[0](total) / static_cast<float>(width);
    for (int i = thread_index(); i < width; i += kThreads) {
      squares = mul_add(x[i] - mean, x[i] - mean, squares);
    }
    const float scale = inverse_rms(sums[1](squares), width, op.epsilon);
    for (int i = thread_index(); i < width; i += kThreads) {
      op.out[group_x()][i] = mul_add((x[i] - mean) * scale, op.weight[i], op.bias[i]);
    }
  }
};

// Makes the patches one image of a sequence, whose blocks lie in order.
struct NumberPatches {
  static constexpr int kThreads = 256;
  using Local = NoLocal;
  Token* tokens;
  int32_t* table;
  int length;

  ARC_DEVICE void operator()(Local&) const {
    const int index = group_x() * kThreads + thread_index();
    tokens[index] = {.index = index, .ahead = length - 1 - index};
    table[index] = index;
  }
};

}  // namespace kernels

using namespace kernels;

void run(const Linear& op, const Context& context) {
  using namespace formats;
  const int format = op.format == Q8_0::kId ? F16::kId : op.format;
  if (format != F32::kId && format != F16::kId && format != BF16::kId) {
    throw std::invalid_argument("only the CPU takes an encoder's weights of this type");
  }
  const int rows = op.out.width, columns = round_up(op.x.width, 8), tokens = context.tokens;
  const int row_words = format == F32::kId ? columns : columns / 2;
  const bool is_finished = !op.limits && op.gelu == Gelu::kNone;

  Context rest = context;
  auto* panels = rest.reserve<uint32_t>(size_t{1} * round_up(rows, kPanelRows) * row_words);
  const Rows x{rest.reserve<float>(size_t{1} * tokens * columns), columns, columns, 1};
  const Rows sums =
      is_finished ? op.out : Rows{rest.reserve<float>(size_t{1} * tokens * rows), rows, rows, 1};

  launch(context, PackPanel{op, row_words, panels}, {ceil_div(rows, kPanelRows)});
  launch(context, LimitRow{op.x, op.limits, Gelu::kNone, false, x}, {tokens});
  const Matrix weight{reinterpret_cast<const uint8_t*>(panels), format, rows, columns};
  multiply_prefill({.dense = {x, nullptr, weight, op.bias, 1, is_finished && op.accumulate, sums}},
                   rest);
  if (is_finished) return;
  const float* limits = op.limits ? op.limits + 2 : nullptr;
  launch(context, LimitRow{sums, limits, op.gelu, op.accumulate, op.out}, {tokens});
}

void run(const LayerNorm& op, const Context& context) {
  launch(context, NormRow{op}, {context.tokens});
}

void run(const Rotate& op, const Context& context) {
  run(PrepareHeads{{{.rope = {op.x, op.angles, op.angles.width, false, op.x}}}}, context);
}

void run(const FullAttention& op, const Context& context) {
  constexpr int kBlockBits = 8;
  const int count = round_up(std::max(op.length, context.tokens), NumberPatches::kThreads);
  const int size = op.head_size, heads = op.keys.width / size;
  if (size % 4 != 0)
    throw std::invalid_argument("only the CPU takes an encoder's heads of this size");

  Context rest = context;
  auto* tokens = rest.reserve<Token>(count);
  auto* table = rest.reserve<int32_t>(count);
  const auto cache = [&] {
    const KVType type = op.exact ? KVType::kF32 : KVType::kF16;
    KVCache made{nullptr, type, heads, size, kBlockBits, op.length, 0, table};
    made.data = rest.reserve<std::byte>(size_t{1} * count * heads * made.entry_bytes());
    return made;
  };
  const KVCache keys = cache(), values = cache();

  launch(context, NumberPatches{tokens, table, op.length}, {count / NumberPatches::kThreads});
  Context patches = context;
  patches.tokens = op.length;
  run(PrepareHeads{{{.store = {tokens, op.keys, 1, keys}},
                    {.store = {tokens, op.values, 1, values}}}},
      patches);
  const float scale = 1 / std::sqrt(static_cast<float>(size));
  run(
      GatedAttention{
          .attention =
              {tokens, op.queries, keys, values, {}, 0, scale, op.out, size, nullptr, true}},
      rest);
}

}  // namespace arclight::gpu
