#include "file.h"

#include <algorithm>
#include <system_error>

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace arclight {
namespace {

constexpr size_t kMaxRead = size_t{1} << 30;

[[noreturn]] void fail(int code) { throw FileError(std::system_category().message(code)); }

}  // namespace

void File::read(uint64_t offset, std::span<uint8_t> out) const {
  while (!out.empty()) {
    const size_t count = read_some(offset, out.first(std::min(out.size(), kMaxRead)));
    if (count == 0) throw FileError("it has become shorter");
    offset += count;
    out = out.subspan(count);
  }
}

#ifdef _WIN32

// Overlapped, because Windows lets only one thread at a time use a synchronous handle.
File::File(const std::filesystem::path& path, bool scattered) {
  const DWORD flags = FILE_FLAG_OVERLAPPED | (scattered ? FILE_FLAG_RANDOM_ACCESS : 0);
  const HANDLE handle = CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                    nullptr, OPEN_EXISTING, flags, nullptr);
  if (handle == INVALID_HANDLE_VALUE) fail(static_cast<int>(GetLastError()));
  handle_ = reinterpret_cast<intptr_t>(handle);
}

void File::check_unchanged() const {}  // nobody can write to it while it is open

File::~File() { CloseHandle(reinterpret_cast<HANDLE>(handle_)); }

size_t File::read_some(uint64_t offset, std::span<uint8_t> out) const {
  const auto handle = reinterpret_cast<HANDLE>(handle_);
  OVERLAPPED request{};
  request.Offset = static_cast<DWORD>(offset);
  request.OffsetHigh = static_cast<DWORD>(offset >> 32);
  request.hEvent = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  if (!request.hEvent) fail(static_cast<int>(GetLastError()));
  DWORD count = 0;
  const bool begun =
      ReadFile(handle, out.data(), static_cast<DWORD>(out.size()), nullptr, &request) ||
      GetLastError() == ERROR_IO_PENDING;
  const bool done = begun && GetOverlappedResult(handle, &request, &count, TRUE);
  const DWORD error = GetLastError();
  CloseHandle(request.hEvent);
  if (!done && error != ERROR_HANDLE_EOF) fail(static_cast<int>(error));
  return count;
}

#else

namespace {

// 0 if it cannot be told, and then a read will fail too.
int64_t modification_time(intptr_t handle) {
  struct stat status{};
  ::fstat(static_cast<int>(handle), &status);
  return int64_t{status.st_mtim.tv_sec} * 1'000'000'000 + status.st_mtim.tv_nsec;
}

}  // namespace

File::File(const std::filesystem::path& path, bool scattered)
    : handle_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (handle_ < 0) fail(errno);
  if (scattered) ::posix_fadvise(static_cast<int>(handle_), 0, 0, POSIX_FADV_RANDOM);
  modified_ = modification_time(handle_);
}

void File::check_unchanged() const {
  if (modification_time(handle_) != modified_) throw FileError("it has been changed");
}

File::~File() { ::close(static_cast<int>(handle_)); }

size_t File::read_some(uint64_t offset, std::span<uint8_t> out) const {
  for (;;) {
    const ssize_t count =
        ::pread(static_cast<int>(handle_), out.data(), out.size(), static_cast<off_t>(offset));
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EINTR) fail(errno);
  }
}

#endif

}  // namespace arclight
