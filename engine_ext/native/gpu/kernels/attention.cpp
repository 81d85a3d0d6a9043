// Attention, dense or over chosen strides: which kernel runs, and how the splits are joined.
#include "gpu/kernels/decode_attention.h"
#include "gpu/kernels/flash_attention.h"

namespace arclight::gpu {
namespace kernels {

// The values of a head are summed so many at a time.
constexpr int kStretch = 256;

// Whoever keeps entries in f32 wants their precision, which the tile lacks. A sub-group takes one
// query head of one token, and its lanes lie along the head.
struct ExactAttention {
  static constexpr int kThreads = kSubGroup;
  static constexpr int kRows = 1;
  static constexpr int kKeys = 4;
  static constexpr int kQuads = kStretch / 4 / kSubGroup;
  using Local = NoLocal;
  AttentionWork work;

  ARC_DEVICE static Quad read(const void* row, int column, int size) {
    return load<true>(static_cast<const float*>(row) + column, size - column);
  }

  ARC_DEVICE void operator()(Local&) const {
    const int token = work.last_block - group_x();
    const Attended attended = work.attended(token);
    const int length = work.split_length(attended);
    for (int split = group_z(); split * length < attended.count; split += work.split_groups) {
      const int begin = split * length, end = least(begin + length, attended.count);
#pragma unroll 1
      for (int first = 0; first < work.op.value_size; first += kStretch) {
        attend(token, attended, split, begin, end, first + 4 * lane_index());
      }
    }
  }

  ARC_DEVICE void attend(int token, const Attended& attended, int split, int begin, int end,
                         int own) const {
    const Attention& op = work.op;
    const int head = group_y(), key_head = head / work.sharing, size = op.value_size;
    const auto column = [&](int quad) { return own + 4 * quad * kSubGroup; };
    Quad sums[kQuads] = {};
    float peak = kNoPeak, total = 0;
#pragma unroll 1
    for (int first = begin; first < end; first += kKeys) {
      int locations[kKeys];
      float scores[kKeys] = {}, raised = peak;
      unrolled<kKeys>([&](int k) ARC_INLINED {
        locations[k] = op.keys.locate(attended.table, attended[least(first + k, end - 1)]);
      });
#pragma unroll 1
      for (int at = 4 * lane_index(); at < op.keys.head_size; at += 4 * kSubGroup) {
        const Quad query = read(op.queries[token] + head * op.keys.head_size, at, kMaxHead);
        unrolled<kKeys>([&](int k) ARC_INLINED {
          scores[k] = dot(query, read(op.keys.at(key_head, locations[k]), at, kMaxHead), scores[k]);
        });
      }
      unrolled<kKeys>([&](int k) ARC_INLINED {
        const float score = sum_lanes(scores[k]) * op.scale;
        scores[k] = first + k < end ? score : -kInfinity;
        raised = larger(raised, scores[k]);
      });
      const float fade = exponential(peak - raised);
      peak = raised, total *= fade;
      unrolled<kQuads>([&](int q) ARC_INLINED { sums[q] = sums[q] * fade; });
      unrolled<kKeys>([&](int k) ARC_INLINED {
        const float weight = exponential(scores[k] - peak);
        total += weight;
        unrolled<kQuads>([&](int q) ARC_INLINED {
          sums[q] =
              mul_add(read(op.values.at(key_head, locations[k]), column(q), size), weight, sums[q]);
        });
      });
    }
    const AttentionWork::Result to = work.finish(token, head, split, peak, total, own == 0);
    unrolled<kQuads>([&](int q) ARC_INLINED {
      store<true>(to.out + column(q), sums[q] * to.scale, size - column(q));
    });
  }
};

// A work-group takes a stretch of one query head of one token. Its teams take turns with the
// splits.
struct JoinSplits {
  static constexpr int kTeams = 4;
  static constexpr int kQuads = kStretch / 4;
  static constexpr int kThreads = kTeams * kQuads;
  static_assert(kThreads >= AttentionWork::kMaxSplits);
  struct Local {
    Pair softmaxes[AttentionWork::kMaxSplits];
    Quad sums[kThreads];
  };
  AttentionWork work;
  Activate gate;
  Quantize rounding;

  ARC_DEVICE void operator()(Local& local) const {
    const int token = group_x(), head = group_y(), size = work.op.value_size;
    const int team = thread_index() / kQuads,
              own = group_z() * kStretch + 4 * (thread_index() % kQuads);
    const int at = least(own, size - 4), column = head * size + at;
    const int count = team == 0 && own < size ? 4 : 0;
    const Quad gates = load(gate.x[token] + column, gate.out.data ? count : 0);
    const Attended attended = work.attended(token - token % work.block_tokens);
    const int splits = ceil_div(attended.count, work.split_length(attended));
    const auto sum_of = [&](int split) ARC_INLINED {
      return load<true>(work.partial(token, head, split) + at, split < splits ? 4 : 0);
    };
    const Quad first = sum_of(team);
    if (const int split = thread_index(); split < splits) {
      local.softmaxes[split] = *reinterpret_cast<Pair*>(work.partial(token, head, split) + size);
    }
    barrier();

    float peak = kNoPeak, total = 0;
#pragma unroll 1
    for (int split = lane_index(); split < splits; split += kSubGroup) {
      peak = larger(peak, local.softmaxes[split].first);
    }
    peak = largest_lane(peak);
    const auto fade = [&](int split) { return exponential(local.softmaxes[split].first - peak); };
#pragma unroll 1
    for (int split = lane_index(); split < splits; split += kSubGroup) {
      total = mul_add(local.softmaxes[split].second, fade(split), total);
    }
    total = sum_lanes(total) + work.sink(head, peak);
    Quad sum = first * (team < splits ? fade(team) : 0);
#pragma unroll 8
    for (int split = team + kTeams; split < splits; split += kTeams) {
      sum = mul_add(sum_of(split), fade(split), sum);
    }
    local.sums[thread_index()] = sum;
    barrier();
    if (team > 0) return;

    ARC_UNROLL
    for (int i = 1; i < kTeams; ++i) sum = sum + local.sums[i * kQuads + thread_index()];
    sum = sum * (1 / total);
    store(work.op.out[token] + column, sum, count);
    if (gate.out.data) {
      sum = activate(gate, gates, sum);
      store(gate.out[token] + column, sum, count);
    }
    if (rounding.out) quantize(rounding, token, column, sum, count > 0);
  }
};

}  // namespace kernels

namespace {

using namespace kernels;

// For each core in one launch, so that none nears a driver's 2 s limit, even on the twin.
constexpr int64_t kMaxAttentionMultiplyAdds = int64_t{1} << 32;

int max_attended(const Attention& op) {
  const Selection& selection = op.selection;
  const int limit = selection.ids ? (selection.top_k + 1) * selection.stride : op.window;
  return limit > 0 ? std::min(op.keys.max_entries, limit) : op.keys.max_entries;
}

// Decode splits the entries in the same way for any number of tokens, and on a card of any size.
// A prompt does so only if it has too few work-groups to fill the device, as a short one deep in a
// conversation has.
void split(AttentionWork& work, int blocks, int chunks, const Context& context) {
  constexpr int kDecodeGroups = 264;  // two for each core of a large card
  const int cores = context.resources.cores, groups = blocks * chunks;
  const int wanted = context.is_decode() ? ceil_div(kDecodeGroups, chunks) : cores / groups;
  if (!context.is_decode()) work.min_split = 256;
  work.splits = std::clamp(std::min(wanted, ceil_div(max_attended(work.op), work.min_split)), 1,
                           AttentionWork::kMaxSplits);
  // A short sequence leaves most of the splits empty, and a batch has work-groups enough.
  work.split_groups = std::min(work.splits, ceil_div(8 * cores, groups));
  if (!context.is_decode() && work.splits == 1) return;
  work.partials = context.workspace<float>(size_t{1} * work.tokens * work.heads * work.splits *
                                           work.partial_floats());
}

template <class Kernel>
void attend(AttentionWork& work, bool lone, const Context& context,
            size_t local_bytes = sizeof(typename Kernel::Local)) {
  const Attention& op = work.op;
  work.block_heads = std::min(work.sharing, Kernel::kRows);
  work.block_tokens = lone ? 1 : Kernel::kRows / work.block_heads;
  const int blocks = ceil_div(work.tokens, work.block_tokens);
  const int chunks = op.keys.heads * ceil_div(work.sharing, work.block_heads);
  split(work, blocks, chunks, context);

  const int64_t block_work = int64_t{2} * max_attended(op) * op.queries.width * work.block_tokens;
  const int64_t most_work = kMaxAttentionMultiplyAdds * context.resources.cores *
                            (context.resources.has_matrix_units ? 8 : 1);
  const auto at_once =
      static_cast<int>(std::clamp<int64_t>(most_work / block_work, kMaxDecodeTokens, 1 << 16));
  for (int first = 0; first < blocks; first += at_once) {
    work.last_block = std::min(first + at_once, blocks) - 1;
    Kernel kernel;
    kernel.work = work;
    launch(context, kernel, {work.last_block + 1 - first, chunks, work.split_groups},
           Kernel::kThreads, local_bytes);
  }
}

template <class Tile, int Head = KVCache::kSpan>
void attend_in_blocks(AttentionWork& work, const Context& context) {
  if constexpr (Head < kMaxHead) {
    constexpr int kNext = std::min(2 * Head, kMaxHead);
    if (work.op.keys.head_size > Head) return attend_in_blocks<Tile, kNext>(work, context);
  }
  attend<FlashAttention<Tile, Head>>(work, false, context);
}

template <class Kernel>
void attend_alone(AttentionWork& work, const Context& context) {
  work.min_split = std::max(Kernel::step_entries(work.op), 32);
  attend<Kernel>(work, true, context, Kernel::local_bytes(work.op));
}

template <class Tile>
void attend_on_tiles(AttentionWork& work, const Context& context) {
  // Tokens with selections of their own have no entries in common.
  if (!context.is_decode() && !work.op.selection.ids) return attend_in_blocks<Tile>(work, context);
  work.op.keys.is_int8() ? attend_alone<DecodeAttention<Tile, true>>(work, context)
                         : attend_alone<DecodeAttention<Tile, false>>(work, context);
}

}  // namespace

void run(const GatedAttention& fused, const Context& context) {
  const Attention& op = fused.attention;
  if (!has_whole_quads(op.queries) || !has_whole_quads(op.out)) {
    throw std::invalid_argument("the rows of an attention are not aligned");
  }
  const int heads = op.queries.width / op.keys.head_size;
  AttentionWork work{op, heads, heads / op.keys.heads, context.tokens};
  if (op.keys.type == KVType::kF32) {
    attend<ExactAttention>(work, true, context);
  } else {
    with_tile(context.resources, [&]<class Tile>(Tile) { attend_on_tiles<Tile>(work, context); });
  }
  if (work.partials) {
    return launch(context, JoinSplits{work, fused.gate, fused.quantize},
                  {context.tokens, heads, ceil_div(op.value_size, kStretch)});
  }
  if (fused.gate.out.data) return run(fused.gate, fused.quantize, context);
  if (fused.quantize.out) run(fused.quantize, context);
}

}  // namespace arclight::gpu
