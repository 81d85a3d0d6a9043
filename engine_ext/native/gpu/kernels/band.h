// One work-group's share of a product for 1 to 8 tokens.
//
// It takes a band: a panel, or the few panels that a fused op folds into one. Its slices share out
// the band's columns, and their sums meet in local memory. Where a matrix has too few bands to fill
// the device, several work-groups split the columns of each, and whichever ends last adds up. None
// of this depends on the number of tokens, so neither does a token's result.
//
// Most of these launches are over in a few microseconds, where every instruction before and after
// the loop shows. So the host works out all that it can, and nothing here divides.
#pragma once

#include "gpu/kernels/weights.h"

namespace arclight::gpu::kernels {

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
  int step;       // `kStep` for its format
  int ask_bytes;  // of a piece, or 0 if no weights are asked for ahead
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

class Band {
 protected:
  // `local` has room for the inputs' factors and the codebook, and then for the slices' sums.
  ARC_DEVICE Band(const Job& job, int group, int tokens, Words* local)
      : job_(job),
        operands_(job.operands),
        factors_(reinterpret_cast<float*>(local)),
        codebook_(local + kFactorVectors),
        sums_(codebook_ + job.operands.codebook_vectors()),
        layer_(job.bands.divide(group)),
        band_(group - layer_ * job.bands.value),
        members_(tokens) {}

  ARC_DEVICE int row_of(int member) const { return static_cast<int>(rows_ >> 8 * member) & 0xFF; }
  ARC_DEVICE int panel_of(int part) const { return band_ * job_.band_step + part * job_.part_step; }
  ARC_DEVICE float* sums_of(int member, int slice) const {
    return reinterpret_cast<float*>(sums_) + member * thread_count() + slice * kPanelRows;
  }

  const Job& job_;
  const Operands& operands_;
  float* factors_;  // for each member, what a late norm has left to multiply by
  Words* codebook_;
  Words* sums_;
  int layer_;  // which split of a dense product, or which pick of a routed one
  int band_;
  int expert_ = 0;
  int members_;                         // the tokens that this work-group serves
  uint64_t rows_ = 0x0706050403020100;  // a byte for each: its row of the output
};

}  // namespace arclight::gpu::kernels
