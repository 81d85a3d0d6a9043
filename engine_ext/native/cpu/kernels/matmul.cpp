// Matrix products, dense and routed. A task is one panel of weights and one tile of tokens.
#include "cpu/kernels/panel_product.h"
#include "formats/formats.h"

#ifdef ARCLIGHT_ISA_avx2
#include "cpu/kernels/whole_bytes.h"
#endif

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

using formats::kPanelRows;

// One matrix shape and type, and the activations that it is to meet.
class Product {
 public:
  Product(int format, int columns, const Rows& x, const Int8Group* groups,
          [[maybe_unused]] const Context& context)
      : columns_(columns) {
    const int row_groups = columns / Int8Group::kSize;
    formats::All::visit(format, [&]<class Format>(Format) {
      panel_bytes_ = formats::panel_bytes<Format>(columns);
      if constexpr (!Format::kQuantised) {
        use<Format, FloatStep>(x.data, x.stride);
#ifdef ARCLIGHT_ISA_avx2
      } else if constexpr (kHasWholeBytes<Format>) {
        context.is_decode()
            ? use<Format, FlippedStep>(convert<FlippedGroup>(x, groups, context), row_groups)
            : use<Format, WideStep>(convert<WideGroup>(x, groups, context), row_groups);
#endif
      } else {
        use<Format, StepFor<Format>>(groups, row_groups);
      }
    });
  }

  const void* input(int row) const { return inputs_ + row * input_stride_; }

  void multiply(const uint8_t* panels, int panel, Tile& tile) const {
    kernel_(panels + panel * panel_bytes_, columns_, tile);
  }

 private:
  template <class Format, class Step, class T>
  void use(const T* first, int stride) {
    kernel_ = multiply_panel<Format, Step>;
    inputs_ = reinterpret_cast<const std::byte*>(first);
    input_stride_ = stride * sizeof(T);
  }

  void (*kernel_)(const uint8_t*, int, Tile&) = nullptr;
  int columns_;
  size_t panel_bytes_ = 0;
  const std::byte* inputs_ = nullptr;
  size_t input_stride_ = 0;
};

// Shares `tokens` out evenly among at least `tiles`, but keeps a decode run whole.
int tile_size(int tokens, int tiles = 1) {
  return round_up(ceil_div(tokens, std::max(tiles, ceil_div(tokens, kTileTokens))),
                  kMaxDecodeTokens);
}

// row_scales * sums + bias, for `count` rows from `row` on.
template <class Op>
ARC_INLINE Real adjusted(const Op& op, Real sums, size_t row, int count) {
  if (op.row_scales) sums = sums * load(op.row_scales + row, count);
  return op.bias ? sums + load(op.bias + row, count) : sums;
}

// Some of the picks of one expert.
struct Picks {
  int expert;
  int first;  // in `Routing::order`
  int count;
};

}  // namespace

void run(const Matmul& op, const Context& context) {
  const Product product(op.weight.format, op.weight.columns, op.x, op.groups, context);
  const int panels = ceil_div(op.weight.rows, kPanelRows);
  // A matrix of few panels needs smaller tiles to give every thread some.
  const int size = tile_size(context.tokens, ceil_div(4 * context.pool.threads(), panels));
  context.parallel(ceil_div(context.tokens, size) * panels, [&](int task, int) {
    const int panel = task % panels, first_token = task / panels * size;
    Tile tile;
    tile.count = std::min(size, context.tokens - first_token);
    for (int t = 0; t < tile.count; ++t) tile.inputs[t] = product.input(first_token + t);
    product.multiply(op.weight.panels, panel, tile);

    const int row = panel * kPanelRows;
    for (int t = 0; t < tile.count; ++t) {
      for_lanes(std::min(kPanelRows, op.weight.rows - row), [&](int i, int n) {
        const Real sum = adjusted(op, tile.sums[t][i / kLanes], row + i, n);
        emit(op.out[first_token + t] + row + i, sum * op.scale, n, op.accumulate);
      });
    }
  });
}

void run(const HeadMatmul& op, const Context& context) {
  const Product product(op.weight.format, op.weight.columns, op.x, op.groups, context);
  const int panels = op.weight.rows / kPanelRows, heads = op.x.per_token;
  const int size = tile_size(context.tokens);
  context.parallel(ceil_div(context.tokens, size) * panels, [&](int task, int) {
    const int panel = task % panels, first_token = task / panels * size;
    const int head = panel * kPanelRows / op.out.width, row = panel * kPanelRows % op.out.width;
    const auto row_of = [&](int t) { return (first_token + t) * heads + head; };
    Tile tile;
    tile.count = std::min(size, context.tokens - first_token);
    for (int t = 0; t < tile.count; ++t) tile.inputs[t] = product.input(row_of(t));
    product.multiply(op.weight.panels, panel, tile);
    for (int t = 0; t < tile.count; ++t) {
      for (int v = 0; v < kPanelVectors; ++v) {
        store(op.out[row_of(t)] + row + v * kLanes, tile.sums[t][v]);
      }
    }
  });
}

void run(const ExpertMatmul& op, const Context& context) {
  const Routing& routing = op.routing;
  std::vector<Picks> shares;
  shares.reserve(std::min(context.tokens * routing.used, routing.expert_count));
  for (int expert = 0; expert < routing.expert_count; ++expert) {
    const int first = routing.starts[expert], count = routing.starts[expert + 1] - first;
    if (count == 0 || !op.weights.table[expert]) continue;
    const int size = tile_size(count);
    for (int done = 0; done < count; done += size) {
      shares.push_back({expert, first + done, std::min(size, count - done)});
    }
  }

  const Product product(op.weights.format, op.weights.columns, op.x, op.groups, context);
  const int panels = ceil_div(op.weights.rows, kPanelRows);
  const int picks_per_row = routing.used / op.x.per_token;
  context.parallel(static_cast<int>(shares.size()) * panels, [&](int task, int) {
    const Picks& share = shares[task / panels];
    const int32_t* picks = routing.order + share.first;
    Tile tile;
    tile.count = share.count;
    for (int t = 0; t < tile.count; ++t) tile.inputs[t] = product.input(picks[t] / picks_per_row);
    product.multiply(op.weights.table[share.expert], task % panels, tile);

    const int row = task % panels * kPanelRows;
    const size_t among_all = static_cast<size_t>(share.expert) * op.weights.rows + row;
    for (int t = 0; t < tile.count; ++t) {
      for_lanes(std::min(kPanelRows, op.weights.rows - row), [&](int i, int n) {
        store(op.out[picks[t]] + row + i, adjusted(op, tile.sums[t][i / kLanes], among_all + i, n),
              n);
      });
    }
  });
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
