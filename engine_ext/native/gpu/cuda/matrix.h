// The tile on NVIDIA's tensor cores, by PTX's mma.m16n8. kernels/tile.h says what a tile is.
//
// The wide operand is its A and the narrow one its B. Four neighbouring lanes share a row of each.
#pragma once

#include "gpu/kernels/tile.h"
#ifdef ARCLIGHT_ARC_SHAPES
#include "gpu/kernels/xe_tile.h"
#endif

namespace arclight::gpu {

// Without `Native`, the product is plain code over the same layout.
template <bool Native>
struct MmaTile {
  static constexpr bool kIsNative = Native;
  static constexpr int kLanes = 32;
  static constexpr int kRegisters = 255;
  static constexpr int kRows = 16;
  static constexpr int kOwnRows = 2;
  static constexpr int kOwnColumns = 2;
  static constexpr int kOwnWords = 2;
  struct Narrow {
    uint32_t words[kOwnWords];
  };

  ARC_DEVICE static int lane() { return lane_index(); }
  ARC_DEVICE static int index() { return sub_group_index(); }
  ARC_DEVICE static int row(int i) { return lane() / 4 + 8 * i; }
  ARC_DEVICE static int column(int j) { return lane() % 4 * 2 + j; }

  // The spare place spreads a row over the banks.
  ARC_INLINE static constexpr int place(int row, int vector) {
    return vector * (kStripRows + 1) + row;
  }

  ARC_DEVICE static void load(const Words* strip, int step, Narrow (&to)[1]) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(to[0].words[0]), "=r"(to[0].words[1])
                 : "r"(shared(strip + place(lane() % 8, lane() / 8 % 2) + place(0, 2 * step)))
                 : "memory");
  }
  ARC_DEVICE static void load(const Words* strip, int step, Narrow (&to)[2]) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0].words[0]), "=r"(to[0].words[1]), "=r"(to[1].words[0]),
                   "=r"(to[1].words[1])
                 : "r"(shared(strip + place(lane() % 8, lane() / 8) + place(0, 2 * step)))
                 : "memory");
  }
  ARC_DEVICE static Wide<MmaTile> load_wide(const Words* rows, int apart) {
    Wide<MmaTile> to;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to.words[0][0]), "=r"(to.words[1][0]), "=r"(to.words[0][1]),
                   "=r"(to.words[1][1])
                 : "r"(shared(rows + lane() % 16 * apart + lane() / 16))
                 : "memory");
    return to;
  }
  ARC_DEVICE static void load_transposed(const Words* strips, int apart, int vector,
                                         Narrow (&to)[2]) {
    const Words* own = strips + lane() / 8 % 2 * apart + place(lane() % 8, lane() / 16);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0].words[0]), "=r"(to[0].words[1]), "=r"(to[1].words[0]),
                   "=r"(to[1].words[1])
                 : "r"(shared(own + place(0, vector)))
                 : "memory");
  }

  template <Element Kind, class T>
  ARC_DEVICE static void multiply(const Wide<MmaTile>& wide, const Narrow& narrow,
                                  Sums<MmaTile, T>& sums) {
#if __CUDA_ARCH__ >= 800
    if constexpr (Native) return mma<Kind>(wide.words, narrow.words, sums.values);
#else
    if constexpr (Native && Kind != Element::kBF16) {
      return turing_mma<Kind>(wide.words, narrow.words, sums.values);
    }
#endif
    else {
      sums = twin<Kind>(wide, narrow, sums);
    }
  }

 private:
  ARC_DEVICE static uint32_t shared(const Words* address) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(address));
  }

#define ARC_MMA(shape_and_types, sum)                                    \
  asm("mma.sync.aligned." shape_and_types                                \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : sum(c[0][0]), sum(c[0][1]), sum(c[1][0]), sum(c[1][1])           \
      : "r"(a[0][0]), "r"(a[1][0]), "r"(a[0][1]), "r"(a[1][1]), "r"(b[0]), "r"(b[1]))

  template <Element Kind, class T>
  ARC_DEVICE static void mma(const uint32_t (&a)[2][2], const uint32_t (&b)[2], T (&c)[2][2]) {
    if constexpr (Kind == Element::kUint8) ARC_MMA("m16n8k32.row.col.s32.u8.s8.s32", "+r");
    if constexpr (Kind == Element::kF16) ARC_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
    if constexpr (Kind == Element::kBF16) ARC_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  }

  // Turing has smaller shapes only, and no bfloat16.
  template <Element Kind, class T>
  ARC_DEVICE static void turing_mma(const uint32_t (&a)[2][2], const uint32_t (&b)[2],
                                    T (&c)[2][2]) {
    ARC_UNROLL
    for (int w = 0; w < kOwnWords; ++w) {
      if constexpr (Kind == Element::kF16) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
            " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
            : "+f"(c[0][0]), "+f"(c[0][1]), "+f"(c[1][0]), "+f"(c[1][1])
            : "r"(a[0][w]), "r"(a[1][w]), "r"(b[w]));
      }
      ARC_UNROLL
      for (int i = 0; i < kOwnRows; ++i) {
        if constexpr (Kind == Element::kUint8) {
          asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
              : "+r"(c[i][0]), "+r"(c[i][1])
              : "r"(a[i][w]), "r"(b[w]));
        }
      }
    }
  }

  // Each of the four lanes of a row in turn lends its words.
  template <Element Kind, class T>
  __device__ __noinline__ static Sums<MmaTile, T> twin(Wide<MmaTile> wide, Narrow narrow,
                                                       Sums<MmaTile, T> sums) {
    ARC_UNROLL
    for (int k = 0; k < kRowWords; ++k) {
      ARC_UNROLL
      for (int at = 0; at < kOwnRows * kOwnColumns; ++at) {
        const int i = at / kOwnColumns, j = at % kOwnColumns;
        const uint32_t a = broadcast(wide.words[i][k / 4], (lane() & ~3) + k % 4);
        const uint32_t b = broadcast(narrow.words[k / 4], 4 * column(j) + k % 4);
        sums[i][j] = dot_words<Kind>(a, b, sums[i][j]);
      }
    }
    return sums;
  }
};

// Calls body(the device's mapping).
template <class Body>
void with_tile([[maybe_unused]] const Resources& resources, const Body& body) {
#ifdef ARCLIGHT_ARC_SHAPES
  body(XeTile<XeTwin<kSubGroup>>{});
#else
  resources.has_matrix_units ? body(MmaTile<true>{}) : body(MmaTile<false>{});
#endif
}

}  // namespace arclight::gpu
