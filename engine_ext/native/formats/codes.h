// The ways in which formats store their codes. Each packs a block's `Parts` into words, and
// decodes a group of 32 into quads of unsigned bytes, in which `kZero` stands for a weight of 0.
#pragma once

#include <span>

#include "formats/layout.h"

namespace arclight::formats {

struct NoCodebook {
  static constexpr int kCodebookSize = 0;
  static std::span<const uint32_t> codebook() { return {}; }
};

// Evenly spaced codes. An odd width is two planes, of the low and of the high bits. Within a
// plane, a word holds several quads, so that one shift and one mask yield four codes.
template <int Bits, int Zero>
struct Linear : NoCodebook {
  static constexpr int kZero = Zero;
  static constexpr int kLargest = (1 << Bits) - 1;
  static constexpr int kLowBits = Bits == 8 ? 8 : Bits >= 4 ? 4 : Bits >= 2 ? 2 : 1;
  static constexpr int kHighBits = Bits - kLowBits;

  template <int Values>
  static constexpr int kWords = Values / kGroupSize * Bits;

  template <int Values>
  static void pack(const Parts& parts, uint32_t* words) {
    for (int group = 0; group < Values / kGroupSize; ++group, words += Bits) {
      const uint8_t* codes = parts.codes + group * kGroupSize;
      pack_plane<kLowBits>(codes, 0, words);
      if constexpr (kHighBits > 0) pack_plane<kHighBits>(codes, kLowBits, words + kLowBits);
    }
  }

  template <int Values, class R>
  ARC_INLINE static void decode(const R& reader, int group, typename R::Word* quads) {
    ARC_UNROLL
    for (int quad = 0; quad < kQuads; ++quad) {
      quads[quad] = plane<kLowBits>(reader, group * Bits, quad);
      if constexpr (kHighBits > 0) {
        const auto high = plane<kHighBits>(reader, group * Bits + kLowBits, quad);
        quads[quad] = quads[quad] | (high << kLowBits);
      }
    }
  }

 private:
  template <int Width>
  static constexpr uint32_t kMask = ((1u << Width) - 1) * 0x01010101u;

  template <int Width>
  static void pack_plane(const uint8_t* codes, int shift, uint32_t* words) {
    constexpr int kPerWord = 8 / Width;
    for (int w = 0; w < Width; ++w) {
      uint32_t word = 0;
      for (int i = 0; i < kPerWord; ++i) {
        const auto quad = load_as<uint32_t>(codes + 4 * (w * kPerWord + i));
        word |= (quad >> shift & kMask<Width>) << (i * Width);
      }
      words[w] = word;
    }
  }

  template <int Width, class R>
  ARC_INLINE static typename R::Word plane(const R& reader, int first, int quad) {
    constexpr int kPerWord = 8 / Width;
    const auto word = reader.word(first + quad / kPerWord);
    if constexpr (Width == 8) {
      return word;
    } else {
      return (quad % kPerWord == 0 ? word : word >> (quad % kPerWord * Width)) & kMask<Width>;
    }
  }
};

// One bit for each weight, which is -1 or 1.
struct Signs : Linear<1, 1> {
  static constexpr int kLargest = 2;

  template <int Values, class R>
  ARC_INLINE static void decode(const R& reader, int group, typename R::Word* quads) {
    Linear::decode<Values>(reader, group, quads);
    ARC_UNROLL
    for (int quad = 0; quad < kQuads; ++quad) quads[quad] = quads[quad] << 1;
  }
};

// Up to 16 unevenly spaced weights, as the bytes of two constants, which a kernel can hold.
template <int Zero, int... Weights>
struct Levels {
  static constexpr int kZero = Zero;
  static constexpr int kCount = sizeof...(Weights);
  static constexpr int kLargest = 2 * Zero > 255 ? 255 : 2 * Zero;
  static_assert(((Zero + Weights >= 0 && Zero + Weights <= kLargest) && ...));

  static constexpr uint64_t bytes_from(int first) {
    const int weights[16] = {Weights...};
    uint64_t bytes = 0;
    for (int i = 0; i < 8; ++i) bytes |= static_cast<uint64_t>(Zero + weights[first + i]) << 8 * i;
    return bytes;
  }
  static constexpr uint64_t kFirstEight = bytes_from(0);
  static constexpr uint64_t kLastEight = bytes_from(8);
};

// Four-bit codes that stand for `Levels`.
template <class Levels>
struct Mapped : Linear<4, Levels::kZero> {
  static constexpr int kLargest = Levels::kLargest;

  template <int Values, class R>
  ARC_INLINE static void decode(const R& reader, int group, typename R::Word* quads) {
    ARC_UNROLL
    for (int i = 0; i < 4; ++i) {
      R::L::template expand<Levels>(reader.word(4 * group + i), quads[2 * i], quads[2 * i + 1]);
    }
  }
};

// Indices into a codebook, whose entries are 8 weights or 4, as nibbles that stand for `Levels`:
// weight b in the low nibble of byte b, and weight 4 + b in its high nibble. With `Signed`, each
// weight also has a sign, which selects the upper half of the levels.
//
// A block's words are the indices' low bytes, then their high bits, then a word of signs for
// each group, with the signs of its n-th eight weights in bit n of their nibbles.
template <class Book, class Levels, bool Signed>
struct Indexed {
  static constexpr int kZero = Levels::kZero;
  static constexpr int kLargest = Levels::kLargest;
  static constexpr int kCodebookSize = 1 << Book::kIndexBits;
  static std::span<const uint32_t> codebook() { return Book::kEntries; }

  template <int Values>
  static constexpr int kHighBitsAt = Values / Book::kWeights / 4;
  template <int Values>
  static constexpr int kSignsAt = Values / Book::kWeights * Book::kIndexBits / 32;
  template <int Values>
  static constexpr int kWords = kSignsAt<Values> + (Signed ? Values / kGroupSize : 0);

  template <int Values>
  static void pack(const Parts& parts, uint32_t* words) {
    constexpr int kEntries = Values / Book::kWeights;
    pack_fields<8, kEntries>(parts.entries, words);
    if constexpr (kHighBits > 0) {
      pack_fields<kHighBits, kEntries>(parts.entries, words + kHighBitsAt<Values>, 8);
    }
    if constexpr (Signed) {
      for (int group = 0; group < Values / kGroupSize; ++group) {
        uint32_t word = 0;
        for (int i = 0; i < 4; ++i) word |= spread_to_nibbles(parts.signs[4 * group + i]) << i;
        words[kSignsAt<Values> + group] = word;
      }
    }
  }

  template <int Values, class R>
  ARC_INLINE static void decode(const R& reader, int group, typename R::Word* quads) {
    typename R::Word entries[kPerGroup];
    look_up<Values>(reader, group, entries);
    ARC_UNROLL
    for (int i = 0; i < 4; ++i) {
      auto nibbles = entries[i * 8 / Book::kWeights];
      if constexpr (Book::kWeights == 4) nibbles = nibbles | (entries[2 * i + 1] << 4);
      if constexpr (Signed) {
        constexpr int kSignBit = Levels::kCount == 16 ? 3 : 2;
        const auto signs = reader.word(kSignsAt<Values> + group);
        const auto moved = i <= kSignBit ? signs << (kSignBit - i) : signs >> (i - kSignBit);
        nibbles = nibbles | (moved & (0x11111111u << kSignBit));
      }
      R::L::template expand<Levels>(nibbles, quads[2 * i], quads[2 * i + 1]);
    }
  }

 private:
  static constexpr int kHighBits = Book::kIndexBits - 8;
  static constexpr int kPerGroup = kGroupSize / Book::kWeights;

  static constexpr uint32_t spread_to_nibbles(uint32_t bits) {
    const auto to_bytes = [](uint32_t four) { return four * 0x00204081u & 0x01010101u; };
    return to_bytes(bits & 15) | to_bytes(bits >> 4) << 4;
  }

  template <int Values, class R>
  ARC_INLINE static void look_up(const R& reader, int group, typename R::Word* entries) {
    typename R::Word high = 0u;
    if constexpr (kHighBits > 0) {
      high = reader.template field<kPerGroup * kHighBits>(kHighBitsAt<Values>, group);
    }
    ARC_UNROLL
    for (int first = 0; first < kPerGroup; first += 4) {
      const auto low = reader.word((group * kPerGroup + first) / 4);
      if constexpr (requires { R::L::template lookup_four<Book>(low, high, entries); }) {
        R::L::template lookup_four<Book>(low, high >> first * kHighBits, entries + first);
      } else {
        ARC_UNROLL
        for (int i = 0; i < 4; ++i) {
          auto index = low >> 8 * i & 0xFFu;
          if constexpr (kHighBits > 0) {
            const int shift = 8 - (first + i) * kHighBits;
            const auto moved = shift >= 0 ? high << shift : high >> -shift;
            index = index | (moved & (((1u << kHighBits) - 1) << 8));
          }
          entries[first + i] = R::L::lookup(reader.codebook, index);
        }
      }
    }
  }
};

}  // namespace arclight::formats
