// How attention is shared among work-groups.
//
// A work-group takes a block of consecutive tokens, some of the query heads that share one key
// head, and a split of the entries. Where there are several splits, a second kernel joins them.
#pragma once

#include "gpu/kernels/kv_entries.h"

namespace arclight::gpu::kernels {

// Finite, so that a row which has seen no entry yet fades by 1 and not by NaN.
constexpr float kNoPeak = -1e30f;
constexpr float kLn2 = 0.693147181f;

struct AttentionWork {
  static constexpr int kMaxSplits = 128;

  Attention op;
  int heads;
  int sharing;  // query heads for each key head
  int tokens;
  int block_tokens = 1;
  int block_heads = 1;
  int splits = 1;
  int min_split = 16;    // every split's length is a multiple of it
  int split_groups = 1;  // that take turns with the splits
  int last_block = 0;    // of this launch
  // For each token, query head and split: the weighted sum of values, and then {peak, total}.
  // Without them there is one split, and it writes the output.
  float* partials = nullptr;

  ARC_INLINE int partial_floats() const { return op.value_size + 4; }
  ARC_INLINE float* partial(int token, int head, int split) const {
    return partials + ((token * heads + head) * splits + split) * partial_floats();
  }

  // The query heads of a block.
  struct Heads {
    int key_head, first, count;
  };
  ARC_DEVICE Heads heads_of(int chunk) const {
    const int chunks = ceil_div(sharing, block_heads);
    const int key_head = chunk / chunks, skipped = chunk % chunks * block_heads;
    return {key_head, key_head * sharing + skipped, least(block_heads, sharing - skipped)};
  }

  // With it, scores on the tile come out in powers of two.
  ARC_DEVICE float query_scale() const {
    return op.scale * (1 / kLn2) / static_cast<float>(op.keys.rotated_span());
  }

  // What any token of a block attends to. Only a block of one token may have a selection.
  ARC_DEVICE Attended attended(int first_token) const {
    Attended all(op, first_token);
    if (block_tokens > 1) {
      all.count = op.end_of(op.tokens[least(first_token + block_tokens, tokens) - 1]) - all.tail;
    }
    return all;
  }

  // What a head's sink adds to the total of a softmax that is taken from `peak`.
  ARC_DEVICE float sink(int head, float peak) const {
    return op.sinks ? exponential(op.sinks[head] - peak) : 0;
  }

  // Where a head's sums go, and what they are multiplied by. One of the threads that share the head
  // `leads`, and leaves its softmax for the join.
  struct Result {
    float* out;
    float scale;
  };
  ARC_DEVICE Result finish(int token, int head, int split, float peak, float total,
                           bool leads) const {
    if (!partials) {
      return {op.out[token] + head * op.value_size, reciprocal(total + sink(head, peak))};
    }
    float* out = partial(token, head, split);
    if (leads) *reinterpret_cast<Pair*>(out + op.value_size) = {peak, total};
    return {out, 1};
  }

  // In decode it depends on the token alone, so that its sums do not depend on its company.
  ARC_DEVICE int split_length(const Attended& entries) const {
    return round_up(ceil_div(entries.count, splits), min_split);
  }
};

}  // namespace arclight::gpu::kernels
