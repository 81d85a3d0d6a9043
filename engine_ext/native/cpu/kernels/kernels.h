// One function for each op. Every file in this folder is compiled once for each instruction set.
#pragma once

#include <algorithm>
#include <cmath>

#include "cpu/context.h"
#include "cpu/lanes/lanes.h"

// For an inner kernel that needs every register, or that many callers share.
#ifdef _MSC_VER
#define ARC_NOINLINE __declspec(noinline)
#else
#define ARC_NOINLINE __attribute__((noinline))
#endif

namespace arclight::cpu::ARCLIGHT_ISA {

void run(const Copy& op, const Context& context);
void run(const Quantize& op, const Context& context);
void run(const Matmul& op, const Context& context);
void run(const HeadMatmul& op, const Context& context);
void run(const RmsNorm& op, const Context& context);
void run(const Activate& op, const Context& context);
void run(const RopeAngles& op, const Context& context);
void run(const Rope& op, const Context& context);
void run(const KVWrite& op, const Context& context);
void run(const Attention& op, const Context& context);
void run(const SelectKeys& op, const Context& context);
void run(const Route& op, const Context& context);
void run(const ExpertMatmul& op, const Context& context);
void run(const MixExperts& op, const Context& context);
void run(const Convolve& op, const Context& context);
void run(const DeltaNet& op, const Context& context);
void run(const Mamba2& op, const Context& context);
void run(const ReadStreams& op, const Context& context);
void run(const WriteStreams& op, const Context& context);
void run(const GateStreams& op, const Context& context);
void run(const Sweep& op, const Context& context);
void run(const Linear& op, const Context& context);  // this and the next four are in ../encoder/
void run(const LayerNorm& op, const Context& context);
void run(const Rotate& op, const Context& context);
void run(const FullAttention& op, const Context& context);
void run(const VarlenAttention& op, const Context& context);

// Attention for prefill, where many queries share each key. It ignores `op.selection`.
void attend_in_tiles(const Attention& op, const Context& context);

// Calls `body` with the lesser of `count` and `Most`, as a compile-time constant.
template <int Most, class Body>
ARC_INLINE void with_count(int count, const Body& body) {
  if constexpr (Most > 1) {
    if (count < Most) return with_count<Most - 1>(count, body);
  }
  body(std::integral_constant<int, Most>{});
}

// Orders scores from the best, with NaN last, which keeps the order strict.
ARC_INLINE float rankable(float score) { return score == score ? score : -INFINITY; }

}  // namespace arclight::cpu::ARCLIGHT_ISA
