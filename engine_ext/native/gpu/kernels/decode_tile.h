// One work-group's share of a product for 1 to 8 tokens.
//
// It takes a tile: a panel, or the few panels that a fused op folds into one. Its slices share out
// the tile's columns, and their sums meet in local memory. Where a matrix has too few tiles to fill
// the device, several work-groups split the columns of each, and whichever ends last adds up. None
// of this depends on the number of tokens, so neither does a token's result.
//
// Most of these launches are over in a few microseconds, where every instruction before and after
// the loop shows. So the host works out all that it can, and nothing here divides.
#pragma once

#include "gpu/kernels/weights.h"

namespace arclight::gpu::kernels {

// Pieces that a thread decodes at once, so that their loads are in flight together.
template <class Piece>
constexpr int kStep = kRegisters <= 64               ? 2
                      : std::is_same_v<Piece, Codes> ? 4
                                                     : 8;

enum class Finish { kNone, kActivate, kGate, kReadStreams };

struct Job {
  Operands operands;
  const int32_t* experts;
  int used;
  Divisor picks_per_input;

  Divisor tiles;
  int parts;      // the panels of a tile
  int part_bits;  // a slice's part is the low bits of its index, and its turn the rest
  int turns;
  int tile_step;  // in panels
  int part_step;
  int step;         // `kStep` for its format
  int piece_bytes;  // of a whole panel
  int split_pieces;
  int stage_pieces;  // how much of each token's input local memory holds at a time

  int splits;
  float* partials;  // [tiles][kMaxDecodeTokens][splits][kPanelRows]
  int* arrivals;    // [tiles][kMaxDecodeTokens]

  Finish finish;
  Activation function;
  Rows streams;
  Rows finished;
  Int8Group* rounded;

  ARC_INLINE bool folds() const { return finish >= Finish::kGate; }
};

// A sub-group finishes one token's results for one panel, so a lane has one row or two.
constexpr int kLaneRows = kPanelRows / kSubGroup;
struct Results {
  float rows[kLaneRows];
};

template <class Body>
ARC_DEVICE void for_lane_rows(const Body& body) {
  body(0, lane_index());
  if constexpr (kLaneRows > 1) body(1, kSubGroup + lane_index());
}

class Tile {
 public:
  // `local` has room for the slices' sums, the codebook and the staged inputs.
  ARC_DEVICE Tile(const Job& job, int group, int tokens, Words* local)
      : job_(job),
        operands_(job.operands),
        sums_(reinterpret_cast<float*>(local)),
        codebook_(local + thread_count() / 4 * tokens),
        layer_(job.tiles.divide(group)),
        tile_(group - layer_ * job.tiles.value),
        members_(tokens) {}

  ARC_DEVICE void run() {
    const uint8_t* panels = operands_.panels;
    if (operands_.table) {
      const int expert = load_fixed(job_.experts + layer_);
      if (expert < 0) return;
      panels = operands_.table[expert];
      if (!gather(expert) || !panels) return;
    }
    multiply_columns(panels);
    barrier();
    write_panels();
    if (!job_.folds()) return;
    barrier();
    fold_panels();
  }

 private:
  ARC_DEVICE int row_of(int member) const { return static_cast<int>(rows_ >> 8 * member) & 0xFF; }
  ARC_DEVICE int panel_of(int part) const { return tile_ * job_.tile_step + part * job_.part_step; }
  ARC_DEVICE float* sums_of(int member, int slice) const {
    return sums_ + member * thread_count() + slice * kPanelRows;
  }

  // Finds the picks of `expert`. The first one's work-group serves them all.
  ARC_DEVICE bool gather(int expert) {
    rows_ = layer_;
    if (members_ == 1) return true;
    const int picks = members_ * job_.used;
    members_ = 0;
#pragma unroll 1
    for (int first = 0; first < picks; first += kSubGroup) {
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
    operands_.copy_codebook(codebook_);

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

  // Each index is a constant, so that the sums stay in registers.
  template <int Member = 0, class Body>
  ARC_DEVICE void for_members(const Body& body) const {
    body(Member);
    if constexpr (Member + 1 < kMaxDecodeTokens) {
      if (Member + 1 < members_) for_members<Member + 1>(body);
    }
  }

  // Starts a step's weights on their way.
  ARC_DEVICE void ask_for(const uint8_t* panel, int piece, int end) const {
    constexpr int kApart = kPanelRows * kLineBytes, kMaxBytes = kRegisters * 32;
    const int bytes = least(job_.step, end - piece) * job_.piece_bytes,
              own = panel_row() * kLineBytes;
    const int at = piece * job_.piece_bytes + own;
    ARC_UNROLL
    for (int line = 0; line < kMaxBytes; line += kApart) {
      if (own + line < bytes) prefetch_line(panel + at + line);
    }
  }

  ARC_DEVICE Words* staged() const { return codebook_ + operands_.codebook_vectors(); }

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
#pragma unroll 1
    for (int i = thread_index(); i < padded; i += thread_count()) {
      if (members_ == 1) {
        staged()[i] = input(0, i);
        continue;
      }
#pragma unroll 1
      for (int base = 0; base < members_; base += kAtOnce) {
        Words loaded[kAtOnce];
        ARC_UNROLL
        for (int m = 0; m < kAtOnce; ++m) loaded[m] = input(least(base + m, members_ - 1), i);
        ARC_UNROLL
        for (int m = 0; m < kAtOnce; ++m) {
          if (base + m < members_) staged()[(base + m) * apart + i] = loaded[m];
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
      decode<kStep<Piece>>(operands_.format, panel, codebook_->values, piece, stop, weights);
      const Words* x = staged() + (piece - first) * kVectors<Piece>;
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
         item += thread_count() / kSubGroup) {
      const int member = item >> job_.part_bits, part = item & ((1 << job_.part_bits) - 1);
      const int row = row_of(member), column = panel_of(part) * kPanelRows;
      if (part >= job_.parts) continue;
      Results streams{};
      if (job_.finish == Finish::kReadStreams) {
        for_lane_rows([&](int r, int at) { streams.rows[r] = job_.streams[row][column + at]; });
      }
      Results sum = total(member, part);
      if (job_.splits > 1 && !join_splits(member, sum)) continue;
      write(row, column, sum);
      if (job_.finish == Finish::kNone) continue;
      for_lane_rows([&](int r, int at) {
        float& value = sum.rows[r];
        if (job_.finish != Finish::kGate || part == 0) value = activate(job_.function, value);
        if (job_.finish == Finish::kReadStreams) value *= streams.rows[r];
        if (job_.folds()) sums_of(member, part)[at] = value;
      });
      if (!job_.folds()) write_finished(row, column, sum);
    }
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
    const int index = tile_ * kMaxDecodeTokens + member;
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

  ARC_DEVICE void write(int row, int column, Results& sum) const {
    for_lane_rows([&](int r, int at) {
      if (column + at >= operands_.rows) return;
      float &value = sum.rows[r], &out = operands_.out[row][column + at];
      if (operands_.bias) value += operands_.bias[column + at];
      value *= operands_.scale;
      if (operands_.accumulate) value += out;
      out = value;
    });
  }

  ARC_DEVICE void fold_panels() const {
#pragma unroll 1
    for (int member = sub_group_index(); member < members_; member += thread_count() / kSubGroup) {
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
      write_finished(row_of(member), tile_ * kPanelRows, folded);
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
  float* sums_;
  Words* codebook_;
  int layer_;  // which split of a dense product, or which pick of a routed one
  int tile_;
  int members_;                         // the tokens that this work-group serves
  uint64_t rows_ = 0x0706050403020100;  // a byte for each: its row of the output
};

}  // namespace arclight::gpu::kernels
