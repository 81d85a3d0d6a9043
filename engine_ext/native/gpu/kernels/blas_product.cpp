// Products for prefill on the matrix units. BLAS wants plain rows of bfloat16, so weights are
// unpacked into the workspace some at a time. Experts with like numbers of picks go as one batch.
#include <numeric>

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
  const int32_t* experts;  // of a routed product: one for each matrix
  int first_panel;
  int panels;  // of each matrix
  int row_vectors;
  Words* out;

  ARC_DEVICE void operator()(Local& local) const {
    const uint8_t* matrix = experts ? operands.table[experts[group_z()]] : operands.panels;
    if (!matrix) return;
    const uint32_t* codebook = operands.copy_codebook(local.codebook);
    const uint8_t* panel =
        matrix + static_cast<size_t>(first_panel + group_x()) * operands.panel_bytes;
    Words* rows =
        out + static_cast<size_t>(group_z() * panels + group_x()) * kPanelRows * row_vectors;
    const int end = least((group_y() + 1) * kVectors, row_vectors);
    for (int first = group_y() * kVectors; first < end; first += kStepVectors) {
      barrier();
      if (const int own = 4 * slice_index(); first + own < end) {
        Words* to = local.rows[panel_row()] + own;
        operands.format.quantised ? unpack_codes(panel, codebook, (first + own) / 4, to)
                                  : unpack_floats(panel, first + own, to);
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
                               Words* to) const {
    Codes codes;
    decode<1>(operands.format, panel, codebook, piece, operands.pieces, &codes);
    ARC_UNROLL
    for (int v = 0; v < 4; ++v) {
      const bool second = v >= 2 && operands.format.halved;
      const float scale = second ? codes.scales[1] : codes.scales[0];
      const float offset = second ? codes.offsets[1] : codes.offsets[0];
      to[v] = eight_bfloat16([&](int i) {
        return mul_add(byte_value(codes.quads[2 * v + i / 4], i % 4), scale, -offset);
      });
    }
  }

  ARC_DEVICE void unpack_floats(const uint8_t* panel, int piece, Words* to) const {
    Floats floats[4];
    decode<4>(operands.format, panel, nullptr, piece, operands.pieces, floats);
    ARC_UNROLL
    for (int v = 0; v < 4; ++v) to[v] = eight_bfloat16([&](int i) { return floats[v].values[i]; });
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

// Each expert of a batch has as many slots for its picks. A work-group takes one slot.
struct Slots {
  ExpertMatmul op;
  const int32_t* experts;
  int per_expert;

  ARC_DEVICE size_t index() const { return group_y() * per_expert + group_x(); }

  // Negative if there is nothing to compute in this slot.
  ARC_DEVICE int pick() const {
    const int expert = experts[group_y()], at = op.routing.starts[expert] + group_x();
    const bool is_used = at < op.routing.starts[expert + 1] && op.weights.table[expert];
    return is_used ? op.routing.order[at] : -1;
  }
};

struct GatherPicks {
  static constexpr int kThreads = 128;
  using Local = NoLocal;
  Slots slots;
  Words* out;

  ARC_DEVICE void operator()(Local&) const {
    const Rows& x = slots.op.x;
    const int pick = slots.pick(), picks_per_input = slots.op.routing.used / x.per_token;
    if (pick < 0) return;
    narrow_row(x[pick / picks_per_input], x.width, out + slots.index() * (x.width / 8));
  }
};

struct ScatterPicks {
  static constexpr int kThreads = 128;
  using Local = NoLocal;
  Slots slots;
  Rows products;

  ARC_DEVICE void operator()(Local&) const {
    const int pick = slots.pick();
    if (pick < 0) return;
    const auto* from = reinterpret_cast<const Quad*>(products[static_cast<int>(slots.index())]);
    float* to = slots.op.out[pick];
#pragma unroll 5
    for (int i = 4 * thread_index(); i < products.width; i += 4 * kThreads) {
      store(to + i, Quad(from[i / 4]), products.width - i);
    }
  }
};

}  // namespace kernels

namespace {

using namespace kernels;

constexpr int kMaxUnpacked = 1 << 26;  // weights at a time
constexpr int kFewPicks = 96;          // for which the tiled kernel is done sooner than unpacking
constexpr int kSlotMultiple = 16;      // BLAS studies each new shape, so there should be few

Words* as_words(uint16_t* values) { return reinterpret_cast<Words*>(values); }

void unpack(const UnpackWeights& kernel, int matrices, const Context& context) {
  launch(context, kernel,
         {kernel.panels, ceil_div(kernel.row_vectors, UnpackWeights::kVectors), matrices},
         UnpackWeights::kThreads,
         sizeof(UnpackWeights::Local) + kernel.operands.codebook_vectors() * sizeof(Words));
}

// How many picks each expert has, and none if it is to be skipped. The host must wait for them.
std::vector<int> count_picks(const ExpertMatmul& op, const Context& context) {
  const Routing& routing = op.routing;
  std::vector<int> counts(routing.expert_count + 1);
  context.resources.transfers.read(counts.data(), routing.starts, counts.size() * sizeof(int));
  std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
  counts.erase(counts.begin());
  std::vector<const uint8_t*> table(counts.size());
  context.resources.transfers.read(table.data(), op.weights.table, table.size() * sizeof(table[0]));
  for (size_t expert = 0; expert < table.size(); ++expert) {
    if (!table[expert]) counts[expert] = 0;
  }
  return counts;
}

std::vector<int32_t> busiest_first(const std::vector<int>& counts) {
  std::vector<int32_t> experts(counts.size());
  std::iota(experts.begin(), experts.end(), 0);
  std::erase_if(experts, [&](int expert) { return counts[expert] == 0; });
  std::ranges::stable_sort(experts, std::greater{}, [&](int expert) { return counts[expert]; });
  return experts;
}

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
    unpack({operands, nullptr, first, count, columns / 8, as_words(weights)}, 1, context);
    context.resources.queue->gemm(
        {weights, x, std::min(count * kPanelRows, operands.rows - row), columns, context.tokens,
         op.scale, op.accumulate || op.bias ? 1.0f : 0.0f, op.out.data + row, op.out.stride});
  }
}

void multiply_with_blas(const ExpertMatmul& op, const Context& context) {
  const Operands operands({.routed = op}, context);
  const int columns = op.weights.columns, panels = operands.panel_count();
  const int rows = panels * kPanelRows, expert_count = op.routing.expert_count;
  const int most_experts = std::clamp(kMaxUnpacked / rows / columns, 1, expert_count);
  const int most_slots = round_up(std::max(context.tokens, 4096), kSlotMultiple);

  const size_t list_size = round_up(expert_count, 64);
  const size_t product_count = size_t{1} * most_slots * rows;
  const size_t weight_count = size_t{1} * most_experts * rows * columns;
  const size_t input_count = size_t{1} * most_slots * columns;
  auto* list =
      context.workspace<int32_t>(list_size + product_count + (weight_count + input_count) / 2);
  auto* products = reinterpret_cast<float*>(list + list_size);
  auto* weights = reinterpret_cast<uint16_t*>(products + product_count);
  uint16_t* x = weights + weight_count;
  if (context.rehearsal) return;

  const std::vector<int> counts = count_picks(op, context);
  const std::vector<int32_t> experts = busiest_first(counts);
  context.resources.transfers.write(list, experts.data(), experts.size() * sizeof(int32_t));

  auto left =
      static_cast<int>(std::ranges::count_if(counts, [](int count) { return count > kFewPicks; }));
  if (const int few = static_cast<int>(experts.size()) - left) {
    multiply_tiles({.routed = op}, context, {list + left, few, counts[experts[left]]});
  }
  for (int first = 0; left > 0;) {
    const Slots slots{op, list + first, round_up(counts[experts[first]], kSlotMultiple)};
    const Grid grid{slots.per_expert,
                    std::min({left, most_experts, most_slots / slots.per_expert})};
    launch(context, GatherPicks{slots, as_words(x)}, grid);
    unpack({operands, slots.experts, 0, panels, columns / 8, as_words(weights)}, grid.y, context);
    context.resources.queue->gemm(
        {weights, x, rows, columns, grid.x, 1, 0, products, rows, grid.y});
    launch(context, ScatterPicks{slots, {products, operands.rows, rows, 1}}, grid);
    first += grid.y;
    left -= grid.y;
  }
}

}  // namespace arclight::gpu
