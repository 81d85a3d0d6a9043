// Products with 8-bit codes on plain AVX2, whose 16-bit sums of two such products would saturate.
// There are two ways round that, each with its own form of the inputs. Both give the exact sum.
#pragma once

#include "cpu/kernels/product_steps.h"

namespace arclight::cpu::avx2 {

constexpr int kByteZero = 128;

template <class Format>
constexpr bool kHasWholeBytes =
    std::is_same_v<StepFor<Format>, ByteStep<DotUpTo<255>, 1, kByteZero>>;

ARC_INLINE int32_t sum_of(Word small) {
  return static_cast<int32_t>(sum_of(Lanes::to_real(small)));
}

template <class Group>
const Group* convert(const Rows& x, const Int8Group* groups, const Context& context) {
  const size_t count = x.width / Int8Group::kSize;
  Group* converted = context.shared.reserve<Group>(count * context.tokens * x.per_token);
  context.for_rows(x, [&](int row) {
    for (size_t g = row * count; g < (row + 1) * count; ++g) converted[g].fill(groups[g]);
  });
  return converted;
}

// Scales each of `dots`, and adds it to its sum. `x` gives a token's group.
template <class Weights, class X, int Tokens, int Vectors>
ARC_INLINE void add_scaled(const Word (&dots)[Tokens][Vectors], const Weights* weights, const X& x,
                           Real (&sums)[Tokens][Vectors]) {
  ARC_UNROLL
  for (int t = 0; t < Tokens; ++t) {
    ARC_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      sums[t][v] = mul_add(Lanes::to_real(dots[t][v]), weights[v].scale * x(t)->scale, sums[t][v]);
    }
  }
}

// For decode, which must spend little on each weight. Products of opposite signs cannot
// saturate, so even inputs are made positive and odd ones negative. Where that negates an input,
// the weight's bits are flipped: x w = -x (255 - w) + 255 x.
struct FlippedGroup {
  int8_t codes[Int8Group::kSize];
  uint8_t flips[Int8Group::kSize];
  int32_t correction;  // for the flips, and for the code of zero
  float scale;

  void fill(const Int8Group& group) {
    const auto given = load_as<__m256i>(group.codes);
    const __m256i made = _mm256_sign_epi8(_mm256_abs_epi8(given), _mm256_set1_epi16(-255));
    const __m256i flipped = _mm256_xor_si256(_mm256_cmpeq_epi8(made, given), Word(~0u).v);
    std::memcpy(codes, &made, sizeof codes);
    std::memcpy(flips, &flipped, sizeof flips);
    const Word ones = 0x01010101u;
    const Word of_flipped = add_widened(0u, add_products(0u, ones & flipped, given), 255);
    correction = sum_of(add_widened(of_flipped, add_products(0u, ones, given), -kByteZero));
    scale = group.scale;
  }
};

struct FlippedStep {
  static constexpr int kColumns = formats::kGroupSize;
  static constexpr int kTokens = 2;
  static constexpr int kVectors = 4;

  struct Weights {
    Word quads[formats::kQuads];
    Real scale;
  };

  template <class Format, class Reader>
  ARC_INLINE static void decode(const Reader& reader, int group, Weights& out) {
    formats::Group<Lanes> decoded;
    Format::decode(reader, group, decoded);
    ARC_UNROLL
    for (int quad = 0; quad < formats::kQuads; ++quad) out.quads[quad] = decoded.quads[quad];
    out.scale = decoded.scales[0];
  }

  template <int Tokens, int Vectors>
  ARC_INLINE static void multiply(const Weights* weights, const void* const* inputs, int step,
                                  Real (&sums)[Tokens][Vectors]) {
    const auto x = [&](int t) { return static_cast<const FlippedGroup*>(inputs[t]) + step; };
    Word dots[Tokens][Vectors];
    ARC_UNROLL
    for (int t = 0; t < Tokens; ++t) {
      ARC_UNROLL
      for (int v = 0; v < Vectors; ++v) dots[t][v] = _mm256_set1_epi32(x(t)->correction);
    }
    ARC_UNROLL
    for (int quad = 0; quad < formats::kQuads; ++quad) {
      Word codes[Tokens], flips[Tokens];
      ARC_UNROLL
      for (int t = 0; t < Tokens; ++t) {
        codes[t] = load_as<uint32_t>(x(t)->codes + 4 * quad);
        flips[t] = load_as<uint32_t>(x(t)->flips + 4 * quad);
      }
      ARC_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Word own = in_register(weights[v].quads[quad]);
        ARC_UNROLL
        for (int t = 0; t < Tokens; ++t) {
          const __m256i flipped = _mm256_xor_si256(own.v, flips[t].v);
          dots[t][v] = add_widened(dots[t][v], _mm256_maddubs_epi16(flipped, codes[t].v));
        }
      }
    }
    add_scaled(dots, weights, x, sums);
  }
};

// For a prompt. Both sides are widened to 16 bits, and Winograd's inner product trades half of the
// multiplications for additions, which more of a core's units can do:
//
//   w0 x0 + w1 x1 = (w0 + x1) (w1 + x0) - w0 w1 - x0 x1
//
// The last two terms, the excesses, each belong to one side, and so are summed beforehand.
struct WideGroup {
  int16_t evens[Int8Group::kSize / 2];
  int16_t odds[Int8Group::kSize / 2];
  int32_t excess;
  float scale;

  void fill(const Int8Group& group) {
    const auto codes = load_as<__m256i>(group.codes);
    const __m256i even = _mm256_srai_epi16(_mm256_slli_epi16(codes, 8), 8);
    const __m256i odd = _mm256_srai_epi16(codes, 8);
    std::memcpy(evens, &even, sizeof evens);
    std::memcpy(odds, &odd, sizeof odds);
    excess = sum_of(Word(_mm256_madd_epi16(even, odd)));
    scale = group.scale;
  }
};

struct WideStep {
  static constexpr int kColumns = formats::kGroupSize;
  static constexpr int kTokens = 2;
  static constexpr int kVectors = 4;

  struct Weights {
    Word evens[formats::kQuads];
    Word odds[formats::kQuads];
    __m256i minus_excess;
    Real scale;
  };

  template <class Format, class Reader>
  ARC_INLINE static void decode(const Reader& reader, int group, Weights& out) {
    formats::Group<Lanes> decoded;
    Format::decode(reader, group, decoded);
    const __m256i zero = _mm256_set1_epi16(kByteZero);
    __m256i minus_excess = _mm256_setzero_si256();
    ARC_UNROLL
    for (int quad = 0; quad < formats::kQuads; ++quad) {
      const __m256i even = _mm256_sub_epi16((decoded.quads[quad] & 0x00FF00FFu).v, zero);
      const __m256i odd = _mm256_sub_epi16(_mm256_srli_epi16(decoded.quads[quad].v, 8), zero);
      minus_excess = _mm256_sub_epi32(minus_excess, _mm256_madd_epi16(even, odd));
      out.evens[quad] = even;
      out.odds[quad] = odd;
    }
    out.minus_excess = minus_excess;
    out.scale = decoded.scales[0];
  }

  template <int Tokens, int Vectors>
  ARC_INLINE static void multiply(const Weights* weights, const void* const* inputs, int step,
                                  Real (&sums)[Tokens][Vectors]) {
    const auto x = [&](int t) { return static_cast<const WideGroup*>(inputs[t]) + step; };
    Word dots[Tokens][Vectors];
    ARC_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      ARC_UNROLL
      for (int t = 0; t < Tokens; ++t) {
        dots[t][v] = _mm256_sub_epi32(weights[v].minus_excess, _mm256_set1_epi32(x(t)->excess));
      }
    }
    ARC_UNROLL
    for (int quad = 0; quad < formats::kQuads; ++quad) {
      Word evens[Tokens], odds[Tokens];
      ARC_UNROLL
      for (int t = 0; t < Tokens; ++t) {
        evens[t] = load_as<uint32_t>(x(t)->evens + 2 * quad);
        odds[t] = load_as<uint32_t>(x(t)->odds + 2 * quad);
      }
      ARC_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const Word even = in_register(weights[v].evens[quad]);
        const Word odd = in_register(weights[v].odds[quad]);
        ARC_UNROLL
        for (int t = 0; t < Tokens; ++t) {
          const __m256i products = _mm256_madd_epi16(_mm256_add_epi16(even.v, odds[t].v),
                                                     _mm256_add_epi16(odd.v, evens[t].v));
          dots[t][v] = in_register(Word(_mm256_add_epi32(dots[t][v].v, products)));
        }
      }
    }
    add_scaled(dots, weights, x, sums);
  }
};

}  // namespace arclight::cpu::avx2
