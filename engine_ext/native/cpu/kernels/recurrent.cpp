// The ops that carry state from token to token: the convolution, the delta net and Mamba-2.
#include "cpu/kernels/kernels.h"

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

constexpr int kChannelsPerTask = 512;
constexpr int kVectors = 4;
constexpr int kStrip = kVectors * kLanes;

void convolve(const Convolve& op, const Span& span, int first, int width) {
  const int start = span.start, tokens = span.length;
  const auto input = [&](int token) { return op.x[span.first_token + token] + first; };
  const auto remembered = [&](int index) {
    return in_slot(span, op.history) + static_cast<size_t>(index % op.ring()) * op.x.width + first;
  };
  for (int token = 0; token < tokens; ++token) {
    float sums[kChannelsPerTask];
    op.bias ? std::copy_n(op.bias + first, width, sums) : std::fill_n(sums, width, 0.0f);
    for (int tap = 0; tap < op.taps; ++tap) {
      const int from = token - op.dilation * (op.taps - 1 - tap);
      if (start + from < 0) continue;
      const float* x = from >= 0 ? input(from) : remembered(start + from);
      const float* weight = op.weight + tap * op.x.width + first;
      for_lanes(width, [&](int i, int n) {
        store(sums + i, mul_add(load(x + i, n), load(weight + i, n), load(sums + i, n)), n);
      });
    }
    for_lanes(width, [&](int i, int n) {
      emit(op.out[span.first_token + token] + first + i, activate(op.function, load(sums + i, n)),
           n, op.accumulate);
    });
  }
  for (int token = std::max(0, tokens - op.ring()); token < tokens; ++token) {
    copy(input(token), remembered(start + token), width);
  }
}

float softplus(float x) { return x > 20 ? x : std::log1p(std::exp(x)); }

// Some columns of one head's S. Columns never meet, so each strip runs through the tokens alone,
// in a copy that is padded to whole vectors and fits the first-level cache.
template <class Op>
class Strip {
 public:
  static size_t floats(const Op& op) { return op.key_size * size_t{kStrip + 2}; }

  Strip(const Op& op, const Span& span, int head, int first, float* scratch)
      : op_(op),
        span_(span),
        head_(head),
        first_(first),
        width_(std::min(kStrip, op.value_size - first)),
        rows_(scratch),
        query_(scratch + op.key_size * kStrip),
        key_(query_ + op.key_size) {}

  void run(bool is_decode) {
    load_state();
    for (int index = span_.committed; index < span_.start; ++index) replay(index);
    if (is_decode) store_state();
    for (int i = 0; i < span_.length; ++i) advance(op_, span_.first_token + i, is_decode);
    if (!is_decode) store_state();
  }

 private:
  float* stored_row(int i) const {
    return in_slot(span_, op_.state) +
           (static_cast<size_t>(head_) * op_.key_size + i) * op_.value_size + first_;
  }

  void load_state() {
    const bool is_fresh = span_.committed == 0;
    if (is_fresh || width_ < kStrip) std::fill_n(rows_, op_.key_size * kStrip, 0.0f);
    if (is_fresh) return;
    for (int i = 0; i < op_.key_size; ++i) copy(stored_row(i), rows_ + i * kStrip, width_);
  }

  void store_state() const {
    for (int i = 0; i < op_.key_size; ++i) copy(rows_ + i * kStrip, stored_row(i), width_);
  }

  // S = a * S + key delta'. Gives S'query.
  ARC_INLINE void update(const float* key, const float* query, float a, const float* delta,
                         float* out) {
    Real deltas[kVectors], sums[kVectors];
    for (int v = 0; v < kVectors; ++v) {
      deltas[v] = load(delta + v * kLanes);
      sums[v] = 0.0f;
    }
    for (int i = 0; i < op_.key_size; ++i) {
      const Real k = key[i], q = query[i];
      ARC_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        float* at = rows_ + i * kStrip + v * kLanes;
        const Real updated = mul_add(deltas[v], k, load(at) * a);
        store(at, updated);
        sums[v] = mul_add(updated, q, sums[v]);
      }
    }
    for (int v = 0; v < kVectors; ++v) store(out + v * kLanes, sums[v]);
  }

  void replay(int index) {
    const float* entry = op_.logged(span_, index, head_);
    float delta[kStrip] = {}, unused[kStrip];
    copy(entry + op_.key_size + first_, delta, width_);
    update(entry, entry, entry[op_.key_size + op_.value_size], delta, unused);
  }

  void normalise(const float* x, float scale, float* out) const {
    scale /= std::sqrt(dot(x, x, op_.key_size) + 1e-6f);
    for_lanes(op_.key_size, [&](int i, int n) { store(out + i, load(x + i, n) * scale, n); });
  }

  void advance(const DeltaNet& op, int token, bool logs) {
    const int key_at = op.key_column(head_), value_at = head_ * op.value_size + first_;
    normalise(op.queries[token] + key_at, 1 / std::sqrt(static_cast<float>(op.key_size)), query_);
    normalise(op.keys[token] + key_at, 1, key_);
    const float a =
        std::exp(op.decay[head_] * softplus(op.alpha[token][head_] + op.alpha_bias[head_]));
    const Real beta = sigmoid(op.beta[token][head_]);

    Real recalled[kVectors];
    for (Real& sum : recalled) sum = 0.0f;
    for (int i = 0; i < op_.key_size; ++i) {
      ARC_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        recalled[v] = mul_add(load(rows_ + i * kStrip + v * kLanes), key_[i], recalled[v]);
      }
    }
    float delta[kStrip] = {}, out[kStrip];
    copy(op_.values[token] + value_at, delta, width_);
    for (int v = 0; v < kVectors; ++v) {
      store(delta + v * kLanes, beta * mul_sub_from(recalled[v], a, load(delta + v * kLanes)));
    }
    update(key_, query_, a, delta, out);
    copy(out, op_.out[token] + value_at, width_);
    if (logs) log(token, key_, delta, a);
  }

  void advance(const Mamba2& op, int token, bool logs) {
    const int key_at = op.key_column(head_), value_at = head_ * op.value_size + first_;
    const float *key = op.keys[token] + key_at, *values = op.values[token] + value_at;
    const float step = softplus(op.dt[token][head_] + op.dt_bias[head_]);
    const float a = std::exp(op.decay[head_] * step);
    float delta[kStrip] = {}, out[kStrip];
    for_lanes(width_, [&](int i, int n) { store(delta + i, load(values + i, n) * step, n); });
    update(key, op.queries[token] + key_at, a, delta, out);
    for_lanes(width_, [&](int i, int n) {
      const Real sum = mul_add(load(values + i, n), op.skip[head_], load(out + i));
      store(op.out[token] + value_at + i, sum, n);
    });
    if (logs) log(token, key, delta, a);
  }

  void log(int token, const float* key, const float* delta, float a) const {
    float* entry = op_.logged(span_, op_.tokens[token].index, head_);
    copy(delta, entry + op_.key_size + first_, width_);
    if (first_ > 0) return;
    copy(key, entry, op_.key_size);
    entry[op_.key_size + op_.value_size] = a;
  }

  const Op& op_;
  Span span_;
  int head_, first_, width_;
  float* rows_;  // [key_size][kStrip]
  float* query_;
  float* key_;
};

// Calls body(span, task, thread) for so many tasks of each span.
template <class Body>
void for_spans(const Token* tokens, int tasks, const Context& context, const Body& body) {
  Span spans[kMaxDecodeTokens];
  int count = 0;
  for (int token = 0; token < context.tokens; token += spans[count++].length) {
    spans[count] = span_of(tokens, token);
  }
  context.parallel(count * tasks,
                   [&](int task, int thread) { body(spans[task / tasks], task % tasks, thread); });
}

template <class Op>
void scan(const Op& op, const Context& context) {
  const int strips = ceil_div(op.value_size, kStrip), heads = op.values.width / op.value_size;
  const auto scratch = context.per_thread<float>(Strip<Op>::floats(op));
  for_spans(op.tokens, heads * strips, context, [&](const Span& span, int task, int thread) {
    Strip(op, span, task / strips, task % strips * kStrip, scratch[thread])
        .run(context.is_decode());
  });
}

}  // namespace

void run(const Convolve& op, const Context& context) {
  const int tasks = ceil_div(op.x.width, kChannelsPerTask);
  for_spans(op.tokens, tasks, context, [&](const Span& span, int task, int) {
    const int first = task * kChannelsPerTask;
    convolve(op, span, first, std::min(kChannelsPerTask, op.x.width - first));
  });
}

void run(const DeltaNet& op, const Context& context) { scan(op, context); }
void run(const Mamba2& op, const Context& context) { scan(op, context); }

}  // namespace arclight::cpu::ARCLIGHT_ISA
