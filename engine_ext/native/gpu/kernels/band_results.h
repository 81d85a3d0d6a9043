// The end of a band's work: its slices' sums are added up, and go through what is fused with them.
#pragma once

#include "gpu/kernels/band.h"

namespace arclight::gpu::kernels {

template <int Lanes>
class BandResults : Band {
 public:
  ARC_DEVICE explicit BandResults(const Band& band) : Band(band) {}

  // The last sub-groups take the first panels, since they have had the least to multiply.
  ARC_DEVICE void run() const {
    const int sub_groups = thread_count() / Lanes;
#pragma unroll 1
    for (int first = 0; first < members_ << job_.part_bits; first += sub_groups) {
      const Panel panel = prepare(first + sub_groups - 1 - sub_group_index());
      if (first == 0) barrier();
      if (panel.is_real) write(panel);
    }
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

  // All that a panel's results need besides the sums. It is loaded while other slices still work.
  struct Panel {
    int member, part, row, column;
    bool is_real;
    float* out;
    Affine finish[kPanelRows / Lanes];
    Results before, times;
  };

  ARC_DEVICE Panel prepare(int item) const {
    const int member = item >> job_.part_bits, part = item & ((1 << job_.part_bits) - 1);
    const int column = panel_of(part) * kPanelRows;
    Panel panel{member, part, 0, column,
                member < members_ && part < job_.parts && column < operands_.rows};
    if (!panel.is_real) return panel;
    panel.row = row_of(member);
    panel.out = operands_.out[panel.row] + column;
    const bool has_times = job_.finish == Finish::kReadStreams || job_.squares;
    const float* times = job_.squares ? job_.norm_weight : job_.streams[panel.row];
    for_lane_rows([&](int r, int at) {
      if (column + at >= operands_.rows) return;
      if (has_times) panel.times.rows[r] = times[column + at];
      if (operands_.accumulate) panel.before.rows[r] = panel.out[at];
      panel.finish[r] = operands_.finish(expert_, column + at);
    });
    return panel;
  }

  // Writes the product itself. What is to be folded goes back to the first turn's sums.
  ARC_DEVICE void write(const Panel& panel) const {
    const float factor = job_.input_norm.squares ? factors_[panel.member] : 1;
    Results sum = add_up<4>(sums_of(panel.member, panel.part), job_.turns,
                            kPanelRows << job_.part_bits, [](float* at) { return *at; });
    if (job_.splits > 1 && !join_splits(panel.member, sum)) return;
    for_lane_rows([&](int r, int at) {
      if (panel.column + at >= operands_.rows) return;
      panel.out[at] = sum.rows[r] = panel.finish[r](sum.rows[r] * factor) + panel.before.rows[r];
    });
    if (job_.finish == Finish::kNone) return;
    job_.squares ? begin_norm(panel.row, panel.column, panel.times, sum)
                 : apply(panel.part, panel.times, sum);
    if (job_.folds()) {
      for_lane_rows([&](int r, int at) { sums_of(panel.member, panel.part)[at] = sum.rows[r]; });
    } else {
      write_finished(panel.row, panel.column, sum);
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

  // Of `count` results that lie `apart`, in their order.
  template <int AtOnce, class Load>
  ARC_DEVICE static Results add_up(float* from, int count, int apart, const Load& load) {
    Results sum{};
    from += lane_index();
#pragma unroll 1
    for (; count > 0; count -= AtOnce, from += AtOnce * apart) {
      unrolled<AtOnce>([&](int i) ARC_INLINED {
        for_lane_rows(
            [&](int r, int) { sum.rows[r] += i < count ? load(from + i * apart + r * Lanes) : 0; });
      });
    }
    return sum;
  }

  // True in the work-group that ends last, which gets the sum over all the splits.
  ARC_DEVICE bool join_splits(int member, Results& sum) const {
    const int index = band_ * kMaxDecodeTokens + member;
    float* partials = job_.partials + index * job_.splits * kPanelRows;
    for_lane_rows([&](int r, int at) { partials[layer_ * kPanelRows + at] = sum.rows[r]; });
    if (!arrives_last(job_.arrivals + index, job_.splits)) return false;
    sum = add_up<kRegisters / 8>(partials, job_.splits, kPanelRows,
                                 [](float* at) { return load_fresh(at); });
    return true;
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
