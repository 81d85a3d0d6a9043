// Mamba-2's scan, for both passes.
//
// Eight lanes hold some columns of a head's state, so a token's sums need shuffles and no barrier.
// The same eight lanes stage one step of each group: a token, or an entry of the log to replay.
#include "gpu/kernels/common.h"

namespace arclight::gpu {
namespace kernels {

// A lane has `Quads` of each of its columns.
template <int Quads>
struct Scan {
  static constexpr int kThreads = 128;
  static constexpr bool kFillsRegisters = true;
  static constexpr int kLanes = 8;
  static constexpr int kMaxKey = 4 * Quads * kLanes;
  static constexpr int kTeams = kThreads / kLanes;
  static constexpr int kOwn = 8 / Quads;          // columns of a team
  static constexpr int kColumns = kOwn * kTeams;  // of a work-group

  using State = Quad[kOwn][Quads];
  struct Step {
    Quad query[Quads][kLanes];
    Quad key[Quads][kLanes];
    float deltas[kColumns];
    float skipped[kColumns];
    float fade;
  };
  using Local = Step[kTeams];

  Mamba2 op;
  bool is_decode;

  ARC_DEVICE static int head() { return group_y(); }
  ARC_DEVICE static int lane() { return lane_index() % kLanes; }
  ARC_DEVICE static int team() { return (sub_group_index() * kSubGroup + lane_index()) / kLanes; }
  ARC_DEVICE static int first_row(int quad) { return 4 * (quad * kLanes + lane()); }
  ARC_DEVICE static int column(int within) { return group_z() * kColumns + within; }

  // Calls body(a value of the state, where it is stored).
  template <class Body>
  ARC_DEVICE void for_state(const Span& span, State& state, const Body& body) const {
    float* stored = in_slot(span, op.state) + head() * op.key_size * op.value_size;
    ARC_UNROLL
    for (int i = 0; i < 4 * kOwn * Quads; ++i) {
      const int own = i % kOwn, quad = i / kOwn / 4, within = i / kOwn % 4;
      const int row = first_row(quad) + within, at = column(kOwn * team() + own);
      if (row >= op.key_size || at >= op.value_size) continue;
      body(state[own][quad][within], stored[row * op.value_size + at]);
    }
  }

  ARC_DEVICE void operator()(Local& steps) const {
    const Span span = span_of(op.tokens, group_x());
    if (span.first_token != group_x()) return;
    State state = {};
    if (span.committed > 0) for_state(span, state, [](float& own, float stored) { own = stored; });
    // Decode stores the state between the replay and its own tokens, and prefill after both.
#pragma unroll 1
    for (int part = 0; part < 2; ++part) {
      const int begin = part ? span.start : span.committed;
      const int end = part ? span.start + span.length : span.start;
#pragma unroll 1
      for (int first = begin; first < end; first += kTeams) {
        if (first + team() < end) stage(span, first + team(), steps[team()]);
        barrier();
        const int count = least(kTeams, end - first), token = group_x() + first - span.start;
#pragma unroll(kRegisters / 64)
        for (int i = 0; i < count; ++i) advance(steps[i], part ? token + i : -1, state);
        barrier();
      }
      if (part == !is_decode) for_state(span, state, [](float own, float& to) { to = own; });
    }
  }

  ARC_DEVICE void stage(const Span& span, int index, Step& to) const {
    const bool replays = index < span.start, logs = is_decode && !replays;
    const int token = span.first_token + most(index - span.start, 0);
    const int key_at = op.key_column(head());
    float* entry = op.logged(span, index, head());
    float* deltas = entry + op.key_size;
    const float* key = replays ? entry : op.keys[token] + key_at;
#pragma unroll(kRegisters / 32)
    for (int quad = 0; quad < Quads; ++quad) {
      const int row = first_row(quad), count = op.key_size - row;
      const Quad own = load(key + row, count);
      to.key[quad][lane()] = own;
      to.query[quad][lane()] = load(op.queries[token] + key_at + row, count);
      if (logs && group_z() == 0) store(entry + row, own, count);
    }

    const float dt = op.dt[token][head()] + op.dt_bias[head()];
    const float step = dt > 20 ? dt : log_one_plus(exponential(dt));
#pragma unroll(kRegisters / 32)
    for (int i = 0; i < kColumns / kLanes; ++i) {
      const int within = i * kLanes + lane(), at = least(column(within), op.value_size - 1);
      const float value = op.values[token][head() * op.value_size + at];
      const float delta = replays ? deltas[at] : step * value;
      to.deltas[within] = delta;
      to.skipped[within] = op.skip[head()] * value;
      if (logs && at == column(within)) deltas[at] = delta;
    }
    if (lane() > 0) return;
    to.fade = replays ? deltas[op.value_size] : exponential(op.decay[head()] * step);
    if (logs && group_z() == 0) deltas[op.value_size] = to.fade;
  }

  // A replayed step has no token, which is then negative.
  ARC_DEVICE void advance(const Step& step, int token, State& state) const {
    float sums[kOwn] = {};
    ARC_UNROLL
    for (int quad = 0; quad < Quads; ++quad) {
      const Quad key = step.key[quad][lane()], query = step.query[quad][lane()];
      ARC_UNROLL
      for (int own = 0; own < kOwn; ++own) {
        Quad& part = state[own][quad];
        part = mul_add(key, step.deltas[kOwn * team() + own], part * step.fade);
        sums[own] = dot(part, query, sums[own]);
      }
    }
    ARC_UNROLL
    for (int own = 0; own < kOwn; ++own) {
      const int within = kOwn * team() + own;
      const float out = sum_lanes<kLanes>(sums[own]) + step.skipped[within];
      if (lane() > 0 || token < 0 || column(within) >= op.value_size) continue;
      op.out[token][head() * op.value_size + column(within)] = out;
    }
  }
};

}  // namespace kernels

void run(const Mamba2& op, const Context& context) {
  const auto scan = [&]<class Kernel>(const Kernel& kernel) {
    if (op.key_size > Kernel::kMaxKey) throw std::invalid_argument("a state is too large");
    const int spans = context.is_decode() ? context.tokens : 1;
    launch(context, kernel, {spans, op.dt.width, ceil_div(op.value_size, Kernel::kColumns)});
  };
  using kernels::Scan;
  op.key_size <= Scan<4>::kMaxKey ? scan(Scan<4>{op, context.is_decode()})
                                  : scan(Scan<8>{op, context.is_decode()});
}

}  // namespace arclight::gpu
