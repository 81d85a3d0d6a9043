// Decoded weights as the tile's wide operand, and their products with a strip of 8 tokens.
//
// A thread decodes one row, so a sub-group has one tile of rows or two. The integer sums of a group
// are exact, and are scaled just as `multiply` in weights.h scales them, so both give the same
// bits.
#pragma once

#include "gpu/kernels/weights.h"
#include "matrix.h"  // of sycl/ or of cuda/

namespace arclight::gpu {

// A decoded group in local memory is three vectors, as an `Int8Group` is: codes, and then scales.
ARC_DEVICE void store_codes(const Codes& codes, Words* to) {
  const uint32_t* quads = codes.quads;
  to[0] = {{quads[0], quads[1], quads[2], quads[3]}};
  to[1] = {{quads[4], quads[5], quads[6], quads[7]}};
  to[2] = {{as_bits(codes.scales[0]), as_bits(codes.offsets[0]), as_bits(codes.scales[1]),
            as_bits(codes.offsets[1])}};
}

// One group of each of a sub-group's rows.
template <class Tile>
class TileCodes {
 public:
  // Whether a thread's own row is just what the tile wants of it.
  static constexpr bool kIsOwnRow = Tile::kOwnWords == kRowWords;

  ARC_DEVICE explicit TileCodes(const Codes& own)
    requires kIsOwnRow
  {
    unrolled<kRowWords>([&](int w) ARC_INLINED { codes_[0].words[0][w] = own.quads[w]; });
    scales_[0][0] = {{own.scales[0], own.offsets[0], own.scales[1], own.offsets[1]}};
  }

  // From what `store_codes` wrote for each row, `apart` vectors apart.
  ARC_DEVICE TileCodes(const Words* rows, int apart) {
    unrolled<kRowTiles<Tile>>([&](int t) ARC_INLINED {
      const Words* first = rows + t * Tile::kRows * apart;
      codes_[t] = Tile::load_wide(first, apart);
      unrolled<Tile::kOwnRows>([&](int i) ARC_INLINED {
        scales_[t][i] = reinterpret_cast<const Quad&>(first[Tile::row(i) * apart + 2]);
      });
    });
  }

  // `x` has the codes of the tokens' groups, and `x_scales` the rest of each `Int8Group`.
  template <bool Halved>
  ARC_DEVICE void multiply(const typename Tile::Narrow& x, const Quad* x_scales,
                           Sums<Tile> (&sums)[kRowTiles<Tile>]) const {
    Quad theirs[Tile::kOwnColumns];
    unrolled<Tile::kOwnColumns>([&](int j) ARC_INLINED { theirs[j] = x_scales[Tile::column(j)]; });
    unrolled<(Halved ? 2 : 1) * kRowTiles<Tile>>([&](int n) ARC_INLINED {
      const int which = n / kRowTiles<Tile>, tile = n % kRowTiles<Tile>;
      Sums<Tile, int> dots;
      for_sums([&](int i, int j) ARC_INLINED { dots[i][j] = static_cast<int>(as_bits(kBias)); });
      Tile::template multiply<Element::kUint8>(Halved ? half(codes_[tile], which) : codes_[tile], x,
                                               dots);
      for_sums([&](int i, int j) ARC_INLINED {
        const float scale = scales_[tile][i][2 * which], offset = scales_[tile][i][2 * which + 1];
        float& sum = sums[tile][i][j];
        sum = mul_add(-offset, theirs[j][Halved ? 2 + which : 1], sum);
        sum = mul_add(mul_add(as_float(dots[i][j]), scale, -kBias * scale), theirs[j][0], sum);
      });
    });
  }

 private:
  // A sum that starts from this float's bits ends as the bits of the float plus the sum, which
  // saves a conversion. A scale has so few digits that its product with this is exact.
  static constexpr float kBias = 0x1.8p23f;

  template <class Body>
  ARC_DEVICE static void for_sums(const Body& body) {
    unrolled<Tile::kOwnRows * Tile::kOwnColumns>(
        [&](int n) ARC_INLINED { body(n / Tile::kOwnColumns, n % Tile::kOwnColumns); });
  }

  ARC_DEVICE static Wide<Tile> half(Wide<Tile> codes, int kept) {
    unrolled<Tile::kOwnRows * Tile::kOwnWords>([&](int n) ARC_INLINED {
      const int i = n / Tile::kOwnWords, w = n % Tile::kOwnWords;
      if (2 * w / Tile::kOwnWords != kept) codes.words[i][w] = 0;
    });
    return codes;
  }

  Wide<Tile> codes_[kRowTiles<Tile>];
  Quad scales_[kRowTiles<Tile>][Tile::kOwnRows];  // the scale and the offset of each half
};

}  // namespace arclight::gpu
