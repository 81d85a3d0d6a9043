// What a CPU kernel is given to work with.
#pragma once

#include "cpu/thread_pool.h"

namespace arclight::cpu {

// Working memory that grows to the largest size asked of it. Growing loses the contents.
class Scratch {
 public:
  template <class T>
  T* reserve(size_t count) {
    return static_cast<T*>(reserve_bytes(count * sizeof(T)));
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };

  void* reserve_bytes(size_t bytes);

  std::vector<Line> lines_;
};

// A scratch of the same size for each thread.
template <class T>
struct PerThread {
  T* first;
  size_t stride;

  T* operator[](int thread) const { return first + thread * stride; }
};

struct Context {
  Phase phase;
  int tokens;
  ThreadPool& pool;
  const Cancel& cancel;
  Scratch& shared;
  Scratch& private_scratch;

  bool is_decode() const { return phase == Phase::kDecode; }

  template <class Body>
  void parallel(int tasks, const Body& body) const {
    pool.run(tasks, cancel, body);
  }

  template <class T>
  PerThread<T> per_thread(size_t count) const {
    const size_t stride = round_up<size_t>(count, 64);
    return {private_scratch.reserve<T>(stride * pool.threads()), stride};
  }

  // Calls body(row) for each row, on one thread unless there is enough work to share.
  template <class Body>
  void for_rows(const Rows& rows, const Body& body) const {
    constexpr int kValuesPerTask = 16384;
    const int count = tokens * rows.per_token;
    const int step = ceil_div(kValuesPerTask, rows.width);
    parallel(ceil_div(count, step), [&](int task, int) {
      for (int row = task * step; row < count && row < (task + 1) * step; ++row) body(row);
    });
  }
};

// The kernels are compiled once for each instruction set, into these namespaces.
namespace portable {
void launch(const Op& op, const Context& context);
}  // namespace portable
namespace avx2 {
void launch(const Op& op, const Context& context);
}  // namespace avx2
namespace avx_vnni {
void launch(const Op& op, const Context& context);
}  // namespace avx_vnni
namespace avx512 {
void launch(const Op& op, const Context& context);
}  // namespace avx512

}  // namespace arclight::cpu
