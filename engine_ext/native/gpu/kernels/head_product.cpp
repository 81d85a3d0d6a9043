// A product with a matrix for each head runs as a routed one: each token picks every head in turn.
#include "formats/layout.h"
#include "gpu/kernels/common.h"

namespace arclight::gpu {
namespace kernels {

struct PickEveryHead {
  static constexpr int kThreads = 256;
  using Local = NoLocal;
  Routing routing;
  const uint8_t** table;
  const uint8_t* panels;
  int head_bytes;
  int tokens;

  ARC_DEVICE void operator()(Local&) const {
    const int heads = routing.used, pick = group_x() * kThreads + thread_index();
    if (pick <= heads) routing.starts[pick] = pick * tokens;
    if (pick < heads) table[pick] = panels + static_cast<size_t>(pick) * head_bytes;
    if (pick >= tokens * heads) return;
    routing.topk_ids[pick] = pick % heads;
    routing.order[pick % heads * tokens + pick / heads] = pick;
  }
};

}  // namespace kernels

void run(const HeadMatmul& op, const Context& context) {
  using kernels::PickEveryHead;
  const int heads = op.x.per_token, picks = context.tokens * heads, rows = op.out.width;
  auto* table = reinterpret_cast<const uint8_t**>(op.work);
  auto* starts = reinterpret_cast<int32_t*>(table + heads);
  int32_t* ids = starts + heads + 1;
  const Routing routing{ids, nullptr, ids + picks, starts, heads, heads};
  const FormatInfo& format = context.resources.formats.at(op.weight.format);
  const int blocks = rows / formats::kPanelRows * (op.weight.columns / format.block_values);
  launch(
      context,
      PickEveryHead{routing, table, op.weight.panels, blocks * format.block_bytes, context.tokens},
      {ceil_div(picks + 1, PickEveryHead::kThreads)});

  const ExpertMatrices matrices{table, op.weight.format, rows, op.weight.columns};
  const Product product{.routed = {op.x, op.groups, matrices, routing, op.out, nullptr, nullptr}};
  context.is_decode() ? multiply_decode(Products{{product}}, context)
                      : multiply_prefill(product, context);
}

}  // namespace arclight::gpu
