// The vectors that the kernels are written in. The build sets ARCLIGHT_ISA to the namespace of one
// instruction set, and each supplies, beside the `Lanes` of formats/layout.h:
//
//   load(p, count), store(p, a, count)   f32, f16 or int8; the first `count` lanes, the rest 0
//   mul_add(a, b, c), mul_sub_from(a, b, c)   c + a * b, c - a * b
//   larger(a, b), smaller(a, b)          b, if either is NaN
//   sum_of(a), largest_of(a)             across the lanes
//   sums_of(each)                        lane i is the sum of each[i], of a vector for each lane
//   DotUpTo<Largest>                     sums unsigned bytes up to `Largest` times signed ones
//   in_register(a)                       a, computed here and once: GCC would otherwise load it
//                                        again for each use, or put off a sum and spill its terms
#pragma once

#if defined(ARCLIGHT_ISA_avx512)
#include "cpu/lanes/avx512.h"
#elif defined(ARCLIGHT_ISA_avx2) || defined(ARCLIGHT_ISA_avx_vnni)
#include "cpu/lanes/avx2.h"
#else
#include "cpu/lanes/scalar.h"
#endif

#include "ops.h"

namespace arclight::cpu::ARCLIGHT_ISA {

// Calls body(i, count) for each vector's worth of `width` values. For whole vectors, `count` is a
// constant, so that their loads and stores need no mask.
template <class Body>
ARC_INLINE void for_lanes(int width, const Body& body) {
  int i = 0;
  for (; i + kLanes <= width; i += kLanes) body(i, kLanes);
  if (i < width) body(i, width - i);
}

// e^x = 2^n * e^r, with |r| <= ln(2) / 2 and Taylor's series for e^r. It is 0 below e^-87, where
// subnormal floats would be slow, and stops growing at e^88.
ARC_INLINE Real exponential(Real x) {
  constexpr float kLog2E = 1.44269504f, kLn2High = 0.693359375f, kLn2Low = -2.12194440e-4f;
  const Real clamped = smaller(88.0f, larger(-87.0f, x));
  const Real n = nearest(clamped * kLog2E);
  const Real r = mul_sub_from(n, kLn2Low, mul_sub_from(n, kLn2High, clamped));
  Real series = mul_add(r, 1.0f / 5040, 1.0f / 720);
  series = mul_add(mul_add(mul_add(series, r, 1.0f / 120), r, 1.0f / 24), r, 1.0f / 6);
  series = mul_add(mul_add(mul_add(series, r, 0.5f), r, 1.0f), r, 1.0f);
  return if_less(x, -87.0f, 0.0f, times_power_of_two(series, n));
}

ARC_INLINE Real sigmoid(Real x) { return Real(1.0f) / (exponential(Real(0.0f) - x) + 1.0f); }

ARC_INLINE Real activate(Activation function, Real x, float limit = 0) {
  switch (function) {
    case Activation::kSilu:
      return x * sigmoid(x);
    case Activation::kSigmoid:
      return sigmoid(x);
    case Activation::kGelu:
      return x * sigmoid(x * mul_add(x * x, kGeluCubic, kGeluLinear));
    case Activation::kSquaredRelu:
      return larger(0.0f, x) * larger(0.0f, x);
    case Activation::kSoftCap:
      return mul_add(sigmoid(x * (2 / limit)), 2 * limit, -limit);
    case Activation::kClampedSwiglu:
      return smaller(limit, x) * sigmoid(smaller(limit, x) * kSwigluSlope);
    default:
      return x;
  }
}

template <class A, class B>
ARC_INLINE float dot(const A* a, const B* b, int width) {
  Real sum = 0.0f;
  for_lanes(width, [&](int i, int n) { sum = mul_add(load(a + i, n), load(b + i, n), sum); });
  return sum_of(sum);
}

// Converts, if the types differ.
template <class From, class To>
ARC_INLINE void copy(const From* from, To* to, int width) {
  for_lanes(width, [&](int i, int n) { store(to + i, load(from + i, n), n); });
}

ARC_INLINE void emit(float* to, Real value, int count, bool accumulate) {
  store(to, accumulate ? value + load(to, count) : value, count);
}

}  // namespace arclight::cpu::ARCLIGHT_ISA
