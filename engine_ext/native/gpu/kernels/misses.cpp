// The ops of miss_ops.h.
#include "gpu/kernels/common.h"

namespace arclight::gpu {
namespace kernels {

// One work-group, with a thread for each pick.
struct Assign {
  static constexpr int kThreads = AssignPicks::kMaxPicks;
  enum Way { kResident, kMirrored, kHostOnly };
  struct Local {
    int ways[kThreads];
    int linked[kThreads];  // the expert, if the pick takes the link, or else -1
    int leads[kThreads];   // whether it is the first such pick of its expert
    int posted;
  };
  AssignPicks op;
  int tokens;

  ARC_DEVICE bool takes_link(const Local& local, int pick) const {
    if (local.ways[pick] != kMirrored) return false;
    const int used = op.routing.used, first = pick / used * used;
    int absent = 0, earlier = 0;
    for (int other = first; other < first + used; ++other) {
      absent += local.ways[other] != kResident;
      earlier += other < pick && local.ways[other] == kMirrored;
    }
    return earlier < op.link_quotas[absent];
  }

  ARC_DEVICE void operator()(Local& local) const {
    const int pick = thread_index(), picks = tokens * op.routing.used;
    const bool is_pick = pick < picks;
    const int expert = is_pick ? op.routing.topk_ids[pick] : 0;
    const uint8_t* mirror = op.mirrored[expert];
    const int way = !is_pick || op.resident[expert] ? kResident : mirror ? kMirrored : kHostOnly;
    local.ways[pick] = way;
    if (pick == 0) local.posted = 0;
    barrier();

    const bool linked = takes_link(local, pick), posted = way != kResident && !linked;
    local.linked[pick] = linked ? expert : -1;
    if (posted) add_local(&local.posted, 1);
    if (is_pick) op.sources[pick] = nullptr;
    barrier();

    int leader = 0;
    while (linked && local.linked[leader] != expert) ++leader;
    local.leads[pick] = linked && leader == pick;
    barrier();

    int slot = 0;
    for (int other = 0; other < leader; ++other) slot += local.leads[other];
    if (local.leads[pick]) op.sources[slot] = mirror;
    if (is_pick) {
      op.log[pick] = expert;
      const int staged = expert | (op.routing.expert_count + slot) << Routing::kPlaceShift;
      op.routing.topk_ids[pick] = linked ? staged : posted ? -1 : expert;
      if (op.posted) op.posted[pick] = posted ? expert : -1;
    }
    if (local.posted == 0 || !op.posted) return;
    for (int token = 0; token < tokens; ++token) {
      const float scale = inverse_rms<kSubGroup>(op.norm, token);
      for (int i = 4 * pick; i < op.x.width; i += 4 * kThreads) {
        store(op.posted_x[token] + i, load(op.x[token] + i, op.x.width - i) * scale,
              op.x.width - i);
      }
    }
  }
};

// A thread has several loads in flight, because each takes a microsecond or more.
struct Fetch {
  static constexpr int kThreads = 256;
  static constexpr int kAtOnce = 8;
  static constexpr int kGroupVectors = kThreads * kAtOnce;
  using Local = NoLocal;
  FetchExperts op;

  ARC_DEVICE void operator()(Local&) const {
    const auto* from = reinterpret_cast<const Words*>(op.sources[group_y()]);
    if (!from) return;
    auto* to = reinterpret_cast<Words*>(op.slots[group_y()]);
    const int first = group_x() * kGroupVectors + thread_index();
    const int end = op.bytes / static_cast<int>(sizeof(Words));
    Words loaded[kAtOnce] = {};
    ARC_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      if (first + i * kThreads < end) loaded[i] = from[first + i * kThreads];
    }
    ARC_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      if (first + i * kThreads < end) to[first + i * kThreads] = loaded[i];
    }
  }
};

struct Take {
  static constexpr int kThreads = 256;
  using Local = NoLocal;
  TakePicks op;

  ARC_DEVICE void operator()(Local&) const {
    const int pick = group_y(), i = 4 * (group_x() * kThreads + thread_index());
    if (op.experts[pick] >= 0 || i >= op.out.width) return;
    store(op.out[pick] + i, load(op.results[pick] + i, op.out.width - i), op.out.width - i);
  }
};

}  // namespace kernels

using namespace kernels;

void run(const AssignPicks& op, const Context& context) {
  if (context.tokens * op.routing.used > AssignPicks::kMaxPicks) {
    throw std::invalid_argument("only decode's picks are assigned");
  }
  launch(context, Assign{op, context.tokens}, {1});
}

void run(const FetchExperts& op, const Context& context) {
  const int vectors = op.bytes / static_cast<int>(sizeof(Words));
  launch(context, Fetch{op}, {ceil_div(vectors, Fetch::kGroupVectors), context.tokens * op.used});
}

void run(const TakePicks& op, const Context& context) {
  const Grid grid{ceil_div(op.out.width, 4 * Take::kThreads), context.tokens * op.out.per_token};
  launch(context, Take{op}, grid);
}

}  // namespace arclight::gpu
