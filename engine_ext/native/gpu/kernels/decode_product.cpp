// Products for decode, which read each weight once: how they are shared among work-groups.
#include <bit>

#include "gpu/kernels/band_product.h"

namespace arclight::gpu {
namespace kernels {

struct Jobs {
  static constexpr int kMaxThreads = 512;
  int ends[Products::kMax];  // of each job's work-groups
  int tokens;
  Job each[Products::kMax];
};

// One kernel serves every launch of a run. A second one for lone jobs, though shorter, made
// decoding slower: the two pushed each other out of the instruction cache. On NVIDIA's cards it
// should also stay under 128 KiB.
template <class TileMapping>
struct DecodeProduct {
  using Tile = TileMapping;
  // With 16 lanes the usual registers are enough, and a core then holds twice the threads.
  static constexpr bool kLargeGrf = Tile::kLanes == 8 && Tile::kRegisters > 128;
  static constexpr int kThreads = Jobs::kMaxThreads;
  static constexpr bool kFillsRegisters = std::is_same_v<TileMapping, NoTile>;
  using Local = Words;
  Jobs jobs;

  ARC_DEVICE void operator()(Local& local) const {
    const auto [index, group] = find_share(jobs.ends, group_x());
    const Job& job = choose(jobs.each, index);
    BandProduct<TileMapping>(job, group, jobs.tokens, &local).run();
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
  job.input_norm = product.input_norm;
  job.rounded = product.quantize.out;

  if (const Activate& op = product.activate; op.out.data) {
    job.finish = op.times.data ? Finish::kGate : Finish::kActivate;
    job.function = op.function;
    job.limit = op.limit;
    job.finished = op.out;
  } else if (product.read.out.data) {
    job.finish = Finish::kReadStreams;
    job.function = Activation::kSigmoid;
    job.streams = product.read.streams;
    job.finished = product.read.out;
  } else if (product.norm.out.data) {
    job.finish = Finish::kLateNorm;
    job.norm_weight = product.norm.weight;
    job.squares = product.output_norm.squares;
    job.finished = product.norm.out;
  }
  return job;
}

// Shares a job out among work-groups of `threads`, and says how many of them one token needs.
int divide(Job& job, int threads, int cores) {
  constexpr int kSplitBytes = 64 << 10;  // less than this is not worth a work-group of its own
  const Operands& operands = job.operands;
  const int slices = threads / kPanelRows;
  int bands = 0;
  if (job.folds()) {
    job.parts = operands.rows / job.finished.width;
    bands = job.part_step = job.finished.width / kPanelRows;
    job.band_step = 1;
  } else {
    // Short rows cannot keep every slice busy, so the slices take several panels.
    const int steps = operands.pieces / job.step;
    for (job.parts = 1; job.parts < slices && slices / job.parts * 2 > steps;) job.parts *= 2;
    bands = ceil_div(operands.panel_count(), job.parts);
    job.band_step = job.parts;
    job.part_step = 1;
  }
  job.bands = Divisor(bands);
  job.part_bits = static_cast<int>(std::bit_width(job.parts - 1u));
  job.turns = slices >> job.part_bits;

  int splits = 1;
  if (!operands.table && job.parts == 1 && !job.folds()) {
    splits = std::max(std::min(cores / bands, ceil_div(operands.panel_bytes, kSplitBytes)), 1);
  }
  job.split_pieces = round_up(ceil_div(operands.pieces, splits), 8);
  job.splits = ceil_div(operands.pieces, job.split_pieces);
  // A split of one step has all its loads in flight at once, and asking would delay its inputs.
  const bool is_one_step = job.splits > 1 && job.split_pieces <= job.step * job.turns;
  job.ask_bytes = is_one_step ? 0 : operands.piece_bytes;
  return bands * (operands.table ? job.used : job.splits);
}

// The largest work-groups that all fit the device at once, unless they would take several panels
// each and leave cores idle. `shape` halves or doubles that.
int choose_threads(std::span<Job> jobs, const Resources& resources) {
  int threads = Jobs::kMaxThreads;
  for (; threads > kMinThreads; threads /= 2) {
    int groups = 0;
    for (Job& job : jobs) groups += divide(job, threads, resources.cores);
    const bool could_spread = groups < resources.cores && jobs.back().band_step > 1;
    if (groups <= resources.cores * (kCoreThreads / threads) && !could_spread) break;
  }
  const int shape = resources.shape;
  threads = shape == 1 ? threads / 2 : shape == 2 ? threads * 2 : threads;
  return std::clamp(threads, kMinThreads, Jobs::kMaxThreads);
}

// False if the tile would not pay, or would not fit.
template <class Tile>
bool launch_on_tile(const Jobs& all, std::span<const Job> jobs, int groups, int threads,
                    size_t plain_bytes, const Context& context) {
  size_t bytes = 0;
  for (const Job& job : jobs) {
    if (!job.suits_tile() && !Tile::kIsNative) return false;  // a twin has the tile's path alone
    if (!job.suits_tile()) continue;
    bytes = std::max({bytes, plain_bytes,
                      (kFactorVectors + job.operands.codebook_vectors()) * sizeof(Words) +
                          threads / Tile::kLanes * sizeof(TileStep<Tile>)});
  }
  if (bytes == 0 || bytes > kMaxLocalBytes) return false;
  launch(context, DecodeProduct<Tile>{all}, {groups}, threads, bytes);
  return true;
}

}  // namespace

void multiply_decode(const Products& op, const Context& context) {
  Jobs all{.tokens = context.tokens};
  size_t count = 0;
  for (const Product& product : op.each) {
    if (is_present(product)) all.each[count++] = describe(product, context);
  }
  const std::span jobs(all.each, count);
  // Work-groups start in order, and the few of a small job should not be left until last.
  std::ranges::stable_sort(
      jobs, {}, [](const Job& job) { return job.operands.rows * std::max(job.used, 1); });
  const int threads = choose_threads(jobs, context.resources);

  int groups = 0, split_bands = 0, vectors = 0;
  for (size_t i = 0; i < count; ++i) {
    Job& job = jobs[i];
    const Operands& operands = job.operands;
    groups += divide(job, threads, context.resources.cores) * (operands.table ? context.tokens : 1);
    std::fill(all.ends + i, std::end(all.ends), groups);
    if (job.splits > 1) split_bands += job.bands.value * job.splits;

    const int per_piece = context.tokens * operands.vectors();
    job.stage_pieces = std::min(job.split_pieces, kStageVectors / per_piece / job.step * job.step);
    vectors = std::max(vectors, operands.codebook_vectors() + job.stage_pieces * per_piece);
  }

  constexpr int kPerSplit = kMaxDecodeTokens * kPanelRows;
  float* partials = context.workspace<float>(split_bands * kPerSplit);
  int* arrivals = reinterpret_cast<int*>(context.resources.counters.get());
  for (Job& job : jobs) {
    if (job.splits == 1) continue;
    job.partials = std::exchange(partials, partials + job.bands.value * job.splits * kPerSplit);
    job.arrivals = std::exchange(arrivals, arrivals + job.bands.value * kMaxDecodeTokens);
  }
  const size_t bytes =
      threads * context.tokens * sizeof(float) + (kFactorVectors + vectors) * sizeof(Words);
  bool done = false;
  if (context.tokens >= context.resources.decode_tile_tokens) {
    with_tile(context.resources, [&]<class Tile>(Tile) {
      done = launch_on_tile<Tile>(all, jobs, groups, threads, bytes, context);
    });
  }
  if (done) return;
  using OnCpu = DecodeProduct<std::conditional_t<kRunsOnCpu, NoTileTwin, NoTile>>;
  context.resources.queue->shares_cpu()
      ? launch(context, OnCpu{all}, {groups}, threads, bytes)
      : launch(context, DecodeProduct<NoTile>{all}, {groups}, threads, bytes);
}

}  // namespace arclight::gpu
