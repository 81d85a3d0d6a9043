// Products for prefill, where BLAS is missing or would not pay.
#include "gpu/kernels/weights.h"

namespace arclight::gpu {
namespace kernels {

// A work-group passes one tile of tokens over several panels. A thread decodes a piece of each of
// its rows into registers, and every token of the tile meets them there. In a routed product, the
// tile is some of one expert's picks.
struct TiledProduct {
  static constexpr int kThreads = 128;
  static constexpr int kResidentGroups = 4;
  static constexpr int kRows = kRegisters / 64;  // for each thread, in as many panels
  static constexpr int kPanels = kRows * kThreads / kPanelRows;
  static constexpr int kTokens = kRegisters / 4;
  static constexpr int kTokensAtOnce = 2 * kRows;
  static constexpr int kStageVectors = 60;  // for each token: whole pieces of either kind

  struct Local {
    int rows[kTokens];
    int inputs[kTokens];
    Words staged[kTokens][kStageVectors];
    Words codebook[1];
  };

  Operands operands;
  Routing routing;
  int tokens;
  int first_tile;
  const int32_t* listed;  // optional: the only experts to serve
  int listed_tiles;       // for each of them

  // Expert e's tiles begin at this one, which leaves room for them and needs no table.
  ARC_DEVICE int first_tile_of(int expert) const {
    return routing.starts[expert] / kTokens + expert;
  }

  ARC_DEVICE int expert_of(int tile) const {
    int low = 0;
    for (int high = routing.expert_count; high - low > 1;) {
      const int middle = (low + high) / 2;
      if (first_tile_of(middle) <= tile) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }

  ARC_DEVICE int panel_of(int r) const { return group_x() * kPanels + slice_index() * kRows + r; }

  ARC_DEVICE void operator()(Local& local) const {
    const int tile = first_tile + group_y();
    const uint8_t* panels = operands.panels;
    int first = tile * kTokens, end = tokens;
    if (operands.table) {
      const int expert = listed ? listed[tile / listed_tiles] : expert_of(tile);
      panels = operands.table[expert];
      first = routing.starts[expert] +
              (listed ? tile % listed_tiles : tile - first_tile_of(expert)) * kTokens;
      end = routing.starts[expert + 1];
    }
    const int count = least(kTokens, end - first);
    if (count <= 0 || !panels) return;
    if (const int t = thread_index(); t < kTokens) {
      const int at = first + least(t, count - 1), row = operands.table ? routing.order[at] : at;
      local.rows[t] = row;
      local.inputs[t] = row / operands.picks_per_input;
    }
    operands.copy_codebook(local.codebook);

    float sums[kTokens][kRows] = {};
    operands.format.quantised ? multiply_columns<Codes>(panels, count, local, sums)
                              : multiply_columns<Floats>(panels, count, local, sums);
    ARC_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const int column = panel_of(r) * kPanelRows + panel_row();
      if (column >= operands.rows) break;
      const float bias = operands.bias ? operands.bias[column] : 0;
      ARC_UNROLL
      for (int t = 0; t < kTokens; ++t) {
        if (t >= count) break;
        float& out = operands.out[local.rows[t]][column];
        const float value = (sums[t][r] + bias) * operands.scale;
        out = operands.accumulate ? out + value : value;
      }
    }
  }

  template <class Piece>
  ARC_DEVICE void multiply_columns(const uint8_t* panels, int count, Local& local,
                                   float (&sums)[kTokens][kRows]) const {
    constexpr int kStagePieces = kStageVectors / kVectors<Piece>;
    const int last_panel = operands.panel_count() - 1;
    for (int first = 0; first < operands.pieces; first += kStagePieces) {
      const int stop = least(first + kStagePieces, operands.pieces);
      barrier();
      stage(first * kVectors<Piece>, (stop - first) * kVectors<Piece>, count, local);
      barrier();
      if (panel_of(0) > last_panel) continue;
      for (int piece = first; piece < stop; ++piece) {
        Piece weights[kRows];
        const uint8_t* own[kRows];
        ARC_UNROLL
        for (int r = 0; r < kRows; ++r) {
          own[r] =
              panels + static_cast<size_t>(least(panel_of(r), last_panel)) * operands.panel_bytes;
        }
        with_format<Piece>(
            formats::All{}, operands.format.position, [&]<class Format>(Format) ARC_INLINED {
              ARC_UNROLL
              for (int r = 0; r < kRows; ++r) {
                decode_as<Format, 1>(own[r], local.codebook->values, piece, stop, weights + r);
              }
            });
        const Words* x = local.staged[0] + (piece - first) * kVectors<Piece>;
        if (std::is_same_v<Piece, Codes> && operands.format.halved) {
          accumulate<true>(weights, x, count, sums);
        } else {
          accumulate<false>(weights, x, count, sums);
        }
      }
    }
  }

  ARC_DEVICE void stage(int first, int vectors, int count, Local& local) const {
    constexpr int kPerToken = 64, kAtOnce = 2;
    const int i = thread_index() % kPerToken, padded = round_up(count, kTokensAtOnce);
    if (i >= vectors) return;
    const Words* x = operands.x + first + i;
    for (int t = thread_index() / kPerToken * kAtOnce; t < padded;
         t += kThreads / kPerToken * kAtOnce) {
      const Words one = x[static_cast<size_t>(local.inputs[t]) * operands.x_stride];
      const Words two = x[static_cast<size_t>(local.inputs[t + 1]) * operands.x_stride];
      local.staged[t][i] = one;
      local.staged[t + 1][i] = two;
    }
  }

  template <bool Halved, class Piece>
  ARC_DEVICE static void accumulate(const Piece (&weights)[kRows], const Words* staged, int count,
                                    float (&sums)[kTokens][kRows]) {
    ARC_UNROLL
    for (int t = 0; t < kTokens; ++t) {
      if (t % kTokensAtOnce == 0 && t >= count) break;
      Words x[kVectors<Piece>];
      ARC_UNROLL
      for (int v = 0; v < kVectors<Piece>; ++v) x[v] = staged[t * kStageVectors + v];
      ARC_UNROLL
      for (int r = 0; r < kRows; ++r) sums[t][r] = multiply<Halved>(weights[r], x, sums[t][r]);
    }
  }
};

}  // namespace kernels

namespace {

using namespace kernels;

// A driver resets a card whose launch takes 2 s. The smallest Arc does this in a tenth of that.
constexpr int64_t kMaxMultiplyAdds = int64_t{1} << 35;

}  // namespace

void multiply_tiles(const Product& product, const Context& context, const FewPicks& only) {
  TiledProduct kernel{Operands(product, context),
                      product.routed.routing,
                      context.tokens,
                      0,
                      only.experts,
                      ceil_div(only.most_picks, TiledProduct::kTokens)};
  const Operands& operands = kernel.operands;
  const Routing& routing = kernel.routing;
  const int tiles = only.experts     ? only.count * kernel.listed_tiles
                    : operands.table ? context.tokens * routing.used / TiledProduct::kTokens +
                                           routing.expert_count
                                     : ceil_div(context.tokens, TiledProduct::kTokens);
  const int64_t tile_work = int64_t{TiledProduct::kTokens} * operands.rows * operands.pieces * 32;
  const int64_t most_work = kMaxMultiplyAdds * ceil_div(context.resources.cores, 8);
  const int at_once = static_cast<int>(std::clamp<int64_t>(most_work / tile_work, 1, 65535));
  const size_t local_bytes =
      sizeof(TiledProduct::Local) + operands.codebook_vectors() * sizeof(Words);
  for (; kernel.first_tile < tiles; kernel.first_tile += at_once) {
    const Grid grid{ceil_div(operands.panel_count(), TiledProduct::kPanels),
                    std::min(at_once, tiles - kernel.first_tile)};
    launch(context, kernel, grid, TiledProduct::kThreads, local_bytes);
  }
}

}  // namespace arclight::gpu
