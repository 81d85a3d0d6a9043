// Choosing experts, and joining what they give.
#include "cpu/kernels/kernels.h"

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

float sigmoid_of(float logit) { return 1 / (1 + std::exp(-logit)); }

// An insertion sort that keeps only the best `used`. Most logits lose to the last of them at once.
void choose(const Route& op, const float* logits, int32_t* experts, float* weights) {
  const int used = op.out.used;
  for (int expert = 0; expert < op.out.expert_count; ++expert) {
    const float logit = logits[expert];
    const float score = rankable(op.bias ? sigmoid_of(logit) + op.bias[expert] : logit);
    if (expert >= used && score <= weights[used - 1]) continue;
    int rank = std::min(expert, used - 1);
    for (; rank > 0 && score > weights[rank - 1]; --rank) {
      weights[rank] = weights[rank - 1];
      experts[rank] = experts[rank - 1];
    }
    weights[rank] = score;
    experts[rank] = expert;
  }
}

void weigh(const Route& op, const float* logits, const int32_t* experts, float* weights) {
  const auto score = [&](int expert) {
    return op.by_sigmoid ? sigmoid_of(logits[expert])
                         : std::exp(logits[expert] - logits[experts[0]]);
  };
  float total = 1e-20f;  // sigmoids may all be 0
  for (int rank = 0; rank < op.out.used; ++rank) total += weights[rank] = score(experts[rank]);
  if (!op.normalise) {
    total = op.by_sigmoid ? 1 : 0;
    for (int i = 0; !op.by_sigmoid && i < op.out.expert_count; ++i) total += score(i);
  }
  for (int rank = 0; rank < op.out.used; ++rank) weights[rank] = weights[rank] / total * op.scale;
}

void sort_by_expert(const Routing& routing, int picks) {
  int32_t* ends = routing.starts;  // each turns into its start as its picks are placed
  std::fill_n(ends, routing.expert_count + 1, 0);
  for (int pick = 0; pick < picks; ++pick) ++ends[routing.topk_ids[pick]];
  for (int expert = 0; expert < routing.expert_count; ++expert) ends[expert + 1] += ends[expert];
  for (int pick = picks - 1; pick >= 0; --pick)
    routing.order[--ends[routing.topk_ids[pick]]] = pick;
}

}  // namespace

void run(const Route& op, const Context& context) {
  const Routing& out = op.out;
  context.for_rows(op.logits, [&](int token) {
    const int first = token * out.used;
    choose(op, op.logits[token], out.topk_ids + first, out.topk_weights + first);
    weigh(op, op.logits[token], out.topk_ids + first, out.topk_weights + first);
  });
  if (!context.cancel.is_set()) sort_by_expert(out, context.tokens * out.used);
}

void run(const MixExperts& op, const Context& context) {
  const int used = op.routing.used;
  context.for_rows(op.out, [&](int token) {
    const Real gate = op.shared_gate.data ? sigmoid(*op.shared_gate[token]) : Real(1.0f);
    for_lanes(op.out.width, [&](int i, int n) {
      Real sum = op.shared.data ? gate * load(op.shared[token] + i, n) : Real(0.0f);
      for (int pick = token * used; pick < (token + 1) * used; ++pick) {
        sum = mul_add(load(op.picks[pick] + i, n), op.routing.topk_weights[pick], sum);
      }
      emit(op.out[token] + i, sum * op.scale, n, op.accumulate);
    });
  });
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
