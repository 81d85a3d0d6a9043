// The ops that choose the best few of many: strides of keys, logits and experts.
#include "gpu/kernels/keys.h"

namespace arclight::gpu {
namespace kernels {

// A work-group's choice of the largest of many 32-bit ranks. It finds the last one that it needs
// digit by digit, from histograms, and so reads the ranks a fixed number of times.
struct Chooser {
  static constexpr int kThreads = 512;
  static constexpr int kDigitBits = 11;
  static constexpr int kOwnBins = (1 << kDigitBits) / kThreads;

  int bins[1 << kDigitBits];
  int sums[kThreads / kSubGroup];
  int found_digit;
  int found_wanted;

  // The sum over the threads before this one.
  ARC_DEVICE int sum_before(int value) {
    int sum = value;
    ARC_UNROLL
    for (int distance = 1; distance < kSubGroup; distance *= 2) {
      const int earlier = shuffle_up(sum, distance);
      if (lane_index() >= distance) sum += earlier;
    }
    barrier();
    if (lane_index() == kSubGroup - 1) sums[sub_group_index()] = sum;
    barrier();
    for (int i = 0; i < sub_group_index(); ++i) sum += sums[i];
    return sum - value;
  }

  // Each sub-group has a stretch of the ranks. All its lanes call visit(i, rank, is_real) together.
  template <class Rank, class Visit>
  ARC_DEVICE static void go_through(int count, const Rank& rank_of, const Visit& visit) {
    constexpr int kAtOnce = 8;  // loads in flight
    const int share = ceil_div(count, kThreads) * kSubGroup;
    const int begin = sub_group_index() * share, end = least(begin + share, count);
#pragma unroll 1
    for (int first = begin; first < end; first += kAtOnce * kSubGroup) {
      const auto index = [&](int k) { return first + k * kSubGroup + lane_index(); };
      uint32_t ranks[kAtOnce];
      ARC_UNROLL
      for (int k = 0; k < kAtOnce; ++k) ranks[k] = rank_of(least(index(k), end - 1));
      ARC_UNROLL
      for (int k = 0; k < kAtOnce; ++k) visit(index(k), ranks[k], index(k) < end);
    }
  }

  // Calls take(slot, i) for the `wanted` best of `count` ranks. Of equal ones the first win, and
  // the slots ascend with i.
  template <class Rank, class Take>
  ARC_DEVICE void choose(int count, int wanted, const Rank& rank_of, const Take& take) {
    uint32_t cut = 0, known = 0;
    int ties = wanted;  // how many of the ranks that match the cut so far are to be taken
    for (int shift = 2 * kDigitBits; shift >= 0; shift -= kDigitBits) {
      constexpr uint32_t kMask = (1 << kDigitBits) - 1;
      const int highest = kMask - thread_index() * kOwnBins;
      for (int i = 0; i < kOwnBins; ++i) bins[highest - i] = 0;
      barrier();
      go_through(count, rank_of, [&](int, uint32_t rank, bool is_real) {
        if (is_real && (rank & known) == cut) add_local(bins + (rank >> shift & kMask), 1);
      });
      barrier();
      int own = 0;
      for (int i = 0; i < kOwnBins; ++i) own += bins[highest - i];
      int left = ties - sum_before(own);
      for (int i = 0; i < kOwnBins; left -= bins[highest - i++]) {
        if (left > 0 && left <= bins[highest - i]) found_digit = highest - i, found_wanted = left;
      }
      barrier();
      cut |= static_cast<uint32_t>(found_digit) << shift;
      known |= kMask << shift;
      ties = found_wanted;
    }

    int above = 0, level = 0;
    go_through(count, rank_of, [&](int, uint32_t rank, bool is_real) {
      above += is_real && rank > cut, level += is_real && rank == cut;
    });
    above = of_first_lane(sum_before(above));
    level = of_first_lane(sum_before(level));
    const uint32_t earlier_lanes = (1u << lane_index()) - 1;
    go_through(count, rank_of, [&](int i, uint32_t rank, bool is_real) {
      const uint32_t aboves = vote(is_real && rank > cut), levels = vote(is_real && rank == cut);
      if ((aboves | levels) == 0) return;
      const int tied = level + count_bits(levels & earlier_lanes);
      if (is_real && (rank > cut || (rank == cut && tied < ties))) {
        take(above + count_bits(aboves & earlier_lanes) + least(tied, ties), i);
      }
      above += count_bits(aboves), level += count_bits(levels);
    });
  }

  ARC_DEVICE static int of_first_lane(int value) {
    return sum_of_all(lane_index() == 0 ? value : 0);
  }
};

// The scores of some tokens' strides, a row for each token.
struct StrideScores {
  SelectKeys op;
  float* data;
  int first_token;
  int rows;

  ARC_DEVICE int count(int row) const {
    return (op.tokens[first_token + row].index + 1) / op.out.stride;
  }
  ARC_DEVICE float* operator[](int row) const {
    return data + static_cast<size_t>(row) * op.keys.max_entries;
  }
};

// A work-group reads a key once for `Tokens` tokens, which must be of one sequence. Deep in a
// prompt, reading is most of the cost.
template <int Tokens, class Stored>
struct ScoreStrides {
  static constexpr int kThreads = kKeyThreads;
  static constexpr bool kFillsRegisters = Tokens > 1;
  static constexpr int kHeads = 4;
  using Local = Quad[Tokens * kHeads * kMaxHeadQuads];
  StrideScores scores;
  int groups;  // that share the same tokens' strides

  ARC_DEVICE void operator()(Local& queries) const {
    const SelectKeys& op = scores.op;
    const int first_row = group_x() * Tokens, rows = least(Tokens, scores.rows - first_row);
    const int count = scores.count(first_row + rows - 1), quads = op.keys.head_size / 4;
    if (count <= op.out.top_k || group_y() * kTileKeys >= count) return;
    const int heads = op.queries.width / op.keys.head_size;
    const int32_t* table = op.keys.table_of(op.tokens[scores.first_token + first_row]);
    for (int head = 0; head < heads; head += kHeads) {
      barrier();
      for (int t = 0; t < Tokens; ++t) {
        const float* own = op.queries[scores.first_token + first_row + least(t, rows - 1)];
        stage_queries(own + 4 * head * quads, heads - head, kHeads, quads,
                      queries + t * kHeads * quads);
      }
      barrier();
      for (int first = group_y() * kTileKeys; first < count; first += groups * kTileKeys) {
        int locations[4];
        ARC_UNROLL
        for (int k = 0; k < 4; ++k) {
          locations[k] = op.keys.locate(table, least(first + first_own_key() + k, count - 1));
        }
        float matches[Tokens * kHeads];
        score_keys<Tokens * kHeads, Stored>(op.keys, locations, queries, quads, matches);
        const int stride = first + thread_index() / 2;
        if (thread_index() % 2 != 0 || stride >= count) continue;
        ARC_UNROLL
        for (int t = 0; t < Tokens; ++t) {
          if (t >= rows) continue;
          float* score = scores[first_row + t] + stride;
          float sum = head > 0 ? *score : 0;
          ARC_UNROLL
          for (int h = 0; h < kHeads; ++h) sum += larger(matches[t * kHeads + h], 0);
          *score = sum;
        }
      }
    }
  }
};

struct ChooseStrides {
  static constexpr int kThreads = Chooser::kThreads;
  using Local = Chooser;
  StrideScores scores;

  ARC_DEVICE void operator()(Local& chooser) const {
    const Selection& out = scores.op.out;
    const int count = scores.count(group_x());
    int32_t* ids = out.ids + static_cast<size_t>(scores.first_token + group_x()) * out.top_k;
    if (count <= out.top_k) {
      for (int i = thread_index(); i < count; i += kThreads) ids[i] = i;
      return;
    }
    // No score is negative, so the sign can give way to a bit that spreads the first histogram.
    const float* row = scores[group_x()];
    chooser.choose(
        count, out.top_k, [&](int i) { return as_bits(load_fixed(row + i)) << 1; },
        [&](int slot, int i) { ids[slot] = i; });
  }
};

// Keeps the best of each stretch of a row. A second launch keeps the best of those.
struct ChooseLogits {
  static constexpr int kThreads = Chooser::kThreads;
  using Local = Chooser;
  TopLogits op;
  const int32_t* earlier_ids;  // optional: what the columns stand for, in rows like the logits'
  int stretches;

  ARC_DEVICE void operator()(Local& chooser) const {
    const int token = group_x(), stretch = group_y(), length = op.logits.width / stretches;
    const int first = stretch * length;
    const int count = stretch + 1 < stretches ? length : op.logits.width - first;
    const float* logits = op.logits[token] + first;
    const int out = (token * stretches + stretch) * op.count;
    const auto rank_of = [&](int i) {
      const float logit = load_fixed(logits + i);
      return logit == logit ? ordered(logit) : ~0u;
    };
    chooser.choose(count, op.count, rank_of, [&](int slot, int i) {
      op.ids[out + slot] = earlier_ids ? earlier_ids[token * op.logits.stride + i] : first + i;
      op.values[out + slot] = logits[i];
    });
  }
};

// A work-group takes one token. The `used` best of the sub-groups' own bests set a bar that few
// experts pass, and those are ranked by counting.
struct ChooseExperts {
  static constexpr int kThreads = 512;
  static constexpr int kSubGroups = kThreads / kSubGroup;
  static constexpr int kMaxUsed = 32;
  struct Local {
    alignas(16) uint32_t bests[kSubGroups];
    int passed;
    float logits[kMaxUsed];
    uint64_t candidates[1];  // no two are equal
  };
  Route op;

  // Never 0.
  ARC_DEVICE uint32_t key_of(const float* logits, int expert) const {
    float rank = load_fixed(logits + expert);
    if (op.bias) rank = sigmoid(rank) + load_fixed(op.bias + expert);
    return ordered(rank == rank ? rank : -kInfinity);
  }

  // The largest that `used` of the bests reach. It is 0 if there are too few.
  ARC_DEVICE uint32_t find_bar(const Local& local) const {
    uint32_t bar = 0;
    ARC_UNROLL
    for (int first = 0; first < kSubGroups; first += kSubGroup) {
      const uint32_t own = local.bests[(first + lane_index()) % kSubGroups];
      int reaching = 0;
      ARC_UNROLL
      for (const uint32_t best : local.bests) reaching += best >= own;
      if (reaching >= op.out.used) bar = most(bar, own);
    }
    return largest_of_all(bar);
  }

  ARC_DEVICE void operator()(Local& local) const {
    const int token = group_x(), thread = thread_index(), used = op.out.used;
    const float* logits = op.logits[token];
    uint32_t best = 0;
#pragma unroll 1
    for (int i = thread; i < op.out.expert_count; i += kThreads) {
      best = most(best, key_of(logits, i));
    }
    best = largest_of_all(best);
    if (lane_index() == 0) local.bests[sub_group_index()] = best;
    if (thread == 0) local.passed = 0;
    barrier();
    const uint32_t bar = find_bar(local);
#pragma unroll 1
    for (int i = thread; i < op.out.expert_count; i += kThreads) {
      const uint64_t key = key_of(logits, i);
      if (key >= bar)
        local.candidates[add_local(&local.passed, 1)] = key << 32 | ~static_cast<uint32_t>(i);
    }
    barrier();
    // A sub-group ranks a candidate.
#pragma unroll 1
    for (int i = sub_group_index(); i < local.passed; i += kSubGroups) {
      const uint64_t key = local.candidates[i];
      int better = 0;
#pragma unroll 1
      for (int j = lane_index(); j < local.passed; j += kSubGroup)
        better += local.candidates[j] > key;
      const int rank = sum_of_all(better);
      if (rank >= used || lane_index() > 0) continue;
      const auto expert = static_cast<int32_t>(~static_cast<uint32_t>(key));
      op.out.topk_ids[token * used + rank] = expert;
      local.logits[rank] = load_fixed(logits + expert);
    }
    barrier();
    if (sub_group_index() == 0) weigh(local, logits, op.out.topk_weights + token * used);
  }

  ARC_DEVICE void weigh(const Local& local, const float* logits, float* weights) const {
    const auto score = [&](float logit) {
      return op.by_sigmoid ? sigmoid(logit) : exponential(logit - local.logits[0]);
    };
    float own[kMaxUsed / kSubGroup], total = 0;
    ARC_UNROLL
    for (int i = 0; i < kMaxUsed / kSubGroup; ++i) {
      const int rank = i * kSubGroup + lane_index();
      total += own[i] = rank < op.out.used ? score(local.logits[rank]) : 0;
    }
    if (!op.normalise) {
      total = op.by_sigmoid ? 1.0f / kSubGroup : 0;
#pragma unroll 1
      for (int i = lane_index(); !op.by_sigmoid && i < op.out.expert_count; i += kSubGroup) {
        total += score(load_fixed(logits + i));
      }
    }
    const float scale = op.scale * reciprocal(sum_lanes(total) + 1e-20f);  // sigmoids may all be 0
    ARC_UNROLL
    for (int i = 0; i < kMaxUsed / kSubGroup; ++i) {
      const int rank = i * kSubGroup + lane_index();
      if (rank < op.out.used) weights[rank] = own[i] * scale;
    }
  }
};

// A work-group finds where one expert's picks begin, and lists them there in any order.
struct SortPicks {
  static constexpr int kThreads = 256;
  using Local = int;
  Routing routing;
  int picks;

  ARC_DEVICE void operator()(Local& next) const {
    const int expert = group_x();
    if (thread_index() == 0) next = 0;
    barrier();
    int before = 0;
#pragma unroll 8
    for (int pick = thread_index(); pick < picks; pick += kThreads) {
      before += load_fixed(routing.topk_ids + pick) < expert;
    }
    before = sum_lanes(before);
    if (lane_index() == 0) add_local(&next, before);
    barrier();
    if (thread_index() == 0) routing.starts[expert] = next;
    barrier();
#pragma unroll 8
    for (int pick = thread_index(); pick < picks; pick += kThreads) {
      if (load_fixed(routing.topk_ids + pick) == expert) routing.order[add_local(&next, 1)] = pick;
    }
  }
};

}  // namespace kernels

namespace {

using namespace kernels;

template <int Tokens, class Stored>
void score_strides(const StrideScores& scores, const Context& context) {
  const int sets = ceil_div(scores.rows, Tokens),
            tiles = ceil_div(scores.op.keys.max_entries, kTileKeys);
  const int groups = std::min(tiles, ceil_div(8 * context.resources.cores, sets));
  launch(context, ScoreStrides<Tokens, Stored>{scores, groups}, {sets, groups});
}

}  // namespace

void run(const SelectKeys& op, const Context& context) {
  constexpr int kMaxScores = 1 << 24, kPrefillTokens = kRegisters / 32;
  const int at_once =
      std::min(context.tokens, std::max(kMaxScores / op.keys.max_entries, kMaxDecodeTokens));
  float* data = context.workspace<float>(static_cast<size_t>(at_once) * op.keys.max_entries);
  for (int first = 0; first < context.tokens; first += at_once) {
    const StrideScores scores{op, data, first, std::min(at_once, context.tokens - first)};
    if (op.keys.type == KVType::kF32) {
      score_strides<1, Quad>(scores, context);
    } else if (context.is_decode()) {
      score_strides<1, Halves>(scores, context);
    } else {
      score_strides<kPrefillTokens, Halves>(scores, context);
    }
    launch(context, ChooseStrides{scores}, {scores.rows});
  }
}

void run(const TopLogits& op, const Context& context) {
  constexpr int kStretch = 8 * TopLogits::kMax;
  const int stretches = op.logits.width / kStretch;
  if (stretches < 2) return launch(context, ChooseLogits{op, nullptr, 1}, {context.tokens});
  const int kept = stretches * op.count, all_kept = context.tokens * kept;
  float* values = context.workspace<float>(2 * all_kept);
  auto* ids = reinterpret_cast<int32_t*>(values + all_kept);
  launch(context, ChooseLogits{{op.logits, op.count, ids, values}, nullptr, stretches},
         {context.tokens, stretches});
  launch(context, ChooseLogits{{{values, kept, kept, 1}, op.count, op.ids, op.values}, ids, 1},
         {context.tokens});
}

void run(const Route& op, const Context& context) {
  const Routing& out = op.out;
  launch(context, ChooseExperts{op}, {context.tokens}, ChooseExperts::kThreads,
         sizeof(ChooseExperts::Local) + out.expert_count * sizeof(uint64_t));
  if (context.is_decode()) return;
  launch(context, SortPicks{out, context.tokens * out.used}, {out.expert_count + 1});
}

}  // namespace arclight::gpu
