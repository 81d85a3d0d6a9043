// One work-group's share of a product for 1 to 8 tokens.
//
// It takes a band: a panel, or the few panels that a fused op folds into one. Its slices share out
// the band's columns, and their sums meet in local memory. Where a matrix has too few bands to fill
// the device, several work-groups split the columns of each, and whichever ends last adds up. None
// of this depends on the number of tokens, so neither does a token's result.
//
// For a few tokens, a thread multiplies its own row with `dot_bytes`. For more, dense quantised
// rows go through the tile, which takes eight tokens in the time of one and gives the same bits.
//
// Most of these launches are over in a few microseconds, where every instruction before and after
// the loop shows. So the host works out all that it can, and nothing here divides.
#pragma once

#include "gpu/kernels/tile_weights.h"

namespace arclight::gpu::kernels {

// Pieces that a thread decodes at once, so that their loads are in flight together.
template <class Piece>
constexpr int kStep = kRegisters <= 64               ? 2
                      : std::is_same_v<Piece, Codes> ? 4
                                                     : 8;

constexpr int kFactorVectors = kMaxDecodeTokens / 4;

enum class Finish { kNone, kActivate, kLateNorm, kGate, kReadStreams };

struct Job {
  Operands operands;
  const int32_t* experts;
  int used;
  Divisor picks_per_input;
  LateNorm input_norm;

  Divisor bands;
  int parts;      // the panels of a band
  int part_bits;  // a slice's part is the low bits of its index, and its turn the rest
  int turns;
  int band_step;  // in panels
  int part_step;
  int step;  // `kStep` for its format
  int split_pieces;
  int stage_pieces;  // how much of each token's input local memory holds at a time

  int splits;
  float* partials;  // [bands][kMaxDecodeTokens][splits][kPanelRows]
  int* arrivals;    // [bands][kMaxDecodeTokens]

  Finish finish;
  Activation function;
  float limit;
  const float* norm_weight;
  float* squares;
  Rows streams;
  Rows finished;
  Int8Group* rounded;

  ARC_INLINE bool suits_tile() const { return operands.format.quantised && !operands.table; }
  ARC_INLINE bool folds() const { return finish >= Finish::kGate; }
};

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
class Band {
 public:
  // `local` has room for the inputs' factors and the codebook, and then for the slices' sums and
  // the staged inputs, or for each sub-group's `TileStep`.
  ARC_DEVICE Band(const Job& job, int group, int tokens, Words* local)
      : job_(job),
        operands_(job.operands),
        factors_(reinterpret_cast<float*>(local)),
        codebook_(local + kFactorVectors),
        sums_(codebook_ + job.operands.codebook_vectors()),
        staged_(sums_ + thread_count() / 4 * tokens),
        layer_(job.bands.divide(group)),
        band_(group - layer_ * job.bands.value),
        members_(tokens) {}

  ARC_DEVICE void run() {
    const uint8_t* panels = operands_.panels;
    if (operands_.table) {
      const int id = load_fixed(job_.experts + layer_);
      if (id < 0) return;
      panels = operands_.table[Routing::place(id)];
      if (!gather(id) || !panels) return;
    }
    multiply_columns(panels);
    barrier();
    write_panels();
    if (!job_.folds()) return;
    barrier();
    fold_panels();
  }

 private:
  static constexpr int kLanes = Tile::kLanes;

  // A sub-group finishes one token's results for one panel, so a lane may have several rows.
  struct Results {
    float rows[kPanelRows / kLanes];
  };
  template <class Body>
  ARC_DEVICE static void for_lane_rows(const Body& body) {
    unrolled<kPanelRows / kLanes>([&](int r) ARC_INLINED { body(r, r * kLanes + lane_index()); });
  }

  ARC_DEVICE int row_of(int member) const { return static_cast<int>(rows_ >> 8 * member) & 0xFF; }
  ARC_DEVICE int panel_of(int part) const { return band_ * job_.band_step + part * job_.part_step; }
  ARC_DEVICE float* sums_of(int member, int slice) const {
    return reinterpret_cast<float*>(sums_) + member * thread_count() + slice * kPanelRows;
  }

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

    float sums[kMaxDecodeTokens] = {};
#pragma unroll 1
    for (int first = begin; first < end; first += job_.stage_pieces) {
      const int stop = least(first + job_.stage_pieces, end);
      if (first > begin) barrier();
      stage(first, stop);
      barrier();
      operands_.format.quantised ? advance<Codes>(panel, first, stop, end, piece, sums)
                                 : advance<Floats>(panel, first, stop, end, piece, sums);
    }
    for_members([&](int member)
                    ARC_INLINED { sums_of(member, slice_index())[panel_row()] = sums[member]; });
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

  // Each index is a constant, so that the sums stay in registers.
  template <int Member = 0, class Body>
  ARC_DEVICE void for_members(const Body& body) const {
    if constexpr (!Tile::kIsNative) {
#pragma unroll 1
      for (int member = 0; member < members_; ++member) body(member);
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
    // A split is so short that asking ahead would only delay its inputs.
    const int bytes = job_.splits > 1 ? 0 : least(job_.step, end - piece) * operands_.piece_bytes;
    const int own = panel_row() * kLineBytes, at = piece * operands_.piece_bytes + own;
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
  ARC_DEVICE void advance(const uint8_t* panel, int first, int stop, int end, int& piece,
                          float (&sums)[kMaxDecodeTokens]) const {
#pragma unroll 1
    for (; piece < stop; piece += kStep<Piece> * job_.turns) {
      ask_for(panel, piece + kStep<Piece> * job_.turns, end);
      Piece weights[kStep<Piece>];
      decode_step(panel, piece, stop, weights);
      const Words* x = staged_ + (piece - first) * kVectors<Piece>;
      if (std::is_same_v<Piece, Codes> && operands_.format.halved) {
        accumulate<true>(weights, x, sums);
      } else {
        accumulate<false>(weights, x, sums);
      }
    }
  }

  template <bool Halved, class Piece>
  ARC_DEVICE void accumulate(const Piece (&weights)[kStep<Piece>], const Words* inputs,
                             float (&sums)[kMaxDecodeTokens]) const {
    for_members([&](int member) ARC_INLINED {
      const Words* own = inputs + member * job_.stage_pieces * kVectors<Piece>;
      ARC_UNROLL
      for (int i = 0; i < kStep<Piece>; ++i) {
        Words x[kVectors<Piece>];
        ARC_UNROLL
        for (int v = 0; v < kVectors<Piece>; ++v) x[v] = own[i * kVectors<Piece> + v];
        sums[member] = multiply<Halved>(weights[i], x, sums[member]);
      }
    });
  }

  // Writes the product itself. What is to be folded goes back to the first turn's sums.
  ARC_DEVICE void write_panels() const {
#pragma unroll 1
    for (int item = sub_group_index(); item < members_ << job_.part_bits;
         item += thread_count() / kLanes) {
      const int member = item >> job_.part_bits, part = item & ((1 << job_.part_bits) - 1);
      const int row = row_of(member), column = panel_of(part) * kPanelRows;
      if (part >= job_.parts || column >= operands_.rows) continue;
      Results times{};
      if (job_.finish == Finish::kReadStreams || job_.finish == Finish::kLateNorm) {
        const float* from = job_.squares ? job_.norm_weight : job_.streams[row];
        for_lane_rows([&](int r, int at) { times.rows[r] = from[column + at]; });
      }
      Results sum = total(member, part);
      if (job_.splits > 1 && !join_splits(member, sum)) continue;
      write(row, column, job_.input_norm.squares ? factors_[member] : 1, sum);
      if (job_.finish == Finish::kNone) continue;
      job_.squares ? begin_norm(row, column, times, sum) : apply(part, times, sum);
      if (job_.folds()) {
        for_lane_rows([&](int r, int at) { sums_of(member, part)[at] = sum.rows[r]; });
      } else {
        write_finished(row, column, sum);
      }
    }
  }

  ARC_DEVICE void apply(int part, const Results& times, Results& sum) const {
    for_lane_rows([&](int r, int) {
      float& value = sum.rows[r];
      value = job_.finish == Finish::kGate && part > 0 ? gated(job_.function, value, job_.limit)
                                                       : activate(job_.function, value, job_.limit);
      if (job_.finish == Finish::kReadStreams) value *= times.rows[r];
    });
  }

  ARC_DEVICE void begin_norm(int row, int column, const Results& weights, Results& sum) const {
    Results squares;
    for_lane_rows([&](int r, int) {
      squares.rows[r] = sum.rows[r] * sum.rows[r];
      sum.rows[r] *= weights.rows[r];
    });
    const float all = sum_of_32<kLanes>(squares.rows);
    if (lane_index() == 0)
      job_.squares[static_cast<unsigned>(row * operands_.rows + column) / kPanelRows] = all;
  }

  ARC_DEVICE Results total(int member, int part) const {
    Results sum{};
#pragma unroll 4
    for (int turn = 0; turn < job_.turns; ++turn) {
      const float* each = sums_of(member, (turn << job_.part_bits) + part);
      for_lane_rows([&](int r, int at) { sum.rows[r] += each[at]; });
    }
    return sum;
  }

  // True in the work-group that ends last, which gets the sum over all the splits.
  ARC_DEVICE bool join_splits(int member, Results& sum) const {
    const int index = band_ * kMaxDecodeTokens + member;
    float* partials = job_.partials + index * job_.splits * kPanelRows;
    for_lane_rows([&](int r, int at) { partials[layer_ * kPanelRows + at] = sum.rows[r]; });
    if (!arrives_last(job_.arrivals + index, job_.splits)) return false;
    sum = {};
    constexpr int kAtOnce = kRegisters / 8;
#pragma unroll 1
    for (int first = 0; first < job_.splits; first += kAtOnce) {
      ARC_UNROLL
      for (int split = first; split < first + kAtOnce; ++split) {
        for_lane_rows([&](int r, int at) {
          sum.rows[r] += split < job_.splits ? load_fresh(partials + split * kPanelRows + at) : 0;
        });
      }
    }
    return true;
  }

  ARC_DEVICE void write(int row, int column, float factor, Results& sum) const {
    const bool is_by_expert = operands_.table && (operands_.bias || operands_.row_scales);
    const int expert = is_by_expert ? Routing::expert(load_fixed(job_.experts + layer_)) : 0;
    for_lane_rows([&](int r, int at) {
      if (column + at >= operands_.rows) return;
      float& out = operands_.out[row][column + at];
      const float before = operands_.accumulate ? out : 0;
      out = sum.rows[r] = operands_.finish(expert, column + at)(sum.rows[r] * factor) + before;
    });
  }

  ARC_DEVICE void fold_panels() const {
#pragma unroll 1
    for (int member = sub_group_index(); member < members_; member += thread_count() / kLanes) {
      Results folded;
      for_lane_rows([&](int r, int at) {
        const auto term = [&](int part) {
          return part < job_.parts ? sums_of(member, part)[at] : 0;
        };
        static_assert(Product::kMaxStreams == 4);
        folded.rows[r] = job_.finish == Finish::kGate
                             ? term(0) * term(1)
                             : (term(0) + term(1) + term(2) + term(3)) *
                                   reciprocal(static_cast<float>(job_.parts));
      });
      write_finished(row_of(member), band_ * kPanelRows, folded);
    }
  }

  ARC_DEVICE void write_finished(int row, int column, const Results& results) const {
    const Rows& out = job_.finished;
    if (column >= out.width) return;
    uint32_t peak = 0;  // as bits, among which NaN is the largest
    for_lane_rows([&](int r, int at) {
      if (column + at < out.width) out[row][column + at] = results.rows[r];
      peak = most(peak, as_bits(magnitude(results.rows[r])));
    });
    if (!job_.rounded) return;

    // As `quantize`, with a group's values across the lanes.
    Int8Group& group =
        job_.rounded[static_cast<unsigned>(row * out.width + column) / Int8Group::kSize];
    const float largest = as_float(largest_of_all(peak)), inverse = code_factor(largest);
    int halves = 0;  // the sum of each half's codes, in 16 bits
    for_lane_rows([&](int r, int at) {
      const auto code = static_cast<int8_t>(code_bits(results.rows[r] * inverse));
      group.codes[at] = code;
      halves += at < Int8Group::kSize / 2 ? code : code * 0x10000;
    });
    halves = sum_of_all(halves);
    const int first = static_cast<int16_t>(halves), second = (halves - first) >> 16;
    if (lane_index() == 0)
      write_scales(group, largest, static_cast<float>(first), static_cast<float>(second));
  }

  const Job& job_;
  const Operands& operands_;
  float* factors_;  // for each member, what a late norm has left to multiply by
  Words* codebook_;
  Words* sums_;
  Words* staged_;
  int layer_;  // which split of a dense product, or which pick of a routed one
  int band_;
  int members_;                         // the tokens that this work-group serves
  uint64_t rows_ = 0x0706050403020100;  // a byte for each: its row of the output
};

}  // namespace arclight::gpu::kernels
