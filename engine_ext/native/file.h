// Positional reads at 64-bit offsets, from any number of threads.
//
// Weights are read and not mapped: a file that shrinks, or a drive that is pulled, then gives an
// error and not a crash, and no page of the file stays in the process.
#pragma once

#include <filesystem>
#include <span>
#include <stdexcept>

#include "portable.h"

namespace arclight {

// Its message is the cause alone, to be put into a sentence that names the file.
struct FileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class File {
 public:
  // `scattered` turns the system's read-ahead off.
  File(const std::filesystem::path& path, bool scattered);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  // Fills all of `out` with a piece from each offset, all of one length, or throws. Scattered
  // pieces are asked for together: an SSD serves dozens in the time of one.
  void read(std::span<const uint64_t> offsets, std::span<uint8_t> out) const;

  // Throws if the file has been written to since it was opened, so that what was read is suspect.
  void check_unchanged() const;

 private:
  class Request;

  intptr_t handle_;
  bool scattered_;
  [[maybe_unused]] int64_t modified_ = 0;  // in nanoseconds
};

}  // namespace arclight
