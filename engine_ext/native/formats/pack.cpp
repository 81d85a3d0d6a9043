#include "formats/pack.h"

#include <algorithm>

#include "formats/formats.h"
#include "formats/scalar_lanes.h"

namespace arclight::formats {
namespace {

template <class Format>
constexpr size_t kSourceBytes = Format::kBlockValues / Format::kFileValues * Format::kFileBytes;

void require(bool sizes_agree) {
  if (!sizes_agree) throw std::invalid_argument("the buffers' sizes do not suit the tensor type");
}

template <class Format>
void pack_block(const uint8_t* source, int row, uint8_t* block) {
  uint32_t words[Format::kWords];
  if constexpr (Format::kQuantised) {
    Parts parts;
    uint16_t halves[2];
    Format::read(source, parts);
    Format::pack(parts, words, halves);
    uint8_t* first_half = block + 4 * Format::kWords * kPanelRows + 2 * row;
    for (int i = 0; i < Format::kHalves; ++i) {
      std::memcpy(first_half + 2 * i * kPanelRows, halves + i, 2);
    }
  } else {
    std::memcpy(words, source, sizeof words);
  }
  for (int i = 0; i < Format::kWords; ++i) {
    std::memcpy(block + 4 * (i * kPanelRows + row), words + i, 4);
  }
}

template <class Format>
void pack_as(int columns, std::span<const uint8_t> source, std::span<uint8_t> panels) {
  require(columns > 0 && columns % Format::kBlockValues == 0);
  const size_t blocks = columns / Format::kBlockValues;
  const size_t row_bytes = blocks * kSourceBytes<Format>;
  const size_t rows = source.size() / row_bytes;
  require(source.size() % row_bytes == 0 &&
          panels.size() == ceil_div<size_t>(rows, kPanelRows) * panel_bytes<Format>(columns));

  uint8_t* block = panels.data();
  for (size_t first = 0; first < rows; first += kPanelRows) {
    const int count = static_cast<int>(std::min<size_t>(kPanelRows, rows - first));
    if (count < kPanelRows) std::memset(block, 0, panel_bytes<Format>(columns));
    for (size_t b = 0; b < blocks; ++b, block += kPanelBlockBytes<Format>) {
      const uint8_t* from = source.data() + first * row_bytes + b * kSourceBytes<Format>;
      for (int row = 0; row < count; ++row) pack_block<Format>(from + row * row_bytes, row, block);
    }
  }
}

// Goes through the packed form, so that a format needs no second decoder.
template <class Format>
void dequantize_block(const uint8_t* source, float* values) {
  uint8_t block[kPanelBlockBytes<Format>];
  pack_block<Format>(source, 0, block);
  const Reader<Format, ScalarLanes> reader{block, 0, Format::codebook().data()};
  if constexpr (Format::kQuantised) {
    for (int g = 0; g < Format::kGroups; ++g) {
      Group<ScalarLanes> group;
      Format::decode(reader, g, group);
      for (int i = 0; i < kGroupSize; ++i) {
        const auto code = static_cast<float>(group.quads[i / 4] >> 8 * (i % 4) & 0xFF);
        *values++ = group.scales[i / Format::kSpan] * code - group.offsets[i / Format::kSpan];
      }
    }
  } else {
    Format::decode(reader, values);
  }
}

template <class Format>
void dequantize_as(std::span<const uint8_t> blocks, std::span<float> values) {
  require(values.size() * Format::kFileBytes == blocks.size() * Format::kFileValues &&
          values.size() % Format::kFileValues == 0);
  for (; values.size() >= Format::kBlockValues; values = values.subspan(Format::kBlockValues)) {
    dequantize_block<Format>(blocks.data(), values.data());
    blocks = blocks.subspan(kSourceBytes<Format>);
  }
  if (!values.empty()) {  // unquantised values come in any number
    uint8_t padded[kSourceBytes<Format>] = {};
    float last[Format::kBlockValues];
    std::ranges::copy(blocks, padded);
    dequantize_block<Format>(padded, last);
    std::copy_n(last, values.size(), values.data());
  }
}

}  // namespace

std::vector<Description> descriptions() {
  std::vector<Description> all;
  All::for_each([&]<class F>(F) {
    all.push_back({F::kId, F::kName, F::kFileValues, F::kFileBytes, F::kBlockValues,
                   kPanelBlockBytes<F> / kPanelRows});
  });
  return all;
}

void pack(int format, int columns, std::span<const uint8_t> rows, std::span<uint8_t> panels) {
  All::visit(format, [&]<class F>(F) { pack_as<F>(columns, rows, panels); });
}

void dequantize(int format, std::span<const uint8_t> blocks, std::span<float> values) {
  All::visit(format, [&]<class F>(F) { dequantize_as<F>(blocks, values); });
}

}  // namespace arclight::formats
