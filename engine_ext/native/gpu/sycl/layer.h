// All that the kernels know of SYCL. cuda/layer.h has the same names.
#pragma once

#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
#include <sycl/sycl.hpp>

#include "gpu/context.h"

#define ARC_DEVICE inline __attribute__((always_inline))
#define ARC_INLINED __attribute__((always_inline))  // for a lambda

namespace arclight::gpu {

constexpr bool kRunsOnCpu = true;  // in tests
constexpr int kSubGroup = 16;
constexpr int kMaxThreads = 512;  // in a work-group; integrated GPUs allow no more
constexpr int kRegisters = 64;    // 32-bit values that a thread can hold on the A series

constexpr int kCoreThreads = 1024;  // that a core holds at once with so many registers each

namespace here = sycl::ext::oneapi::this_work_item;
using Space = sycl::access::address_space;
template <class T, int Count>
using Vector = T __attribute__((ext_vector_type(Count)));

ARC_DEVICE int thread_index() { return static_cast<int>(here::get_nd_item<3>().get_local_id(2)); }
ARC_DEVICE int thread_count() {
  return static_cast<int>(here::get_nd_item<3>().get_local_range(2));
}
ARC_DEVICE int group_x() { return static_cast<int>(here::get_nd_item<3>().get_group(2)); }
ARC_DEVICE int group_y() { return static_cast<int>(here::get_nd_item<3>().get_group(1)); }
ARC_DEVICE int group_z() { return static_cast<int>(here::get_nd_item<3>().get_group(0)); }
ARC_DEVICE int sub_group_index() {
  return static_cast<int>(here::get_sub_group().get_group_id()[0]);
}
// A constant to the driver's compiler: `kSubGroup`, or the lanes of the kernel's tile.
ARC_DEVICE int lane_count() {
  return static_cast<int>(here::get_sub_group().get_max_local_range()[0]);
}
ARC_DEVICE int lane_index() { return static_cast<int>(here::get_sub_group().get_local_id()[0]); }

// Every thread of the work-group must reach a barrier, and every lane of a sub-group a shuffle.
ARC_DEVICE void barrier() { sycl::group_barrier(here::get_work_group<3>()); }

ARC_DEVICE void sub_group_barrier() { sycl::group_barrier(here::get_sub_group()); }

// Over the lanes of a sub-group.
ARC_DEVICE int sum_of_all(int value) {
  return sycl::reduce_over_group(here::get_sub_group(), value, sycl::plus<>());
}
ARC_DEVICE uint32_t largest_of_all(uint32_t value) {
  return sycl::reduce_over_group(here::get_sub_group(), value, sycl::maximum<>());
}

// A bit for each lane.
ARC_DEVICE uint32_t vote(bool yes) { return sum_of_all(int{yes} << lane_index()); }
ARC_DEVICE int lowest_bit(uint32_t bits) { return static_cast<int>(sycl::ctz(bits)); }
ARC_DEVICE int count_bits(uint32_t bits) { return static_cast<int>(sycl::popcount(bits)); }

template <class T>
ARC_DEVICE T shuffle_xor(T value, int mask) {
  return sycl::permute_group_by_xor(here::get_sub_group(), value, mask);
}
template <class T>
ARC_DEVICE T broadcast(T value, int lane) {
  return sycl::group_broadcast(here::get_sub_group(), value, lane);
}
template <class T>
ARC_DEVICE T shuffle_up(T value, int distance) {
  return sycl::shift_group_right(here::get_sub_group(), value, distance);
}

template <class T>
using GlobalAtomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device,
                                      Space::global_space>;

ARC_DEVICE int add_local(int* to, int value) {
  return sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                          Space::local_space>(*to)
      .fetch_add(value);
}
// Later reads see what other work-groups wrote before a `fence` and their own additions.
ARC_DEVICE int add_acquiring(int* to, int value) {
  return GlobalAtomic<int>(*to).fetch_add(value, sycl::memory_order::acquire);
}
ARC_DEVICE void xor_global(uint32_t* to, uint32_t value) {
  GlobalAtomic<uint32_t>(*to).fetch_xor(value);
}
ARC_DEVICE void fence() {
  sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device);
}

// Reads what another work-group of this launch has written.
ARC_DEVICE float load_fresh(float* from) { return GlobalAtomic<float>(*from).load(); }

// Where Intel's compiler cannot tell a pointer's memory, it tests that at each use, in some twenty
// instructions. So does `address_space_cast`, always.
template <class T>
ARC_DEVICE sycl::decorated_global_ptr<T> as_global(T* address) {
  using Pointer = sycl::decorated_global_ptr<T>;
  return Pointer((typename Pointer::pointer)address);
}

// Reads global memory that this launch does not write.
template <class T>
ARC_DEVICE T load_fixed(const T* from) {
  return *as_global(from);
}

ARC_DEVICE void load_fixed_words(const uint32_t* from, uint32_t (&to)[4]) {
  const auto words = load_fixed(reinterpret_cast<const Vector<uint32_t, 4>*>(from));
  to[0] = words.x, to[1] = words.y, to[2] = words.z, to[3] = words.w;
}

constexpr int kLineBytes = 64;
ARC_DEVICE void prefetch_line(const void* address) {
  as_global(static_cast<const uint32_t*>(address)).prefetch(1);
}

// Keeps a compiler from working an address out again for each load from it.
ARC_DEVICE const uint8_t* as_base(const uint8_t* address) { return address; }

// One of a kernel's arguments. An index, or even a branch, would make each thread copy them all to
// slow memory, so their words are masked and merged.
template <class T, int Count>
ARC_DEVICE T choose(const T (&arguments)[Count], int index) {
  constexpr int kWords = sizeof(T) / 4;
  using Bits = std::array<uint32_t, kWords>;
  const auto all = __builtin_bit_cast(std::array<uint32_t, Count * kWords>, arguments);
  const auto word = [&]<int... I>(int at, std::integer_sequence<int, I...>) {
    return ((all[I * kWords + at] & -uint32_t{index == I}) | ...);
  };
  return [&]<int... At>(std::integer_sequence<int, At...>) {
    return __builtin_bit_cast(T, Bits{word(At, std::make_integer_sequence<int, Count>{})...});
  }(std::make_integer_sequence<int, kWords>{});
}

ARC_DEVICE float mul_add(float a, float b, float c) { return sycl::fma(a, b, c); }
ARC_DEVICE float larger(float a, float b) { return sycl::fmax(a, b); }  // ignores a NaN
ARC_DEVICE float magnitude(float x) { return sycl::fabs(x); }
ARC_DEVICE float nearest(float x) { return sycl::rint(x); }
ARC_DEVICE float inverse_root(float x) { return sycl::rsqrt(x); }
ARC_DEVICE float square_root(float x) { return sycl::sqrt(x); }
// Of a positive number, within a few units in the last place. A division takes a dozen
// instructions.
ARC_DEVICE float reciprocal(float x) { return inverse_root(x) * inverse_root(x); }
ARC_DEVICE float exponential(float x) { return sycl::exp(x); }
ARC_DEVICE float power_of_two(float x) { return sycl::native::exp2(x); }
ARC_DEVICE float log_one_plus(float x) { return sycl::log1p(x); }
ARC_DEVICE float error_function(float x) { return sycl::erf(x); }
ARC_DEVICE float sine(float x) { return sycl::sin(x); }
ARC_DEVICE float cosine(float x) { return sycl::cos(x); }

ARC_DEVICE float as_float(uint32_t bits) { return sycl::bit_cast<float>(bits); }
ARC_DEVICE uint32_t as_bits(float x) { return sycl::bit_cast<uint32_t>(x); }
ARC_DEVICE float from_half(uint32_t bits) {
  return sycl::bit_cast<sycl::half>(static_cast<uint16_t>(bits));
}
ARC_DEVICE uint32_t to_half(float x) { return sycl::bit_cast<uint16_t>(sycl::half(x)); }

ARC_DEVICE uint32_t to_halves(float low, float high) { return to_half(low) | to_half(high) << 16; }

// (each of four bytes - zero) * the low f16 of `line` + its high one, as two pairs of f16.
ARC_DEVICE void scale_to_halves(uint32_t codes, int zero, uint32_t line, uint32_t (&pairs)[2]) {
  const float scale = from_half(line), offset = from_half(line >> 16) - zero * scale;
  const auto bytes = __builtin_bit_cast(Vector<uint8_t, 4>, codes);
  const auto scaled = [&](int i) {
    return static_cast<_Float16>(mul_add(bytes[i], scale, offset));
  };
  pairs[0] = __builtin_bit_cast(uint32_t, Vector<_Float16, 2>{scaled(0), scaled(1)});
  pairs[1] = __builtin_bit_cast(uint32_t, Vector<_Float16, 2>{scaled(2), scaled(3)});
}

ARC_DEVICE uint32_t to_bfloat16(float low, float high) {
  const auto rounded = [](float x) { return x == x ? as_bits(x) + 0x8000 : 0x7FC00000u; };
  return rounded(low) >> 16 | (rounded(high) & 0xFFFF0000u);
}
ARC_DEVICE float byte_value(uint32_t word, int index) {
  return static_cast<uint8_t>(word >> 8 * index);
}

// sum + four bytes . four signed ones. Intel's compiler makes a lone dp4a of this very shape.
ARC_DEVICE int dot_bytes(uint32_t weights, uint32_t x, int sum) {
  const auto a = __builtin_bit_cast(Vector<uint8_t, 4>, weights);
  const auto b = __builtin_bit_cast(Vector<int8_t, 4>, x);
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + sum;
}

// Where a loop keeps the weights, that compiler unpacks and repacks their bytes before it.
constexpr bool kDotSurvivesLoops = false;

// Each byte of `nibbles` picks a level by its low `Bits` bits. Xe cannot permute bytes, so this
// is a tree of word-wide selections.
template <class Levels, int Bits, int First = 0>
ARC_DEVICE uint32_t pick_levels(uint32_t nibbles) {
  if constexpr (Bits == 0) {
    constexpr uint64_t kEight = First < 8 ? Levels::kFirstEight : Levels::kLastEight;
    return static_cast<uint32_t>(kEight >> 8 * (First % 8) & 0xFF) * 0x01010101u;
  } else {
    const uint32_t upper = (nibbles >> (Bits - 1) & 0x01010101u) * 0xFF;
    return (pick_levels<Levels, Bits - 1, First>(nibbles) & ~upper) |
           (pick_levels<Levels, Bits - 1, First + (1 << (Bits - 1))>(nibbles) & upper);
  }
}

// The `expand` of formats/layout.h.
template <class Levels>
ARC_DEVICE void expand_nibbles(uint32_t nibbles, uint32_t& low, uint32_t& high) {
  constexpr int kBits = Levels::kCount > 8 ? 4 : 3;
  low = pick_levels<Levels, kBits>(nibbles);
  high = pick_levels<Levels, kBits>(nibbles >> 4);
}

namespace kernels {

// A kernel that fills the registers is compiled twice. Those of the A series are half as wide as
// later chips', so it takes twice as many there.
template <int Count, class Kernel>
struct Grf : Kernel {
  static constexpr int kGrf = Count;
};

}  // namespace kernels

// A kernel on the tile has that tile's sub-groups and, unless it says otherwise, its registers.
template <class Kernel>
constexpr int lanes_of() {
  if constexpr (requires { typename Kernel::Tile; }) return Kernel::Tile::kLanes;
  return kSubGroup;
}
template <class Kernel>
constexpr bool has_large_grf() {
  if constexpr (requires { Kernel::kGrf; }) {
    return Kernel::kGrf > 128;
  } else if constexpr (requires { Kernel::kLargeGrf; }) {
    return Kernel::kLargeGrf;
  } else if constexpr (requires { typename Kernel::Tile; }) {
    return Kernel::Tile::kRegisters > 128;
  }
  return false;
}

template <class Kernel>
struct Entry {
  Kernel kernel;
  sycl::local_accessor<sycl::uint4> local;

  void operator()(sycl::nd_item<3>) const {
#ifdef __SYCL_DEVICE_ONLY__  // or the host's compiler would go through every kernel too
    kernel(*reinterpret_cast<typename Kernel::Local*>(&local[0]));
#endif
  }

  auto get(sycl::ext::oneapi::experimental::properties_tag) const {
    using sycl::ext::oneapi::experimental::properties;
    constexpr auto kLanes = sycl::ext::oneapi::experimental::sub_group_size<lanes_of<Kernel>()>;
    if constexpr (has_large_grf<Kernel>()) {
      return properties{kLanes, sycl::ext::intel::experimental::grf_size<256>};
    } else {
      return properties{kLanes};
    }
  }
};

template <class Kernel>
void enqueue(Queue& queue, const Kernel& kernel, Grid grid, int threads, size_t local_bytes) {
  const sycl::range<3> group(1, 1, threads), groups(grid.z, grid.y, grid.x);
  try {
    static_cast<sycl::queue*>(queue.native())->submit([&](sycl::handler& handler) {
      const sycl::local_accessor<sycl::uint4> local(ceil_div<size_t>(local_bytes, 16), handler);
      handler.parallel_for(sycl::nd_range<3>(groups * group, group), Entry<Kernel>{kernel, local});
    });
  } catch (const sycl::exception& error) {
    throw device_fault(error.what());
  }
}

template <class Kernel>
void submit(const Resources& resources, const Kernel& kernel, auto... shape) {
  if constexpr (requires { requires Kernel::kFillsRegisters; }) {
    resources.has_matrix_units&& resources.tile_lanes == 8
        ? enqueue(*resources.queue, kernels::Grf<256, Kernel>{kernel}, shape...)
        : enqueue(*resources.queue, kernels::Grf<128, Kernel>{kernel}, shape...);
  } else {
    enqueue(*resources.queue, kernel, shape...);
  }
}

}  // namespace arclight::gpu
