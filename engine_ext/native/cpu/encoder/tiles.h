// The one product that the encoder's kernels are built on. Every file in this folder is compiled
// once for each instruction set.
//
// A line (a row of activations or weights, a key, a query) is stored as 32-bit words and a scale.
// A tile multiplies `kTileRows` lines, whose words are consecutive, with a panel of `kTileColumns`
// lines, whose words lie side by side, so that no sum crosses lanes.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cpu/kernels/kernels.h"
#include "cpu/lanes/pairs.h"

namespace arclight::cpu::ARCLIGHT_ISA {

constexpr int kTileRows = 6;
constexpr int kTileVectors = kRegisters / 8;
constexpr int kTileColumns = kTileVectors * kLanes;
constexpr int kLongestLine = 384;  // longer ones are cut, so that each part has its own scale
constexpr float kTiny = 1e-30f;    // starts a sum of squares, which is then never 0 or subnormal

// A word is a float.
struct Exact {
  static constexpr int kPerWord = 1;

  struct Sum {
    Real total = 0.0f;

    ARC_INLINE void add(Word a, Word b) {
      total = mul_add(Lanes::as_real(a), Lanes::as_real(b), total);
    }
    ARC_INLINE Real result() const { return total; }
  };

  ARC_INLINE static Real power_of_two(Real x) {
    return exponential(x * std::numbers::ln2_v<float>);
  }

  static float scale_for(float /*sum_of_squares*/) { return 1; }
  ARC_INLINE static Real words(const float* from, int /*gap*/, Real /*factor*/, int count) {
    return load(from, count);
  }
};

// A word is two integers. A line is scaled to a length just under 2^15, so each of its values fits
// in 16 bits and, by the Cauchy-Schwarz inequality, the product of two lines fits in 32.
struct Rounded {
  static constexpr int kPerWord = 2;
  using Sum = PairDot;

  // Within 3e-6, by a fitted polynomial. It stops falling where its square is still a normal float.
  ARC_INLINE static Real power_of_two(Real x) {
    const Real held = larger(-60.0f, x), whole = nearest(held), rest = held - whole;
    const Real series = mul_add(mul_add(rest, 0.00960046f, 0.05591731f), rest, 0.24023719f);
    return times_power_of_two(mul_add(mul_add(series, rest, 0.69312194f), rest, 1.0f), whole);
  }

  static float scale_for(float sum_of_squares) { return std::sqrt(sum_of_squares) / 32760; }
  // The values of the line's second half, which are `gap` floats on, join those of its first.
  ARC_INLINE static Word words(const float* from, int gap, Real factor, int count) {
    return pair(load(from, count) * factor, load(from + gap, count) * factor);
  }
};

template <class Body>
void with_number_type(bool exact, const Body& body) {
  exact ? body(Exact{}) : body(Rounded{});
}

template <class Vector>
ARC_INLINE void store_words(uint32_t* to, Vector words) {
  std::memcpy(to, &words, sizeof words);
}

// Makes a line of `length` values, with its words `Gap` apart, and gives its scale.
template <class Number, int Gap = 1>
ARC_INLINE float make_line(const float* values, int length, uint32_t* words) {
  const float scale = Number::scale_for(kTiny + dot(values, values, length));
  const int count = length / Number::kPerWord;
  const Real factor = 1 / scale;
  for_lanes(count, [&](int i, int n) {
    uint32_t vector[kLanes];
    store_words(vector, Number::words(values + i, count, factor, n));
    for (int lane = 0; lane < n; ++lane) words[(i + lane) * Gap] = vector[lane];
  });
  return scale;
}

// Calls use(row, vector, sums) with the unscaled products of lines of `count` words, of which the
// rows' are `Stride` words apart.
template <class Number, int Stride, class Use>
ARC_INLINE void multiply_tile(const uint32_t* rows, const uint32_t* panel, int count,
                              const Use& use) {
  typename Number::Sum sums[kTileRows][kTileVectors];
  for (const uint32_t* end = rows + count; rows != end; ++rows, panel += kTileColumns) {
    Word columns[kTileVectors];
    ARC_UNROLL
    for (int v = 0; v < kTileVectors; ++v) {
      columns[v] = Lanes::word(reinterpret_cast<const uint8_t*>(panel + v * kLanes));
    }
    ARC_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      const Word word = rows[r * Stride];
      ARC_UNROLL
      for (int v = 0; v < kTileVectors; ++v) sums[r][v].add(word, columns[v]);
    }
  }
  ARC_UNROLL
  for (int r = 0; r < kTileRows; ++r) {
    ARC_UNROLL
    for (int v = 0; v < kTileVectors; ++v) use(r, v, sums[r][v].result());
  }
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
