// Dense products for long prompts. BLAS wants plain rows of bfloat16, so weights are unpacked into
// the workspace some at a time.
#include "gpu/kernels/weights.h"

namespace arclight::gpu {
namespace kernels {

// Eight bfloat16. They have the range of floats, so nothing overflows.
template <class Function>
ARC_DEVICE Words eight_bfloat16(const Function& value) {
  return {{to_bfloat16(value(0), value(1)), to_bfloat16(value(2), value(3)),
           to_bfloat16(value(4), value(5)), to_bfloat16(value(6), value(7))}};
}

// A slice decodes 32 columns of a panel. The rows then leave through local memory, in long runs.
struct UnpackWeights {
  static constexpr int kThreads = 256;
  static constexpr int kResidentGroups = 4;
  static constexpr int kStepVectors = 4 * kThreads / kPanelRows;
  static constexpr int kVectors = 5 * kStepVectors;  // of each row, for each work-group
  struct Local {
    Words rows[kPanelRows][kStepVectors + 1];  // the spare one spreads a column over the banks
    Words codebook[1];
  };
  Operands operands;
  int first_panel;
  int row_vectors;
  Words* out;

  ARC_DEVICE void operator()(Local& local) const {
    const uint32_t* codebook = operands.copy_codebook(local.codebook);
    const uint8_t* panel =
        operands.panels + static_cast<size_t>(first_panel + group_x()) * operands.panel_bytes;
    const int own_row =
        least((first_panel + group_x()) * kPanelRows + panel_row(), operands.rows - 1);
    const float factor = operands.row_scales ? operands.row_scales[own_row] : 1;
    Words* rows = out + static_cast<size_t>(group_x()) * kPanelRows * row_vectors;
    const int end = least((group_y() + 1) * kVectors, row_vectors);
    for (int first = group_y() * kVectors; first < end; first += kStepVectors) {
      barrier();
      if (const int own = 4 * slice_index(); first + own < end) {
        Words* to = local.rows[panel_row()] + own;
        operands.format.quantised ? unpack_codes(panel, codebook, (first + own) / 4, factor, to)
                                  : unpack_floats(panel, first + own, factor, to);
      }
      barrier();
      const int at = thread_index() % kStepVectors;
      ARC_UNROLL
      for (int i = 0; i < kPanelRows; i += kThreads / kStepVectors) {
        const int row = i + thread_index() / kStepVectors;
        if (first + at < end) rows[row * row_vectors + first + at] = local.rows[row][at];
      }
    }
  }

  ARC_DEVICE void unpack_codes(const uint8_t* panel, const uint32_t* codebook, int piece,
                               float factor, Words* to) const {
    Codes codes;
    decode<1>(operands.format, panel, codebook, piece, operands.pieces, &codes);
    ARC_UNROLL
    for (int v = 0; v < 4; ++v) {
      const bool second = v >= 2 && operands.format.halved;
      const float scale = (second ? codes.scales[1] : codes.scales[0]) * factor;
      const float offset = (second ? codes.offsets[1] : codes.offsets[0]) * factor;
      to[v] = eight_bfloat16([&](int i) {
        return mul_add(byte_value(codes.quads[2 * v + i / 4], i % 4), scale, -offset);
      });
    }
  }

  ARC_DEVICE void unpack_floats(const uint8_t* panel, int piece, float factor, Words* to) const {
    Floats floats[4];
    decode<4>(operands.format, panel, nullptr, piece, operands.pieces, floats);
    ARC_UNROLL
    for (int v = 0; v < 4; ++v)
      to[v] = eight_bfloat16([&](int i) { return floats[v].values[i] * factor; });
  }
};

ARC_DEVICE void narrow_row(const float* from, int width, Words* to) {
  const auto* x = reinterpret_cast<const Quad*>(from);
#pragma unroll 2
  for (int v = thread_index(); v < width / 8; v += thread_count()) {
    const Quad halves[2] = {x[2 * v], x[2 * v + 1]};
    to[v] = eight_bfloat16([&](int i) { return halves[i / 4][i % 4]; });
  }
}

// Writes x as rows of bfloat16. BLAS adds no bias, so this also starts the output with it.
struct PrepareInputs {
  static constexpr int kThreads = 128;
  using Local = NoLocal;
  Matmul op;
  Words* out;

  ARC_DEVICE void operator()(Local&) const {
    const int token = group_x();
    narrow_row(op.x[token], op.x.width, out + static_cast<size_t>(token) * (op.x.width / 8));
    if (!op.bias) return;
    for (int i = 4 * thread_index(); i < op.out.width; i += 4 * kThreads) {
      const int count = op.out.width - i;
      emit(op.out[token] + i, load(op.bias + i, count) * op.scale, count, op.accumulate);
    }
  }
};

}  // namespace kernels

namespace {

using namespace kernels;

constexpr int kMaxUnpacked = 1 << 26;  // weights at a time

Words* as_words(uint16_t* values) { return reinterpret_cast<Words*>(values); }

}  // namespace

void multiply_with_blas(const Matmul& op, const Context& context) {
  const Operands operands({.dense = op}, context);
  const int columns = op.weight.columns, panels = operands.panel_count();
  const int at_once = std::clamp(kMaxUnpacked / kPanelRows / columns, 1, panels);
  const size_t weight_count = static_cast<size_t>(at_once) * kPanelRows * columns;
  uint16_t* weights =
      context.workspace<uint16_t>(weight_count + size_t{1} * context.tokens * columns);
  uint16_t* x = weights + weight_count;
  if (context.rehearsal) return;

  launch(context, PrepareInputs{op, as_words(x)}, {context.tokens});
  for (int first = 0; first < panels; first += at_once) {
    const int count = std::min(at_once, panels - first), row = first * kPanelRows;
    launch(context, UnpackWeights{operands, first, columns / 8, as_words(weights)},
           {count, ceil_div(columns / 8, UnpackWeights::kVectors)}, UnpackWeights::kThreads,
           sizeof(UnpackWeights::Local) + operands.codebook_vectors() * sizeof(Words));
    context.resources.queue->gemm(
        {weights, x, std::min(count * kPanelRows, operands.rows - row), columns, context.tokens,
         op.scale, op.accumulate || op.bias ? 1.0f : 0.0f, op.out.data + row, op.out.stride});
  }
}

}  // namespace arclight::gpu
