// All that the kernels know of CUDA. sycl/layer.h has the same names, and says what they mean.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "gpu/context.h"

#define ARC_DEVICE __device__ __forceinline__
#define ARC_INLINED

namespace arclight::gpu {

// With Arc's shapes, NVIDIA's sanitizers can check the very paths that an Arc takes.
#ifdef ARCLIGHT_ARC_SHAPES
constexpr int kSubGroup = 16;
constexpr int kMaxThreads = 512;
constexpr int kRegisters = 64;
#else
constexpr int kSubGroup = 32;
constexpr int kMaxThreads = 1024;
constexpr int kRegisters = 128;
#endif
constexpr bool kRunsOnCpu = false;
constexpr int kCoreThreads = 65536 / kRegisters;

ARC_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
ARC_DEVICE int thread_count() { return static_cast<int>(blockDim.x); }
ARC_DEVICE int group_x() { return static_cast<int>(blockIdx.x); }
ARC_DEVICE int group_y() { return static_cast<int>(blockIdx.y); }
ARC_DEVICE int group_z() { return static_cast<int>(blockIdx.z); }
ARC_DEVICE int sub_group_index() { return static_cast<int>(threadIdx.x / kSubGroup); }
ARC_DEVICE int lane_count() { return kSubGroup; }
ARC_DEVICE int lane_index() { return static_cast<int>(threadIdx.x % kSubGroup); }

ARC_DEVICE void barrier() { __syncthreads(); }

ARC_DEVICE unsigned lanes() { return kSubGroup == 32 ? ~0u : 0xFFFFu << (threadIdx.x & 16); }

ARC_DEVICE void sub_group_barrier() { __syncwarp(lanes()); }

ARC_DEVICE uint32_t vote(bool yes) {
  const uint32_t bits = __ballot_sync(lanes(), yes);
  return kSubGroup == 32 ? bits : bits >> (threadIdx.x & 16) & 0xFFFF;
}
ARC_DEVICE int lowest_bit(uint32_t bits) { return __ffs(static_cast<int>(bits)) - 1; }
ARC_DEVICE int count_bits(uint32_t bits) { return __popc(bits); }

template <class T>
ARC_DEVICE T shuffle_xor(T value, int mask) {
  return __shfl_xor_sync(lanes(), value, mask, kSubGroup);
}
template <class T>
ARC_DEVICE T broadcast(T value, int lane) {
  return __shfl_sync(lanes(), value, lane, kSubGroup);
}
template <class T>
ARC_DEVICE T shuffle_up(T value, int distance) {
  return __shfl_up_sync(lanes(), value, distance, kSubGroup);
}

#if __CUDA_ARCH__ >= 800
ARC_DEVICE int sum_of_all(int value) { return __reduce_add_sync(lanes(), value); }
ARC_DEVICE uint32_t largest_of_all(uint32_t value) { return __reduce_max_sync(lanes(), value); }
#else
ARC_DEVICE int sum_of_all(int value) {
  for (int mask = 1; mask < kSubGroup; mask *= 2) value += shuffle_xor(value, mask);
  return value;
}
ARC_DEVICE uint32_t largest_of_all(uint32_t value) {
  for (int mask = 1; mask < kSubGroup; mask *= 2) value = max(value, shuffle_xor(value, mask));
  return value;
}
#endif

ARC_DEVICE int add_local(int* to, int value) { return atomicAdd(to, value); }
ARC_DEVICE int add_acquiring(int* to, int value) {
  asm volatile("atom.acquire.gpu.global.add.s32 %0, [%1], %0;" : "+r"(value) : "l"(to) : "memory");
  return value;
}
ARC_DEVICE void xor_global(uint32_t* to, uint32_t value) { atomicXor(to, value); }
ARC_DEVICE void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

ARC_DEVICE float load_fresh(float* from) { return __ldcg(from); }

template <class T>
ARC_DEVICE T* as_global(T* address) {
  return address;
}

template <class T>
ARC_DEVICE T load_fixed(const T* from) {
  return __ldg(from);
}

ARC_DEVICE void load_fixed_words(const uint32_t* from, uint32_t (&to)[4]) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(from));
  to[0] = words.x, to[1] = words.y, to[2] = words.z, to[3] = words.w;
}

constexpr int kLineBytes = 64;
ARC_DEVICE void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

ARC_DEVICE const uint8_t* as_base(const uint8_t* address) {
  asm("" : "+l"(address));
  return address;
}

template <class T, int Count>
ARC_DEVICE const T& choose(const T (&arguments)[Count], int index) {
  return arguments[index];
}

ARC_DEVICE float mul_add(float a, float b, float c) { return fmaf(a, b, c); }
ARC_DEVICE float larger(float a, float b) { return fmaxf(a, b); }
ARC_DEVICE float magnitude(float x) { return fabsf(x); }
ARC_DEVICE float nearest(float x) { return rintf(x); }
ARC_DEVICE float inverse_root(float x) { return rsqrtf(x); }
ARC_DEVICE float square_root(float x) { return sqrtf(x); }
ARC_DEVICE float reciprocal(float x) { return __fdividef(1, x); }
ARC_DEVICE float exponential(float x) { return __expf(x); }
ARC_DEVICE float power_of_two(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
ARC_DEVICE float log_one_plus(float x) { return log1pf(x); }
ARC_DEVICE float error_function(float x) { return erff(x); }
ARC_DEVICE float sine(float x) { return sinf(x); }
ARC_DEVICE float cosine(float x) { return cosf(x); }

ARC_DEVICE float as_float(uint32_t bits) { return __uint_as_float(bits); }
ARC_DEVICE uint32_t as_bits(float x) { return __float_as_uint(x); }
ARC_DEVICE float from_half(uint32_t bits) {
  return __half2float(__ushort_as_half(static_cast<uint16_t>(bits)));
}
ARC_DEVICE uint32_t to_half(float x) { return __half_as_ushort(__float2half_rn(x)); }

ARC_DEVICE uint32_t to_halves(float low, float high) {
  const __half2 pair = __floats2half2_rn(low, high);
  return load_as<uint32_t>(&pair);
}

// A byte under 0x64 is the f16 of 1,024 plus that byte.
ARC_DEVICE void scale_to_halves(uint32_t codes, int zero, uint32_t line, uint32_t (&pairs)[2]) {
  const uint32_t base = 0x64006400u + zero * 0x10001u;
  const __half2 both = load_as<__half2>(&line);
  const auto scaled = [&](uint32_t picks) {
    const uint32_t raised = __byte_perm(codes, 0x64646464u, picks);
    const __half2 pair = __hfma2(__hsub2(load_as<__half2>(&raised), load_as<__half2>(&base)),
                                 __low2half2(both), __high2half2(both));
    return load_as<uint32_t>(&pair);
  };
  pairs[0] = scaled(0x4140), pairs[1] = scaled(0x4342);
}

ARC_DEVICE uint32_t to_bfloat16(float low, float high) {
  const __nv_bfloat162 pair = __floats2bfloat162_rn(low, high);
  return load_as<uint32_t>(&pair);
}
ARC_DEVICE float byte_value(uint32_t word, int index) {
  return as_float(__byte_perm(word, as_bits(0x1p23f), 0x7650 + index)) - 0x1p23f;
}

ARC_DEVICE int dot_bytes(uint32_t weights, uint32_t x, int sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(x));
  return sum;
}

constexpr bool kDotSurvivesLoops = true;

// Four of eight bytes, by the low nibbles of `picks`, each of which is under 8.
ARC_DEVICE uint32_t permute(uint32_t low, uint32_t high, uint32_t picks) {
  uint32_t bytes;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(low), "r"(high), "r"(picks));
  return bytes;
}

// threadIdx.z is 0. It keeps half of the table in a register, which ptxas would fill for each use.
ARC_DEVICE uint32_t permute(uint64_t table, uint32_t picks) {
  return permute(static_cast<uint32_t>(table) + threadIdx.z, static_cast<uint32_t>(table >> 32),
                 picks);
}

template <class Levels>
ARC_DEVICE void expand_nibbles(uint32_t nibbles, uint32_t& low, uint32_t& high) {
  uint32_t levels[2];
  ARC_UNROLL
  for (int i = 0; i < 2; ++i) {
    if constexpr (Levels::kCount <= 8) {
      levels[i] = permute(Levels::kFirstEight, nibbles >> 16 * i);
    } else {
      const uint32_t picks = (nibbles & 0x77777777u) >> 16 * i;
      const uint32_t halves = ((nibbles >> 1 & 0x44444444u) | 0x32103210u) >> 16 * i;
      const uint32_t upper = permute(Levels::kLastEight, picks);
      levels[i] = permute(permute(Levels::kFirstEight, picks), upper, halves);
    }
  }
  low = __byte_perm(levels[0], levels[1], 0x6420);
  high = __byte_perm(levels[0], levels[1], 0x7531);
}

void check(cudaError_t status);

// Kernels that fill the registers say how many of their work-groups must still fit a core.
template <class Kernel>
constexpr int kResidentGroups = 1;
template <class Kernel>
  requires(Kernel::kResidentGroups > 0)
constexpr int kResidentGroups<Kernel> = Kernel::kResidentGroups;

template <class Kernel>
__global__ void __launch_bounds__(Kernel::kThreads, kResidentGroups<Kernel>)
    entry(const __grid_constant__ Kernel kernel) {
  extern __shared__ uint4 local[];
  kernel(*reinterpret_cast<typename Kernel::Local*>(local));
}

template <class Kernel>
void submit(const Resources& resources, const Kernel& kernel, Grid grid, int threads,
            size_t local_bytes) {
  constexpr size_t kUsualLocalBytes = 48 << 10;
  const auto stream = static_cast<cudaStream_t>(resources.queue->native());
  if (local_bytes > kUsualLocalBytes) {
    check(
        cudaFuncSetAttribute(entry<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
  }
  entry<<<dim3(grid.x, grid.y, grid.z), threads, local_bytes, stream>>>(kernel);
  check(cudaGetLastError());
}

}  // namespace arclight::gpu
