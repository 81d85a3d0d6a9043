// The gated delta rule for prefill, where all that counts is the time from one token to the next.
//
// Eight lanes hold two columns of a head's state, so a token's sums need shuffles and no barrier.
// The same eight lanes stage one token of each group. The algebra is that of delta_net.cpp.
#include "gpu/kernels/common.h"

namespace arclight::gpu {
namespace kernels {

struct DeltaPrefill {
  static constexpr int kThreads = 128;
  static constexpr bool kFillsRegisters = true;
  static constexpr int kLanes = 8;
  static constexpr int kQuads = kMaxPrefillKey / 4 / kLanes;  // of each column, for each lane
  static constexpr int kStaged = kThreads / kLanes;
  static constexpr int kColumns = 2 * kStaged;  // for each work-group

  using Column = Quad[kQuads];
  struct Staged {
    Quad query[kQuads][kLanes];
    Quad key[kQuads][kLanes];
    Pair values[kStaged];
    float fade, rate, overlap;
  };
  using Local = Staged[kStaged];

  DeltaNet op;
  int tokens;

  ARC_DEVICE static int lane() { return lane_index() % kLanes; }
  ARC_DEVICE static int team() { return (sub_group_index() * kSubGroup + lane_index()) / kLanes; }
  ARC_DEVICE static int first_row(int quad) { return 4 * (quad * kLanes + lane()); }
  ARC_DEVICE static int column(int which) { return group_y() * kColumns + 2 * team() + which; }

  // Calls body(a value of the state, where it is stored).
  template <class Body>
  ARC_DEVICE void for_state(const Span& span, Column (&state)[2], const Body& body) const {
    float* stored = in_slot(span, op.state) + group_x() * op.key_size * op.value_size;
    ARC_UNROLL
    for (int i = 0; i < 8 * kQuads; ++i) {
      const int which = i % 2, quad = i / 8, within = i / 2 % 4, row = first_row(quad) + within;
      if (row >= op.key_size || column(which) >= op.value_size) continue;
      body(state[which][quad][within], stored[row * op.value_size + column(which)]);
    }
  }

  ARC_DEVICE static void update(Column& state, const Column& key, float fade, float delta) {
    ARC_UNROLL
    for (int j = 0; j < kQuads; ++j) state[j] = mul_add(key[j], delta, state[j] * fade);
  }

  ARC_DEVICE static float project(const Column& state, const Column& onto) {
    float sums[2] = {};
    ARC_UNROLL
    for (int j = 0; j < kQuads; ++j) sums[j % 2] = dot(state[j], onto[j], sums[j % 2]);
    return sums[0] + sums[1];
  }

  ARC_DEVICE void load_column(const float* from, Column& to) const {
    ARC_UNROLL
    for (int j = 0; j < kQuads; ++j) to[j] = load(from + first_row(j), op.key_size - first_row(j));
  }

  ARC_DEVICE void operator()(Local& staged) const {
    const Span span = span_of(op.tokens, 0);
    Column state[2] = {};
    if (span.committed > 0) for_state(span, state, [](float& own, float stored) { own = stored; });
    for (int index = span.committed; index < span.start; ++index) replay(span, index, state);

    for (int first = 0; first < tokens; first += kStaged) {
      stage(least(first + team(), tokens - 1), staged[team()]);
      barrier();
      const int count = least(kStaged, tokens - first);
#pragma unroll(kRegisters / 64)
      for (int t = 0; t < count; ++t) advance(staged[t], first + t, state);
      barrier();
    }
    for_state(span_of(op.tokens, 0), state, [](float own, float& stored) { stored = own; });
  }

  ARC_DEVICE void replay(const Span& span, int index, Column (&state)[2]) const {
    const float* entry = op.logged(span, index, group_x());
    Column key;
    load_column(entry, key);
    const float* deltas = entry + op.key_size;
    ARC_UNROLL
    for (int which = 0; which < 2; ++which) {
      update(state[which], key, deltas[op.value_size],
             deltas[least(column(which), op.value_size - 1)]);
    }
  }

  ARC_DEVICE void stage(int token, Staged& to) const {
    const int head = group_x(), key_at = op.key_column(head);
    const int within = group_y() * kColumns + 4 * lane(), value_at = head * op.value_size + within;
    const float alpha = op.alpha[token][head], beta = op.beta[token][head];
    const Quad values = load(op.values[token] + value_at, op.value_size - within);
    Column query, key;
    load_column(op.queries[token] + key_at, query);
    load_column(op.keys[token] + key_at, key);
    if (const int next = token + kStaged; next < tokens) {
      const int part = lane() * op.key_size / kLanes;
      prefetch_line(op.queries[next] + key_at + part);
      prefetch_line(op.keys[next] + key_at + part);
      prefetch_line(op.values[next] + least(value_at, op.values.width - 1));
    }

    const float squares = sum_lanes<kLanes>(project(query, query)) + 1e-6f;
    const float q_scale = inverse_root(squares * static_cast<float>(op.key_size));
    const float k_scale = inverse_root(sum_lanes<kLanes>(project(key, key)) + 1e-6f);
    const float overlap = sum_lanes<kLanes>(project(query, key)) * q_scale * k_scale;
    ARC_UNROLL
    for (int j = 0; j < kQuads; ++j) {
      to.query[j][lane()] = query[j] * q_scale;
      to.key[j][lane()] = key[j] * k_scale;
    }
    to.values[2 * lane()] = {values[0], values[1]};
    to.values[2 * lane() + 1] = {values[2], values[3]};
    if (lane() > 0) return;
    to.fade = fade_of(op, head, alpha);
    to.rate = sigmoid(beta);
    to.overlap = overlap;
  }

  // The lower four lanes get the first column's sum, and the upper four the second's.
  ARC_DEVICE static float sum_over_team(const Column (&state)[2], const Column& onto) {
    const float first = project(state[0], onto), second = project(state[1], onto);
    const bool upper = lane() >= kLanes / 2;
    return sum_lanes<kLanes / 2>((upper ? second : first) +
                                 shuffle_xor(upper ? first : second, kLanes / 2));
  }

  ARC_DEVICE void advance(const Staged& given, int token, Column (&state)[2]) const {
    Column query, key;
    ARC_UNROLL
    for (int j = 0; j < kQuads; ++j)
      key[j] = given.key[j][lane()], query[j] = given.query[j][lane()];
    const int which = lane() / (kLanes / 2);
    const Pair& values = given.values[team()];
    const float value = *(which ? &values.second : &values.first), fade = given.fade;
    const float by_key = sum_over_team(state, key), by_query = sum_over_team(state, query);
    const float delta = given.rate * mul_add(-fade, by_key, value);
    const float other = shuffle_xor(delta, kLanes / 2);
    update(state[0], key, fade, which ? other : delta);
    update(state[1], key, fade, which ? delta : other);
    const float out = mul_add(given.overlap, delta, fade * by_query);
    if (lane() % (kLanes / 2) == 0 && column(which) < op.value_size) {
      op.out[token][group_x() * op.value_size + column(which)] = out;
    }
  }
};

}  // namespace kernels

void run_prefill(const DeltaNet& op, const Context& context) {
  using kernels::DeltaPrefill;
  launch(context, DeltaPrefill{op, context.tokens},
         {op.alpha.width, ceil_div(op.value_size, DeltaPrefill::kColumns)});
}

}  // namespace arclight::gpu
