// The end of a band's work: its slices' sums are added up, and go through what is fused with them.
#pragma once

#include "gpu/kernels/band.h"

namespace arclight::gpu::kernels {

template <int Lanes>
class BandResults : Band {
 public:
  ARC_DEVICE explicit BandResults(const Band& band) : Band(band) {}

  ARC_DEVICE void run() const {
    barrier();
    write_panels();
    if (!job_.folds()) return;
    barrier();
    fold_panels();
  }

 private:
  // A sub-group finishes one token's results for one panel, so a lane may have several rows.
  struct Results {
    float rows[kPanelRows / Lanes];
  };
  template <class Body>
  ARC_DEVICE static void for_lane_rows(const Body& body) {
    unrolled<kPanelRows / Lanes>([&](int r) ARC_INLINED { body(r, r * Lanes + lane_index()); });
  }

  // Writes the product itself. What is to be folded goes back to the first turn's sums.
  ARC_DEVICE void write_panels() const {
#pragma unroll 1
    for (int item = sub_group_index(); item < members_ << job_.part_bits;
         item += thread_count() / Lanes) {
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
    const float all = sum_of_32<Lanes>(squares.rows);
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
    for (int member = sub_group_index(); member < members_; member += thread_count() / Lanes) {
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
};

}  // namespace arclight::gpu::kernels
