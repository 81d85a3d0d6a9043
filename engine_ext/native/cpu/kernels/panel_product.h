// One panel of weights times a tile of tokens.
//
// A lone token meets each step's weights as they are decoded, and waits for memory. For more, a
// stretch of the panel is decoded into the first-level cache, and a kernel that knows no format
// passes a few tokens at a time over it. A token's arithmetic is the same either way.
#pragma once

#include "cpu/kernels/product_steps.h"

namespace arclight::cpu::ARCLIGHT_ISA {

constexpr int kTileTokens = 128;

// The tokens that meet one panel: each one's input, in the form that the step wants, and its sums.
struct Tile {
  int count;
  const void* inputs[kTileTokens];
  Real sums[kTileTokens][kPanelVectors];
};

// Goes along a panel a step at a time, and asks for the memory ahead.
template <class Format, class Step>
class PanelReader {
  static constexpr int kBlockSteps = Format::kBlockValues / Step::kColumns;
  static constexpr int kBlockBytes = formats::kPanelBlockBytes<Format>;

 public:
  static constexpr int kStepBytes = kBlockBytes / kBlockSteps;

  explicit PanelReader(const uint8_t* panel) : block_(panel) {}

  ARC_INLINE void decode(int vector, typename Step::Weights& out) const {
    const formats::Reader<Format, Lanes> reader{block_, vector * kLanes, Format::codebook().data()};
    Step::template decode<Format>(reader, group(), out);
  }

  ARC_INLINE void advance() {
    // A block's first step already needs its scales, which lie at its end.
    constexpr int kAhead = 4096 + kBlockBytes, kLines = ceil_div(kStepBytes, 64);
    ARC_UNROLL
    for (int line = 0; line < kLines; ++line) {
      prefetch(block_ + kAhead + 64 * (group() * kLines + line));
    }
    if (kBlockSteps > 1 && ++group_ < kBlockSteps) return;
    group_ = 0;
    block_ += kBlockBytes;
  }

 private:
  ARC_INLINE int group() const { return kBlockSteps > 1 ? group_ : 0; }

  const uint8_t* block_;
  int group_ = 0;
};

// With its sums in registers, the loop has no stores, and the core reads much further ahead.
template <class Format, class Step>
void multiply_lone_token(const uint8_t* panel, int steps, Tile& tile) {
  const void* input = tile.inputs[0];
  Real sums[kPanelVectors][1][1];
  for (auto& sum : sums) sum[0][0] = 0.0f;
  PanelReader<Format, Step> reader(panel);
  for (int step = 0; step < steps; ++step, reader.advance()) {
    ARC_UNROLL
    for (int v = 0; v < kPanelVectors; ++v) {
      typename Step::Weights weights;
      reader.decode(v, weights);
#ifdef __GNUC__
      __asm__ volatile("" : "+r"(input));  // or all vectors share the inputs, which then spill
#endif
      Step::multiply(&weights, &input, step, sums[v]);
    }
  }
  for (int v = 0; v < kPanelVectors; ++v) tile.sums[0][v] = sums[v][0][0];
}

// The decoded steps from `first` up to `end`.
template <class Step>
struct Stretch {
  static constexpr int kCapacity = 19000 / (kPanelVectors * sizeof(typename Step::Weights));

  int first;
  int end;
  typename Step::Weights weights[kCapacity][kPanelVectors];

  template <int Tokens>
  ARC_INLINE void multiply_some(Tile& tile, int token, int vector) const {
    Real sums[Tokens][Step::kVectors];
    ARC_UNROLL
    for (int t = 0; t < Tokens; ++t) {
      ARC_UNROLL
      for (int v = 0; v < Step::kVectors; ++v) sums[t][v] = tile.sums[token + t][vector + v];
    }
    for (int step = first; step < end; ++step) {
      Step::multiply(weights[step - first] + vector, tile.inputs + token, step, sums);
    }
    ARC_UNROLL
    for (int t = 0; t < Tokens; ++t) {
      ARC_UNROLL
      for (int v = 0; v < Step::kVectors; ++v) tile.sums[token + t][vector + v] = sums[t][v];
    }
  }

  ARC_NOINLINE void multiply(Tile& tile) const {
    for (int token = 0; token < tile.count; token += Step::kTokens) {
      with_count<Step::kTokens>(tile.count - token, [&](auto tokens) {
        for (int vector = 0; vector < kPanelVectors; vector += Step::kVectors) {
          multiply_some<tokens.value>(tile, token, vector);
        }
      });
    }
  }
};

template <class Format, class Step>
void multiply_panel(const uint8_t* panel, int columns, Tile& tile) {
  const int steps = columns / Step::kColumns;
  if constexpr (kLanes > 1) {
    if (tile.count == 1) return multiply_lone_token<Format, Step>(panel, steps, tile);
  }
  for (int t = 0; t < tile.count; ++t) std::fill_n(tile.sums[t], kPanelVectors, Real(0.0f));
  PanelReader<Format, Step> reader(panel);
  Stretch<Step> stretch;
  // A few tokens still wait for memory, so they take short stretches, which ask for it evenly.
  constexpr int kShort = std::min(2304 / reader.kStepBytes, stretch.kCapacity);
  const int length = tile.count <= kMaxDecodeTokens ? kShort : stretch.kCapacity;
  for (stretch.first = 0; stretch.first < steps; stretch.first = stretch.end) {
    stretch.end = std::min(stretch.first + length, steps);
    for (int i = 0; i < stretch.end - stretch.first; ++i, reader.advance()) {
      for (int v = 0; v < kPanelVectors; ++v) reader.decode(v, stretch.weights[i][v]);
    }
    stretch.multiply(tile);
  }
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
