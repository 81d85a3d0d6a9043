// What the kernels share. A kernel is a function object with
//
//   kThreads             the most threads that it is launched with
//   Local                what its work-group keeps in local memory
//   operator()(Local&)   one thread's work
//   Tile                 optional: the mapping of tile.h that it runs on
//   kLargeGrf            optional: whether it takes an Arc's large register file, as its tile does
//   kFillsRegisters      optional: it would spill with the A series' usual registers
//
// Only the multiply-adds that we write are fused, and no sum's order depends on timing.
#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "layer.h"  // of sycl/ or of cuda/

namespace arclight::gpu {

constexpr size_t kMaxLocalBytes = 64 << 10;  // the A series has no more
constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct NoLocal {};

// Unrolled, so that the arrays that it indexes stay in registers.
template <int Count, class Body>
ARC_DEVICE void unrolled(const Body& body) {
  ARC_UNROLL
  for (int i = 0; i < Count; ++i) body(i);
}

template <class Kernel>
void launch(const Context& context, const Kernel& kernel, Grid grid, int threads = Kernel::kThreads,
            size_t local_bytes = sizeof(typename Kernel::Local)) {
  if (local_bytes > kMaxLocalBytes || threads > Kernel::kThreads || threads % kSubGroup != 0) {
    throw std::invalid_argument("an op is too large for a work-group");
  }
  if (!context.rehearsal) submit(context.resources, kernel, grid, threads, local_bytes);
}

template <class T>
ARC_INLINE T least(T a, T b) {
  return b < a ? b : a;
}
template <class T>
ARC_INLINE T most(T a, T b) {
  return a < b ? b : a;
}

// Four values that move as one 16-byte load or store.
template <class T>
struct alignas(4 * sizeof(T)) Four {
  T values[4];

  ARC_DEVICE T& operator[](int i) { return values[i]; }
  ARC_DEVICE const T& operator[](int i) const { return values[i]; }
};
using Quad = Four<float>;
using Words = Four<uint32_t>;

struct alignas(8) Pair {
  float first, second;
};

ARC_DEVICE Words load_fixed(const Words* from) {
  Words words;
  load_fixed_words(from->values, words.values);
  return words;
}

template <class Function>
ARC_DEVICE Quad make_quad(const Function& of_index) {
  return {{of_index(0), of_index(1), of_index(2), of_index(3)}};
}
ARC_DEVICE Quad operator+(const Quad& a, const Quad& b) {
  return make_quad([&](int i) { return a[i] + b[i]; });
}
ARC_DEVICE Quad operator*(const Quad& a, const Quad& b) {
  return make_quad([&](int i) { return a[i] * b[i]; });
}
ARC_DEVICE Quad operator*(const Quad& a, float b) {
  return make_quad([&](int i) { return a[i] * b; });
}
ARC_DEVICE Quad mul_add(const Quad& a, float b, const Quad& c) {
  return make_quad([&](int i) { return mul_add(a[i], b, c[i]); });
}
ARC_DEVICE Quad mul_add(const Quad& a, const Quad& b, const Quad& c) {
  return make_quad([&](int i) { return mul_add(a[i], b[i], c[i]); });
}
ARC_DEVICE float dot(const Quad& a, const Quad& b, float sum = 0) {
  ARC_UNROLL
  for (int i = 0; i < 4; ++i) sum = mul_add(a[i], b[i], sum);
  return sum;
}

// Division by a multiplication. It is exact while the dividend times `value` is under 2^31.
struct Divisor {
  int value;
  uint32_t inverse;

  Divisor() = default;
  explicit Divisor(int by) : value(by), inverse(ceil_div<uint32_t>(1u << 31, by)) {}

  ARC_DEVICE int divide(int x) const { return static_cast<int>(uint64_t{2u * x} * inverse >> 32); }
};

// Where work-groups are numbered over several jobs, each of which `ends` at a number.
struct Share {
  int job = 0;
  int group;  // within that job
};

// With no loop, which SYCL's front end would leave, and with it a copy of the arguments in memory.
template <int Count>
ARC_DEVICE Share find_share(const int (&ends)[Count], int group) {
  return [&]<int... I>(std::integer_sequence<int, I...>) {
    int first = 0;
    ((first = most(first, ends[I] & -int{group >= ends[I]})), ...);
    return Share{(int{group >= ends[I]} + ...), group - first};
  }(std::make_integer_sequence<int, Count - 1>{});
}

ARC_INLINE bool is_aligned(const void* address) {
  return reinterpret_cast<uintptr_t>(address) % sizeof(Quad) == 0;
}

// Whether every quad of these rows is aligned and has all its values, or the rows are absent.
inline bool has_whole_quads(const Rows& rows) {
  return is_aligned(rows.data) && (rows.width | rows.stride) % 4 == 0;
}

// Only the first `count` values, which may be none. The rest read as 0. `Whole` promises an aligned
// quad with all its values or none, which spares short kernels much of their code.
template <bool Whole = false>
ARC_DEVICE Quad load(const float* from, int count = 4) {
  if (count >= 4 && (Whole || is_aligned(from))) return *reinterpret_cast<const Quad*>(from);
  return make_quad([&](int i) { return !Whole && i < count ? from[i] : 0.0f; });
}

template <bool Whole = false>
ARC_DEVICE void store(float* to, const Quad& value, int count = 4) {
  if (count >= 4 && (Whole || is_aligned(to))) {
    *reinterpret_cast<Quad*>(to) = value;
  } else if constexpr (!Whole) {
    if (count > 0) to[0] = value[0];
    if (count > 1) to[1] = value[1];
    if (count > 2) to[2] = value[2];
    if (count > 3) to[3] = value[3];
  }
}

// Stores, perhaps adding what was there. Gives what it stored.
ARC_DEVICE Quad emit(float* to, Quad value, int count, bool accumulate) {
  if (accumulate) value = value + load(to, count);
  store(to, value, count);
  return value;
}

ARC_DEVICE float sigmoid(float x) { return reciprocal(1 + exponential(-x)); }

// Most functions are made of one sigmoid, so they need no branch.
ARC_DEVICE float activate(Activation function, float x, float limit = 0) {
  using enum Activation;
  if (function == kClampedSwiglu && x > limit) x = limit;
  const float slope = function == kGelu            ? mul_add(x * x, kGeluCubic, kGeluLinear)
                      : function == kClampedSwiglu ? kSwigluSlope
                      : function == kSoftCap       ? 2 * reciprocal(limit)
                                                   : 1;
  const float share = sigmoid(slope * x);
  if (function == kSoftCap) return mul_add(2 * limit, share, -limit);
  if (function == kSquaredRelu) return x < 0 ? 0 : x * x;
  return function == kIdentity ? x : function == kSigmoid ? share : x * share;
}
ARC_DEVICE Quad activate(Activation function, const Quad& x, float limit = 0) {
  return make_quad([&](int i) { return activate(function, x[i], limit); });
}

// What `Activate::times` multiplies by.
ARC_DEVICE float gated(Activation function, float times, float limit) {
  if (function != Activation::kClampedSwiglu) return times;
  return 1 + (times > limit ? limit : times < -limit ? -limit : times);
}

ARC_DEVICE Quad activate(const Activate& op, const Quad& x, const Quad& times) {
  return make_quad([&](int i) {
    return activate(op.function, x[i], op.limit) * gated(op.function, times[i], op.limit);
  });
}

// Over each run of `Lanes` lanes, all of which get the result.
template <int Lanes = kSubGroup, class T>
ARC_DEVICE T sum_lanes(T value) {
  ARC_UNROLL
  for (int mask = 1; mask < Lanes; mask *= 2) value += shuffle_xor(value, mask);
  return value;
}
template <int Lanes = kSubGroup>
ARC_DEVICE float largest_lane(float value) {
  ARC_UNROLL
  for (int mask = 1; mask < Lanes; mask *= 2) value = larger(value, shuffle_xor(value, mask));
  return value;
}

// A sum over the work-group, which all of it gets. It serves once between two barriers.
struct GroupSum {
  float sums[kMaxThreads / kSubGroup];

  ARC_DEVICE float operator()(float value) {
    value = sum_lanes(value);
    if (lane_index() == 0) sums[sub_group_index()] = value;
    barrier();
    float total = 0;
#pragma unroll 1
    for (int i = lane_index(); i < thread_count() / kSubGroup; i += kSubGroup) total += sums[i];
    return sum_lanes(total);
  }
};

// Of `count` sub-groups anywhere, true in the last to get here, which then sees what they wrote.
ARC_DEVICE bool arrives_last(int* arrivals, int count) {
  fence();
  sub_group_barrier();
  const bool is_last = lane_index() == 0 && add_acquiring(arrivals, 1) == count - 1;
  if (vote(is_last) == 0) return false;
  if (is_last) *arrivals = 0;
  sub_group_barrier();
  return true;
}

ARC_DEVICE float code_factor(float largest) { return largest > 1e-30f ? 127 / largest : 0; }
// Rounds to nearest.
ARC_DEVICE uint32_t code_bits(float code) { return as_bits(code + 0x1.8p23f) & 0xFF; }

// From the sum of each half's codes. Unless every value was finite, one argument must not be.
ARC_DEVICE void write_scales(Int8Group& group, float largest, float first, float second) {
  const float scale = largest * (1.0f / 127) + (first + second) * 0;
  *reinterpret_cast<Quad*>(&group.scale) = Quad{{1, first + second, first, second}} * scale;
}

// `Quantize`, where each eight lanes hold one group. All lanes call it; those with `wanted` write.
ARC_DEVICE void quantize(const Quantize& op, int row, int column, const Quad& x, bool wanted) {
  const float peak =
      larger(larger(magnitude(x[0]), magnitude(x[1])), larger(magnitude(x[2]), magnitude(x[3])));
  const float largest = largest_lane<8>(peak), inverse = code_factor(largest);
  const Quad codes = make_quad([&](int i) { return nearest(x[i] * inverse); });
  const float half = sum_lanes<4>(dot(x, Quad{}, codes[0] + codes[1] + codes[2] + codes[3]));
  const float other = shuffle_xor(half, 4);
  if (!wanted) return;
  constexpr int kSize = Int8Group::kSize;
  Int8Group& out = op.out[static_cast<size_t>(row) * (op.x.width / kSize) + column / kSize];
  reinterpret_cast<uint32_t*>(out.codes)[column % kSize / 4] =
      code_bits(codes[0]) | code_bits(codes[1]) << 8 | code_bits(codes[2]) << 16 |
      code_bits(codes[3]) << 24;
  if (column % kSize == 0) write_scales(out, largest, half, other);
}

ARC_DEVICE float fade_of(const DeltaNet& op, int head, float alpha) {
  const float biased = alpha + op.alpha_bias[head];
  return exponential(op.decay[head] * (biased > 20 ? biased : log_one_plus(exponential(biased))));
}

ARC_DEVICE float inverse_rms(float squares, int count, float epsilon) {
  return inverse_root(mul_add(squares, reciprocal(static_cast<float>(count)), epsilon));
}
ARC_DEVICE float inverse_rms(const RmsNorm& op, float squares) {
  return inverse_rms(squares, op.span, op.epsilon);
}

// The sum of 32 values, of which a lane holds every `Lanes`th. Its order is the same for any
// number of lanes, and they all get it.
template <int Lanes>
ARC_DEVICE float sum_of_32(const float (&own)[32 / Lanes]) {
  float sum = own[0];
  if constexpr (Lanes == 16) sum += own[1];
  if constexpr (Lanes == 8) sum = (sum + own[2]) + (own[1] + own[3]);
  ARC_UNROLL
  for (int mask = Lanes / 2; mask > 0; mask /= 2) sum += shuffle_xor(sum, mask);
  return sum;
}

// What a late norm has left for the readers of a row to multiply by. All lanes call it.
template <int Lanes>
ARC_DEVICE float inverse_rms(const LateNorm& norm, int row) {
  constexpr int kAtOnce = Lanes / 8;
  if (!norm.squares) return 1;
  const int count = norm.width / Int8Group::kSize;
  float sums[32 / Lanes] = {};
#pragma unroll 1
  for (int first = 0; first < count; first += 32 * kAtOnce) {
    unrolled<kAtOnce * 32 / Lanes>([&](int n) ARC_INLINED {
      const int at = first + n * Lanes + lane_index();
      sums[n % (32 / Lanes)] += at < count ? load_fixed(norm.squares + (row * count + at)) : 0;
    });
  }
  return inverse_rms(sum_of_32<Lanes>(sums), norm.width, norm.epsilon);
}

// Four columns of a `Convolve`. Decode remembers its input as it goes, in places of the ring that
// it does not read; prefill must do that afterwards.
template <bool Whole = false>
ARC_DEVICE Quad convolve(const Convolve& op, const Span& span, int token, int column, int count) {
  constexpr int kAtOnce = kRegisters / 32;
  const int start = span.start, place = start % op.ring();
  const float* history = in_slot(span, op.history);
  const Quad bias = load<Whole>(op.bias + column, op.bias ? count : 0);
  Quad sum{};
#pragma unroll 1
  for (int first = 0; first < op.taps; first += kAtOnce) {
    Quad x[kAtOnce], weights[kAtOnce];
    ARC_UNROLL
    for (int i = 0; i < kAtOnce; ++i) {
      const int tap = first + i,
                from = token - span.first_token - op.dilation * (op.taps - 1 - tap);
      const int wanted = tap < op.taps && start + from >= 0 ? count : 0;
      const float* row =
          from >= 0 ? op.x[span.first_token + from]
                    : history + (place + from + (place + from < 0 ? op.ring() : 0)) * op.x.width;
      x[i] = load<Whole>(row + column, wanted);
      weights[i] = load<Whole>(op.weight + tap * op.x.width + column, wanted);
    }
    ARC_UNROLL
    for (int i = 0; i < kAtOnce; ++i) sum = mul_add(x[i], weights[i], sum);
  }
  return activate(op.function, sum + bias);
}

template <bool Whole = false>
ARC_DEVICE void remember(const Convolve& op, const Span& span, int token, int column, int count) {
  const int index = span.start + token - span.first_token;
  float* place = in_slot(span, op.history) + index % op.ring() * op.x.width;
  store<Whole>(place + column, load<Whole>(op.x[token] + column, count), count);
}

// Larger floats give larger numbers, and the two zeros the same. The caller sees to NaN.
ARC_DEVICE uint32_t ordered(float x) {
  const uint32_t bits = as_bits(x + 0.0f);
  return bits >> 31 ? ~bits : bits | 0x80000000u;
}

}  // namespace arclight::gpu
