// Attention one token at a time, for decode and for sparse selections.
// Lanes run along a head, and the query heads that share a key are taken together.
#include <utility>

#include "cpu/kernels/key_runs.h"

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

constexpr int kSplitKeys =
    256;  // a decode token's keys are shared among threads in at least this many
constexpr int kMaxSplits = 16;

// Of the attended entries from number `first` up to `end`.
Locations locate(const KVCache& cache, const Attended& attended, int first, int end) {
  if (!attended.ids) return {cache, attended.table, attended.tail + first, attended.tail + end};
  Locations run(cache, attended.table, first, end);
  for (int k = 0; k < kRunKeys; ++k) {
    run.each[k] = cache.locate(attended.table, attended[std::min(first + k, end - 1)]);
  }
  return run;
}

// A softmax-weighted sum of values in progress, for one query head: `size` sums, then these two.
struct Partial {
  float* sums;
  int size;

  static int floats(int size) { return round_up(size + 2, 16); }
  float& peak() const { return sums[size]; }
  float& total() const { return sums[size + 1]; }

  void clear() const {
    std::fill_n(sums, size, 0.0f);
    peak() = -INFINITY;
    total() = 0;
  }

  // Raises the peak to at least `score`, and scales what was summed to match.
  void raise(float score) const {
    if (score <= peak()) return;
    const float fade = std::exp(peak() - score);
    for_lanes(size, [&](int i, int n) { store(sums + i, load(sums + i, n) * fade, n); });
    peak() = score;
    total() *= fade;
  }
};

// Turns a head's scores into its weights, and counts them in.
ARC_INLINE void soften(float* scores, int count, const Partial& partial) {
  std::fill(scores + count, scores + kRunKeys, -INFINITY);
  Real peak = -INFINITY, total = 0.0f;
  for (int k = 0; k < kRunKeys; k += kLanes) peak = larger(peak, load(scores + k));
  partial.raise(largest_of(peak));
  const Real raised = partial.peak();
  for (int k = 0; k < kRunKeys; k += kLanes) {
    const Real weight = exponential(load(scores + k) - raised);
    store(scores + k, weight);
    total = total + weight;
  }
  partial.total() += sum_of(total);
}

// Adds in `Vectors` of each value, of `n` lanes each, from number `first` on.
template <int Heads, int Vectors, class T>
ARC_INLINE void add_values(const float (*weights)[kRunKeys], const Run<T>& values, int first, int n,
                           float* partials, int stride) {
  Real sums[Heads][Vectors];
  const auto sum_at = [&](int h, int v) { return partials + h * stride + first + v * kLanes; };
  ARC_UNROLL
  for (int h = 0; h < Heads; ++h) {
    ARC_UNROLL
    for (int v = 0; v < Vectors; ++v) sums[h][v] = load(sum_at(h, v), n);
  }
  for (int k = 0; k < values.count; ++k) {
    Real weight[Heads];
    ARC_UNROLL
    for (int h = 0; h < Heads; ++h) weight[h] = weights[h][k];
    ARC_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      const int at = first + v * kLanes;
      if (v * kLanes * sizeof(T) % 64 == 0) prefetch(values.next[k] + at * sizeof(T));
      const Real value = in_register(load(values.entries[k] + at, n));
      ARC_UNROLL
      for (int h = 0; h < Heads; ++h) sums[h][v] = mul_add(value, weight[h], sums[h][v]);
    }
  }
  ARC_UNROLL
  for (int h = 0; h < Heads; ++h) {
    ARC_UNROLL
    for (int v = 0; v < Vectors; ++v) store(sum_at(h, v), sums[h][v], n);
  }
}

template <int Heads, class T>
void attend_run(const Attention& op, const float* queries, const Run<T>& keys, const Run<T>& values,
                float* partials) {
  constexpr int kVectors = kAtOnce<Heads>;
  const int size = op.value_size, stride = Partial::floats(size);
  float weights[Heads][kRunKeys];
  score<Heads>(queries, keys, op.keys.head_size, weights);
  for (int h = 0; h < Heads; ++h) {
    soften(weights[h], keys.count, {partials + h * stride, size});
  }
  int i = 0;
  for (; i + kVectors * kLanes <= size; i += kVectors * kLanes) {
    add_values<Heads, kVectors>(weights, values, i, kLanes, partials, stride);
  }
  for (; i < size; i += kLanes)
    add_values<Heads, 1>(weights, values, i, size - i, partials, stride);
}

int group_of(const Attention& op) { return op.queries.width / op.keys.head_size / op.keys.heads; }

// A thread's own: the queries of one key head, and a run each of keys and of values.
size_t spare_floats(const Attention& op) {
  return (group_of(op) + kRunKeys) * op.keys.head_size + kRunKeys * op.values.head_size;
}

// Fills a `Partial` for each query head of one key head, from entries `first` up to `end`.
template <class T>
void attend(const Attention& op, int token, int key_head, const Attended& attended, int first,
            int end, float* spare, float* partials) {
  const int group = group_of(op), size = op.keys.head_size;
  const int stride = Partial::floats(op.value_size);
  float *queries = spare, *spare_keys = queries + group * size;
  for (int h = 0; h < group; ++h) {
    const float* query = op.queries[token] + (key_head * group + h) * size;
    prepare_query(op.keys, query, op.scale, queries + h * size);
    Partial{partials + h * stride, op.value_size}.clear();
  }
  for (Locations next = locate(op.keys, attended, first, end); first < end; first += kRunKeys) {
    const Locations now = std::exchange(next, locate(op.keys, attended, first + kRunKeys, end));
    const Run<T> keys(op.keys, key_head, now, next, spare_keys);
    const Run<T> values(op.values, key_head, now, next, spare_keys + kRunKeys * size);
    for (int h = 0; h < group; h += kMaxHeads) {
      with_count<kMaxHeads>(group - h, [&](auto heads) {
        attend_run<heads.value>(op, queries + h * size, keys, values, partials + h * stride);
      });
    }
  }
}

// Joins the `splits` sets of partials of one key head, which follow one another, and writes out.
void finish(const Attention& op, int token, int key_head, float* partials, int splits) {
  const int group = group_of(op), size = op.value_size, stride = Partial::floats(size);
  for (int h = 0; h < group; ++h) {
    const Partial joined{partials + h * stride, size};
    for (int split = 1; split < splits; ++split) {
      const Partial other{partials + (split * group + h) * stride, size};
      joined.raise(other.peak());
      const float fade = std::exp(other.peak() - joined.peak());
      joined.total() += other.total() * fade;
      for_lanes(size, [&](int i, int n) {
        store(joined.sums + i, mul_add(load(other.sums + i, n), fade, load(joined.sums + i, n)), n);
      });
    }
    if (op.sinks) {
      const float sink = op.sinks[key_head * group + h];
      joined.raise(sink);
      joined.total() += std::exp(sink - joined.peak());
    }
    float* out = op.out[token] + (key_head * group + h) * size;
    const float inverse = 1 / joined.total();
    for_lanes(size, [&](int i, int n) { store(out + i, load(joined.sums + i, n) * inverse, n); });
  }
}

// It depends on the token alone, so that its sums do not depend on its company or the threads.
int splits_of(const Attended& attended) {
  return std::min(kMaxSplits, ceil_div(attended.count, kSplitKeys));
}

template <class T>
void attend_in_splits(const Attention& op, const Context& context) {
  int most = 1;
  for (int token = 0; token < context.tokens; ++token) {
    most = std::max(most, splits_of(Attended(op, token)));
  }
  const int heads = op.keys.heads;
  const size_t set = group_of(op) * Partial::floats(op.value_size);
  float* partials = context.shared.reserve<float>(context.tokens * heads * most * set);
  const auto spare = context.per_thread<float>(spare_floats(op));

  // Tokens vary fastest, so that a thread finds the entries that it has just read in its cache.
  context.parallel(heads * most * context.tokens, [&](int task, int thread) {
    const int token = task % context.tokens, split = task / context.tokens % most;
    const int head = task / context.tokens / most;
    const Attended attended(op, token);
    const int splits = splits_of(attended);
    if (split >= splits) return;
    attend<T>(op, token, head, attended, attended.count * split / splits,
              attended.count * (split + 1) / splits, spare[thread],
              partials + ((token * heads + head) * most + split) * set);
  });
  context.for_rows(op.out, [&](int token) {
    for (int head = 0; head < heads; ++head) {
      finish(op, token, head, partials + (token * heads + head) * most * set,
             splits_of(Attended(op, token)));
    }
  });
}

template <class T>
void attend_sparsely(const Attention& op, const Context& context) {
  const size_t set = group_of(op) * Partial::floats(op.value_size);
  const auto partials = context.per_thread<float>(set + spare_floats(op));
  context.parallel(op.keys.heads * context.tokens, [&](int task, int thread) {
    const int token = task % context.tokens, head = task / context.tokens;
    const Attended attended(op, token);
    attend<T>(op, token, head, attended, 0, attended.count, partials[thread] + set,
              partials[thread]);
    finish(op, token, head, partials[thread], 1);
  });
}

}  // namespace

void run(const Attention& op, const Context& context) {
  if (!context.is_decode() && !Attended(op, context.tokens - 1).ids)
    return attend_in_tiles(op, context);
  with_entry_type(op.keys, [&]<class T>(T) {
    context.is_decode() ? attend_in_splits<T>(op, context) : attend_sparsely<T>(op, context);
  });
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
