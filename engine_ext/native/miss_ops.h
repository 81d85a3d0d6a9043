// What a GPU does in a decode run about the picks whose experts are not in its memory.
//
// Such a pick goes over the link, where its expert is copied from a mirror in pinned host memory
// to a staging slot, or it is posted to the CPU. `ExpertMatmul` sees only the rewritten ids:
// its tables go on past `expert_count` with an entry for each slot, which is the id's
// `Routing::place`, and it skips a negative id.
#pragma once

#include "late_norm.h"
#include "ops.h"

namespace arclight {

// Decides each pick's way from its own token's picks alone, so that a token's result is the same
// in any company. Of a token's n absent picks, the first `link_quotas[n]` that are
// mirrored take the link. Picks of one expert share a slot; slots are given out in their order.
struct AssignPicks {
  static constexpr const char* kName = "AssignPicks";
  static constexpr int kMaxPicks = 32 * kMaxDecodeTokens;
  Routing routing;                 // `topk_ids` is rewritten
  const uint8_t* const* resident;  // [expert_count], null where absent
  const uint8_t* const* mirrored;  // the same
  const int32_t* link_quotas;      // [used + 1]
  int32_t* log;                    // [picks]: the ids as they were
  const uint8_t** sources;         // [picks]: what each slot is to get, or null
  int32_t* posted;  // [picks] in host memory: the expert if it is the CPU's, or else -1
  Rows x;
  Rows posted_x;  // gets x, if any pick is posted
  LateNorm norm;  // optional: of x, which `posted_x` gets finished
};

// Fills the staging slots. A plain copy reads each byte once and in wide pieces, as a link needs.
struct FetchExperts {
  static constexpr const char* kName = "FetchExperts";
  const uint8_t* const* sources;
  uint8_t* const* slots;
  int used;
  int bytes;  // of an expert; a multiple of 16
};

// out[pick] = results[pick], for the picks that were posted.
struct TakePicks {
  static constexpr const char* kName = "TakePicks";
  const int32_t* experts;
  Rows results;
  Rows out;
};

}  // namespace arclight
