// Attention without a KV cache, a block of keys at a time, so that memory grows only with their
// number. Each lane is one query. The scores of a block then form a panel, which meets the block's
// values.
#include "cpu/encoder/tiles.h"

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

constexpr int kKeys = 192;
constexpr int kTaskPanels = ceil_div(64, kTileColumns);  // of queries, that share a block's load
constexpr int kHeadRows = round_up(kMaxEncoderHead, kTileRows);

using Row = float[kTileColumns];

// Some keys of one head, and their values.
template <class Number>
struct alignas(64) Block {
  static constexpr int kHeadWords = kMaxEncoderHead / Number::kPerWord;
  static constexpr int kKeyWords = kKeys / Number::kPerWord;

  uint32_t keys[kKeys][kHeadWords];
  uint32_t values[kHeadRows][kKeyWords];  // a line is one value of every key
  float key_scales[kKeys];
  float value_scales[kHeadRows];
  int count;

  int even_count() const { return round_up(count, 2); }

  // The last key or value stands in for those past the end.
  void fill(const FullAttention& op, int head, int first) {
    const int size = op.head_size, offset = head * size;
    count = std::min(kKeys, op.length - first);
    for (int k = 0; k < round_up(count, kTileRows); ++k) {
      const float* key = op.keys[first + std::min(k, count - 1)] + offset;
      key_scales[k] = make_line<Number>(key, size, keys[k]);
    }
    float line[kKeys] = {};
    for (int i = 0; i < round_up(size, kTileRows); ++i) {
      for (int k = 0; k < count; ++k)
        line[k] = op.values[first + k][offset + std::min(i, size - 1)];
      value_scales[i] = make_line<Number>(line, even_count(), values[i]);
    }
  }
};

// What one thread needs while a panel of queries meets a block.
struct alignas(64) Weights {
  Row floats[kKeys];
  uint32_t words[kKeys * kTileColumns];
  Row scales;
  Row fades;  // what the earlier sums are worth under the new peaks
};

template <class Number>
class alignas(64) Queries {
 public:
  void begin(const FullAttention& op, int head, int first, int count) {
    size_ = op.head_size;
    for (int lane = 0; lane < kTileColumns; ++lane) {
      const float* query = op.queries[first + std::min(lane, count - 1)] + head * size_;
      const float scale = make_line<Number, kTileColumns>(query, size_, words_ + lane);
      scales_[lane] = scale * std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(size_));
      peaks_[lane] = -INFINITY;
      totals_[lane] = 0;
    }
    std::memset(sums_, 0, sizeof sums_);
  }

  // The first query sees only `visible` of the block's keys, and each next query one more.
  void attend(const Block<Number>& block, Weights& weights, int visible = kKeys) {
    for (int k = 0; k < block.count; k += kTileRows) score(block, k, weights);
    for (int k = std::max(visible, 0); k < block.count; ++k) {
      std::fill_n(weights.floats[k], std::min(k - visible + 1, kTileColumns), -INFINITY);
    }
    soften(block.count, weights);
    round(block.even_count() / Number::kPerWord, weights);
    for (int i = 0; i < size_; i += kTileRows) mix(block, i, weights);
  }

  void finish(const FullAttention& op, int head, int first, int count) const {
    for (int lane = 0; lane < std::min(count, kTileColumns); ++lane) {
      float* out = op.out[first + lane] + head * size_;
      const float inverse = 1 / totals_[lane];
      for (int i = 0; i < size_; ++i) out[i] = sums_[i][lane] * inverse;
    }
  }

 private:
  // The queries' own scales are left for `soften`.
  void score(const Block<Number>& block, int k, Weights& weights) const {
    const auto keep = [&](int r, int v, Real sum) {
      store(weights.floats[k + r] + v * kLanes, sum * block.key_scales[k + r]);
    };
    multiply_tile<Number, Block<Number>::kHeadWords>(block.keys[k], words_,
                                                     size_ / Number::kPerWord, keep);
  }

  // The panel's vectors go side by side, or each sum would wait for the one before it.
  template <class Body>
  ARC_INLINE static void for_vectors(const Body& body) {
    ARC_UNROLL
    for (int v = 0; v < kTileVectors; ++v) body(v, v * kLanes);
  }

  // Leaves the sum of the weights' squares in their `scales`.
  void soften(int count, Weights& weights) {
    Real scales[kTileVectors], peaks[kTileVectors], totals[kTileVectors], squares[kTileVectors];
    for_vectors([&](int v, int) { peaks[v] = -INFINITY, totals[v] = 0.0f, squares[v] = kTiny; });
    for (int k = 0; k < count; ++k) {
      for_vectors(
          [&](int v, int at) { peaks[v] = larger(peaks[v], load(weights.floats[k] + at)); });
    }
    for_vectors([&](int v, int at) {
      scales[v] = load(scales_ + at);
      peaks[v] = larger(load(peaks_ + at), peaks[v] * scales[v]);
    });
    for (int k = 0; k < count; ++k) {
      for_vectors([&](int v, int at) {
        float* score = weights.floats[k] + at;
        const Real weight = Number::power_of_two(load(score) * scales[v] - peaks[v]);
        store(score, weight);
        totals[v] = totals[v] + weight;
        squares[v] = mul_add(weight, weight, squares[v]);
      });
    }
    if (count % 2) std::fill_n(weights.floats[count], kTileColumns, 0.0f);
    for_vectors([&](int v, int at) {
      const Real fade = Number::power_of_two(load(peaks_ + at) - peaks[v]);
      store(weights.fades + at, fade);
      store(peaks_ + at, peaks[v]);
      store(totals_ + at, mul_add(load(totals_ + at), fade, totals[v]));
      store(weights.scales + at, squares[v]);
    });
  }

  static void round(int words, Weights& weights) {
    std::ranges::transform(weights.scales, weights.scales, Number::scale_for);
    Real factors[kTileVectors];
    for_vectors([&](int v, int at) { factors[v] = Real(1.0f) / load(weights.scales + at); });
    for (int k = 0; k < words; ++k) {
      for_vectors([&](int v, int at) {
        store_words(
            weights.words + k * kTileColumns + at,
            Number::words(weights.floats[k] + at, words * kTileColumns, factors[v], kLanes));
      });
    }
  }

  void mix(const Block<Number>& block, int i, const Weights& weights) {
    const auto add = [&](int r, int v, Real sum) {
      float* to = sums_[i + r] + v * kLanes;
      const Real earlier = load(to) * load(weights.fades + v * kLanes);
      store(to,
            mul_add(sum * block.value_scales[i + r], load(weights.scales + v * kLanes), earlier));
    };
    multiply_tile<Number, Block<Number>::kKeyWords>(block.values[i], weights.words,
                                                    block.even_count() / Number::kPerWord, add);
  }

  uint32_t words_[kMaxEncoderHead * kTileColumns];
  Row sums_[kHeadRows];
  Row scales_, totals_;
  Row peaks_;  // in powers of two
  int size_;
};

template <class Number>
void attend(const FullAttention& op, const Context& context) {
  const int heads = op.queries.width / op.head_size, block_count = ceil_div(op.length, kKeys);
  auto* blocks = context.shared.reserve<Block<Number>>(static_cast<size_t>(heads) * block_count);
  context.parallel(heads * block_count, [&](int task, int) {
    blocks[task].fill(op, task / block_count, task % block_count * kKeys);
  });

  struct Work {
    Weights weights;
    Queries<Number> panels[kTaskPanels];
  };
  const auto scratch = context.per_thread<std::byte>(sizeof(Work));
  const int tasks_per_head = ceil_div(context.tokens, kTaskPanels * kTileColumns);
  context.parallel(heads * tasks_per_head, [&](int task, int thread) {
    Work& work = *reinterpret_cast<Work*>(scratch[thread]);
    const int head = task / tasks_per_head;
    const auto for_panels = [&](const auto& body) {
      int first = task % tasks_per_head * kTaskPanels * kTileColumns;
      for (int p = 0; p < kTaskPanels && first < context.tokens; ++p, first += kTileColumns) {
        body(work.panels[p], first, context.tokens - first);
      }
    };
    for_panels([&](auto& panel, int first, int count) { panel.begin(op, head, first, count); });
    for (int b = head * block_count; b < (head + 1) * block_count; ++b) {
      for_panels([&](auto& panel, int, int) { panel.attend(blocks[b], work.weights); });
    }
    for_panels([&](auto& panel, int first, int count) { panel.finish(op, head, first, count); });
  });
}

FullAttention one_sequence(const VarlenAttention& op, int index) {
  const int first = op.starts[index], length = op.starts[index + 1] - first;
  const auto part = [&](const Rows& rows) { return Rows{rows[first], rows.width, rows.stride, 1}; };
  return {part(op.queries), part(op.keys), part(op.values), length,
          op.head_size,     op.exact,      part(op.out)};
}

// A task is one head of keys in one sequence, so its blocks stay in that thread's cache.
template <class Number>
void attend(const VarlenAttention& op, const Context& context) {
  int sequences = 0, longest = 0;
  for (; op.starts[sequences] < context.tokens; ++sequences) {
    longest = std::max(longest, op.starts[sequences + 1] - op.starts[sequences]);
  }
  const int kv_heads = op.keys.width / op.head_size, group = op.queries.width / op.keys.width;

  struct Work {
    Weights weights;
    Queries<Number> panel;
  };
  const auto scratch = context.per_thread<std::byte>(sizeof(Work) + sizeof(Block<Number>) *
                                                                        ceil_div(longest, kKeys));
  context.parallel(sequences * kv_heads, [&](int task, int thread) {
    auto& [weights, panel] = *reinterpret_cast<Work*>(scratch[thread]);
    auto* blocks = reinterpret_cast<Block<Number>*>(scratch[thread] + sizeof(Work));
    const FullAttention one = one_sequence(op, task / kv_heads);
    const int kv_head = task % kv_heads;
    for (int k = 0; k < one.length; k += kKeys) blocks[k / kKeys].fill(one, kv_head, k);
    for (int head = kv_head * group; head < (kv_head + 1) * group; ++head) {
      for (int first = 0; first < one.length; first += kTileColumns) {
        const int end = op.causal ? std::min(one.length, first + kTileColumns) : one.length;
        panel.begin(one, head, first, one.length - first);
        for (int k = 0; k < end; k += kKeys) {
          panel.attend(blocks[k / kKeys], weights, op.causal ? first + 1 - k : kKeys);
        }
        panel.finish(one, head, first, one.length - first);
      }
    }
  });
}

}  // namespace

void run(const VarlenAttention& op, const Context& context) {
  with_number_type(op.exact, [&]<class Number>(Number) { attend<Number>(op, context); });
}

void run(const FullAttention& op, const Context& context) {
  with_number_type(op.exact, [&]<class Number>(Number) { attend<Number>(op, context); });
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
