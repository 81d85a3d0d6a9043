// The gated delta rule, with the state in registers from the first token to the last.
//
// A work-group takes a strip of one head's columns, and a thread 32 rows of one column. Tokens are
// staged in local memory a few at a time. Both S'k and S'q are taken from the state as it was
// before the token, so a token costs one barrier: out = a * S'q + (k . q) * d.
#include "gpu/kernels/common.h"

namespace arclight::gpu {
namespace kernels {

constexpr int kOwnRows = 32;

struct StripShape {
  int columns;
  int bands;   // of `kOwnRows` rows
  int staged;  // tokens

  // A staged token is its query, its key, its values, and then these.
  enum Scalar { kFade, kRate, kOverlap, kScalars = 4 };

  ARC_INLINE int threads() const { return columns * bands; }
  ARC_INLINE int padded_keys() const { return bands * kOwnRows; }
  ARC_INLINE int token_floats() const { return 2 * padded_keys() + columns + kScalars; }
  size_t local_bytes() const {
    return sizeof(float) * (4 * threads() + (staged + kMaxRollback) * token_floats());
  }
};

// `Fused` adds the convolution before and the gated norm after, for decode in one strip
// whose rows are all of whole quads.
template <bool Fused>
class Strip {
 public:
  ARC_DEVICE Strip(const GatedDeltaNet& fused, const Span& span, const StripShape& shape,
                   float* local)
      : fused_(fused),
        op_(fused.net),
        span_(span),
        shape_(shape),
        local_(local),
        head_(group_x()),
        first_(group_y() * shape.columns),
        band_(sub_group_index() / (shape.columns / kSubGroup)),
        own_(sub_group_index() % (shape.columns / kSubGroup) * kSubGroup + lane_index()) {}

  ARC_DEVICE void run(bool is_decode) {
    const int tokens = span_.length;
    if (Fused && 4 * thread_index() < op_.value_size)
      prefetch_line(fused_.norm.weight + 4 * thread_index());
    load_state();
    stage_log();
    for (int first = 0; first < tokens; first += shape_.staged) {
      const int count = least(shape_.staged, tokens - first);
      stage(span_.first_token + first, count);
      barrier();
      normalise(count);
      if (first == 0) replay();
      if (is_decode) store_state();
      barrier();
#pragma unroll 1
      for (int t = 0; t < count; ++t)
        advance(t, span_.first_token + first + t, is_decode ? span_.start + t : -1);
      barrier();
    }
    if (!is_decode) store_state();
    if (is_decode && first_ == 0) log_keys(tokens);
    if constexpr (Fused) finish(tokens);
  }

 private:
  // Places from `staged` on hold the log's entries, with d in place of the values.
  ARC_DEVICE float* query(int place) const {
    return local_ + 4 * shape_.threads() + place * shape_.token_floats();
  }
  ARC_DEVICE float* key(int place) const { return query(place) + shape_.padded_keys(); }
  ARC_DEVICE float* values(int place) const { return key(place) + shape_.padded_keys(); }
  ARC_DEVICE float* scalars(int place) const { return values(place) + shape_.columns; }
  ARC_DEVICE Quad own_quad(const float* rows, int i) const {
    return *reinterpret_cast<const Quad*>(rows + band_ * kOwnRows + i);
  }

  ARC_DEVICE bool has_column() const { return first_ + own_ < op_.value_size; }
  ARC_DEVICE int own_rows() const { return has_column() ? op_.key_size - band_ * kOwnRows : 0; }
  ARC_DEVICE float* stored() const {
    return in_slot(span_, op_.state) + (head_ * op_.key_size + band_ * kOwnRows) * op_.value_size +
           first_ + own_;
  }

  // Calls body(a value of the state, where it is stored). Nearly every thread has all its rows.
  template <class Body>
  ARC_DEVICE void for_state(const Body& body) {
    const auto for_rows = [&](int rows) ARC_INLINED {
      auto at = as_global(stored());
      ARC_UNROLL
      for (int i = 0; i < kOwnRows; ++i, at += op_.value_size) {
        if (i >= rows) break;
        body(state_[i], at);
      }
    };
    own_rows() >= kOwnRows ? for_rows(kOwnRows) : for_rows(own_rows());
  }

  // The loads do not wait to learn whether the state counts; `replay` sees to that.
  ARC_DEVICE void load_state() {
    for_state([](float& own, auto at) { own = *at; });
  }
  ARC_DEVICE void store_state() {
    for_state([](float own, auto at) { *at = own; });
  }

  ARC_DEVICE void stage_log() const {
    const int keys = shape_.padded_keys(), length = keys + shape_.columns + 1;
// The last threads go first here, so that the first ones can get on with the tokens.
#pragma unroll 1
    for (int item = thread_count() - 1 - thread_index();
         item < (span_.start - span_.committed) * length; item += thread_count()) {
      const int entry = item / length, at = item % length, column = first_ + at - keys;
      int from = at < op_.key_size ? at : -1;
      if (at >= keys && column < op_.value_size) from = op_.key_size + column;
      if (at == length - 1) from = op_.key_size + op_.value_size;
      const float* logged = op_.logged(span_, span_.committed + entry, head_);
      key(shape_.staged + entry)[at] = from < 0 ? 0 : load_fixed(logged + from);
    }
  }

  ARC_DEVICE void replay() {
    if (span_.committed == 0) {
      ARC_UNROLL
      for (float& value : state_) value = 0;
    }
#pragma unroll 1
    for (int place = shape_.staged; place < shape_.staged + span_.start - span_.committed;
         ++place) {
      update(place, scalars(place)[StripShape::kFade], values(place)[own_]);
    }
  }

  ARC_DEVICE void stage(int first, int count) const {
    const int keys = shape_.padded_keys(), quads = (2 * keys + shape_.columns) / 4;
    const int key_at = op_.key_column(head_);
#pragma unroll 1
    for (int item = thread_index(); item < count * quads; item += thread_count()) {
      const int t = item / quads, at = item % quads * 4, token = first + t;
      const bool is_value = at >= 2 * keys, is_key = !is_value && at >= keys;
      const int within = is_value ? first_ + at - 2 * keys : is_key ? at - keys : at;
      const int wanted = (is_value ? op_.value_size : op_.key_size) - within;
      float* from = within + (is_value ? op_.values[token] + head_ * op_.value_size
                                       : (is_key ? op_.keys[token] : op_.queries[token]) + key_at);
      Quad x;
      if constexpr (Fused) {
        const auto column = static_cast<int>(from - fused_.convolve.out[token]);
        x = convolve<Fused>(fused_.convolve, span_, token, column, wanted);
        // Of the heads that share it, the first.
        if (is_value || key_at * op_.repeats == head_ * op_.key_size) {
          remember<Fused>(fused_.convolve, span_, token, column, wanted);
          store<Fused>(from, x, wanted);
        }
      } else {
        x = load<Fused>(from, wanted);
      }
      *reinterpret_cast<Quad*>(query(t) + at) = x;
    }
    if (const int t = thread_index() - thread_count() / 4; t >= 0 && t < count) {
      const float beta = op_.beta[first + t][head_];
      scalars(t)[StripShape::kFade] = fade_of(op_, head_, op_.alpha[first + t][head_]);
      scalars(t)[StripShape::kRate] = sigmoid(beta);
    }
  }

  // Eight lanes take a token.
  ARC_DEVICE void normalise(int count) const {
    for (int base = sub_group_index() * kSubGroup / 8; base < count; base += thread_count() / 8) {
      const int t = base + lane_index() / 8, quads = t < count ? shape_.padded_keys() / 4 : 0;
      Quad *q = reinterpret_cast<Quad*>(query(t)), *k = reinterpret_cast<Quad*>(key(t));
      float qq = 0, kk = 0, qk = 0;
#pragma unroll 1
      for (int i = lane_index() % 8; i < quads; i += 8) {
        qq = dot(q[i], q[i], qq);
        kk = dot(k[i], k[i], kk);
        qk = dot(q[i], k[i], qk);
      }
      const auto size = static_cast<float>(op_.key_size);
      const float q_scale = inverse_root((sum_lanes<8>(qq) + 1e-6f) * size);
      const float k_scale = inverse_root(sum_lanes<8>(kk) + 1e-6f);
      const float overlap = sum_lanes<8>(qk) * q_scale * k_scale;
#pragma unroll 1
      for (int i = lane_index() % 8; i < quads; i += 8) {
        q[i] = q[i] * q_scale;
        k[i] = k[i] * k_scale;
      }
      if (t < count && lane_index() % 8 == 0) scalars(t)[StripShape::kOverlap] = overlap;
    }
  }

  ARC_DEVICE void update(int place, float fade, float delta) {
    ARC_UNROLL
    for (int i = 0; i < kOwnRows; i += 4) {
      const Quad k = own_quad(key(place), i);
      ARC_UNROLL
      for (int j = 0; j < 4; ++j) state_[i + j] = mul_add(k[j], delta, state_[i + j] * fade);
    }
  }

  // `log_index` is negative if the token is not to be logged.
  ARC_DEVICE void advance(int place, int token, int log_index) {
    Quad by_key{}, by_query{};
    ARC_UNROLL
    for (int i = 0; i < kOwnRows; i += 4) {
      const Quad rows = make_quad([&](int j) { return state_[i + j]; });
      by_key = mul_add(rows, own_quad(key(place), i), by_key);
      by_query = mul_add(rows, own_quad(query(place), i), by_query);
    }
    // Tokens take turns with two sets of sums, so the next need not wait for this one's readers.
    struct alignas(8) Sums {
      float by_key, by_query;
    };
    Sums* sums = reinterpret_cast<Sums*>(local_) + place % 2 * shape_.threads() + own_;
    const auto across = [](const Quad& x) { return (x[0] + x[1]) + (x[2] + x[3]); };
    sums[band_ * shape_.columns] = {across(by_key), across(by_query)};
    const Quad given = *reinterpret_cast<const Quad*>(scalars(place));
    const float value = values(place)[own_], fade = given[StripShape::kFade];
    barrier();

    Sums total{};
#pragma unroll 4
    for (int band = 0; band < shape_.bands; ++band) {
      const Sums each = sums[band * shape_.columns];
      total = {total.by_key + each.by_key, total.by_query + each.by_query};
    }
    const float delta = given[StripShape::kRate] * mul_add(-fade, total.by_key, value);
    update(place, fade, delta);
    if (band_ > 0 || !has_column()) return;
    const float out = mul_add(given[StripShape::kOverlap], delta, fade * total.by_query);
    op_.out[token][head_ * op_.value_size + first_ + own_] = out;
    if (Fused) values(place)[own_] = out;
    if (log_index >= 0) op_.logged(span_, log_index, head_)[op_.key_size + first_ + own_] = delta;
  }

  ARC_DEVICE void log_keys(int tokens) const {
#pragma unroll 1
    for (int t = 0; t < tokens; ++t) {
      float* entry = op_.logged(span_, span_.start + t, head_);
#pragma unroll 1
      for (int i = thread_index(); i < op_.key_size; i += thread_count()) entry[i] = key(t)[i];
      if (thread_index() == 0) entry[op_.key_size + op_.value_size] = scalars(t)[StripShape::kFade];
    }
  }

  // A sub-group takes a token.
  ARC_DEVICE void finish(int tokens) const {
    const RmsNorm& norm = fused_.norm;
    const int size = op_.value_size, first = head_ * size;
    for (int t = sub_group_index(); t < tokens; t += thread_count() / kSubGroup) {
      const int token = span_.first_token + t;
      float squares = 0;
#pragma unroll 1
      for (int i = lane_index(); i < size; i += kSubGroup) {
        squares = mul_add(values(t)[i], values(t)[i], squares);
      }
      const float scale = inverse_rms(norm, sum_lanes(squares));
#pragma unroll 1
      for (int base = 0; base < size; base += 4 * kSubGroup) {
        const int at = base + 4 * lane_index(), count = size - at;
        const Quad weight = load<Fused>(norm.weight + first % norm.weight_width + at, count);
        const Quad gate = load<Fused>(fused_.gate.x[token] + first + at, count);
        const Quad normed = load<Fused>(values(t) + at, count) * scale * weight;
        const Quad gated = activate(fused_.gate, gate, normed);
        store<Fused>(norm.out[token] + first + at, normed, count);
        store<Fused>(fused_.gate.out[token] + first + at, gated, count);
        if (fused_.quantize.out) quantize(fused_.quantize, token, first + at, gated, count > 0);
      }
    }
  }

  const GatedDeltaNet& fused_;
  const DeltaNet& op_;
  const Span span_;
  const StripShape& shape_;
  float* local_;
  int head_;
  int first_;  // the strip's first column
  int band_;
  int own_;  // the thread's column in the strip
  float state_[kOwnRows] = {};
};

template <bool Fused>
struct DeltaRule {
  static constexpr int kThreads = 512;
  static constexpr bool kFillsRegisters = true;
  using Local = Quad;
  GatedDeltaNet op;
  StripShape shape;
  bool is_decode;

  // There is a work-group for each token that may begin a span, so a launch fits any company.
  ARC_DEVICE void operator()(Local& local) const {
    const Span span = span_of(op.net.tokens, group_z());
    if (span.first_token != group_z()) return;
    Strip<Fused>(op, span, shape, local.values).run(Fused || is_decode);
  }
};

}  // namespace kernels

using namespace kernels;

void run(const DeltaNet& op, const Context& context) {
  if (!context.is_decode() && op.key_size <= kMaxPrefillKey) return run_prefill(op, context);
  const StripShape shape{32, ceil_div(op.key_size, kOwnRows), kMaxRollback};
  launch(context, DeltaRule<false>{{.net = op}, shape, context.is_decode()},
         {op.alpha.width, ceil_div(op.value_size, shape.columns),
          context.is_decode() ? context.tokens : 1},
         shape.threads(), shape.local_bytes());
}

void run(const GatedDeltaNet& op, const Context& context) {
  const DeltaNet& net = op.net;
  const StripShape shape{round_up(net.value_size, 32), ceil_div(net.key_size, kOwnRows),
                         kMaxRollback};
  const Rows used[] = {op.convolve.x, op.convolve.out, op.norm.out, op.gate.x, op.gate.out};
  const bool whole = std::ranges::all_of(used, has_whole_quads) &&
                     (net.key_size | net.value_size) % 4 == 0 && is_aligned(op.convolve.weight) &&
                     is_aligned(op.convolve.bias) && op.convolve.history % sizeof(Quad) == 0 &&
                     is_aligned(op.norm.weight);
  if (context.is_decode() && whole && shape.threads() <= DeltaRule<true>::kThreads) {
    return launch(context, DeltaRule<true>{op, shape, true}, {net.alpha.width, 1, context.tokens},
                  shape.threads(), shape.local_bytes());
  }
  run(op.convolve, context);
  run(net, context);
  run(WriteAndNorm{.norm = op.norm}, context);
  run(op.gate, op.quantize, context);
}

}  // namespace arclight::gpu
