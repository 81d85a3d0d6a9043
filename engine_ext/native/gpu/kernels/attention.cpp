// Attention, dense or over chosen strides. A work-group takes one token and some of the query heads
// that share a key head, and goes through the entries a tile at a time with a running softmax. In
// decode the entries are also split among work-groups, and a second kernel joins what they found.
#include "gpu/kernels/keys.h"

namespace arclight::gpu {
namespace kernels {

constexpr int kMaxSplits = 64;
constexpr int kShortSplits = 8;  // until there are so many, a split may be shorter than a tile
constexpr int kMinKeys = 8;

// It depends on the token alone, so that its sums do not depend on its company.
ARC_DEVICE int split_length(int keys) {
  if (keys <= kShortSplits * kTileKeys) return round_up(ceil_div(keys, kShortSplits), kMinKeys);
  return round_up(ceil_div(keys, kMaxSplits), kTileKeys);
}

// For each token, query head and split: the weighted sum of values, and then {peak, total}.
struct Partials {
  Quad* data;
  int heads;
  int splits;
  int quads;
  int groups;  // that take turns with a head's splits

  ARC_INLINE Quad* at(int token, int head, int split) const {
    return data + ((token * heads + head) * splits + split) * (quads + 1);
  }
};

template <int Heads, class Stored>
struct Attend {
  static constexpr int kThreads = kKeyThreads;
  static constexpr int kResidentGroups = 3;
  struct Local {
    Quad queries[std::max(Heads * kMaxHeadQuads, 4 * kThreads)];  // later, the threads' sums
    Quad weights[kTileKeys][Heads / 4];
    Quad fades[Heads / 4];
    float peaks[Heads];
    float totals[Heads];
    int locations[kTileKeys];
  };

  Attention op;
  Partials partials;  // without data, one work-group takes all the entries and writes the output
  int first_token;

  // Eight threads keep each head's softmax.
  struct Softmax {
    float peak = -kInfinity;
    float total = 0;

    // Turns a tile's scores into weights, and says by how much the earlier sums fade.
    ARC_DEVICE void advance(Local& local) {
      const int head = thread_index() / 8, part = thread_index() % 8;
      const bool is_real = head < Heads;
      const auto weight = [&](int i) -> float& {
        return local.weights[8 * i + part][head / 4][head % 4];
      };
      float scores[kTileKeys / 8], raised = peak, sum = 0;
      ARC_UNROLL
      for (int i = 0; i < kTileKeys / 8; ++i) {
        scores[i] = is_real ? weight(i) : 0;
        raised = larger(raised, scores[i]);
      }
      raised = largest_lane<8>(raised);
      ARC_UNROLL
      for (int i = 0; i < kTileKeys / 8; ++i) {
        scores[i] = exponential(scores[i] - raised);
        sum += scores[i];
        if (is_real) weight(i) = scores[i];
      }
      const float fade = exponential(peak - raised);
      total = mul_add(total, fade, sum_lanes<8>(sum));
      peak = raised;
      if (!is_real || part > 0) return;
      local.fades[head / 4][head % 4] = fade;
      local.peaks[head] = peak;
      local.totals[head] = total;
    }
  };

  ARC_DEVICE void operator()(Local& local) const {
    const int token = first_token + group_x(), quads = op.keys.head_size / 4;
    const int sharing = partials.heads / op.keys.heads, chunks = ceil_div(sharing, Heads);
    const int key_head = group_y() / chunks, skipped = group_y() % chunks * Heads;
    const int first_head = key_head * sharing + skipped, heads = least(Heads, sharing - skipped);

    const CachedHead<Stored> keys(op.keys, key_head), values(op.values, key_head);
    const Attended attended(op, token);
    const int length = partials.data ? split_length(attended.count) : attended.count;

#pragma unroll 1
    for (int split = group_z(); split * length < attended.count; split += partials.groups) {
      const int begin = split * length, end = least(begin + length, attended.count);
      Softmax softmax;
      Quad sums[Heads] = {};
#pragma unroll 1
      for (int first = begin; first < end; first += kTileKeys) {
        const int count = least(kTileKeys, end - first);
        int own[4];
        ARC_UNROLL
        for (int k = 0; k < 4; ++k) {
          const int entry = attended[first + least(first_own_key() + k, count - 1)];
          own[k] = op.keys.locate(attended.table, entry);
          if (partials.data) ask_for(keys[own[k]], values[own[k]], quads);
        }
        if (first == begin) {  // while the entries are on their way
          const float* queries = op.queries[token] + 4 * first_head * quads;
          stage_queries(queries, heads, Heads, quads, local.queries);
          if (std::is_same_v<Stored, Bytes>) rotate_queries(op.keys, heads * quads, local.queries);
        }
        barrier();
        score(keys, own, quads, count, local);
        barrier();
        softmax.advance(local);
        barrier();
        add_values(values, quads, count, local, sums);
      }
      write(sums, token, first_head, heads, quads, split, local);
      barrier();
    }
  }

  // In decode the entries come from far away, so each of the eight threads asks for a part early.
  ARC_DEVICE static void ask_for(const Stored* key, const Stored* value, int quads) {
    const int at = thread_index() % 8 * quads / 8;
    prefetch_line(key + at);
    prefetch_line(value + at);
  }

  ARC_DEVICE void score(const CachedHead<Stored>& keys, const int (&own)[4], int quads, int count,
                        Local& local) const {
    float scores[Heads];
    score_keys(keys, own, local.queries, quads, scores);
    if (thread_index() % 2 != 0) return;
    const int key = thread_index() / 2;
    ARC_UNROLL
    for (int h = 0; h < Heads; h += 4) {
      local.weights[key][h / 4] =
          make_quad([&](int i) { return key < count ? scores[h + i] * op.scale : -kInfinity; });
    }
    ARC_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (key % 4 == k) local.locations[key] = own[k];
    }
  }

  // Threads lie along a head. Where that leaves some over, they take turns with the keys.
  ARC_DEVICE static void add_values(const CachedHead<Stored>& values, int quads, int count,
                                    const Local& local, Quad (&sums)[Heads]) {
    const int turns = kThreads / quads, turn = thread_index() / quads, at = thread_index() % quads;
    if (turn >= turns) return;
    ARC_UNROLL
    for (int h = 0; h < Heads; ++h) sums[h] = sums[h] * local.fades[h / 4][h % 4];
    constexpr int kUnroll = kRegisters / 16;
#pragma unroll kUnroll
    for (int key = turn; key < count; key += turns) {
      const Quad value = values.read(local.locations[key], at);
      ARC_UNROLL
      for (int first = 0; first < Heads; first += 4) {
        const Quad weights = local.weights[key][first / 4];
        ARC_UNROLL
        for (int h = 0; h < 4; ++h) sums[first + h] = mul_add(value, weights[h], sums[first + h]);
      }
    }
  }

  ARC_DEVICE void write(const Quad (&sums)[Heads], int token, int first_head, int heads, int quads,
                        int split, Local& local) const {
    ARC_UNROLL
    for (int first = 0; first < Heads; first += 4) {
      barrier();
      ARC_UNROLL
      for (int h = 0; h < 4; ++h) local.queries[h * kThreads + thread_index()] = sums[first + h];
      barrier();
      for (int item = thread_index(); item < least(4, heads - first) * quads; item += kThreads) {
        const int h = first + item / quads, at = item % quads;
        Quad sum{};
        for (int turn = 0; turn < kThreads / quads; ++turn) {
          sum = sum + local.queries[h % 4 * kThreads + turn * quads + at];
        }
        if (partials.data) {
          Quad* partial = partials.at(token, first_head + h, split);
          partial[at] = sum;
          if (at == 0) partial[quads] = {{local.peaks[h], local.totals[h]}};
        } else {
          store(op.out[token] + 4 * ((first_head + h) * quads + at), sum * (1 / local.totals[h]));
        }
      }
    }
  }
};

// A work-group takes one query head of one token.
struct JoinSplits {
  static constexpr int kThreads = kMaxHeadQuads;
  static_assert(kThreads >= kMaxSplits);
  struct Local {
    float peaks[kMaxSplits];
    float totals[kMaxSplits];
  };
  GatedAttention op;
  Partials partials;

  ARC_DEVICE void operator()(Local& local) const {
    const int token = group_x(), head = group_y(), quads = partials.quads;
    const int at = least(thread_index(), quads - 1), column = 4 * (head * quads + at);
    const int count = thread_index() < quads ? 4 : 0;
    const Quad gate = load(op.gate.x[token] + column, op.gate.out.data ? count : 0);
    const Attended attended(op.attention, token);
    const int splits = ceil_div(attended.count, split_length(attended.count));
    if (const int split = thread_index(); split < splits) {
      const Quad softmax = partials.at(token, head, split)[quads];
      local.peaks[split] = softmax[0];
      local.totals[split] = softmax[1];
    }
    barrier();

    float peak = -kInfinity, total = 0;
    for (int split = 0; split < splits; ++split) peak = larger(peak, local.peaks[split]);
    Quad sum{};
#pragma unroll 8
    for (int split = 0; split < splits; ++split) {
      const float fade = exponential(local.peaks[split] - peak);
      total = mul_add(local.totals[split], fade, total);
      sum = mul_add(Quad(partials.at(token, head, split)[at]), fade, sum);
    }
    sum = sum * (1 / total);
    store(op.attention.out[token] + column, sum, count);
    if (op.gate.out.data) {
      sum = activate(op.gate.function, gate) * sum;
      store(op.gate.out[token] + column, sum, count);
    }
    if (op.quantize.out) quantize(op.quantize, token, column, sum, count > 0);
  }
};

}  // namespace kernels

namespace {

using namespace kernels;

// For each core in one launch, so that none nears a driver's 2 s limit.
constexpr int64_t kMaxMultiplyAdds = int64_t{1} << 31;

int max_attended(const Attention& op) {
  const Selection& selection = op.selection;
  const int limit = selection.ids ? (selection.top_k + 1) * selection.stride : op.window;
  return limit > 0 ? std::min(op.keys.max_entries, limit) : op.keys.max_entries;
}

template <int Heads, class Stored>
void attend_as(const Attention& op, const Partials& partials, const Context& context) {
  const int chunks = op.keys.heads * ceil_div(partials.heads / op.keys.heads, Heads);
  const int64_t token_work = int64_t{2} * max_attended(op) * op.queries.width;
  const int at_once = static_cast<int>(std::clamp<int64_t>(
      kMaxMultiplyAdds * context.resources.cores / token_work, kMaxDecodeTokens, 1 << 16));
  for (int first = 0; first < context.tokens; first += at_once) {
    launch(context, Attend<Heads, Stored>{op, partials, first},
           {std::min(at_once, context.tokens - first), chunks, partials.groups});
  }
}

void attend(const Attention& op, const Partials& partials, const Context& context) {
  if (op.keys.type == KVType::kF32) return attend_as<4, Quad>(op, partials, context);
  // More heads at once read the entries less often, but decode needs its many work-groups more.
  constexpr int kManyHeads = kRegisters > 64 ? 12 : 4;
  const bool many = !context.is_decode() && partials.heads / op.keys.heads > 8;
  if (op.keys.is_int8()) {
    return many ? attend_as<kManyHeads, Bytes>(op, partials, context)
                : attend_as<4, Bytes>(op, partials, context);
  }
  many ? attend_as<kManyHeads, Halves>(op, partials, context)
       : attend_as<4, Halves>(op, partials, context);
}

}  // namespace

void run(const GatedAttention& fused, const Context& context) {
  const Attention& op = fused.attention;
  Partials partials{nullptr, op.queries.width / op.keys.head_size, 1, op.keys.head_size / 4, 1};
  if (context.is_decode()) {
    partials.splits =
        std::clamp(ceil_div(max_attended(op), kTileKeys),
                   std::min(kShortSplits, ceil_div(max_attended(op), kMinKeys)), kMaxSplits);
    partials.data = context.workspace<Quad>(size_t{1} * context.tokens * partials.heads *
                                            partials.splits * (partials.quads + 1));
    // A short sequence leaves most of the splits empty, and a batch has work-groups enough.
    constexpr int kGroupsPerCore = 6;
    const int wanted = ceil_div(kGroupsPerCore * context.resources.cores,
                                context.tokens * ceil_div(partials.heads, 4));
    partials.groups = std::min(partials.splits, wanted);
    attend(op, partials, context);
    return launch(context, JoinSplits{fused, partials}, {context.tokens, partials.heads});
  }
  attend(op, partials, context);
  if (fused.gate.out.data) return run(fused.gate, fused.quantize, context);
  if (fused.quantize.out) run(fused.quantize, context);
}

}  // namespace arclight::gpu
