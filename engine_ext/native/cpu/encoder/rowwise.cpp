// The encoder's ops that take each row by itself.
#include "cpu/encoder/tiles.h"

namespace arclight::cpu::ARCLIGHT_ISA {

void run(const LayerNorm& op, const Context& context) {
  const int width = op.x.width;
  context.for_rows(op.x, [&](int row) {
    const float* x = op.x[row];
    float* out = op.out[row];
    Real total = 0.0f;
    for_lanes(width, [&](int i, int n) { total = total + load(x + i, n); });
    const Real mean = sum_of(total) / static_cast<float>(width);
    for_lanes(width, [&](int i, int n) { store(out + i, load(x + i, n) - mean, n); });
    const Real factor =
        1 / std::sqrt(dot(out, out, width) / static_cast<float>(width) + op.epsilon);
    for_lanes(width, [&](int i, int n) {
      const Real normed = load(out + i, n) * factor;
      store(out + i, mul_add(normed, load(op.weight + i, n), load(op.bias + i, n)), n);
    });
  });
}

void run(const Rotate& op, const Context& context) {
  const int half = op.angles.width / 2;
  context.for_rows(op.x, [&](int row) {
    const float* angles = op.angles[row];
    for (float* head = op.x[row]; head < op.x[row] + op.x.width; head += 2 * half) {
      for_lanes(half, [&](int i, int n) {
        const Real cosine = load(angles + i, n), sine = load(angles + half + i, n);
        const Real a = load(head + i, n), b = load(head + half + i, n);
        store(head + i, mul_sub_from(b, sine, a * cosine), n);
        store(head + half + i, mul_add(a, sine, b * cosine), n);
      });
    }
  });
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
