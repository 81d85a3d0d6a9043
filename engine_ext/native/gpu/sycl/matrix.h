// The tile on Intel's matrix units. kernels/tile.h says what a tile is.
#pragma once

#include "gpu/kernels/xe_tile.h"

namespace arclight::gpu {
template <class T>
using Eight = Vector<T, 8>;
}

#ifdef __SYCL_DEVICE_ONLY__
// OpenCL's built-ins, which the driver's compiler finds by their mangled names.
#define ARC_DECLARE_DPAS(name, A, B, Sum)                         \
  SYCL_EXTERNAL arclight::gpu::Eight<Sum> intel_sub_group_##name( \
      arclight::gpu::Eight<A>, arclight::gpu::Eight<B>, arclight::gpu::Eight<Sum>);
#define ARC_DECLARE_DPAS_FOR(A)                            \
  ARC_DECLARE_DPAS(i8_u8_matrix_mad_k32, A, unsigned, int) \
  ARC_DECLARE_DPAS(f16_f16_matrix_mad_k16, A, int, float)  \
  ARC_DECLARE_DPAS(bf16_bf16_matrix_mad_k16, A, int, float)
ARC_DECLARE_DPAS_FOR(int)
ARC_DECLARE_DPAS_FOR(short)
#endif

namespace arclight::gpu {

// The A series has the form for 8 lanes, and later chips that for 16. On the wrong chip either
// compiles without an error, to something else.
template <int Lanes>
struct Dpas {
  static constexpr bool kIsNative = true;
  static constexpr int kLanes = Lanes;
  static constexpr int kRegisters = 256;
  using Narrow = XeNarrow<Lanes>;
  using Part = typename Narrow::Part;

#ifdef __SYCL_DEVICE_ONLY__
  ARC_DEVICE static Narrow read(const Words* block) {
    using Local = const __attribute__((opencl_local)) Part*;
    const auto parts =
        __spirv_SubgroupBlockReadINTEL<Eight<Part>>((Local) reinterpret_cast<const Part*>(block));
    Narrow narrow;
    ARC_UNROLL
    for (int m = 0; m < kStripRows; ++m) narrow.parts[m] = parts[m];
    return narrow;
  }

  template <Element Kind, class T>
  ARC_DEVICE static void multiply(const Narrow& narrow, const uint32_t (&wide)[kRowWords],
                                  T (&sums)[kStripRows]) {
    Eight<std::make_signed_t<Part>> a;
    Eight<std::conditional_t<Kind == Element::kUint8, unsigned, int>> b;
    Eight<T> c;
    ARC_UNROLL
    for (int i = 0; i < 8; ++i) a[i] = narrow.parts[i], b[i] = wide[i], c[i] = sums[i];
    if constexpr (Kind == Element::kUint8) c = intel_sub_group_i8_u8_matrix_mad_k32(a, b, c);
    if constexpr (Kind == Element::kF16) c = intel_sub_group_f16_f16_matrix_mad_k16(a, b, c);
    if constexpr (Kind == Element::kBF16) c = intel_sub_group_bf16_bf16_matrix_mad_k16(a, b, c);
    ARC_UNROLL
    for (int i = 0; i < 8; ++i) sums[i] = c[i];
  }
#endif
};

// Calls body(the device's mapping).
template <class Body>
void with_tile(const Resources& resources, const Body& body) {
  if (resources.tile_lanes == 8) {
    resources.has_matrix_units ? body(XeTile<Dpas<8>>{}) : body(XeTile<XeTwin<8>>{});
  } else {
    resources.has_matrix_units ? body(XeTile<Dpas<16>>{}) : body(XeTile<XeTwin<16>>{});
  }
}

}  // namespace arclight::gpu
