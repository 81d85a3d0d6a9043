// What the executor needs of a back end: memory, one in-order queue of ops, and a clock.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "fused_ops.h"

namespace arclight {

// Set from any thread to stop a run. What an interrupted op leaves in its outputs is undefined.
class Cancel {
 public:
  void set() { requested_.store(true, std::memory_order_relaxed); }
  bool is_set() const { return requested_.load(std::memory_order_relaxed); }

 private:
  std::atomic<bool> requested_{false};
};

// Launches that were captured once, and can be queued again for less.
class CommandGraph {
 public:
  virtual ~CommandGraph() = default;
  virtual void launch() = 0;
};

// Returns when some queued work is done, or throws after a bounded time.
using Wait = std::function<void()>;

struct Transfer {
  void* to;
  const void* from;
  size_t bytes;
};

// What lies at the host's end of some transfers.
enum class HostEnd : int { kPinned, kPagedSource, kPagedTarget };

// A fault of the device. The message is a sentence for the user. Any other exception is a bug.
struct DeviceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfMemoryError : DeviceError {
  using DeviceError::DeviceError;
};

class Device {
 public:
  virtual ~Device() = default;

  // Aligned to 256 bytes, with undefined contents, and under 4 GiB. `sparse` says that much of it
  // may never be touched.
  virtual void* allocate(size_t bytes, bool sparse) = 0;
  virtual void release(void* address, size_t bytes) noexcept = 0;

  // Host memory that ops may name too. What they write is seen after a wait, and not before.
  virtual void* allocate_pinned(size_t bytes) { return allocate(bytes, false); }
  virtual void release_pinned(void* address, size_t bytes) noexcept { release(address, bytes); }

  // Of the device's own memory, whoever has taken the rest. 0 if that is unknown.
  virtual size_t free_bytes() { return 0; }

  // Copies beside the queue, in no order with it, and returns when all has arrived. Several
  // threads may call it at once.
  virtual void copy_aside(std::span<const Transfer> transfers, HostEnd /*host*/) {
    for (const Transfer& each : transfers) std::memcpy(each.to, each.from, each.bytes);
  }

  // Both are ordered with the queue, and are done with the host's memory when they return.
  // Several threads may write at once.
  virtual void write(void* to, const void* from, size_t bytes) = 0;
  virtual void read(void* to, const void* from, size_t bytes) = 0;
  // Queues a copy within the device's own memory, or its pinned memory.
  virtual void copy(void* to, const void* from, size_t bytes) = 0;

  // Called for each op as it joins a segment, with the most tokens that it will be run on, so that
  // `launch` need not allocate or upload anything.
  virtual void prepare(const Op& /*op*/, Phase /*phase*/, int /*capacity*/) {}
  virtual void launch(const Op& op, Phase phase, int tokens, const Cancel& cancel) = 0;

  // Returns when the queue is empty, or throws after a bounded time.
  virtual void wait() = 0;
  // A wait for what is queued now, whatever is queued after it.
  virtual Wait fence() {
    return [this] { wait(); };
  }

  // `mark` queues a timestamp. `take_intervals` waits, gives the seconds from each mark to the
  // next, and forgets the marks.
  virtual void mark() = 0;
  virtual std::vector<float> take_intervals() = 0;

  // Records what `launches` queues without running it. Null, and `launches` is not called, where
  // the device has no command graphs.
  virtual std::unique_ptr<CommandGraph> capture(const std::function<void()>& /*launches*/) {
    return nullptr;
  }
};

// A GPU back end is a library of its own, so that a missing runtime costs only that back end.
// It exports one such function, `arclight_open_device`. What `selector` means is up to it.
using OpenDevice = Device* (*)(const char* selector);

}  // namespace arclight
