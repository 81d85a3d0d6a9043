// The ops that treat each row by itself.
#include "cpu/kernels/kernels.h"

namespace arclight::cpu::ARCLIGHT_ISA {
namespace {

void quantize_group(const float* x, Int8Group& out) {
  constexpr int kVectors = Int8Group::kSize / kLanes;
  Real values[kVectors];
  Real peak = 0.0f, poison = 0.0f;
  ARC_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    values[v] = load(x + v * kLanes);
    peak = larger(peak, magnitude(values[v]));
    poison = mul_add(values[v], 0.0f, poison);  // NaN unless every value is finite
  }
  const float largest = largest_of(peak);
  const float inverse = largest > 1e-30f ? 127 / largest : 0;
  Real sums[2] = {poison, poison};
  ARC_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const Real codes = nearest(values[v] * inverse);
    store(out.codes + v * kLanes, codes);
    sums[2 * v / kVectors] = sums[2 * v / kVectors] + codes;
  }
  const float first = sum_of(sums[0]), second = sum_of(sums[1]);
  out.scale = largest / 127 + first * 0;
  out.sum = out.scale * (first + second);
  out.half_sums[0] = out.scale * first;
  out.half_sums[1] = out.scale * second;
}

void turn_head(const Rope& op, const float* angles, const float* __restrict x,
               float* __restrict out) {
  const int pairs = op.angles.width / 2;
  const float* sines = angles + pairs;
  if (op.adjacent) {
    for (int i = 0; i < pairs; ++i) {
      out[2 * i] = x[2 * i] * angles[i] - x[2 * i + 1] * sines[i];
      out[2 * i + 1] = x[2 * i + 1] * angles[i] + x[2 * i] * sines[i];
    }
  } else {
    for_lanes(pairs, [&](int i, int n) {
      const Real a = load(x + i, n), b = load(x + pairs + i, n);
      const Real cosine = load(angles + i, n), sine = load(sines + i, n);
      store(out + i, mul_sub_from(b, sine, a * cosine), n);
      store(out + pairs + i, mul_add(a, sine, b * cosine), n);
    });
  }
  copy(x + 2 * pairs, out + 2 * pairs, op.head_size - 2 * pairs);
}

}  // namespace

void run(const Copy& op, const Context& context) {
  context.for_rows(op.out, [&](int row) {
    const float* x = op.x[op.rows ? op.rows[row] : row];
    for (int first = 0; first < op.out.width; first += op.x.width) {
      float* out = op.out[row] + first;
      for_lanes(op.x.width,
                [&](int i, int n) { emit(out + i, load(x + i, n) * op.scale, n, op.accumulate); });
    }
  });
}

void run(const Quantize& op, const Context& context) {
  const size_t groups = op.x.width / Int8Group::kSize;
  context.for_rows(op.x, [&](int row) {
    for (size_t g = 0; g < groups; ++g) {
      quantize_group(op.x[row] + g * Int8Group::kSize, op.out[row * groups + g]);
    }
  });
}

void run(const RmsNorm& op, const Context& context) {
  const float gain = op.gain ? *op.gain : 1;
  context.for_rows(op.x, [&](int row) {
    for (int first = 0; first < op.x.width; first += op.span) {
      const float* x = op.x[row] + first;
      const float* weight = op.weight + first % op.weight_width;
      float* out = op.out[row] + first;
      const float mean_square = dot(x, x, op.span) / static_cast<float>(op.span);
      const float scale = 1 / std::sqrt(mean_square + op.epsilon);
      for_lanes(op.span, [&](int i, int n) {
        const Real normed = load(x + i, n) * scale * load(weight + i, n);
        store(out + i, (op.accumulate ? normed + load(out + i, n) : normed) * gain, n);
      });
    }
  });
}

void run(const Activate& op, const Context& context) {
  context.for_rows(op.x, [&](int row) {
    for_lanes(op.x.width, [&](int i, int n) {
      Real times = op.times.data ? load(op.times[row] + i, n) : Real(1.0f);
      if (op.function == Activation::kClampedSwiglu) {
        times = larger(-op.limit, smaller(op.limit, times)) + 1.0f;
      }
      store(op.out[row] + i, activate(op.function, load(op.x[row] + i, n), op.limit) * times, n);
    });
  });
}

void run(const RopeAngles& op, const Context& context) {
  const int pairs = op.out.width / 2;
  context.for_rows(op.out, [&](int token) {
    const int32_t* position = op.tokens[token].position;
    const float size =
        op.scale * (1 + op.growth * std::log1p(static_cast<float>(position[0] / op.period)));
    for (int i = 0; i < pairs; ++i) {
      const float angle = static_cast<float>(position[op.axes[i]]) * op.frequencies[i];
      op.out[token][i] = size * std::cos(angle);
      op.out[token][pairs + i] = size * std::sin(angle);
    }
  });
}

void run(const Rope& op, const Context& context) {
  context.for_rows(op.x, [&](int token) {
    for (int first = 0; first < op.x.width; first += op.head_size) {
      turn_head(op, op.angles[token], op.x[token] + first, op.out[token] + first);
    }
  });
}

void run(const ReadStreams& op, const Context& context) {
  const float share = static_cast<float>(op.out.width) / static_cast<float>(op.streams.width);
  context.for_rows(op.streams, [&](int token) {
    for_lanes(op.out.width, [&](int i, int n) {
      Real sum = 0.0f;
      for (int at = i; at < op.streams.width; at += op.out.width) {
        sum = mul_add(sigmoid(load(op.gates[token] + at, n)), load(op.streams[token] + at, n), sum);
      }
      store(op.out[token] + i, sum * share, n);
    });
  });
}

void run(const WriteStreams& op, const Context& context) {
  context.for_rows(op.streams, [&](int token) {
    for (int s = 0; s < op.gates.width; ++s) {
      const Real weight = sigmoid(op.gates[token][s]) * 2.0f;
      float* stream = op.streams[token] + s * op.x.width;
      for_lanes(op.x.width, [&](int i, int n) {
        store(stream + i, mul_add(load(op.x[token] + i, n), weight, load(stream + i, n)), n);
      });
    }
  });
}

void run(const GateStreams& op, const Context& context) {
  const int width = op.x.width;
  context.for_rows(op.out, [&](int token) {
    for (int first = 0; first < op.out.width; first += width) {
      const float match = dot(op.keys[token] + first, op.queries[token] + first, width) /
                          std::sqrt(static_cast<float>(width));
      const float root = std::sqrt(std::max(std::fabs(match), 1e-6f));
      const Real gate = sigmoid(match == 0 ? 0 : std::copysign(root, match));
      for_lanes(width, [&](int i, int n) {
        store(op.out[token] + first + i, load(op.x[token] + i, n) * gate, n);
      });
    }
  });
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
