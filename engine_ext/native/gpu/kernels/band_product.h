// How a band's weights meet its tokens.
//
// For a few tokens, a thread multiplies its own row with `dot_bytes`. For more, dense quantised
// rows go through the tile, which takes eight tokens in the time of one and gives the same bits.
#pragma once

#include "gpu/kernels/band_results.h"
#include "gpu/kernels/tile_weights.h"

namespace arclight::gpu::kernels {

// Pieces that a thread decodes at once, so that their loads are in flight together.
template <class Piece>
constexpr int kStep = kRegisters <= 64               ? 2
                      : std::is_same_v<Piece, Codes> ? 4
                                                     : 8;

// In place of a tile, for the kernel that does without.
struct NoTile {
  static constexpr bool kIsNative = true;
  static constexpr int kLanes = kSubGroup;
  static constexpr int kRegisters = gpu::kRegisters;
};

// The same with its loops rolled, as a twin's are. The SYCL CPU device compiles the other for
// minutes.
struct NoTileTwin : NoTile {
  static constexpr bool kIsNative = false;
};

// What a sub-group needs in local memory to take a step on the tile.
template <class Tile>
struct TileStep {
  Words x[Tile::place(0, 2 * kStep<Codes>)];
  Quad x_scales[kStep<Codes>][kStripRows + 1];
  Words rows[TileCodes<Tile>::kIsOwnRow ? 1 : Tile::kLanes][kVectors<Codes>];

  ARC_DEVICE TileCodes<Tile> spread(const Codes& own) {
    if constexpr (TileCodes<Tile>::kIsOwnRow) {
      return TileCodes<Tile>(own);
    } else {
      sub_group_barrier();
      store_codes(own, rows[Tile::lane()]);
      sub_group_barrier();
      return TileCodes<Tile>(rows[0], kVectors<Codes>);
    }
  }
};

template <class Tile>
class BandProduct : Band {
 public:
  // After the slices' sums, `local` has room for the staged inputs. On the tile, each sub-group's
  // `TileStep` takes the place of both.
  ARC_DEVICE BandProduct(const Job& job, int group, int tokens, Words* local)
      : Band(job, group, tokens, local), staged_(sums_ + thread_count() / 4 * tokens) {}

  ARC_DEVICE void run() {
    const uint8_t* panels = operands_.panels;
    if (operands_.table) {
      const int id = load_fixed(job_.experts + layer_);
      if (id < 0) return;
      panels = operands_.table[Routing::place(id)];
      expert_ = Routing::expert(id);
      if (!gather(id) || !panels) return;
    }
    multiply_columns(panels);
    BandResults<kLanes>(*this).run();
  }

 private:
  static constexpr int kLanes = Tile::kLanes;

  // Finds the picks of `expert`. The first one's work-group serves them all.
  ARC_DEVICE bool gather(int expert) {
    rows_ = layer_;
    if (members_ == 1) return true;
    const int picks = members_ * job_.used;
    members_ = 0;
#pragma unroll 1
    for (int first = 0; first < picks; first += kLanes) {
      const int pick = first + lane_index();
      uint32_t same = vote(pick < picks && load_fixed(job_.experts + pick) == expert);
#pragma unroll 1
      for (; same != 0; same &= same - 1, ++members_)
        rows_ = rows_ << 8 | (first + lowest_bit(same));
    }
    return row_of(members_ - 1) == layer_;
  }

  ARC_DEVICE void multiply_columns(const uint8_t* panels) const {
    const int part = slice_index() & ((1 << job_.part_bits) - 1);
    const int turn = slice_index() >> job_.part_bits;
    const uint8_t* panel = panels + static_cast<size_t>(panel_of(part)) * operands_.panel_bytes;
    const int begin = operands_.table ? 0 : layer_ * job_.split_pieces;
    const int end = least(begin + job_.split_pieces, operands_.pieces);
    const bool has_panel = part < job_.parts && panel_of(part) * kPanelRows < operands_.rows;
    int piece = has_panel ? begin + turn * job_.step : end;
    ask_for(panel, piece, end);
    if (job_.squares)
      prefetch_line(job_.norm_weight + panel_of(has_panel ? part : 0) * kPanelRows + panel_row());
    find_factors();
    operands_.copy_codebook(codebook_);
    if constexpr (!std::is_base_of_v<NoTile, Tile>) {
      if (!Tile::kIsNative || job_.suits_tile()) return multiply_on_tile(panel, piece, end);
    }
    multiply_own_rows(panel, begin, piece, end);
  }

  ARC_DEVICE void multiply_own_rows(const uint8_t* panel, int begin, int piece, int end) const {
#pragma unroll 1
    for (int member = 0; member < members_; ++member) own_sum(member) = 0;
#pragma unroll 1
    for (int first = begin; first < end; first += job_.stage_pieces) {
      const int stop = least(first + job_.stage_pieces, end);
      if (first > begin) barrier();
      stage(first, stop);
      barrier();
      operands_.format.quantised ? advance<Codes>(panel, first, stop, end, piece)
                                 : advance<Floats>(panel, first, stop, end, piece);
    }
  }

  // While the first weights are on their way. The last sub-groups have the least to stage.
  ARC_DEVICE void find_factors() const {
    if (!job_.input_norm.squares) return;
    const int sub_groups = thread_count() / kLanes;
#pragma unroll 1
    for (int member = sub_groups - 1 - sub_group_index(); member < members_; member += sub_groups) {
      const int row = job_.picks_per_input.divide(row_of(member));
      const float factor = inverse_rms<kLanes>(job_.input_norm, row);
      if (lane_index() == 0) factors_[member] = factor;
    }
  }

  // Each sub-group stages the inputs of its own steps, so none waits for another.
  ARC_DEVICE void multiply_on_tile(const uint8_t* panel, int piece, int end) const {
    constexpr int kPieces = kStep<Codes>, kEach = kPieces * kVectors<Codes>;
    constexpr int kLoads = kStripRows * kEach / kLanes;
    TileStep<Tile>& step = reinterpret_cast<TileStep<Tile>*>(sums_)[sub_group_index()];
    const auto for_inputs = [&](const auto& body) ARC_INLINED {
      unrolled<kLoads>([&](int n) ARC_INLINED {
        const unsigned item = n * kLanes + lane_index();
        body(n, item / kEach, item % kEach);
      });
    };
    if (operands_.format.codebook_size > 0) barrier();

    Sums<Tile> sums[kRowTiles<Tile>] = {};
#pragma unroll 1
    for (; piece < end; piece += kPieces * job_.turns) {
      ask_for(panel, piece + kPieces * job_.turns, end);
      Words x[kLoads];
      for_inputs([&](int n, int member, int at) ARC_INLINED {
        const int vector = piece * kVectors<Codes> + at;
        const bool is_real = member < members_ && vector < end * kVectors<Codes>;
        x[n] = is_real ? load_fixed(operands_.x + (member * operands_.x_stride + vector)) : Words{};
      });
      Codes weights[kPieces];
      decode_step(panel, piece, end, weights);
      sub_group_barrier();
      for_inputs([&](int n, int member, unsigned at) ARC_INLINED {
        *(at % 3 < 2 ? step.x + Tile::place(member, at / 3 * 2 + at % 3)
                     : reinterpret_cast<Words*>(&step.x_scales[at / 3][member])) = x[n];
      });
      sub_group_barrier();
      const auto multiply = [&]<bool Halved>() ARC_INLINED {
        for_tiles<Tile, kPieces>([&](int i) ARC_INLINED {
          const TileCodes<Tile> codes = step.spread(weights[i]);
          typename Tile::Narrow strip[1];
          Tile::load(step.x, i, strip);
          codes.template multiply<Halved>(strip[0], step.x_scales[i], sums);
        });
      };
      operands_.format.halved ? multiply.template operator()<true>()
                              : multiply.template operator()<false>();
    }

    barrier();  // the sums take the steps' place
    const int first_row = sub_group_index() * kLanes % kPanelRows;
    unrolled<kRowTiles<Tile> * Tile::kOwnRows * Tile::kOwnColumns>([&](int n) ARC_INLINED {
      const int j = n % Tile::kOwnColumns, i = n / Tile::kOwnColumns % Tile::kOwnRows;
      const int tile = n / Tile::kOwnColumns / Tile::kOwnRows, member = Tile::column(j);
      if (member >= members_) return;
      sums_of(member, slice_index())[first_row + tile * Tile::kRows + Tile::row(i)] =
          sums[tile][i][j];
    });
  }

  ARC_DEVICE float& own_sum(int member) const {
    return sums_of(member, slice_index())[panel_row()];
  }

  // A loop where it can be, since the kernel must stay short. So the sums are in local memory.
  template <int Member = 0, class Body>
  ARC_DEVICE void for_members(const Body& body) const {
    if constexpr (kDotSurvivesLoops || !Tile::kIsNative) {
      int member = 0;
#pragma unroll 1
      do {
        body(member);
      } while (++member < members_);
    } else {
      body(Member);
      if constexpr (Member + 1 < kMaxDecodeTokens) {
        if (Member + 1 < members_) for_members<Member + 1>(body);
      }
    }
  }

  template <class Piece, int Count>
  ARC_DEVICE void decode_step(const uint8_t* panel, int first, int end, Piece (&to)[Count]) const {
    if constexpr (Tile::kIsNative) {
      decode<Count>(operands_.format, panel, codebook_->values, first, end, to);
    } else {
      for_tiles<Tile, Count>([&](int i) ARC_INLINED {
        decode<1>(operands_.format, panel, codebook_->values, least(first + i, end - 1), end,
                  to + i);
      });
    }
  }

  // Starts a step's weights on their way.
  ARC_DEVICE void ask_for(const uint8_t* panel, int piece, int end) const {
    constexpr int kApart = kPanelRows * kLineBytes, kMaxBytes = kRegisters * 32;
    const int bytes = least(job_.step, end - piece) * job_.ask_bytes;
    const int own = panel_row() * kLineBytes, at = piece * job_.ask_bytes + own;
    ARC_UNROLL
    for (int line = 0; line < kMaxBytes; line += kApart) {
      if (own + line < bytes) prefetch_line(panel + at + line);
    }
  }

  // Pads with zeros to a whole step.
  ARC_DEVICE void stage(int first, int stop) const {
    constexpr int kAtOnce = kRegisters / 16;
    const int vectors = operands_.vectors(), count = (stop - first) * vectors;
    const int padded = ((stop - first + job_.step - 1) & -job_.step) * vectors;
    const int apart = job_.stage_pieces * vectors;
    const auto input = [&](int member, int i) ARC_INLINED {
      const int row = job_.picks_per_input.divide(row_of(member));
      return i < count ? load_fixed(operands_.x + (row * operands_.x_stride + first * vectors + i))
                       : Words{};
    };
    if (members_ == 1 && padded <= thread_count()) {  // most launches, in few instructions
      if (thread_index() < padded) staged_[thread_index()] = input(0, thread_index());
      return;
    }
    if (members_ == 1) {
      constexpr int kLoads = Tile::kIsNative ? 3 : 1;
#pragma unroll 1
      for (int i = thread_index(); i < padded; i += kLoads * thread_count()) {
        Words loaded[kLoads];
        unrolled<kLoads>([&](int n) ARC_INLINED { loaded[n] = input(0, i + n * thread_count()); });
        unrolled<kLoads>([&](int n) ARC_INLINED {
          if (const int at = i + n * thread_count(); at < padded) staged_[at] = loaded[n];
        });
      }
      return;
    }
#pragma unroll 1
    for (int i = thread_index(); i < padded; i += thread_count()) {
#pragma unroll 1
      for (int base = 0; base < members_; base += kAtOnce) {
        Words loaded[kAtOnce];
        ARC_UNROLL
        for (int m = 0; m < kAtOnce; ++m) loaded[m] = input(least(base + m, members_ - 1), i);
        ARC_UNROLL
        for (int m = 0; m < kAtOnce; ++m) {
          if (base + m < members_) staged_[(base + m) * apart + i] = loaded[m];
        }
      }
    }
  }

  template <class Piece>
  ARC_DEVICE void advance(const uint8_t* panel, int first, int stop, int end, int& piece) const {
#pragma unroll 1
    for (; piece < stop; piece += kStep<Piece> * job_.turns) {
      ask_for(panel, piece + kStep<Piece> * job_.turns, end);
      Piece weights[kStep<Piece>];
      decode_step(panel, piece, stop, weights);
      const Words* x = staged_ + (piece - first) * kVectors<Piece>;
      if (std::is_same_v<Piece, Codes> && operands_.format.halved) {
        accumulate<true>(weights, x);
      } else {
        accumulate<false>(weights, x);
      }
    }
  }

  template <bool Halved, class Piece>
  ARC_DEVICE void accumulate(const Piece (&weights)[kStep<Piece>], const Words* inputs) const {
    for_members([&](int member) ARC_INLINED {
      float sum = own_sum(member);
      ARC_UNROLL
      for (int i = 0; i < kStep<Piece>; ++i) {
        Words x[kVectors<Piece>];
        ARC_UNROLL
        for (int v = 0; v < kVectors<Piece>; ++v) x[v] = inputs[i * kVectors<Piece> + v];
        sum = multiply<Halved>(weights[i], x, sum);
      }
      own_sum(member) = sum;
      inputs += job_.stage_pieces * kVectors<Piece>;
    });
  }

  Words* staged_;
};

}  // namespace arclight::gpu::kernels
