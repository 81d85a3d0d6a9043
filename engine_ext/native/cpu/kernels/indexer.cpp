// The indexer of sparse attention: it scores every stride for each token, and keeps the best.
#include <numeric>

#include "cpu/kernels/key_runs.h"

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

constexpr int kStridesPerTask = 512;  // their keys stay in L2 while the tokens take turns
constexpr int kTokensAtOnce = 32;

template <class T>
void score_strides(const SelectKeys& op, int token, int first, int end, float* scores) {
  const int size = op.keys.head_size, heads = op.queries.width / size;
  const int32_t* table = op.keys.table_of(op.tokens[token]);
  std::fill(scores + first, scores + end, 0.0f);
  for (; first < end; first += kRunKeys) {
    const Run<T> keys(op.keys, 0, {op.keys, table, first, end},
                      {op.keys, table, first + kRunKeys, end});
    for (int head = 0; head < heads; head += kMaxHeads) {
      with_count<kMaxHeads>(heads - head, [&](auto some) {
        float matches[some.value][kRunKeys];
        score<some.value>(op.queries[token] + head * size, keys, size, matches);
        for (const float* match : matches) {
          for_lanes(keys.count, [&](int k, int n) {
            emit(scores + first + k, larger(load(match + k, n), 0.0f), n, true);  // NaN gives 0
          });
        }
      });
    }
  }
}

// Writes the ids of the `top_k` best of `count` scores, ascending. `spare` is as long as they are.
void keep_best(const float* scores, int count, int top_k, float* spare, int32_t* ids) {
  std::copy_n(scores, count, spare);
  std::nth_element(spare, spare + top_k - 1, spare + count, [](float a, float b) { return a > b; });
  const float cut = spare[top_k - 1];
  auto ties = std::count(spare, spare + top_k, cut);
  for (int id = 0; id < count; ++id) {
    if (scores[id] > cut || (scores[id] == cut && ties-- > 0)) *ids++ = id;
  }
}

}  // namespace

void run(const SelectKeys& op, const Context& context) {
  const Selection& out = op.out;
  const auto strides_of = [&](int token) { return (op.tokens[token].index + 1) / out.stride; };
  int most = 0;
  for (int token = 0; token < context.tokens; ++token) most = std::max(most, strides_of(token));
  const int parts = most > out.top_k ? ceil_div(most, kStridesPerTask) : 0;
  float* scores = context.shared.reserve<float>(most * std::min(kTokensAtOnce, context.tokens));
  const auto spare = context.per_thread<float>(most);

  for (int first = 0; first < context.tokens; first += kTokensAtOnce) {
    const int tokens = std::min(kTokensAtOnce, context.tokens - first);
    with_entry_type(op.keys, [&]<class T>(T) {
      context.parallel(parts * tokens, [&](int task, int) {
        const int t = task % tokens, from = task / tokens * kStridesPerTask;
        const int end = std::min(from + kStridesPerTask, strides_of(first + t));
        if (from < end) score_strides<T>(op, first + t, from, end, scores + t * most);
      });
    });
    context.parallel(tokens, [&](int t, int thread) {
      const int count = strides_of(first + t);
      int32_t* ids = out.ids + static_cast<size_t>(first + t) * out.top_k;
      if (count <= out.top_k) return std::iota(ids, ids + count, 0);
      keep_best(scores + t * most, count, out.top_k, spare[thread], ids);
    });
  }
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
