// The ops that treat each row by itself. A thread takes four neighbouring values.
#include "gpu/kernels/kv_entries.h"

namespace arclight::gpu {
namespace kernels {

// Calls body(row, column, count). Threads past the end get a count of 0, and still call, so that
// a body may shuffle.
template <class Body>
struct EachQuad {
  static constexpr int kThreads = 256;
  using Local = NoLocal;
  Body body;
  int rows;
  int width;

  ARC_DEVICE void operator()(Local&) const {
    const unsigned quads = ceil_div(width, 4), index = group_x() * kThreads + thread_index();
    const int row = static_cast<int>(index / quads), column = static_cast<int>(index % quads * 4);
    body(least(row, rows - 1), column, row < rows ? least(4, width - column) : 0);
  }
};

template <class Body>
void for_quads(const Context& context, int rows, int width, const Body& body) {
  const int64_t quads = int64_t{rows} * ceil_div(width, 4);
  const auto groups = static_cast<int>(ceil_div<int64_t>(quads, EachQuad<Body>::kThreads));
  launch(context, EachQuad<Body>{body, rows, width}, {groups});
}

template <class Body>
void for_quads(const Context& context, const Rows& rows, const Body& body) {
  for_quads(context, context.tokens * rows.per_token, rows.width, body);
}

struct CopyQuad {
  Copy op;
  ARC_DEVICE void operator()(int row, int column, int count) const {
    const Quad x = load(op.x[op.rows ? op.rows[row] : row] + column, count) * op.scale;
    for (int at = column; at < op.out.width; at += op.x.width) {
      emit(op.out[row] + at, x, count, op.accumulate);
    }
  }
};

struct QuantizeQuad {
  Quantize op;
  ARC_DEVICE void operator()(int row, int column, int count) const {
    quantize(op, row, column, load(op.x[row] + column, count), count > 0);
  }
};

struct ActivateQuad {
  Activate op;
  Quantize rounding;
  ARC_DEVICE void operator()(int row, int column, int count) const {
    const Quad x = load(op.x[row] + column, count);
    const Quad value = op.times.data ? activate(op, x, load(op.times[row] + column, count))
                                     : activate(op.function, x, op.limit);
    store(op.out[row] + column, value, count);
    if (rounding.out) quantize(rounding, row, column, value, count > 0);
  }
};

struct AnglesQuad {
  RopeAngles op;
  ARC_DEVICE void operator()(int token, int first, int count) const {
    const int32_t* position = op.tokens[token].position;
    const auto periods = static_cast<float>(position[0] / op.period);
    const float length = op.scale * mul_add(op.growth, log_one_plus(periods), 1);
    for (int i = first; i < first + count; ++i) {
      const float angle = static_cast<float>(position[op.axes[i]]) * op.frequencies[i];
      op.out[token][i] = cosine(angle) * length;
      op.out[token][op.out.width / 2 + i] = sine(angle) * length;
    }
  }
};

template <bool Whole = false>
ARC_DEVICE Quad mix(const MixExperts& op, int token, int column, int count) {
  constexpr int kAtOnce = kRegisters > 64 && Whole ? 10 : 4;
  const int end = (token + 1) * op.routing.used;
  const Quad shared = load<Whole>(op.shared[token] + column, op.shared.data ? count : 0);
  const float gate = op.shared_gate.data ? *op.shared_gate[token] : 0;
  Quad sum{};
#pragma unroll 1
  for (int first = token * op.routing.used; first < end; first += kAtOnce) {
    Quad picks[kAtOnce];
    float weights[kAtOnce];
    ARC_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      picks[i] = load<Whole>(op.picks[first + i] + column, first + i < end ? count : 0);
      weights[i] = first + i < end ? op.routing.topk_weights[first + i] : 0;
    }
    ARC_UNROLL
    for (int i = 0; i < kAtOnce; ++i) sum = mul_add(picks[i], weights[i], sum);
  }
  return mul_add(shared, op.shared_gate.data ? sigmoid(gate) : 1, sum) * op.scale;
}

struct MixQuad {
  MixExperts op;
  ARC_DEVICE void operator()(int token, int column, int count) const {
    emit(op.out[token] + column, mix(op, token, column, count), count, op.accumulate);
  }
};

struct ConvolveQuad {
  Convolve op;
  ARC_DEVICE void operator()(int token, int column, int count) const {
    const Span span = span_of(op.tokens, token);
    emit(op.out[token] + column, convolve(op, span, token, column, count), count, op.accumulate);
    remember(op, span, token, column, count);
  }
};

// In a prompt a thread takes several tokens, which find most of their inputs in its core's cache.
struct ConvolveRun {
  static constexpr int kTokens = 8;
  Convolve op;
  ARC_DEVICE void operator()(int run, int column, int count) const {
    const Span span = span_of(op.tokens, 0);
#pragma unroll 1
    for (int token = run * kTokens; token < least((run + 1) * kTokens, span.length); ++token) {
      emit(op.out[token] + column, convolve(op, span, token, column, count), count, op.accumulate);
    }
  }
};

struct RememberQuad {
  Convolve op;
  int first_token;
  ARC_DEVICE void operator()(int row, int column, int count) const {
    remember(op, span_of(op.tokens, 0), first_token + row, column, count);
  }
};

struct ReadQuad {
  ReadStreams op;
  Quantize rounding;
  ARC_DEVICE void operator()(int token, int column, int count) const {
    Quad sum{};
    for (int at = column; at < op.streams.width; at += op.out.width) {
      const Quad gates = load(op.gates[token] + at, count), x = load(op.streams[token] + at, count);
      sum = mul_add(activate(Activation::kSigmoid, gates), x, sum);
    }
    sum = sum * (static_cast<float>(op.out.width) / static_cast<float>(op.streams.width));
    store(op.out[token] + column, sum, count);
    if (rounding.out) quantize(rounding, token, column, sum, count > 0);
  }
};

struct WriteQuad {
  WriteStreams op;
  ARC_DEVICE void operator()(int token, int column, int count) const {
    const Quad x = load(op.x[token] + column, count);
    for (int s = 0; s < op.gates.width; ++s) {
      float* stream = op.streams[token] + s * op.x.width + column;
      store(stream, mul_add(x, 2 * sigmoid(op.gates[token][s]), load(stream, count)), count);
    }
  }
};

// A work-group takes one span of one row. Each stream's group mixes the experts for itself.
// A `Plain` one has no norm before it, and only replaces its output. In decode every instruction
// of so short a kernel counts.
template <bool Whole, bool Plain = false>
struct Norm {
  static constexpr int kThreads = kMaxThreads;
  static constexpr bool kFillsRegisters = !Whole;
  using Local = GroupSum[2];
  WriteAndNorm op;

  ARC_DEVICE Quad input(int row, int span, int column, int count) const {
    float* at = op.norm.x[row] + span * op.norm.span + column;
    const Quad x = load<Whole>(at, count);
    const bool writes = op.write.x.data, mixes = op.mix.out.data;
    if (!writes && !mixes) return x;
    const float gate = writes ? op.write.gates[row][span] : 0;
    const Quad y = mixes ? mix<Whole>(op.mix, row, column, count)
                         : load<Whole>(op.write.x[row] + column, count);
    if (mixes && writes && span == 0) store<Whole>(op.mix.out[row] + column, y, count);
    const Quad written = mul_add(y, writes ? 2 * sigmoid(gate) : 1, x);
    store<Whole>(at, written, count);
    return written;
  }

  ARC_DEVICE void operator()(Local& sums) const {
    const int spans = op.norm.x.width / op.norm.span;
    const int row = group_x() / spans, span = group_x() % spans;
    Quad added{};
    const bool has_post = !Plain && op.post.out.data;
    if (has_post) {
      added = normalise(op.post, {}, row, 0, sums[1], [&](int column, int count) ARC_INLINED {
        return load<Whole>(op.post.x[row] + column, count);
      });
    }
    normalise(op.norm, op.quantize, row, span, sums[0], [&](int column, int count) ARC_INLINED {
      const bool is_held = has_post && column == 4 * thread_index();
      return is_held ? added : input(row, span, column, count);
    });
  }

  // Gives the thread's first quad of the result.
  template <class Input>
  ARC_DEVICE static Quad normalise(const RmsNorm& norm, const Quantize& rounding, int row, int span,
                                   GroupSum& sum, const Input& input) {
    const int first = span * norm.span, own = 4 * thread_index(), stride = 4 * thread_count();
    const float* weights = norm.weight + first % norm.weight_width;
    float* out = norm.out[row] + first;

    Quad weight = load<Whole>(weights + own, norm.span - own), x{}, result{};
    const bool accumulate = !Plain && norm.accumulate;
    Quad before = load<Whole>(out + own, accumulate ? norm.span - own : 0);
    const float gain = !Plain && norm.gain ? *norm.gain : 1;
    float squares = 0;
#pragma unroll 1
    for (int column = own; column < norm.span; column += stride) {
      const Quad value = input(column, norm.span - column);
      if (column == own) x = value;
      squares = dot(value, value, squares);
    }
    const float scale = inverse_rms(norm, sum(squares));

#pragma unroll 1
    for (int base = 0; base < norm.span; base += stride) {
      const int column = base + own, count = norm.span - column;
      if (base > 0) {
        x = load<Whole>(norm.x[row] + first + column, count);
        weight = load<Whole>(weights + column, count);
        before = load<Whole>(out + column, accumulate ? count : 0);
      }
      const Quad value = mul_add(x * scale, weight, before) * gain;
      if (base == 0) result = value;
      store<Whole>(out + column, value, count);
      if (rounding.out) quantize(rounding, row, first + column, value, count > 0);
    }
    return result;
  }
};

// A work-group takes one head of one token through its steps.
struct Heads {
  static constexpr int kThreads = round_up(kMaxHead / 4, kSubGroup);
  static constexpr bool kFillsRegisters = true;
  struct Local {
    Quad head[kThreads];
    GroupSum sum;
  };
  struct Job {
    HeadSteps steps;
    Rows x;
    int size;
  };
  Job jobs[PrepareHeads::kMax];
  int ends[PrepareHeads::kMax];  // of each job's heads, counted over all the jobs

  ARC_DEVICE static Quad turn(const Rope& op, int token, const float* head, int column) {
    const int pairs = op.angles.width / 2;
    return make_quad([&](int i) {
      const int at = column + i;
      if (at >= 2 * pairs) return head[at];
      const bool second = op.adjacent ? at % 2 == 1 : at >= pairs;
      const int pair = op.adjacent ? at / 2 : second ? at - pairs : at;
      const int distance = op.adjacent ? 1 : pairs;
      const float other = second ? head[at - distance] : -head[at + distance];
      return mul_add(other, op.angles[token][pairs + pair], head[at] * op.angles[token][pair]);
    });
  }

  ARC_DEVICE void operator()(Local& local) const {
    const auto [index, head] = find_share(ends, group_y());
    const Job& job = choose(jobs, index);
    const auto& [convolution, norm, rope, storing] = job.steps;
    const int token = group_x(), own = 4 * thread_index();
    const int column = head * job.size + own, count = job.size - own;
    const int length = storing.tokens ? storing.tokens[token].index + 1 : 0;
    const int table = storing.tokens ? storing.tokens[token].table : 0;
    const Quad weight =
        norm.weight ? load(norm.weight + head * job.size % norm.weight_width + own, count) : Quad{};

    Quad x;
    if (convolution.out.data) {
      const Span span = span_of(convolution.tokens, token);
      x = convolve(convolution, span, token, column, count);
      store(convolution.out[token] + column, x, count);
      remember(convolution, span, token, column, count);
    } else {
      x = load(job.x[token] + column, count);
    }
    const bool has_entry = length > 0 && (length & (storing.stride - 1)) == 0;
    const int entry = has_entry ? length / storing.stride - 1 : 0;
    const int block = has_entry ? storing.cache.block_of(storing.cache.tables + table, entry) : 0;
    if (norm.out.data) {
      x = x * inverse_rms(norm, local.sum(dot(x, x))) * weight;
      store(norm.out[token] + column, x, count);
    }
    if (rope.out.data) {
      local.head[thread_index()] = x;
      barrier();
      x = turn(rope, token, local.head[0].values, own);
      store(rope.out[token] + column, x, count);
    }
    if (!has_entry) return;
    write_entry(storing.cache, head, storing.cache.locate(block, entry), count > 0 ? x : Quad{});
  }
};

// A work-group takes one stream of one token.
struct Gate {
  static constexpr int kThreads = 256;
  using Local = GroupSum;
  GateStreams op;

  ARC_DEVICE void operator()(Local& sum) const {
    const int token = group_x(), width = op.x.width, first = group_y() * width;
    float product = 0;
    for (int i = 4 * thread_index(); i < width; i += 4 * kThreads) {
      product = dot(load(op.keys[token] + first + i, width - i),
                    load(op.queries[token] + first + i, width - i), product);
    }
    const float match = sum(product) / square_root(static_cast<float>(width));
    const float root = square_root(larger(magnitude(match), 1e-6f));
    const float gate = sigmoid(match > 0 ? root : match < 0 ? -root : match);
    for (int i = 4 * thread_index(); i < width; i += 4 * kThreads) {
      store(op.out[token] + first + i, load(op.x[token] + i, width - i) * gate, width - i);
    }
  }
};

struct ReadAll {
  static constexpr int kThreads = 256;
  static constexpr int kLoads = 32;  // for each thread
  using Local = NoLocal;
  Sweep op;

  ARC_DEVICE void operator()(Local&) const {
    const auto* words = reinterpret_cast<const Words*>(op.words);
    uint32_t all = 0;
#pragma unroll 8
    for (int i = 0; i < kLoads; ++i) {
      const int at = (group_x() * kLoads + i) * kThreads + thread_index();
      const Words four = words[least(at, op.count / 4 - 1)];
      if (at < op.count / 4) all ^= four[0] ^ four[1] ^ four[2] ^ four[3];
    }
    for (int mask = 1; mask < kSubGroup; mask *= 2) all ^= shuffle_xor(all, mask);
    if (lane_index() == 0) xor_global(op.out, all);
  }
};

}  // namespace kernels

using namespace kernels;

void run(const Copy& op, const Context& context) {
  for_quads(context, context.tokens * op.out.per_token, op.x.width, CopyQuad{op});
}

void run(const Quantize& op, const Context& context) { for_quads(context, op.x, QuantizeQuad{op}); }

void run(const Activate& op, const Quantize& quantize, const Context& context) {
  for_quads(context, op.x, ActivateQuad{op, quantize});
}

void run(const RopeAngles& op, const Context& context) {
  for_quads(context, context.tokens, op.out.width / 2, AnglesQuad{op});
}

void run(const MixExperts& op, const Context& context) { for_quads(context, op.out, MixQuad{op}); }

void run(const Convolve& op, const Context& context) {
  if (context.is_decode()) return for_quads(context, op.x, ConvolveQuad{op});
  for_quads(context, ceil_div(context.tokens, ConvolveRun::kTokens), op.x.width, ConvolveRun{op});
  const int kept = std::min(context.tokens, op.ring());
  for_quads(context, kept, op.x.width, RememberQuad{op, context.tokens - kept});
}

void run(const ReadStreams& op, const Quantize& quantize, const Context& context) {
  for_quads(context, op.out, ReadQuad{op, quantize});
}

void run(const WriteStreams& op, const Context& context) {
  for_quads(context, op.x, WriteQuad{op});
}

void run(const GateStreams& op, const Context& context) {
  launch(context, Gate{op}, {context.tokens, op.out.width / op.x.width});
}

void run(const Sweep& op, const Context& context) {
  launch(context, ReadAll{op}, {ceil_div(op.count / 4, ReadAll::kThreads * ReadAll::kLoads)});
}

void run(const WriteAndNorm& op, const Context& context) {
  WriteAndNorm rest = op;
  if (op.mix.out.data && !context.is_decode()) {
    run(op.mix, context);
    rest.mix = {};
  }
  const RmsNorm& norm = op.norm;
  // A prompt has rows enough, and several smaller work-groups on a core hide each other's waits.
  const int threads = std::min(round_up(ceil_div(norm.span, 4), kSubGroup),
                               context.is_decode() ? kMaxThreads : 256);
  const Grid grid{context.tokens * norm.x.per_token * (norm.x.width / norm.span)};
  const Rows used[] = {op.mix.picks, op.mix.shared, op.write.x, op.post.x, norm.x, norm.out};
  const bool whole = std::ranges::all_of(used, has_whole_quads) && norm.span % 4 == 0 &&
                     is_aligned(norm.weight) && is_aligned(op.post.weight);
  if (!whole) return launch(context, Norm<false>{rest}, grid, threads);
  op.post.out.data || norm.accumulate || norm.gain
      ? launch(context, Norm<true>{rest}, grid, threads)
      : launch(context, Norm<true, true>{rest}, grid, threads);
}

void run(const PrepareHeads& op, const Context& context) {
  Heads kernel{};
  int heads = 0, threads = 0;
  for (int i = 0; i < PrepareHeads::kMax; ++i) {
    HeadSteps steps = op.each[i];
    if (steps.convolve.out.data && !context.is_decode()) {
      run(steps.convolve, context);
      steps.convolve = {};
    }
    Heads::Job job{steps, steps.store.x, steps.store.cache.head_size};
    if (steps.rope.out.data) job = {steps, steps.rope.x, steps.rope.head_size};
    if (steps.norm.out.data) job = {steps, steps.norm.x, steps.norm.span};
    threads = std::max(threads, round_up(ceil_div(job.size, 4), kSubGroup));
    kernel.jobs[i] = job;
    kernel.ends[i] = heads += job.x.data ? job.x.width / job.size : 0;
  }
  launch(context, kernel, {context.tokens, heads}, threads);
}

}  // namespace arclight::gpu
