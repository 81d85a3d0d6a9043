// Every tensor type that we read. To add one, describe it here and list it in `All`: the packer,
// the kernels of every back end and the Python side follow from that.
#pragma once

#include <stdexcept>

#include "codebooks.h"  // written by make_codebooks.py
#include "formats/scales.h"

namespace arclight::formats {

// Unquantised weights. They are packed eight at a time, as they are, and meet f32 activations.
template <int Id, int Bytes>
struct Float : NoCodebook {
  static constexpr int kId = Id;
  static constexpr bool kQuantised = false;
  static constexpr int kFileValues = 1;
  static constexpr int kFileBytes = Bytes;
  static constexpr int kBlockValues = 8;
  static constexpr int kWords = kBlockValues * Bytes / 4;
  static constexpr int kHalves = 0;
};

struct F32 : Float<0, 4> {
  static constexpr const char* kName = "F32";
  template <class R>
  ARC_INLINE static void decode(const R& reader, typename R::Real* out) {
    ARC_UNROLL
    for (int i = 0; i < kWords; ++i) out[i] = R::L::as_real(reader.word(i));
  }
};

struct F16 : Float<1, 2> {
  static constexpr const char* kName = "F16";
  template <class R>
  ARC_INLINE static void decode(const R& reader, typename R::Real* out) {
    ARC_UNROLL
    for (int i = 0; i < kWords; ++i) R::L::split_halves(reader.word(i), out[2 * i], out[2 * i + 1]);
  }
};

struct BF16 : Float<30, 2> {
  static constexpr const char* kName = "BF16";
  template <class R>
  ARC_INLINE static void decode(const R& reader, typename R::Real* out) {
    ARC_UNROLL
    for (int i = 0; i < kWords; ++i) {
      out[2 * i] = R::L::as_real(reader.word(i) << 16);
      out[2 * i + 1] = R::L::as_real(reader.word(i) & 0xFFFF0000u);
    }
  }
};

// Its two codes for NaN are read as 480 and -480.
struct F8_E4M3 : Float<43, 1> {
  static constexpr const char* kName = "F8_E4M3";
  template <class R>
  ARC_INLINE static void decode(const R& reader, typename R::Real* out) {
    ARC_UNROLL
    for (int i = 0; i < 2 * kWords; ++i) {
      const auto bytes = i % 2 ? reader.word(i / 2) : reader.word(i / 2) << 8;  // 1 and 3 count
      typename R::Real low, high;
      R::L::split_halves((bytes & 0x80008000u) | (bytes >> 1 & 0x3F803F80u), low, high);
      out[i / 2 * 4 + i % 2] = low * kE4M3OverF16;
      out[i / 2 * 4 + i % 2 + 2] = high * kE4M3OverF16;
    }
  }
};

// GGUF's usual order for narrow fields: `Run` bytes hold the next `Run` values in their lowest
// bits, the `Run` after those in the bits above, and so on. `At` > 0 adds them as higher bits.
template <int Bits, int Run, int Count, int At = 0, class T>
void unpack(const uint8_t* __restrict bytes, T* __restrict values) {
  constexpr int kPerByte = 8 / Bits;
  for (int run = 0; run < Count / (Run * kPerByte); ++run) {
    for (int level = 0; level < kPerByte; ++level) {
      for (int i = 0; i < Run; ++i) {
        const int field = bytes[run * Run + i] >> (level * Bits) & ((1 << Bits) - 1);
        T& value = values[(run * kPerByte + level) * Run + i];
        value = static_cast<T>(At > 0 ? value | field << At : field);
      }
    }
  }
}

inline uint16_t f16_at(const uint8_t* bytes) { return load_as<uint16_t>(bytes); }
inline uint16_t negated_f16_at(const uint8_t* bytes) { return f16_at(bytes) ^ 0x8000; }

template <int Count>
void unpack_signed(const uint8_t* __restrict bytes, uint8_t* __restrict values) {
  for (int i = 0; i < Count; ++i) values[i] = bytes[i] ^ 0x80;
}

// Eight 6-bit scales and eight 6-bit mins, in 12 bytes.
inline void unpack_scales_and_mins(const uint8_t* bytes, Parts& out) {
  for (int i = 0; i < 4; ++i) {
    out.span_scales[i] = bytes[i] & 63;
    out.span_mins[i] = bytes[4 + i] & 63;
    out.span_scales[4 + i] = static_cast<uint8_t>((bytes[8 + i] & 15) | bytes[i] >> 6 << 4);
    out.span_mins[4 + i] = static_cast<uint8_t>(bytes[8 + i] >> 4 | bytes[4 + i] >> 6 << 4);
  }
}

// Seven signs are stored, and the eighth makes the count of minus signs even.
inline uint8_t complete_signs(uint32_t bits) {
  const uint32_t seven = bits & 127;
  return static_cast<uint8_t>(seven | (0x6996u >> ((seven ^ seven >> 4) & 15) & 1) << 7);
}

// A group's four sets of seven signs, under its 4-bit scale.
inline void unpack_signs_and_scale(const uint8_t* bytes, int group, Parts& out) {
  const auto word = load_as<uint32_t>(bytes);
  for (int i = 0; i < 4; ++i) out.signs[4 * group + i] = complete_signs(word >> 7 * i);
  out.span_scales[group] = static_cast<uint8_t>(word >> 28);
}

struct Q1_0 : Quant<41, 128, 18, Signs, BlockScale<>> {
  static constexpr const char* kName = "Q1_0";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    unpack<1, 1, 128>(block + 2, out.codes);
  }
};

struct Q2_0 : Quant<42, 64, 18, Linear<2, 1>, BlockScale<>> {
  static constexpr const char* kName = "Q2_0";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    unpack<2, 1, 64>(block + 2, out.codes);
  }
};

struct Q4_0 : Quant<2, 32, 18, Linear<4, 8>, BlockScale<>> {
  static constexpr const char* kName = "Q4_0";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    unpack<4, 16, 32>(block + 2, out.codes);
  }
};

struct Q4_1 : Quant<3, 32, 20, Linear<4, 0>, BlockScale<true>> {
  static constexpr const char* kName = "Q4_1";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    out.min = negated_f16_at(block + 2);
    unpack<4, 16, 32>(block + 4, out.codes);
  }
};

struct Q5_0 : Quant<6, 32, 22, Linear<5, 16>, BlockScale<>> {
  static constexpr const char* kName = "Q5_0";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    unpack<4, 16, 32>(block + 6, out.codes);
    unpack<1, 1, 32, 4>(block + 2, out.codes);
  }
};

struct Q5_1 : Quant<7, 32, 24, Linear<5, 0>, BlockScale<true>> {
  static constexpr const char* kName = "Q5_1";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    out.min = negated_f16_at(block + 2);
    unpack<4, 16, 32>(block + 8, out.codes);
    unpack<1, 1, 32, 4>(block + 4, out.codes);
  }
};

struct Q8_0 : Quant<8, 32, 34, Linear<8, 128>, BlockScale<>> {
  static constexpr const char* kName = "Q8_0";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    unpack_signed<32>(block + 2, out.codes);
  }
};

struct Q2_K : Quant<10, 256, 84, Linear<2, 0>, ScalesAndMins<16, 4>> {
  static constexpr const char* kName = "Q2_K";
  static void read(const uint8_t* block, Parts& out) {
    for (int i = 0; i < 16; ++i) {
      out.span_scales[i] = block[i] & 15;
      out.span_mins[i] = block[i] >> 4;
    }
    unpack<2, 32, 256>(block + 16, out.codes);
    out.scale = f16_at(block + 80);
    out.min = f16_at(block + 82);
  }
};

struct Q3_K : Quant<11, 256, 110, Linear<3, 4>, SignedScales<16, 32>> {
  static constexpr const char* kName = "Q3_K";
  static void read(const uint8_t* block, Parts& out) {
    unpack<2, 32, 256>(block + 32, out.codes);
    unpack<1, 32, 256, 2>(block, out.codes);
    unpack<4, 8, 16>(block + 96, out.span_scales);
    unpack<2, 4, 16, 4>(block + 104, out.span_scales);
    out.scale = f16_at(block + 108);
  }
};

struct Q4_K : Quant<12, 256, 144, Linear<4, 0>, ScalesAndMins<32, 8>> {
  static constexpr const char* kName = "Q4_K";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    out.min = f16_at(block + 2);
    unpack_scales_and_mins(block + 4, out);
    unpack<4, 32, 256>(block + 16, out.codes);
  }
};

struct Q5_K : Quant<13, 256, 176, Linear<5, 0>, ScalesAndMins<32, 8>> {
  static constexpr const char* kName = "Q5_K";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    out.min = f16_at(block + 2);
    unpack_scales_and_mins(block + 4, out);
    unpack<4, 32, 256>(block + 48, out.codes);
    unpack<1, 32, 256, 4>(block + 16, out.codes);
  }
};

struct Q6_K : Quant<14, 256, 210, Linear<6, 32>, SignedScales<16, 128>> {
  static constexpr const char* kName = "Q6_K";
  static void read(const uint8_t* block, Parts& out) {
    unpack<4, 64, 256>(block, out.codes);
    unpack<2, 32, 256, 4>(block + 128, out.codes);
    unpack_signed<16>(block + 192, out.span_scales);
    out.scale = f16_at(block + 208);
  }
};

// Eight times {-1, 0, 1} + 1/8, and the same - 1/8. An index's top bit chooses between the two.
using Iq1Codes = Indexed<codebooks::IQ1, Levels<9, -7, 1, 9, 0, -9, -1, 7, 0>, false>;

struct IQ1_S : Quant<19, 256, 50, Iq1Codes, OddScales<32, 8>> {
  static constexpr const char* kName = "IQ1_S";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    for (int group = 0; group < 8; ++group) {
      const int high = load_as<uint16_t>(block + 34 + 2 * group);
      out.span_scales[group] = high >> 12 & 7;
      for (int i = 0; i < 4; ++i) {
        const int top = (high >> 3 * i & 7) | high >> 15 << 3;
        out.entries[4 * group + i] = static_cast<uint16_t>(block[2 + 4 * group + i] | top << 8);
      }
    }
  }
};

struct IQ1_M : Quant<29, 256, 56, Iq1Codes, OddScales<16, 8>> {
  static constexpr const char* kName = "IQ1_M";
  static void read(const uint8_t* block, Parts& out) {
    unpack<8, 1, 32>(block, out.entries);
    unpack<4, 1, 32, 8>(block + 32, out.entries);
    out.scale = 0;
    for (int i = 0; i < 4; ++i) {  // each holds four scales, under a quarter of the block's
      const int scales = load_as<uint16_t>(block + 48 + 2 * i);
      for (int j = 0; j < 4; ++j) out.span_scales[4 * i + j] = scales >> 3 * j & 7;
      out.scale = static_cast<uint16_t>(out.scale | scales >> 12 << 4 * i);
    }
  }
};

template <class Book>
using Iq2Codes = Indexed<Book, Levels<43, 8, 25, 43, 0, -8, -25, -43, 0>, true>;

struct IQ2_XXS : Quant<16, 256, 66, Iq2Codes<codebooks::IQ2_XXS>, OddScales<32, 8>> {
  static constexpr const char* kName = "IQ2_XXS";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    for (int group = 0; group < 8; ++group) {
      unpack<8, 1, 4>(block + 2 + 8 * group, out.entries + 4 * group);
      unpack_signs_and_scale(block + 6 + 8 * group, group, out);
    }
  }
};

struct IQ2_XS : Quant<17, 256, 74, Iq2Codes<codebooks::IQ2_XS>, OddScales<16, 8>> {
  static constexpr const char* kName = "IQ2_XS";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    for (int i = 0; i < 32; ++i) {
      const auto both = load_as<uint16_t>(block + 2 + 2 * i);
      out.entries[i] = both & 511;
      out.signs[i] = complete_signs(both >> 9);
    }
    unpack<4, 1, 16>(block + 66, out.span_scales);
  }
};

struct IQ2_S : Quant<22, 256, 82, Iq2Codes<codebooks::IQ2_S>, OddScales<16, 8>> {
  static constexpr const char* kName = "IQ2_S";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    unpack<8, 1, 32>(block + 2, out.entries);
    unpack<8, 1, 32>(block + 34, out.signs);
    unpack<2, 1, 32, 8>(block + 66, out.entries);
    unpack<4, 1, 16>(block + 74, out.span_scales);
  }
};

template <class Book, int Zero, int... Magnitudes>
using Iq3Codes = Indexed<Book, Levels<Zero, Magnitudes..., -Magnitudes...>, true>;
using Iq3xxsCodes = Iq3Codes<codebooks::IQ3_XXS, 62, 4, 12, 20, 28, 36, 44, 52, 62>;
using Iq3sCodes = Iq3Codes<codebooks::IQ3_S, 15, 1, 3, 5, 7, 9, 11, 13, 15>;

struct IQ3_XXS : Quant<18, 256, 98, Iq3xxsCodes, OddScales<32, 4>> {
  static constexpr const char* kName = "IQ3_XXS";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    unpack<8, 1, 64>(block + 2, out.entries);
    for (int i = 0; i < 8; ++i) unpack_signs_and_scale(block + 66 + 4 * i, i, out);
  }
};

struct IQ3_S : Quant<21, 256, 110, Iq3sCodes, OddScales<32, 1>> {
  static constexpr const char* kName = "IQ3_S";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    unpack<8, 1, 64>(block + 2, out.entries);
    unpack<1, 1, 64, 8>(block + 66, out.entries);
    unpack<8, 1, 32>(block + 74, out.signs);
    unpack<4, 1, 8>(block + 106, out.span_scales);
  }
};

using Iq4Codes =
    Mapped<Levels<128, -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113>>;

struct IQ4_NL : Quant<20, 32, 18, Iq4Codes, BlockScale<>> {
  static constexpr const char* kName = "IQ4_NL";
  static void read(const uint8_t* block, Parts& out) { Q4_0::read(block, out); }
};

struct IQ4_XS : Quant<23, 256, 136, Iq4Codes, SignedScales<32, 32>> {
  static constexpr const char* kName = "IQ4_XS";
  static void read(const uint8_t* block, Parts& out) {
    out.scale = f16_at(block);
    unpack<4, 1, 8>(block + 4, out.span_scales);
    unpack<2, 1, 8, 4>(block + 2, out.span_scales);
    unpack<4, 16, 256>(block + 8, out.codes);
  }
};

// Twice the values of a 4-bit float, so the scale is half of the stored power of two.
using Fp4Codes = Mapped<Levels<12, 0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12>>;

struct MXFP4 : Quant<39, 32, 17, Fp4Codes, WideBlockScale> {
  static constexpr const char* kName = "MXFP4";
  static void read(const uint8_t* block, Parts& out) {
    const int exponent = block[0];  // the two smallest give subnormal floats
    out.scale = static_cast<uint16_t>(exponent < 2 ? 0x20 << exponent : (exponent - 1) << 7);
    unpack<4, 16, 32>(block + 1, out.codes);
  }
};

struct NVFP4 : Quant<40, 64, 36, Fp4Codes, FloatScales> {
  static constexpr const char* kName = "NVFP4";
  static void read(const uint8_t* block, Parts& out) {
    for (int i = 0; i < 4; ++i) out.span_scales[i] = block[i] == 0x7F ? 0 : block[i] & 0x7F;
    unpack<4, 8, 64>(block + 4, out.codes);
  }
};

template <class... Formats>
struct List {
  template <class Visitor>
  static void for_each(Visitor&& visitor) {
    (visitor(Formats{}), ...);
  }

  // Calls `visitor` with the format whose GGUF type is `id`.
  template <class Visitor>
  static void visit(int id, Visitor&& visitor) {
    if (!((Formats::kId == id && (visitor(Formats{}), true)) || ...)) {
      throw std::invalid_argument("unknown tensor type");
    }
  }
};

using All =
    List<F32, F16, BF16, F8_E4M3, Q1_0, Q2_0, Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q2_K, Q3_K, Q4_K, Q5_K,
         Q6_K, IQ1_S, IQ1_M, IQ2_XXS, IQ2_XS, IQ2_S, IQ3_XXS, IQ3_S, IQ4_NL, IQ4_XS, MXFP4, NVFP4>;

}  // namespace arclight::formats
