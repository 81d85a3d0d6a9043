// The op of stream_ops.h.
#include "gpu/kernels/common.h"

namespace arclight::gpu {
namespace kernels {

// A sub-group owns a line and all its strides, so none has to wait for another.
struct Stream {
  static constexpr int kThreads = 128;
  static constexpr int kAtOnce = 4;  // loads in flight, since one over the link takes a microsecond
  using Local = NoLocal;
  StreamKV op;
  int tokens;
  bool is_decode;

  // A lane moves the same bytes of every stride, so it never reads what another has written.
  template <class Vector>
  ARC_DEVICE static void copy_as(const uint8_t* from, uint8_t* to, uint8_t* also, int bytes) {
    const int count = bytes / static_cast<int>(sizeof(Vector));
    for (int first = lane_index(); first < count; first += kAtOnce * kSubGroup) {
      Vector loaded[kAtOnce] = {};
      ARC_UNROLL
      for (int i = 0, at = first; i < kAtOnce; ++i, at += kSubGroup) {
        if (at < count) loaded[i] = reinterpret_cast<const Vector*>(from)[at];
      }
      ARC_UNROLL
      for (int i = 0, at = first; i < kAtOnce; ++i, at += kSubGroup) {
        if (at < count) reinterpret_cast<Vector*>(to)[at] = loaded[i];
        if (at < count && also) reinterpret_cast<Vector*>(also)[at] = loaded[i];
      }
    }
  }

  ARC_DEVICE static uint8_t* in_whole(const StreamedKV& cache, const uint8_t* staged) {
    return cache.whole + (staged - cache.staged.at(0, 0));
  }

  // `location` is that of the stride's first entry.
  ARC_DEVICE void fetch(const StreamedKV& cache, int location, int line, bool is_resident) const {
    const int bytes = op.selection.stride * cache.staged.entry_bytes();
    for (int head = 0; head < cache.staged.heads; ++head) {
      uint8_t* to = cache.staged.at(head, location);
      uint8_t* kept = cache.resident + static_cast<size_t>(head * op.lines + line) * bytes;
      const uint8_t* from = is_resident ? kept : in_whole(cache, to);
      uint8_t* also = is_resident || !is_decode ? nullptr : kept;
      bytes % sizeof(Words) == 0 ? copy_as<Words>(from, to, also, bytes)
                                 : copy_as<uint32_t>(from, to, also, bytes);
    }
  }

  // For a stride that the run writes to: the entries before `own` come in, and those from there up
  // to `end` go out.
  ARC_DEVICE static void exchange(const StreamedKV& cache, int location, int own, int end) {
    const int entry_bytes = cache.staged.entry_bytes();
    for (int head = 0; head < cache.staged.heads; ++head) {
      uint8_t *earlier = cache.staged.at(head, location), *later = earlier + own * entry_bytes;
      copy_as<uint32_t>(in_whole(cache, earlier), earlier, nullptr, own * entry_bytes);
      copy_as<uint32_t>(later, in_whole(cache, later), nullptr, (end - own) * entry_bytes);
    }
  }

  // Each of the first lanes searches one token's list.
  ARC_DEVICE bool is_wanted(const Span& span, int id) const {
    if (!is_decode) return true;
    const int offset = least(lane_index(), span.length - 1), top_k = op.selection.top_k;
    bool wanted = (span.start + offset + 1) / op.selection.stride <= top_k;
    if (!wanted) {
      const int32_t* list = op.selection.ids + (span.first_token + offset) * top_k;
      for (int left = top_k; left > 1; left -= left / 2) {
        list += list[left / 2] <= id ? left / 2 : 0;
      }
      wanted = *list == id;
    }
    return sum_lanes(int{wanted}) != 0;
  }

  // Stride `id` of the span's sequence, which is number `place` in the pool. Gives the new tag.
  ARC_DEVICE int serve(const Span& span, int id, int place, int line, int tag) const {
    const KVCache& keys = op.keys.staged;
    const int stride = op.selection.stride, first = id * stride, end = span.start + span.length;
    if (first >= end) return tag;
    const int location = keys.locate(keys.table_of(op.tokens[span.first_token]), first);
    if (first + stride > span.start) {
      const int own = most(span.start - first, 0);
      exchange(op.keys, location, own, least(stride, end - first));
      exchange(op.values, location, own, least(stride, end - first));
      return tag == place ? -1 : tag;
    }
    if (!is_wanted(span, id)) return tag;
    fetch(op.keys, location, line, tag == place);
    fetch(op.values, location, line, tag == place);
    return is_decode ? place : tag;
  }

  // The lanes look through the span's block table for the blocks that have strides of this line.
  ARC_DEVICE int serve(const Span& span, int line, int tag) const {
    const KVCache& keys = op.keys.staged;
    const int32_t* table = keys.table_of(op.tokens[span.first_token]);
    const int blocks = ((span.start + span.length - 1) >> keys.block_bits) + 1;
    const int per_block = keys.block_entries() / op.selection.stride;
    const auto first_of_line = [&](int block) {
      const int past = table[block] * per_block % op.lines;
      return line - past + (line < past ? op.lines : 0);
    };
    for (int base = 0; base < blocks; base += kSubGroup) {
      const int own = base + lane_index();
      uint32_t found = vote(own < blocks && first_of_line(own) < per_block);
      for (; found != 0; found &= found - 1) {
        const int block = base + lowest_bit(found);
        for (int i = first_of_line(block); i < per_block; i += op.lines) {
          tag = serve(span, block * per_block + i, table[block] * per_block + i, line, tag);
        }
      }
    }
    return tag;
  }

  ARC_DEVICE void operator()(Local&) const {
    const int line = group_x() * (kThreads / kSubGroup) + sub_group_index();
    if (line >= op.lines) return;
    int tag = sum_lanes(lane_index() == 0 ? op.tags[line] : 0);
    for (int token = 0; token < tokens; token += op.tokens[token].length) {
      tag = serve(span_of(op.tokens, token), line, tag);
    }
    if (lane_index() == 0) op.tags[line] = tag;
  }
};

}  // namespace kernels

void run(const StreamKV& op, const Context& context) {
  using kernels::Stream;
  launch(context, Stream{op, context.tokens, context.is_decode()},
         {ceil_div(op.lines, Stream::kThreads / kSubGroup)});
}

}  // namespace arclight::gpu
