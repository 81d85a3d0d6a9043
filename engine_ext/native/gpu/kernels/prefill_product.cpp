// Products for prefill on the tile, straight from the packed weights.
//
// Quantised weights and their activations are widened to f16 on the way. Bytes would multiply twice
// as fast, but scaling each group's sums costs more than that saves.
#include "gpu/kernels/weights.h"
#include "gpu/kernels/widen_inputs.h"
#include "matrix.h"  // of sycl/ or of cuda/

namespace arclight::gpu {
namespace kernels {

// Stores eight floats as sums of two bfloat16 each, which keep 16 bits of precision; or `whole`.
ARC_DEVICE void store_split(const float (&x)[8], bool whole, Words& high, Words& low) {
  Words first, rest;
  unrolled<4>([&](int w) ARC_INLINED {
    first[w] = to_bfloat16(x[2 * w], x[2 * w + 1]);
    rest[w] = to_bfloat16(x[2 * w] - value_of<Element::kBF16>(first[w], 0),
                          x[2 * w + 1] - value_of<Element::kBF16>(first[w], 1));
    if (whole) first[w] = as_bits(x[w]), rest[w] = as_bits(x[4 + w]);
  });
  high = first, low = rest;
}

// How a product is shared among work-groups. Each passes a block of tokens over several panels.
// In a routed product, the block is some of one expert's picks.
struct PrefillWork {
  static constexpr int kRows = 128;
  static constexpr int kTokens = 64;
  static constexpr int kSplitMultiple = 8;  // of pieces

  Operands operands;
  Routing routing;
  int tokens;
  const float* factors = nullptr;  // of `WidenInputs`
  int first_block = 0;
  int split_pieces = 0;       // a product with few work-groups also splits its columns
  float* partials = nullptr;  // [splits][tokens][rows], if it does

  // Expert e's blocks begin at this one, which leaves room for them and needs no table.
  ARC_DEVICE int first_block_of(int expert) const {
    return load_fixed(routing.starts + expert) / kTokens + expert;
  }
};

// A stage brings a few pieces of the rows and of the tokens into local memory: a thread decodes its
// own row. Each sub-group's rows then meet every strip of tokens.
template <class TileMapping, class Piece>
struct PrefillProduct {
  using Tile = TileMapping;
  static constexpr int kThreads = PrefillWork::kRows;
  static constexpr int kResidentGroups = 3;
  static constexpr int kTokens = PrefillWork::kTokens;
  static constexpr int kStrips = kTokens / kStripRows;
  static constexpr bool kQuantised = std::is_same_v<Piece, Codes>;
  static constexpr int kStagePieces = kQuantised ? 4 : 8;
  // Pieces that are decoded together. Narrower sub-groups have fewer registers to spare.
  static constexpr int kAtOnce = !Tile::kIsNative ? 1
                                 : kQuantised     ? kStagePieces
                                                  : Tile::kLanes / 4;
  static constexpr int kStageVectors = 16;  // of a token
  static constexpr int kPieceVectors = kStageVectors / kStagePieces;
  static constexpr int kRowTiles = gpu::kRowTiles<Tile>;
  static constexpr int kRowVectors = kQuantised ? 11 : 17;  // an odd number spreads over the banks

  // A quantised row has its codes, and then a word for each half of a group: the scale and the
  // offset. Floats lie in fours of vectors: the high parts of two pieces, and then their low parts.
  // F32 has the first quads and the second ones there.
  struct Local {
    Words weights[kThreads][kRowVectors];
    Words x[kStrips][Tile::place(0, kStageVectors)];
    float* outs[kTokens];
    int inputs[kTokens];
    float factors[kTokens];
    int expert;
    Words codebook[1];
  };
  using Totals = Sums<Tile>[kStrips][kRowTiles];

  PrefillWork work;

  ARC_DEVICE static int first_row() { return group_x() * kThreads + Tile::index() * Tile::kLanes; }

  ARC_DEVICE void operator()(Local& local) const {
    const Operands& operands = work.operands;
    const int block = work.first_block + group_y();
    const uint8_t* panels = operands.panels;
    int first = block * kTokens, end = work.tokens;
    if (operands.table) {
      const int expert = expert_of(block, local);
      if (expert < 0) return;
      panels = operands.table[expert];
      first = work.routing.starts[expert] + (block - work.first_block_of(expert)) * kTokens;
      end = work.routing.starts[expert + 1];
    }
    const int count = least(kTokens, end - first);
    if (count <= 0 || !panels) return;
    const uint8_t* panel =
        panels + static_cast<size_t>(first_row() / kPanelRows) * operands.panel_bytes;
    if (first_row() < operands.rows) ask_for(panel, group_z() * work.split_pieces, operands.pieces);
    if (const int t = thread_index(); t < kTokens) {
      const int at = first + least(t, count - 1);
      const int row = operands.table ? work.routing.order[at] : at;
      local.outs[t] = work.partials
                          ? work.partials + (group_z() * work.tokens + row) * operands.rows
                          : operands.out[row];
      const int input = local.inputs[t] = row / operands.picks_per_input;
      local.factors[t] = kQuantised ? load_fixed(work.factors + input) : 1;
    }
    operands.copy_codebook(local.codebook);

    Totals totals = {};
    multiply_columns(panel, count, local, totals);
    write(totals, count, local);
  }

  ARC_DEVICE int expert_of(int block, Local& local) const {
    const int experts = work.routing.expert_count;
#pragma unroll 5
    for (int e = thread_index(); e <= experts; e += kThreads) {
      const int own = work.first_block_of(e), next = work.first_block_of(least(e + 1, experts));
      if (own <= block && (e == experts || next > block)) local.expert = e < experts ? e : -1;
    }
    barrier();
    return local.expert;
  }

  ARC_DEVICE void multiply_columns(const uint8_t* panel, int count, Local& local,
                                   Totals& totals) const {
    const Operands& operands = work.operands;
    const bool has_rows = first_row() < operands.rows;
    const int begin = group_z() * work.split_pieces;
    const int end = least(begin + work.split_pieces, operands.pieces);
    barrier();
#pragma unroll 1
    for (int first = begin; first < end; first += kStagePieces) {
      const int pieces = least(kStagePieces, end - first);
      const Inputs inputs = fetch_inputs(first, pieces, count, local);
      if (has_rows) {
        ask_for(panel, first + kStagePieces, end);
        sub_group_barrier();
        for_tiles<Tile, kStagePieces / kAtOnce>(
            [&](int n) ARC_INLINED { decode_row(panel, first, n * kAtOnce, local); });
      }
      barrier();
      store_inputs(inputs, count, local);
      barrier();
      if (has_rows) multiply_stage(pieces, count, local, totals);
    }
  }

  // Starts a stage's weights on their way.
  ARC_DEVICE void ask_for(const uint8_t* panel, int first, int end) const {
    const int piece_bytes = work.operands.piece_bytes;
#pragma unroll 1
    for (int at = first * piece_bytes + panel_row() * kLineBytes;
         at < least(first + kStagePieces, end) * piece_bytes; at += kPanelRows * kLineBytes) {
      prefetch_line(panel + at);
    }
  }

  ARC_DEVICE static int high_part(int piece) { return piece / 2 * 4 + piece % 2; }

  // Four threads take a token. Each load of theirs is of neighbouring vectors.
  static constexpr int kPasses = 4 * kTokens / kThreads;
  struct Inputs {
    Words vectors[kPasses][kStageVectors / 4];
  };
  ARC_DEVICE static unsigned own_token(int pass) { return (pass * kThreads + thread_index()) / 4u; }
  ARC_DEVICE static unsigned own_vector(int n) {
    const unsigned part = thread_index() % 4u;
    return kQuantised ? 4 * n + part : n / 2 * 8 + 2 * part + n % 2;
  }

  ARC_DEVICE Inputs fetch_inputs(int first, int pieces, int count, const Local& local) const {
    const Operands& operands = work.operands;
    Inputs inputs;
    unrolled<kPasses>([&](int pass) ARC_INLINED {
      const int token = own_token(pass);
      const Words* from = operands.x +
                          static_cast<size_t>(local.inputs[token]) * operands.x_stride +
                          first * kPieceVectors;
      unrolled<kStageVectors / 4>([&](int n) ARC_INLINED {
        const int at = own_vector(n);
        const bool is_real = token < count && at < pieces * kPieceVectors;
        inputs.vectors[pass][n] = is_real ? load_fixed(from + at) : Words{};
      });
    });
    return inputs;
  }

  ARC_DEVICE void store_inputs(const Inputs& inputs, int count, Local& local) const {
    unrolled<kPasses>([&](int pass) ARC_INLINED {
      const unsigned token = own_token(pass);
      if (pass > 0 && count <= pass * kThreads / 4) return;
      const Words* x = inputs.vectors[pass];
      const auto place = [&](int vector) ARC_INLINED {
        return local.x[token / kStripRows] + Tile::place(token % kStripRows, vector);
      };
      if constexpr (kQuantised) {
        unrolled<kStageVectors / 4>([&](int n) ARC_INLINED { *place(own_vector(n)) = x[n]; });
      } else {
        unrolled<kStageVectors / 8>([&](int n) ARC_INLINED {
          float values[8];
          unrolled<8>([&](int at)
                          ARC_INLINED { values[at] = as_float(x[2 * n + at / 4][at % 4]); });
          const int high = high_part(own_vector(2 * n) / 2);
          store_split(values, work.operands.format.is_f32, *place(high), *place(high + 2));
        });
      }
    });
  }

  ARC_DEVICE void decode_row(const uint8_t* panel, int first, int skipped, Local& local) const {
    const Operands& operands = work.operands;
    Words* row = local.weights[thread_index()];
    const int piece = least(first + skipped, operands.pieces - 1);
    with_format<Piece>(
        formats::All{}, operands.format.position, [&]<class Format>(Format) ARC_INLINED {
          Piece own[kAtOnce];
          decode_as<Format, kAtOnce>(panel, local.codebook->values, piece, operands.pieces, own);
          unrolled<kAtOnce>([&](int n) ARC_INLINED {
            const int i = skipped + n;
            if constexpr (kQuantised) {
              store_codes<Format>(own[n], i, row);
            } else {
              store_split(own[n].values, std::is_same_v<Format, formats::F32>, row[high_part(i)],
                          row[high_part(i) + 2]);
            }
          });
        });
  }

  template <class Format>
  ARC_DEVICE static void store_codes(const Codes& codes, int piece, Words* row) {
    const uint32_t* quads = codes.quads;
    row[2 * piece] = {{quads[0], quads[1], quads[2], quads[3]}};
    row[2 * piece + 1] = {{quads[4], quads[5], quads[6], quads[7]}};
    const auto line = [&](int half) ARC_INLINED {
      return as_float(to_halves(codes.scales[half], Format::kHasMin ? -codes.offsets[half] : 0));
    };
    lines_of(row)[piece] = {line(0), line(Format::kSpan < formats::kGroupSize)};
  }
  ARC_DEVICE static Pair* lines_of(Words* row) {
    return reinterpret_cast<Pair*>(row + 2 * kStagePieces);
  }

  // Calls body(a loop over the strips that hold tokens). On the matrix units its length is fixed:
  // with branches between the strips, their products would not overlap, and their sums be copied.
  template <class Body>
  ARC_DEVICE static void with_strips(int count, const Body& body) {
    if constexpr (Tile::kIsNative) {
      const auto fixed = [&]<int Count>() ARC_INLINED {
        body([](const auto& each) ARC_INLINED { unrolled<Count>(each); });
      };
      count <= kStripRows    ? fixed.template operator()<1>()
      : count <= kTokens / 2 ? fixed.template operator()<kStrips / 2>()
                             : fixed.template operator()<kStrips>();
    } else {
      body([&](const auto& each) ARC_INLINED {
#pragma unroll 1
        for (int strip = 0; strip * kStripRows < count; ++strip) each(strip);
      });
    }
  }

  ARC_DEVICE void multiply_stage(int pieces, int count, Local& local, Totals& totals) const {
    with_strips(count, [&](const auto& for_strips) ARC_INLINED {
      if constexpr (kQuantised) {
        multiply_codes(pieces, for_strips, local, totals);
      } else {
        work.operands.format.is_f32 ? multiply_exactly(pieces, for_strips, local, totals)
                                    : multiply_floats(pieces, for_strips, local, totals);
      }
    });
  }

  // A lane's bytes of each half of a group become its part of an f16 operand.
  ARC_DEVICE void multiply_codes(int pieces, const auto& for_strips, Local& local,
                                 Totals& totals) const {
    constexpr int kHalfWords = Tile::kOwnWords / 2;
    auto* rows = local.weights + Tile::index() * Tile::kLanes;
#pragma unroll 1
    for (int piece = 0; piece < pieces; ++piece) {
      Wide<Tile> codes[kRowTiles], weights[2][kRowTiles];
      unrolled<kRowTiles>([&](int tile) ARC_INLINED {
        codes[tile] = Tile::load_wide(rows[tile * Tile::kRows] + 2 * piece, kRowVectors);
      });
      for_own_rows([&](int tile, int i) ARC_INLINED {
        const Pair lines = lines_of(rows[tile * Tile::kRows + Tile::row(i)])[piece];
        unrolled<Tile::kOwnWords>([&](int w) ARC_INLINED {
          uint32_t pairs[2], *to = weights[w / kHalfWords][tile].words[i] + w % kHalfWords * 2;
          scale_to_halves(codes[tile].words[i][w], work.operands.format.zero,
                          as_bits(w < kHalfWords ? lines.first : lines.second), pairs);
          to[0] = pairs[0], to[1] = pairs[1];
        });
      });
      for_strips([&](int strip) ARC_INLINED {
        typename Tile::Narrow x[2];
        Tile::load(local.x[strip], 2 * piece, x);
        unrolled<2 * kRowTiles>([&](int n) ARC_INLINED {
          const int half = n / kRowTiles, tile = n % kRowTiles;
          Tile::template multiply<Element::kF16>(weights[half][tile], x[half], totals[strip][tile]);
        });
      });
    }
  }

  // Whoever keeps weights in F32 wants their precision, so each lane takes its own sums.
  ARC_DEVICE static void multiply_exactly(int pieces, const auto& for_strips, const Local& local,
                                          Totals& totals) {
    const auto* rows = local.weights + Tile::index() * Tile::kLanes;
    const auto quad = [](const Words& words)
                          ARC_INLINED { return reinterpret_cast<const Quad&>(words); };
#pragma unroll 1
    for (int vector = 0; vector < 2 * round_up(pieces, 2); ++vector) {
      Quad weights[kRowTiles][Tile::kOwnRows];
      for_own_rows([&](int tile, int i) ARC_INLINED {
        weights[tile][i] = quad(rows[tile * Tile::kRows + Tile::row(i)][vector]);
      });
      for_strips([&](int strip) ARC_INLINED {
        unrolled<Tile::kOwnColumns>([&](int j) ARC_INLINED {
          const Quad x = quad(local.x[strip][Tile::place(Tile::column(j), vector)]);
          for_own_rows([&](int tile, int i) ARC_INLINED {
            totals[strip][tile][i][j] = dot(weights[tile][i], x, totals[strip][tile][i][j]);
          });
        });
      });
    }
  }

  template <class Body>
  ARC_DEVICE static void for_own_rows(const Body& body) {
    unrolled<kRowTiles * Tile::kOwnRows>(
        [&](int n) ARC_INLINED { body(n / Tile::kOwnRows, n % Tile::kOwnRows); });
  }

  // The high parts of the weights meet both parts of x, and their low parts its high one.
  ARC_DEVICE void multiply_floats(int pieces, const auto& for_strips, const Local& local,
                                  Totals& totals) const {
    const Words* rows = local.weights[Tile::index() * Tile::kLanes];
    const int terms = work.operands.format.is_bfloat16 ? 2 : 3;
#pragma unroll 1
    for (int i = 0; i < pieces; i += 2) {
#pragma unroll 1
      for (int term = 0; term < terms; ++term) {
        Wide<Tile> weights[kRowTiles];
        unrolled<kRowTiles>([&](int t) ARC_INLINED {
          weights[t] = Tile::load_wide(rows + t * Tile::kRows * kRowVectors + 2 * i + (term & 2),
                                       kRowVectors);
        });
        for_strips([&](int strip) ARC_INLINED {
          typename Tile::Narrow x[1];
          Tile::load(local.x[strip], i + (term & 1), x);
          unrolled<kRowTiles>([&](int t) ARC_INLINED {
            Tile::template multiply<Element::kBF16>(weights[t], x[0], totals[strip][t]);
          });
        });
      }
    }
  }

  ARC_DEVICE void write(Totals& totals, int count, const Local& local) const {
    const Operands& operands = work.operands;
    const int expert = operands.table ? local.expert : 0, first = first_row() + Tile::row(0);
    const auto distance = [](int tile, int i) {
      return tile * Tile::kRows + i * Tile::kRows / Tile::kOwnRows;
    };
    Affine finishes[kRowTiles][Tile::kOwnRows];
    for_own_rows([&](int tile, int i) ARC_INLINED {
      const int row = least(first + distance(tile, i), operands.rows - 1);
      finishes[tile][i] = work.partials ? Affine{1, 0} : operands.finish(expert, row);
    });
    const bool accumulate = operands.accumulate && !work.partials;
    for_tiles<Tile, kStrips>([&](int strip) ARC_INLINED {
      if (strip * kStripRows >= count) return;
      const auto for_sums = [&](const auto& body) ARC_INLINED {
        for_tiles<Tile, Tile::kOwnColumns>([&](int j) ARC_INLINED {
          const int token = strip * kStripRows + Tile::column(j);
          const int rows = token < count ? operands.rows - first : 0;
          float* out = local.outs[token] + first;
          const float factor = local.factors[token];
          for_own_rows([&](int tile, int i) ARC_INLINED {
            const int at = distance(tile, i);
            body(totals[strip][tile][i][j], finishes[tile][i], factor, at < rows, out + at);
          });
        });
      };
      // A strip's reads all come before its writes, so that they overlap.
      for_sums(
          [&](float& sum, const Affine& finish, float factor, bool is_real, const float* out)
              ARC_INLINED { sum = finish(sum * factor) + (accumulate && is_real ? *out : 0); });
      for_sums([](float sum, const Affine&, float, bool is_real, float* out) ARC_INLINED {
        if (is_real) *out = sum;
      });
    });
  }
};

// A thread takes one value of the output.
struct AddSplits {
  static constexpr int kThreads = 256;
  using Local = NoLocal;
  PrefillWork work;
  int splits;

  ARC_DEVICE void operator()(Local&) const {
    const int token = group_y(), column = group_x() * kThreads + thread_index();
    const int rows = work.operands.rows;
    if (column >= rows) return;
    float sum = 0;
#pragma unroll 8
    for (int split = 0; split < splits; ++split) {
      sum += load_fixed(work.partials + (split * work.tokens + token) * rows + column);
    }
    float& out = work.operands.out[token][column];
    out = work.operands.finish(0, column)(sum) + (work.operands.accumulate ? out : 0);
  }
};

}  // namespace kernels

namespace {

using namespace kernels;

// A driver resets a card whose launch takes 2 s. Eight of an Arc's cores do this in a tenth of
// that, on the twin.
constexpr int64_t kMaxProductMultiplyAdds = int64_t{1} << 35;

template <class Kernel>
void multiply_blocks(PrefillWork work, Grid all, const Context& context) {
  const Operands& operands = work.operands;
  const int64_t block_work = int64_t{PrefillWork::kTokens} * operands.rows * operands.pieces * 32;
  const int64_t most_work = kMaxProductMultiplyAdds * ceil_div(context.resources.cores, 8);
  const auto at_once = static_cast<int>(std::clamp<int64_t>(most_work / block_work, 1, 65535));
  for (; work.first_block < all.y; work.first_block += at_once) {
    launch(context, Kernel{work}, {all.x, std::min(at_once, all.y - work.first_block), all.z},
           Kernel::kThreads,
           sizeof(typename Kernel::Local) + operands.codebook_vectors() * sizeof(Words));
  }
}

}  // namespace

void multiply_prefill(const Product& product, const Context& context) {
  constexpr int kTokens = PrefillWork::kTokens;
  PrefillWork work{Operands(product, context), product.routed.routing, context.tokens};
  const Operands& operands = work.operands;
  const Routing& routing = work.routing;
  Grid grid{ceil_div(operands.rows, PrefillWork::kRows),
            operands.table ? context.tokens * routing.used / kTokens + routing.expert_count
                           : ceil_div(context.tokens, kTokens)};
  const int splits =
      operands.table ? 1 : std::max(3 * context.resources.cores / (grid.x * grid.y), 1);
  work.split_pieces = round_up(ceil_div(operands.pieces, splits), PrefillWork::kSplitMultiple);
  grid.z = ceil_div(operands.pieces, work.split_pieces);

  // In one piece, since a run shorter than the rehearsed one may still make the workspace grow.
  const int inputs = context.tokens * (operands.table ? product.routed.x.per_token : 1);
  const size_t vectors = operands.format.quantised ? size_t{4} * inputs * operands.pieces : 0;
  const size_t partials = grid.z > 1 ? size_t{1} * grid.z * context.tokens * operands.rows : 0;
  Words* widened = context.workspace<Words>(vectors + ceil_div<size_t>(inputs + partials, 4));
  auto* factors = reinterpret_cast<float*>(widened + vectors);
  if (grid.z > 1) work.partials = factors + inputs;

  with_tile(context.resources, [&]<class Tile>(Tile) {
    if (!operands.format.quantised) {
      return multiply_blocks<PrefillProduct<Tile, Floats>>(work, grid, context);
    }
    const auto* groups = reinterpret_cast<const Int8Group*>(operands.x);
    launch(context, WidenInputs{groups, operands.pieces, kRowLanes<Tile> == 4, widened, factors},
           {inputs}, std::min(round_up(operands.pieces, kSubGroup), WidenInputs::kThreads));
    work.operands.x = widened, work.operands.x_stride = 4 * operands.pieces, work.factors = factors;
    multiply_blocks<PrefillProduct<Tile, Codes>>(work, grid, context);
  });
  if (grid.z == 1) return;
  launch(context, AddSplits{work, grid.z},
         {ceil_div(operands.rows, AddSplits::kThreads), context.tokens});
}

}  // namespace arclight::gpu
