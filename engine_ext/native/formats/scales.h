// The ways in which formats store their scales, and `Quant`, which joins them to the codes.
#pragma once

#include "formats/codes.h"

namespace arclight::formats {

// One f16 scale for the block, and perhaps one f16 to subtract.
template <bool HasMin = false>
struct BlockScale {
  static constexpr bool kHasMin = HasMin;
  static constexpr int kSpan = kGroupSize;
  static constexpr int kWords = 0;
  static constexpr int kHalves = HasMin ? 2 : 1;

  static void pack(const Parts&, uint32_t*) {}

  template <class R>
  ARC_INLINE static typename R::Real scale(const R& reader, int /*first*/, int /*span*/) {
    return reader.half(0);
  }
  template <class R>
  ARC_INLINE static typename R::Real min(const R& reader, int /*first*/, int /*span*/) {
    return reader.half(1);
  }
};

// One bfloat16 scale for the block, for a range that f16 lacks.
struct WideBlockScale : BlockScale<> {
  template <class R>
  ARC_INLINE static typename R::Real scale(const R& reader, int /*first*/, int /*span*/) {
    return R::L::as_real(reader.ushort(0) << 16);
  }
};

// An E4M3 float's bits, moved to an f16's places, stand for its value over this.
constexpr float kE4M3OverF16 = 256;

// In a block of 64, each 16 weights have an E4M3 float without a sign. The scale is half of it.
struct FloatScales {
  static constexpr bool kHasMin = false;
  static constexpr int kSpan = 16;
  static constexpr int kWords = 1;
  static constexpr int kHalves = 0;

  static void pack(const Parts& parts, uint32_t* words) {
    pack_fields<8, 4>(parts.span_scales, words);
  }

  template <class R>
  ARC_INLINE static typename R::Real scale(const R& reader, int first, int span) {
    typename R::Real value, unused;
    R::L::split_halves(reader.template field<8>(first, span) << 7, value, unused);
    return value * (kE4M3OverF16 / 2);
  }
};

// In a block of 256, each `Span` weights have an integer s of their own, and the scale
// (the block's) * (Times * s + Plus) / Over. What they subtract is a plain multiple of the block's.
template <int Span, int Bits, int Times, int Plus, int Over, bool HasMin = false>
struct SpanScales {
  static constexpr bool kHasMin = HasMin;
  static constexpr int kSpan = Span;
  static constexpr int kScaleWords = 256 / Span * Bits / 32;
  static constexpr int kWords = HasMin ? 2 * kScaleWords : kScaleWords;
  static constexpr int kHalves = HasMin ? 2 : 1;

  static void pack(const Parts& parts, uint32_t* words) {
    pack_fields<Bits, 256 / Span>(parts.span_scales, words);
    if constexpr (HasMin) pack_fields<Bits, 256 / Span>(parts.span_mins, words + kScaleWords);
  }

  template <class R>
  ARC_INLINE static typename R::Real scale(const R& reader, int first, int span) {
    auto factor = R::L::to_real(reader.template field<Bits>(first, span));
    if constexpr (Times != Over) factor = factor * (static_cast<float>(Times) / Over);
    if constexpr (Plus != 0) factor = factor + static_cast<float>(Plus) / Over;
    return reader.half(0) * factor;
  }
  template <class R>
  ARC_INLINE static typename R::Real min(const R& reader, int first, int span) {
    return reader.half(1) * R::L::to_real(reader.template field<Bits>(first + kScaleWords, span));
  }
};

template <int Span, int Bits>
using ScalesAndMins = SpanScales<Span, Bits, 1, 0, 1, true>;
template <int Span, int Zero>
using SignedScales = SpanScales<Span, 8, 1, -Zero, 1>;
template <int Span, int Over>
using OddScales = SpanScales<Span, 4, 2, 1, Over>;

// A quantised format with GGUF type `Id`, whose blocks hold `Values` weights in `Bytes` bytes.
template <int Id, int Values, int Bytes, class Codes, class Scales>
struct Quant {
  static constexpr int kId = Id;
  static constexpr bool kQuantised = true;
  static constexpr int kFileValues = Values;
  static constexpr int kFileBytes = Bytes;

  static constexpr int kBlockValues = Values;
  static constexpr int kGroups = Values / kGroupSize;
  static constexpr int kSpan = Scales::kSpan;
  static constexpr int kMaxCode = Codes::kLargest;
  static constexpr int kZero = Codes::kZero;
  static constexpr bool kHasMin = Scales::kHasMin;
  static constexpr int kCodeWords = Codes::template kWords<Values>;
  static constexpr int kWords = kCodeWords + Scales::kWords;
  static constexpr int kHalves = Scales::kHalves;
  static_assert(4 * kWords + 2 * kHalves <= Bytes * 11 / 10, "packing may add a tenth at most");
  static_assert(!Scales::kHasMin || Codes::kZero == 0);

  static constexpr int kCodebookSize = Codes::kCodebookSize;
  static std::span<const uint32_t> codebook() { return Codes::codebook(); }

  static void pack(const Parts& parts, uint32_t* words, uint16_t* halves) {
    Codes::template pack<Values>(parts, words);
    Scales::pack(parts, words + kCodeWords);
    if constexpr (kHalves > 0) halves[0] = parts.scale;
    if constexpr (Scales::kHasMin) halves[1] = parts.min;
  }

  template <class R>
  ARC_INLINE static void decode(const R& reader, int group, Group<typename R::L>& out) {
    Codes::template decode<Values>(reader, group, out.quads);
    ARC_UNROLL
    for (int i = 0; i < kGroupSize / kSpan; ++i) {
      const int span = group * (kGroupSize / kSpan) + i;
      out.scales[i] = Scales::scale(reader, kCodeWords, span);
      if constexpr (Scales::kHasMin) {
        out.offsets[i] = Scales::min(reader, kCodeWords, span);
      } else {
        out.offsets[i] = out.scales[i] * static_cast<float>(Codes::kZero);
      }
    }
  }
};

}  // namespace arclight::formats
