// The host's side of a queue: memory that frees itself, waits that end, and staged copies.
#pragma once

#include <array>
#include <mutex>

#include "gpu/queue.h"

namespace arclight::gpu {

using Allocation = std::shared_ptr<std::byte>;

// Both throw if there is no room.
void* allocate_or_throw(Queue& queue, size_t bytes, Memory memory);
Allocation make_allocation(Queue& queue, size_t bytes, Memory memory);

// Also makes sure that no two of its pages are one, as Linux's xe driver has been seen to give.
void* allocate_tested(Queue& queue, size_t bytes);

// Polls, because a driver's own wait never returns from a hung kernel.
// A wait in the `background` leaves its core to others.
void wait_for(const Queue& queue, Event& event, bool background = false);

// Copies go through pinned memory: drivers are slow with any other, and some hang on it.
class Transfers {
 public:
  explicit Transfers(Queue& queue);

  void write(void* to, const void* from, size_t bytes);
  void read(void* to, const void* from, size_t bytes);

 private:
  static constexpr size_t kSlotBytes = 1 << 20;
  static constexpr size_t kReadBytes = 1 << 18;  // the host unloads one while the next arrives
  static constexpr size_t kWriteSlots = 24;
  static constexpr size_t kReadSlots = 16;

  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Event> copied;
  };

  Queue& queue_;
  Allocation outgoing_;
  Allocation incoming_;
  std::array<Slot, kWriteSlots> slots_;
  std::atomic<size_t> next_slot_{0};
  std::mutex reading_;
};

// Copies on a second queue. Only the host waits for them: where one queue waits for another's
// event, Level Zero has been seen to deadlock.
class SideQueue {
 public:
  explicit SideQueue(Queue& main) : queue_(main.sibling()), staged_(*queue_) {}

  void copy(std::span<const Transfer> transfers, HostEnd host);

 private:
  std::unique_ptr<Queue> queue_;
  Transfers staged_;
};

}  // namespace arclight::gpu
