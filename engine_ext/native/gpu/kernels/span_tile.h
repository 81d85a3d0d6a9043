// A span of some entries of an f16 or 8-bit pool, on its way to the tile's wide operand.
//
// Converting an 8-bit code would take an Arc longer than reading it. So bits are set around it that
// make it the f16 of `kBase` + the code. The caller takes the base off its sums, and applies the
// span's scale.
#pragma once

#include "gpu/kernels/kv_entries.h"
#include "matrix.h"  // of sycl/ or of cuda/

namespace arclight::gpu::kernels {

constexpr int kTileEntries = 16;
constexpr float kBase = 1152;
constexpr uint32_t kBases = 0x64806480;  // as two f16

// The even codes of four and the odd ones, each plus `kBase`.
ARC_DEVICE Halves raise(uint32_t codes) {
  return {{(codes & 0x00FF00FF) ^ kBases, (codes >> 8 & 0x00FF00FF) ^ kBases}};
}

// The low halves of two words, and the high ones.
ARC_DEVICE Halves zip(uint32_t a, uint32_t b) {
  return {{(a & 0xFFFF) | b << 16, a >> 16 | (b & 0xFFFF0000)}};
}

// One span of the entries of one head. An entry is named by its offset in words.
template <bool Int8>
class SpanReader {
 public:
  using Stored = std::conditional_t<Int8, uint32_t, uint64_t>;  // a quad

  ARC_DEVICE SpanReader(const KVCache& cache, int head, int span)
      : pool_(cache.at(head, 0)), head_size_(cache.head_size), span_(span) {}

  // Up to the head's end.
  ARC_DEVICE int quads() const { return head_size_ / 4 - span_ * kSpanQuads; }

  // Gives a function from an entry to where that quad of it lies.
  ARC_DEVICE auto quad(int index) const {
    return column<Stored>(sizeof(Stored) * (span_ * kSpanQuads + index));
  }
  ARC_DEVICE auto scale() const { return column<uint16_t>(head_size_ + 2 * span_); }

 private:
  template <class T>
  ARC_DEVICE auto column(int offset) const {
    const auto* first = reinterpret_cast<const uint32_t*>(as_base(pool_ + offset));
    return [first](uint32_t entry)
               ARC_INLINED { return reinterpret_cast<const T*>(first + entry); };
  }

  const uint8_t* pool_;
  int head_size_;
  int span_;
};

// A row for each key. A lane takes whole quads, so the queries' values must be in this same order.
template <class Tile, bool Int8>
class KeyTile {
 public:
  // Stores what `load_query` gave, as vector `index` of the span in a row of the queries' strip.
  ARC_DEVICE static void store_query(const Words& halves, int row, int index, Words* strip) {
    constexpr int kSharers = kRowLanes<Tile>;
    unrolled<4>([&](int n) ARC_INLINED {
      const int quad = index % 2 * 2 + n / 2;
      const int word = quad % kSharers + kSharers * (quad / kSharers * 2 + n % 2);
      strip[Tile::place(row, (index & 6) + word / 4)][word % 4] =
          Int8 ? zip(halves[n & 2], halves[n | 1]).pairs[n % 2] : halves[n];
    });
  }

  // The loads of a `Whole` span can be merged.
  template <bool Whole>
  ARC_DEVICE void fetch(const SpanReader<Int8>& keys, const uint32_t* entries) {
    const auto first = keys.quad(word_of<Tile>(0));
    unrolled<Tile::kOwnRows>([&](int i) ARC_INLINED {
      const auto* own = first(entries[Tile::row(i)]);
      unrolled<kOwnQuads>([&](int q) ARC_INLINED {
        const bool is_within = Whole || word_of<Tile>(q) < keys.quads();
        quads_[i][q] = is_within ? load_fixed(own + q * kRowLanes<Tile>) : 0;
      });
    });
  }

  // Sixteen values of each key.
  ARC_DEVICE Wide<Tile> operand(int step) const {
    Wide<Tile> wide;
    unrolled<Tile::kOwnRows * Tile::kOwnWords>([&](int n) ARC_INLINED {
      const int i = n / Tile::kOwnWords, w = n % Tile::kOwnWords;
      const uint64_t quad = quads_[i][step * (Tile::kOwnWords / 2) + w / 2];
      wide.words[i][w] = Int8 ? raise(quad).pairs[w % 2] : quad >> w % 2 * 32;
    });
    return wide;
  }

 private:
  static constexpr int kOwnQuads = kSpanQuads / kRowLanes<Tile>;

  typename SpanReader<Int8>::Stored quads_[Tile::kOwnRows][kOwnQuads];
};

// A column for each of `kTileEntries`, and a row for each quad from the `first` on. That gives four
// operands: one for each value of a quad.
template <class Tile, bool Int8>
class ValueTile {
 public:
  // Past the head's end its last quad repeats.
  ARC_DEVICE void fetch(const SpanReader<Int8>& values, const uint32_t* entries, int first) {
    unrolled<Tile::kOwnRows>([&](int i) ARC_INLINED {
      const auto quad = values.quad(least(first + Tile::row(i), values.quads() - 1));
      unrolled<2 * Tile::kOwnWords>([&](int column) ARC_INLINED {
        quads_[i][column] = load_fixed(quad(entries[2 * word_of<Tile>(column / 2) + column % 2]));
      });
    });
  }

  ARC_DEVICE Wide<Tile> operand(int value) const {
    Wide<Tile> wide;
    unrolled<Tile::kOwnRows * Tile::kOwnWords>([&](int n) ARC_INLINED {
      const int i = n / Tile::kOwnWords, w = n % Tile::kOwnWords, half = value / 2;
      const uint64_t even = quads_[i][2 * w], odd = quads_[i][2 * w + 1];
      const Halves two =
          Int8 ? raise(zip(even, odd).pairs[half]) : zip(even >> 32 * half, odd >> 32 * half);
      wide.words[i][w] = two.pairs[value % 2];
    });
    return wide;
  }

  // What the base alone would give.
  ARC_DEVICE static Wide<Tile> bases() {
    Wide<Tile> wide;
    unrolled<Tile::kOwnRows * Tile::kOwnWords>(
        [&](int n) ARC_INLINED { wide.words[n / Tile::kOwnWords][n % Tile::kOwnWords] = kBases; });
    return wide;
  }

 private:
  typename SpanReader<Int8>::Stored quads_[Tile::kOwnRows][2 * Tile::kOwnWords];
};

}  // namespace arclight::gpu::kernels
