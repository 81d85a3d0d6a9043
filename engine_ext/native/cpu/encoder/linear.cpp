// A matrix product for a thousand rows or more. With so many, packing the weights anew for each
// call costs little, and so no packed copy of an encoder has to stay in memory.
#include "cpu/encoder/tiles.h"
#include "formats/formats.h"
#include "formats/pack.h"
#include "formats/scalar_lanes.h"

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

constexpr int kTaskRows = 8 * kTileRows;
constexpr int kTaskPanels = 256 / kTileColumns;

ARC_INLINE Real held(Real x, const float* limits) {
  return larger(limits[0], smaller(limits[1], x));
}

// With erfc from Abramowitz and Stegun, 7.1.26, which errs by 1.5e-7 at most.
ARC_INLINE Real gelu_erf(Real x) {
  const Real z = magnitude(x) * 0.70710678f;
  const Real t = Real(1.0f) / mul_add(z, 0.3275911f, 1.0f);
  Real series = mul_add(mul_add(t, 1.061405429f, -1.453152027f), t, 1.421413741f);
  series = mul_add(mul_add(series, t, -0.284496736f), t, 0.254829592f) * t;
  const Real tail = series * exponential(Real(0.0f) - z * z) * 0.5f;
  return x * if_less(x, 0.0f, tail, Real(1.0f) - tail);
}

// The types that projectors are published in have a quick way.
void widen(int format, std::span<const uint8_t> stored, std::span<float> values) {
  const auto* halves = reinterpret_cast<const uint16_t*>(stored.data());
  if (format == formats::F16::kId) {
    copy(halves, values.data(), static_cast<int>(values.size()));
  } else if (format == formats::BF16::kId) {
    for_lanes(static_cast<int>(values.size()), [&](int i, int n) {
      uint8_t bits[2 * kLanes] = {};
      std::memcpy(bits, halves + i, 2 * static_cast<size_t>(n));
      store(&values[i], Lanes::as_real(Lanes::ushort(bits) << 16), n);
    });
  } else if (format == formats::Q8_0::kId) {
    const uint8_t* __restrict block = stored.data();
    for (size_t at = 0; at < values.size(); at += 32, block += formats::Q8_0::kFileBytes) {
      const float scale = formats::half_to_float(formats::f16_at(block));
      float* __restrict to = &values[at];
      for (int i = 0; i < 32; ++i) to[i] = scale * static_cast<int8_t>(block[2 + i]);
    }
  } else {
    formats::dequantize(format, stored, values);
  }
}

// Rows of x and of the weights are cut into parts, each of which is a line.
template <class Number>
class Product {
 public:
  Product(const Linear& op, const Context& context)
      : op_(op),
        tokens_(context.tokens),
        parts_(ceil_div(op.x.width, kLongestLine)),
        panels_(ceil_div(op.out.width, kTileColumns)),
        row_tiles_(ceil_div(tokens_, kTileRows)) {
    const size_t weight_bytes = sizeof(Panel) * panels_ * parts_;
    auto* bytes =
        context.shared.reserve<std::byte>(weight_bytes + sizeof(RowTile) * row_tiles_ * parts_);
    weights_ = reinterpret_cast<Panel*>(bytes);
    inputs_ = reinterpret_cast<RowTile*>(bytes + weight_bytes);
  }

  void compute(const Context& context) {
    const auto row = context.per_thread<float>(op_.x.width);
    context.parallel(panels_, [&](int panel, int thread) { pack_weights(panel, row[thread]); });
    context.parallel(row_tiles_, [&](int tile, int thread) { pack_inputs(tile, row[thread]); });
    const int row_tasks = ceil_div(tokens_, kTaskRows);
    context.parallel(row_tasks * ceil_div(panels_, kTaskPanels), [&](int task, int) {
      const int first = task / row_tasks * kTaskPanels;
      for (int panel = first; panel < std::min(panels_, first + kTaskPanels); ++panel) {
        multiply(task % row_tasks * kTaskRows, panel);
      }
    });
  }

 private:
  static constexpr int kWords = kLongestLine / Number::kPerWord;

  struct alignas(64) Panel {
    uint32_t words[kWords * kTileColumns];
    float scales[kTileColumns];
  };
  struct alignas(64) RowTile {
    uint32_t words[kTileRows][kWords];
    float scales[kTileRows];
  };
  using Sums = float[kTileColumns];

  int length_of(int part) const {
    return std::min(kLongestLine, op_.x.width - part * kLongestLine);
  }

  // Here and in `pack_inputs`, the last row stands in for those past the end.
  void pack_weights(int panel, float* row) {
    for (int column = 0; column < kTileColumns; ++column) {
      const int index = std::min(panel * kTileColumns + column, op_.out.width - 1);
      widen(op_.format, {op_.weight + index * op_.row_bytes, op_.row_bytes},
            {row, static_cast<size_t>(op_.x.width)});
      for (int part = 0; part < parts_; ++part) {
        Panel& to = weights_[panel * parts_ + part];
        to.scales[column] = make_line<Number, kTileColumns>(row + part * kLongestLine,
                                                            length_of(part), to.words + column);
      }
    }
  }

  void pack_inputs(int tile, float* spare) {
    for (int r = 0; r < kTileRows; ++r) {
      const float* row = op_.x[std::min(tile * kTileRows + r, tokens_ - 1)];
      if (op_.limits) {
        for_lanes(op_.x.width,
                  [&](int i, int n) { store(spare + i, held(load(row + i, n), op_.limits), n); });
        row = spare;
      }
      for (int part = 0; part < parts_; ++part) {
        RowTile& to = inputs_[part * row_tiles_ + tile];
        to.scales[r] = make_line<Number>(row + part * kLongestLine, length_of(part), to.words[r]);
      }
    }
  }

  void multiply(int first_row, int panel) const {
    const int rows = std::min(kTaskRows, tokens_ - first_row);
    alignas(64) Sums sums[kTaskRows] = {};
    for (int part = 0; part < parts_; ++part) {
      const Panel& weights = weights_[panel * parts_ + part];
      const RowTile* inputs = inputs_ + part * row_tiles_ + first_row / kTileRows;
      for (int row = 0; row < rows; row += kTileRows, ++inputs) {
        add_tile(*inputs, weights, length_of(part) / Number::kPerWord, sums + row);
      }
    }
    write_out(sums, first_row, rows, panel * kTileColumns);
  }

  static void add_tile(const RowTile& inputs, const Panel& weights, int count, Sums* sums) {
    const auto add = [&](int r, int v, Real sum) {
      float* to = sums[r] + v * kLanes;
      store(to, mul_add(sum * inputs.scales[r], load(weights.scales + v * kLanes), load(to)));
    };
    multiply_tile<Number, kWords>(inputs.words[0], weights.words, count, add);
  }

  void write_out(const Sums* sums, int first_row, int rows, int column) const {
    for_lanes(std::min(kTileColumns, op_.out.width - column), [&](int i, int n) {
      const Real bias = load(op_.bias + column + i, n);
      for (int row = 0; row < rows; ++row) {
        Real value = load(sums[row] + i) + bias;
        if (op_.limits) value = held(value, op_.limits + 2);
        if (op_.gelu == Gelu::kTanh) value = activate(Activation::kGelu, value);
        if (op_.gelu == Gelu::kErf) value = gelu_erf(value);
        emit(op_.out[first_row + row] + column + i, value, n, op_.accumulate);
      }
    });
  }

  const Linear& op_;
  int tokens_, parts_, panels_, row_tiles_;
  Panel* weights_;   // [panels][parts]
  RowTile* inputs_;  // [parts][row tiles]
};

}  // namespace

void run(const Linear& op, const Context& context) {
  with_number_type(op.exact,
                   [&]<class Number>(Number) { Product<Number>(op, context).compute(context); });
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
