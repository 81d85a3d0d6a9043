// Reading panels of any format, for the three kinds of product.
//
// The format is chosen at run time, around the decoding alone. So there is one kernel of each kind
// to compile, and one launch can serve matrices of different formats.
#pragma once

#include <tuple>

#include "formats/formats.h"
#include "gpu/kernels/common.h"

namespace arclight::gpu {

using formats::kPanelRows;

// A slice is 32 threads, one for each row of a panel: one sub-group or several.
ARC_DEVICE int slice_index() { return sub_group_index() / (kPanelRows / lane_count()); }
ARC_DEVICE int panel_row() {
  return sub_group_index() % (kPanelRows / lane_count()) * lane_count() + lane_index();
}

// The `Lanes` of formats/layout.h: a thread owns a row. It reads as row 0 of a block that is moved
// by its own row's words, which leaves every load a constant distance from one address.
struct Lanes {
  using Word = uint32_t;
  using Real = float;

  ARC_DEVICE static Word word(const uint8_t* address) {
    return load_fixed(reinterpret_cast<const uint32_t*>(address));
  }
  ARC_DEVICE static Word ushort(const uint8_t* address) {
    return load_fixed(reinterpret_cast<const uint16_t*>(address) - panel_row());
  }
  ARC_DEVICE static Real half(const uint8_t* address) { return from_half(ushort(address)); }
  ARC_DEVICE static Real to_real(Word w) { return static_cast<float>(static_cast<int32_t>(w)); }
  ARC_DEVICE static Real as_real(Word w) { return as_float(w); }
  ARC_DEVICE static Word lookup(const uint32_t* table, Word index) { return table[index]; }

  ARC_DEVICE static void split_halves(Word w, Real& low, Real& high) {
    low = from_half(w);
    high = from_half(w >> 16);
  }

  template <class Levels>
  ARC_DEVICE static void expand(Word nibbles, Word& low, Word& high) {
    expand_nibbles<Levels>(nibbles, low, high);
  }
};

// A row is decoded in pieces: a group of 32 quantised weights, or a block of 8 floats.
using Codes = formats::Group<Lanes>;
struct Floats {
  float values[8];
};

// `Count` pieces of a row from `first` on, which is a multiple of `Count`. Those from `end` on
// repeat an earlier one.
template <class Format, int Count, class Piece>
ARC_DEVICE void decode_as(const uint8_t* panel, const uint32_t* codebook, unsigned first,
                          unsigned end, Piece* out) {
  constexpr unsigned kPerBlock = ceil_div(Format::kBlockValues, formats::kGroupSize);
  constexpr unsigned kBlockBytes = formats::kPanelBlockBytes<Format>;
  constexpr bool kInOneBlock = kPerBlock >= Count;
  ARC_UNROLL
  for (unsigned i = 0; i < Count; ++i) {
    const unsigned block =
        (kInOneBlock || i < kPerBlock ? first : least(first + i / kPerBlock * kPerBlock, end - 1)) /
        kPerBlock;
    const formats::Reader<Format, Lanes> reader{
        as_base(panel + (block * kBlockBytes + 4 * panel_row())), 0, codebook};
    if constexpr (!Format::kQuantised) {
      Format::decode(reader, out[i].values);
    } else {
      const unsigned group = kInOneBlock ? first % kPerBlock / Count * Count + i : i % kPerBlock;
      Format::decode(reader, static_cast<int>(group), out[i]);
      if constexpr (Format::kSpan == formats::kGroupSize) out[i].scales[1] = out[i].offsets[1] = 0;
    }
  }
}

// Calls `body` with the format at `position` in the list, which is one of those that decode to a
// `Piece`. It is found by halving, as compilers for GPUs would try each in turn.
template <class Piece, int First, int End, class Body, class... Formats>
ARC_DEVICE void with_format(formats::List<Formats...> all, int position, const Body& body) {
  constexpr bool kSuits[] = {Formats::kQuantised == std::is_same_v<Piece, Codes>...};
  constexpr int kMiddle = (First + End) / 2;
  if constexpr (!kSuits[First]) {
    with_format<Piece, First + 1, End>(all, position, body);
  } else if constexpr (!kSuits[End - 1]) {
    with_format<Piece, First, End - 1>(all, position, body);
  } else if constexpr (First + 1 == End) {
    body(std::tuple_element_t<First, std::tuple<Formats...>>{});
  } else if (position < kMiddle) {
    with_format<Piece, First, kMiddle>(all, position, body);
  } else {
    with_format<Piece, kMiddle, End>(all, position, body);
  }
}

template <class Piece, class Body, class... Formats>
ARC_DEVICE void with_format(formats::List<Formats...> all, int position, const Body& body) {
  with_format<Piece, 0, sizeof...(Formats)>(all, position, body);
}

template <int Count, class Piece>
ARC_DEVICE void decode(const FormatInfo& format, const uint8_t* panel, const uint32_t* codebook,
                       int first, int end, Piece* out) {
  with_format<Piece>(formats::All{}, format.position, [&]<class Format>(Format) ARC_INLINED {
    decode_as<Format, Count>(panel, codebook, first, end, out);
  });
}

// The 16-byte vectors of activations that meet one piece: an `Int8Group`, or 8 floats.
template <class Piece>
constexpr int kVectors = std::is_same_v<Piece, Codes> ? 3 : 2;

// sum + weights . x
template <bool Halved>
ARC_DEVICE float multiply(const Codes& weights, const Words* x, float sum) {
  int dots[2] = {0, 0};
  ARC_UNROLL
  for (int quad = 0; quad < formats::kQuads; ++quad) {
    int& total = dots[Halved ? quad / 4 : 0];
    total = dot_bytes(weights.quads[quad], x[quad / 4][quad % 4], total);
  }
  ARC_UNROLL
  for (int half = 0; half < (Halved ? 2 : 1); ++half) {
    sum = mul_add(-weights.offsets[half], as_float(x[2][Halved ? 2 + half : 1]), sum);
    sum = mul_add(static_cast<float>(dots[half]) * weights.scales[half], as_float(x[2][0]), sum);
  }
  return sum;
}

template <bool Halved>
ARC_DEVICE float multiply(const Floats& weights, const Words* x, float sum) {
  ARC_UNROLL
  for (int i = 0; i < 8; ++i) sum = mul_add(weights.values[i], as_float(x[i / 4][i % 4]), sum);
  return sum;
}

struct Affine {
  float factor, offset;

  ARC_DEVICE float operator()(float x) const { return mul_add(x, factor, offset); }
};

// A dense or a routed product, in the kernels' terms.
struct Operands {
  FormatInfo format;
  const uint8_t* panels;        // of a dense product
  const uint8_t* const* table;  // of a routed one
  int rows;
  int pieces;  // in a row
  int panel_bytes;
  int piece_bytes;  // of a whole panel
  const Words* x;
  int x_stride;
  int picks_per_input;
  const float* bias;        // optional; for a routed product, a row for each expert
  const float* row_scales;  // the same
  float scale;
  bool accumulate;
  Rows out;

  Operands() = default;

  Operands(const Product& product, const Context& context) {
    const ExpertMatmul& routed = product.routed;
    const ExpertMatrices& each = routed.weights;
    const Matmul op = each.table ? Matmul{routed.x,
                                          routed.groups,
                                          {nullptr, each.format, each.rows, each.columns},
                                          routed.bias,
                                          1,
                                          false,
                                          routed.out,
                                          routed.row_scales}
                                 : product.dense;
    format = context.resources.formats.at(op.weight.format);
    panels = op.weight.panels;
    table = each.table;
    rows = op.weight.rows;
    pieces = op.weight.columns / std::min(format.block_values, formats::kGroupSize);
    panel_bytes = op.weight.columns / format.block_values * format.block_bytes;
    piece_bytes = panel_bytes / pieces;
    x = format.quantised ? reinterpret_cast<const Words*>(op.groups)
                         : reinterpret_cast<const Words*>(op.x.data);
    x_stride = format.quantised ? pieces * vectors() : op.x.stride / 4;
    picks_per_input = table ? routed.routing.used / op.x.per_token : 1;
    bias = op.bias;
    row_scales = op.row_scales;
    scale = op.scale;
    accumulate = op.accumulate;
    out = op.out;
    if (!is_aligned(x) || op.x.stride % 4 != 0) {
      throw std::invalid_argument("a product's input is not aligned");
    }
  }

  ARC_INLINE int panel_count() const { return ceil_div(rows, kPanelRows); }
  ARC_INLINE int vectors() const { return format.quantised ? kVectors<Codes> : kVectors<Floats>; }
  ARC_INLINE int codebook_vectors() const { return format.codebook_size >> 2; }

  // What turns a row's sum into its result. A dense product's `expert` is 0.
  ARC_DEVICE Affine finish(int expert, int row) const {
    const int own = expert * rows + row;
    return {row_scales ? scale * load_fixed(row_scales + own) : scale,
            bias ? scale * load_fixed(bias + own) : 0};
  }

  // Lookups scatter, which local memory bears far better than a cache. A barrier must follow.
  ARC_DEVICE const uint32_t* copy_codebook(Words* local) const {
    const auto* entries = reinterpret_cast<const Words*>(format.codebook);
#pragma unroll 1
    for (int i = thread_index(); i < codebook_vectors(); i += thread_count())
      local[i] = load_fixed(entries + i);
    return local->values;
  }
};

}  // namespace arclight::gpu
