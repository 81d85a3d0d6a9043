// The `Device` that both GPU back ends are, and the choice of kernels for each op.
#include <algorithm>
#include <climits>
#include <utility>

#include "formats/formats.h"
#include "gpu/context.h"

namespace arclight::gpu {
namespace {

bool suits_blas(const Matrix& weights, const Context& context) {
  // The tile takes plain floats twice over, to keep the precision of the activations.
  const Resources& resources = context.resources;
  const bool is_quantised = weights.panels && resources.formats.at(weights.format).quantised;
  const int least = is_quantised ? resources.blas_work : std::min(resources.blas_work, 128);
  // Whoever keeps weights in F32 wants their precision.
  return resources.has_blas && weights.format != formats::F32::kId &&
         std::min(context.tokens, weights.rows) >= least;
}

void run(const Products& op, const Context& context) {
  if (context.is_decode()) return multiply_decode(op, context);
  for (const Product& product : op.each) {
    if (!is_present(product)) continue;
    suits_blas(product.dense.weight, context) ? multiply_with_blas(product.dense, context)
                                              : multiply_prefill(product, context);
    if (product.activate.out.data) run(product.activate, product.quantize, context);
    if (product.read.out.data) run(product.read, product.quantize, context);
    if (product.norm.out.data) {
      run(WriteAndNorm{.norm = product.norm, .quantize = product.quantize}, context);
    }
  }
}

// These run as the fused op that has no other part.
void run(const Matmul& op, const Context& context) { run(Products{{{.dense = op}}}, context); }
void run(const ExpertMatmul& op, const Context& context) {
  run(Products{{{.routed = op}}}, context);
}
void run(const RmsNorm& op, const Context& context) { run(WriteAndNorm{.norm = op}, context); }
void run(const Rope& op, const Context& context) { run(PrepareHeads{{{.rope = op}}}, context); }
void run(const KVWrite& op, const Context& context) { run(PrepareHeads{{{.store = op}}}, context); }
void run(const Attention& op, const Context& context) {
  run(GatedAttention{.attention = op}, context);
}
void run(const Activate& op, const Context& context) { run(op, Quantize{}, context); }
void run(const ReadStreams& op, const Context& context) { run(op, Quantize{}, context); }
void run(const ActivateAndQuantize& op, const Context& context) {
  run(op.activate, op.quantize, context);
}

void run(const VarlenAttention& /*op*/, const Context& /*context*/) {
  throw std::invalid_argument("only the CPU has kernels for a text encoder");
}

void dispatch(const Op& op, const Context& context) {
  std::visit([&](const auto& each) { run(each, context); }, op);
}

// A fast path that was asked for by name must be there. Otherwise it is used if it can be.
bool uses(const Selector& selector, const std::string& key, bool usually, const std::string& lack,
          const std::function<bool()>& available) {
  if (!selector.number(key, usually)) return false;
  if (available()) return true;
  if (selector.text(key).empty()) return false;
  throw DeviceError("This device has no " + lack + ".");
}

// Keeps alive the workspace that its launches name, in case a later segment outgrows it.
class HeldGraph final : public CommandGraph {
 public:
  HeldGraph(std::unique_ptr<CommandGraph> graph, Allocation workspace)
      : workspace_(std::move(workspace)), graph_(std::move(graph)) {}

  void launch() override { graph_->launch(); }

 private:
  Allocation workspace_;
  std::unique_ptr<CommandGraph> graph_;
};

class GpuDevice final : public Device {
 public:
  explicit GpuDevice(const Selector& selector)
      : resources_(selector),
        queue_(*resources_.queue),
        graphs_(
            uses(selector, "graphs", true, "command graphs", [&] { return queue_.has_graphs(); })),
        tags_(selector.number("tags", !queue_.shares_cpu())) {}
  ~GpuDevice() override { drain(); }

  void* allocate(size_t bytes, bool /*sparse*/) override {
    return tags_ ? allocate_tested(queue_, bytes)
                 : allocate_or_throw(queue_, bytes, Memory::kDevice);
  }
  void release(void* address, size_t /*bytes*/) noexcept override {
    if (drain()) queue_.release(address, Memory::kDevice);
  }

  void* allocate_pinned(size_t bytes) override {
    return allocate_or_throw(queue_, bytes, Memory::kPinnedHost);
  }
  void release_pinned(void* address, size_t /*bytes*/) noexcept override {
    if (drain()) queue_.release(address, Memory::kPinnedHost);
  }
  size_t free_bytes() override { return queue_.free_bytes(); }

  void copy_aside(std::span<const Transfer> transfers, HostEnd host) override {
    std::unique_lock opening(opening_side_);
    if (!side_) side_ = std::make_unique<SideQueue>(queue_);
    opening.unlock();
    side_->copy(transfers, host);
  }

  void write(void* to, const void* from, size_t bytes) override {
    resources_.transfers.write(to, from, bytes);
  }
  void read(void* to, const void* from, size_t bytes) override {
    resources_.transfers.read(to, from, bytes);
  }
  void copy(void* to, const void* from, size_t bytes) override { queue_.copy(to, from, bytes); }

  void prepare(const Op& op, Phase phase, int capacity) override {
    dispatch(op, {resources_, phase, capacity, true});
  }
  void launch(const Op& op, Phase phase, int tokens, const Cancel& /*cancel*/) override {
    dispatch(op, {resources_, phase, tokens, false});
  }

  void wait() override { wait_for(queue_, *queue_.record(false)); }

  Wait fence() override {
    return [this, event = std::shared_ptr(queue_.record(false))] { wait_for(queue_, *event); };
  }

  void mark() override { marks_.push_back(queue_.record(true)); }

  std::vector<float> take_intervals() override {
    const auto marks = std::exchange(marks_, {});
    wait();
    std::vector<float> intervals;
    for (size_t i = 1; i < marks.size(); ++i) {
      intervals.push_back(marks[i]->seconds_since(*marks[i - 1]));
    }
    return intervals;
  }

  std::unique_ptr<CommandGraph> capture(const std::function<void()>& launches) override {
    if (!graphs_) return nullptr;
    auto graph = queue_.capture(launches);
    return std::make_unique<HeldGraph>(std::move(graph), resources_.workspace);
  }

 private:
  // False once the device is lost. Its memory is then left alone, since freeing it may hang.
  bool drain() noexcept {
    try {
      if (!lost_) wait();
    } catch (const std::exception&) {
      lost_ = true;
    }
    return !lost_;
  }

  Resources resources_;
  Queue& queue_;
  std::mutex opening_side_;
  std::unique_ptr<SideQueue> side_;
  bool graphs_;
  bool tags_;
  bool lost_ = false;
  std::vector<std::unique_ptr<Event>> marks_;
};

}  // namespace

Resources::Resources(const Selector& selector)
    : queue(open_queue(selector)),
      transfers(*queue),
      cores(std::max(1, selector.number("cores", queue->cores()))),
      shape(selector.number("shape", 0)),
      tile_lanes(selector.number("lanes", queue->tile_lanes())),
      has_matrix_units(uses(selector, "matrix", true, "matrix units",
                            [&] { return selector.number("matrix_units", 0) != 0; })),
      decode_tile_tokens(selector.number("decode_tile_tokens", has_matrix_units ? 5 : INT_MAX)),
      has_blas(uses(selector, "blas", has_matrix_units, "BLAS library",
                    [&] { return queue->load_blas(); })),
      blas_work(selector.number("blas_work", queue->blas_work())),
      counters(make_allocation(*queue, kCounters * sizeof(int), Memory::kDevice)) {
  size_t entries = 0;
  formats::All::for_each([&]<class F>(F) { entries += F::kCodebookSize; });
  codebooks = make_allocation(*queue, entries * sizeof(uint32_t), Memory::kDevice);

  int position = 0;
  auto* next = reinterpret_cast<uint32_t*>(codebooks.get());
  formats::All::for_each([&]<class F>(F) {
    FormatInfo& info = formats[F::kId] = {.position = position++,
                                          .quantised = F::kQuantised,
                                          .is_bfloat16 = F::kId == formats::BF16::kId,
                                          .is_f32 = F::kId == formats::F32::kId,
                                          .block_values = F::kBlockValues,
                                          .block_bytes = formats::kPanelBlockBytes<F>,
                                          .codebook_size = F::kCodebookSize,
                                          .codebook = next};
    if constexpr (F::kQuantised) {
      info.halved = F::kSpan < formats::kGroupSize;
      info.zero = F::kZero;
    }
    transfers.write(next, F::codebook().data(), F::codebook().size_bytes());
    next += F::kCodebookSize;
  });
  const std::vector<int> zeros(kCounters);
  transfers.write(counters.get(), zeros.data(), kCounters * sizeof(int));
}

std::byte* Context::workspace_of(size_t bytes) const {
  bytes += reserved;
  if (bytes > resources.workspace_bytes) {
    wait_for(*resources.queue, *resources.queue->record(false));
    resources.workspace_bytes = 0;
    resources.workspace.reset();
    resources.workspace = make_allocation(*resources.queue, bytes, Memory::kDevice);
    resources.workspace_bytes = bytes;
  }
  return resources.workspace.get() + reserved;
}

}  // namespace arclight::gpu

extern "C" ARC_EXPORT arclight::Device* arclight_open_device(const char* selector) {
  return new arclight::gpu::GpuDevice(arclight::gpu::Selector(selector));
}
