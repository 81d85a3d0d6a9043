// The tile: a sub-group's product on the matrix units, over which kernels are written once.
//
//   sums[r][c] += wide[r] . narrow[c]      for `kRows` rows of one operand and 8 of the other
//
// A row of either operand is 32 bytes. A mapping says which lane holds what:
//
//   kIsNative                   false for a twin, which does the same in plain code
//   kLanes, lane(), index()     the sub-group, which may be narrower than other kernels'
//   kRegisters                  32-bit values that a lane may hold
//   row(i), column(j)           a lane's kOwnRows x kOwnColumns sums; of each of those rows of the
//                               wide operand, it has kOwnWords
//   place(row, vector)          where 16 bytes lie in a strip: 8 narrow rows in local memory
//   load(strip, step, narrows)  narrow operands from 32 bytes of each row, then from the next 32
//   load_wide(rows, apart)      a wide operand from plain rows in local memory
//   load_transposed(...)        narrow ones from a vector of 16-bit values in each row of 2 strips
//   multiply<Element>(...)      the product
//
// cuda/matrix.h and sycl/matrix.h have the native mappings, and `with_tile`, which chooses one.
#pragma once

#include "gpu/kernels/common.h"

namespace arclight::gpu {

// Of the wide operand. Bytes meet signed bytes, and give integers.
enum class Element { kUint8, kF16, kBF16 };

constexpr int kStripRows = 8;
constexpr int kRowWords = 8;

template <class Tile>
struct Wide {
  uint32_t words[Tile::kOwnRows][Tile::kOwnWords];
};

template <class Tile, class T = float>
struct Sums {
  T values[Tile::kOwnRows][Tile::kOwnColumns];

  ARC_DEVICE auto& operator[](int i) { return values[i]; }
  ARC_DEVICE const auto& operator[](int i) const { return values[i]; }
};

// A loop over tiles. A twin's stays rolled: its product is long enough by itself, and a driver
// would take minutes to compile dozens of them.
template <class Tile, int Count, class Body>
ARC_DEVICE void for_tiles(const Body& body) {
  constexpr int kUnroll = Tile::kIsNative ? Count : 1;
#pragma unroll kUnroll
  for (int i = 0; i < Count; ++i) body(i);
}

// Sixteen columns of sums as an f16 operand. In every mapping they are in the right lanes already.
template <class Tile>
ARC_DEVICE Wide<Tile> as_halves(const Sums<Tile>& first, const Sums<Tile>& second) {
  constexpr int kPairs = Tile::kOwnColumns / 2;
  Wide<Tile> wide;
  ARC_UNROLL
  for (int i = 0; i < Tile::kOwnRows; ++i) {
    ARC_UNROLL
    for (int p = 0; p < kPairs; ++p) {
      wide.words[i][p] = to_halves(first[i][2 * p], first[i][2 * p + 1]);
      wide.words[i][kPairs + p] = to_halves(second[i][2 * p], second[i][2 * p + 1]);
    }
  }
  return wide;
}

// How many tiles a sub-group has, if each lane brings a row.
template <class Tile>
constexpr int kRowTiles = Tile::kLanes / Tile::kRows;

// How many neighbouring lanes share a row of sums.
template <class Tile>
constexpr int kRowLanes = kStripRows / Tile::kOwnColumns;

// Where in a row of the wide operand this lane's word `w` lies.
template <class Tile>
ARC_DEVICE int word_of(int w) {
  return Tile::lane() % kRowLanes<Tile> + kRowLanes<Tile> * w;
}

template <Element Kind>
ARC_DEVICE float value_of(uint32_t word, int index) {
  if constexpr (Kind == Element::kF16) return from_half(word >> 16 * index);
  return as_float(index ? word & 0xFFFF0000u : word << 16);
}

// What the twins do with a word of each operand.
template <Element Kind, class T>
ARC_DEVICE T dot_words(uint32_t wide, uint32_t narrow, T sum) {
  if constexpr (std::is_same_v<T, int>) {
    return dot_bytes(wide, narrow, sum);
  } else {
    sum = mul_add(value_of<Kind>(wide, 0), value_of<Kind>(narrow, 0), sum);
    return mul_add(value_of<Kind>(wide, 1), value_of<Kind>(narrow, 1), sum);
  }
}

}  // namespace arclight::gpu
