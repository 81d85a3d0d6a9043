// Attention for prefill. Each lane is one query, so scores, softmax and sums never cross lanes.
#include "cpu/kernels/kv_entries.h"

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

constexpr int kQueries = 32;
constexpr int kVectors = kQueries / kLanes;
constexpr int kKeys = 48;
static_assert(kKeys >= kQueries, "every query of a tile must see one of the first keys");
constexpr int kRows = kRegisters > 16 ? 8 : 6;  // of a product, that are summed at once

using Row = float[kQueries];

// out[r] = fade * out[r] + sum over k of a[r * row_step + k * step] * b[k], for kRows rows and the
// two vectors from `first` on. Without `fade`, out starts from nothing.
ARC_INLINE void multiply_block(const float* a, size_t row_step, size_t step, const Row* b,
                               int depth, const Real* fade, int first, Row* out) {
  const int left = first * kLanes, right = left + kLanes;
  Real sums[kRows][2];
  ARC_UNROLL
  for (int r = 0; r < kRows; ++r) {
    sums[r][0] = fade ? load(out[r] + left) * fade[first] : Real(0.0f);
    sums[r][1] = fade ? load(out[r] + right) * fade[first + 1] : Real(0.0f);
  }
  for (const Row* end = b + depth; b < end; ++b, a += step) {
    const Real b_left = in_register(load(*b + left)), b_right = in_register(load(*b + right));
    ARC_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Real each = a[r * row_step];
      sums[r][0] = mul_add(b_left, each, sums[r][0]);
      sums[r][1] = mul_add(b_right, each, sums[r][1]);
    }
  }
  ARC_UNROLL
  for (int r = 0; r < kRows; ++r) {
    store(out[r] + left, sums[r][0]);
    store(out[r] + right, sums[r][1]);
  }
}

// weights[k] = entries[k] . queries, for `count` entries that lie `stride` apart.
ARC_NOINLINE void score(const float* entries, int stride, int count, const Row* queries, int size,
                        Row* weights) {
  for (int v = 0; v < kVectors; v += 2) {
    for (int k = 0; k < count; k += kRows) {
      multiply_block(entries + k * stride, stride, 1, queries, size, nullptr, v, weights + k);
    }
  }
}

// sums = fade * sums + sum over k of weights[k] * entries[k]
ARC_NOINLINE void add_values(const float* entries, int stride, int count, const Row* weights,
                             int size, const Real* fade, Row* sums) {
  for (int v = 0; v < kVectors; v += 2) {
    for (int i = 0; i < size; i += kRows) {
      multiply_block(entries + i, 1, stride, weights, count, fade, v, sums + i);
    }
  }
}

// The queries of one key head are numbered token * group + (the head within its group).
class QueryTile {
 public:
  static size_t floats(const Attention& op) {
    const size_t size = padded_size(op);
    return (2 * size + kKeys) * kQueries + kKeys * size;
  }

  QueryTile(const Attention& op, int key_head, int first, int count, float* scratch)
      : op_(op),
        key_head_(key_head),
        group_(op.queries.width / op.keys.head_size / op.keys.heads),
        first_(first),
        count_(count),
        size_(padded_size(op)),
        queries_(reinterpret_cast<Row*>(scratch)),
        sums_(queries_ + size_),
        weights_(sums_ + size_),
        entries_(weights_[kKeys]) {
    std::fill_n(scratch, floats(op), 0.0f);
    Row sinks;
    for (int lane = 0; lane < kQueries; ++lane) {
      const int query = first + std::min(lane, count - 1);
      const float* given = op.queries[query / group_] + head_of(query) * op.keys.head_size;
      float values[kMaxHead];
      prepare_query(op.keys, given, op.scale, values);
      for (int i = 0; i < op.keys.head_size; ++i) queries_[i][lane] = values[i];
      begins_[lane] = static_cast<float>(op.begin_of(op.tokens[query / group_]));
      ends_[lane] = static_cast<float>(op.end_of(op.tokens[query / group_]));
      sinks[lane] = op.sinks ? op.sinks[head_of(query)] : -INFINITY;
    }
    for (int v = 0; v < kVectors; ++v) {
      peaks_[v] = load(sinks + v * kLanes);
      totals_[v] = op.sinks ? 1.0f : 0.0f;
    }
  }

  void attend() {
    const auto end = static_cast<int>(ends_[kQueries - 1]);
    for (auto first = static_cast<int>(begins_[0]); first < end; first += kKeys) {
      const int count = std::min(kKeys, end - first);
      widen(op_.keys, first, count, end);
      score(entries_, size_, count, queries_, op_.keys.head_size, weights_);
      Real fade[kVectors];
      soften(first, count, fade);
      if (op_.values.data != op_.keys.data) widen(op_.values, first, count, end);
      add_values(entries_, size_, count, weights_, op_.value_size, fade, sums_);
    }
    write_out();
  }

 private:
  static int padded_size(const Attention& op) {
    // The extra line keeps a column of entries from falling into one set of the cache.
    return round_up(std::max(op.keys.head_size, op.values.head_size), 16) + 16;
  }

  int head_of(int query) const { return key_head_ * group_ + query % group_; }

  void widen(const KVCache& cache, int first, int count, int end) {
    const int32_t* table = cache.table_of(*op_.tokens);
    const int bytes = cache.entry_bytes();
    for (int k = 0; k < count; ++k) {
      const uint8_t* ahead =
          cache.at(key_head_, cache.locate(table, std::min(first + kKeys + k, end - 1)));
      for (int at = 0; at < bytes; at += 64) prefetch(ahead + at);
      read_entry(cache, key_head_, cache.locate(table, first + k), entries_ + k * size_);
    }
  }

  // Turns scores into weights, and says by how much the earlier sums fade under the new peaks.
  ARC_NOINLINE void soften(int first, int count, Real* fade) {
    const int seen_by_all = std::max(0, static_cast<int>(ends_[0]) - first);
    const int left_by_some = static_cast<int>(begins_[kQueries - 1]) - first;
    for (int v = 0; v < kVectors; ++v) {
      const int lane = v * kLanes;
      for (int k = seen_by_all; k < count; ++k) {
        const auto index = static_cast<float>(first + k);
        float* score = weights_[k] + lane;
        store(score, if_less(index, load(ends_ + lane), load(score), -INFINITY));
      }
      for (int k = 0; k < std::min(count, left_by_some); ++k) {
        const auto index = static_cast<float>(first + k);
        float* score = weights_[k] + lane;
        store(score, if_less(index, load(begins_ + lane), -INFINITY, load(score)));
      }
      Real peak = peaks_[v], total = 0.0f;
      for (int k = 0; k < count; ++k) peak = larger(peak, load(weights_[k] + lane));
      for (int k = 0; k < count; ++k) {
        const Real weight = exponential(load(weights_[k] + lane) - peak);
        store(weights_[k] + lane, weight);
        total = total + weight;
      }
      fade[v] = exponential(peaks_[v] - peak);
      totals_[v] = mul_add(totals_[v], fade[v], total);
      peaks_[v] = peak;
    }
  }

  void write_out() const {
    Row inverses;
    for (int v = 0; v < kVectors; ++v) store(inverses + v * kLanes, Real(1.0f) / totals_[v]);
    for (int lane = 0; lane < count_; ++lane) {
      const int query = first_ + lane;
      float* out = op_.out[query / group_] + head_of(query) * op_.value_size;
      for (int i = 0; i < op_.value_size; ++i) out[i] = sums_[i][lane] * inverses[lane];
    }
  }

  const Attention& op_;
  int key_head_, group_, first_, count_, size_;
  Row* queries_;       // [size]
  Row* sums_;          // [size]
  Row* weights_;       // [kKeys]
  float* entries_;     // [kKeys][size]: the keys at hand, and then their values, as floats
  Row begins_, ends_;  // of the keys that each query sees
  Real peaks_[kVectors], totals_[kVectors];
};

}  // namespace

void attend_in_tiles(const Attention& op, const Context& context) {
  const int queries = context.tokens * (op.queries.width / op.keys.head_size / op.keys.heads);
  const int tiles = ceil_div(queries, kQueries);
  const auto scratch = context.per_thread<float>(QueryTile::floats(op));
  context.parallel(op.keys.heads * tiles, [&](int task, int thread) {
    const int first = task % tiles * kQueries;
    QueryTile(op, task / tiles, first, std::min(kQueries, queries - first), scratch[thread])
        .attend();
  });
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
