// Products for decode, which read each weight once: how they are shared among work-groups.
#include <bit>

#include "gpu/kernels/decode_tile.h"

namespace arclight::gpu {
namespace kernels {

// One kernel serves every launch. A second one for lone jobs, though shorter, made decoding slower:
// the two pushed each other out of the instruction cache.
struct DecodeProduct {
  static constexpr int kThreads = 512;
  using Local = Words;
  int ends[Products::kMax];  // of each job's work-groups
  int tokens;
  Job jobs[Products::kMax];

  ARC_DEVICE void operator()(Local& local) const {
    const auto [index, group] = find_share(ends, group_x());
    const Job& job = choose(jobs, index);
    Tile(job, group, tokens, &local).run();
  }
};

}  // namespace kernels

namespace {

using namespace kernels;

constexpr int kMinThreads = kPanelRows * Product::kMaxStreams;
constexpr int kStageVectors = 1536;

Job describe(const Product& product, const Context& context) {
  Job job{Operands(product, context), product.routed.routing.topk_ids, product.routed.routing.used};
  const FormatInfo& format = job.operands.format;
  job.picks_per_input = Divisor(job.operands.picks_per_input);
  job.step = format.quantised ? kStep<Codes> : kStep<Floats>;
  job.piece_bytes = format.block_bytes / ceil_div(format.block_values, formats::kGroupSize);
  job.rounded = product.quantize.out;

  if (const Activate& op = product.activate; op.out.data) {
    job.finish = op.times.data ? Finish::kGate : Finish::kActivate;
    job.function = op.function;
    job.finished = op.out;
  } else if (product.read.out.data) {
    job.finish = Finish::kReadStreams;
    job.function = Activation::kSigmoid;
    job.streams = product.read.streams;
    job.finished = product.read.out;
  }
  return job;
}

// Shares a job out among work-groups of `threads`, and says how many of them one token needs.
int divide(Job& job, int threads, int cores) {
  constexpr int kSplitBytes = 64 << 10;  // less than this is not worth a work-group of its own
  const Operands& operands = job.operands;
  const int slices = threads / kPanelRows;
  int tiles = 0;
  if (job.folds()) {
    job.parts = operands.rows / job.finished.width;
    tiles = job.part_step = job.finished.width / kPanelRows;
    job.tile_step = 1;
  } else {
    // Short rows cannot keep every slice busy, so the slices take several panels.
    const int steps = operands.pieces / job.step;
    for (job.parts = 1; job.parts < slices && slices / job.parts * 2 > steps;) job.parts *= 2;
    tiles = ceil_div(operands.panel_count(), job.parts);
    job.tile_step = job.parts;
    job.part_step = 1;
  }
  job.tiles = Divisor(tiles);
  job.part_bits = static_cast<int>(std::bit_width(job.parts - 1u));
  job.turns = slices >> job.part_bits;

  int splits = 1;
  if (!operands.table && job.parts == 1 && !job.folds()) {
    splits = std::max(std::min(cores / tiles, ceil_div(operands.panel_bytes, kSplitBytes)), 1);
  }
  job.split_pieces = round_up(ceil_div(operands.pieces, splits), 8);
  job.splits = ceil_div(operands.pieces, job.split_pieces);
  return tiles * (operands.table ? job.used : job.splits);
}

// The largest work-groups that all fit the device at once, unless they would take several panels
// each and leave cores idle. `shape` halves or doubles that.
int choose_threads(std::span<Job> jobs, const Resources& resources) {
  int threads = DecodeProduct::kThreads;
  for (; threads > kMinThreads; threads /= 2) {
    int groups = 0;
    for (Job& job : jobs) groups += divide(job, threads, resources.cores);
    const bool could_spread = groups < resources.cores && jobs.back().tile_step > 1;
    if (groups <= resources.cores * (kCoreThreads / threads) && !could_spread) break;
  }
  const int shape = resources.shape;
  threads = shape == 1 ? threads / 2 : shape == 2 ? threads * 2 : threads;
  return std::clamp(threads, kMinThreads, DecodeProduct::kThreads);
}

}  // namespace

void multiply_decode(const Products& op, const Context& context) {
  DecodeProduct kernel{.tokens = context.tokens};
  size_t count = 0;
  for (const Product& product : op.each) {
    if (is_present(product)) kernel.jobs[count++] = describe(product, context);
  }
  const std::span jobs(kernel.jobs, count);
  // Work-groups start in order, and the few of a small job should not be left until last.
  std::ranges::stable_sort(
      jobs, {}, [](const Job& job) { return job.operands.rows * std::max(job.used, 1); });
  const int threads = choose_threads(jobs, context.resources);

  int groups = 0, split_tiles = 0, vectors = 0;
  for (size_t i = 0; i < count; ++i) {
    Job& job = jobs[i];
    const Operands& operands = job.operands;
    groups += divide(job, threads, context.resources.cores) * (operands.table ? context.tokens : 1);
    std::fill(kernel.ends + i, std::end(kernel.ends), groups);
    if (job.splits > 1) split_tiles += job.tiles.value * job.splits;

    const int per_piece = context.tokens * operands.vectors();
    job.stage_pieces = std::min(job.split_pieces, kStageVectors / per_piece / job.step * job.step);
    vectors = std::max(vectors, operands.codebook_vectors() + job.stage_pieces * per_piece);
  }

  constexpr int kPerSplit = kMaxDecodeTokens * kPanelRows;
  float* partials = context.workspace<float>(split_tiles * kPerSplit);
  int* arrivals = reinterpret_cast<int*>(context.resources.counters.get());
  for (Job& job : jobs) {
    if (job.splits == 1) continue;
    job.partials = std::exchange(partials, partials + job.tiles.value * job.splits * kPerSplit);
    job.piece_bytes = 0;  // a split is so short that asking ahead only delays its inputs
    job.arrivals = std::exchange(arrivals, arrivals + job.tiles.value * kMaxDecodeTokens);
  }
  launch(context, kernel, {groups}, threads,
         threads * context.tokens * sizeof(float) + vectors * sizeof(Words));
}

}  // namespace arclight::gpu
