#include "file.h"

#include <algorithm>
#include <deque>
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
constexpr size_t kMaxRequests = 64;

[[noreturn]] void fail(int code) { throw FileError(std::system_category().message(code)); }

}  // namespace

#ifdef _WIN32

// Overlapped, because Windows lets only one thread at a time use a synchronous handle.
File::File(const std::filesystem::path& path, bool scattered) : scattered_(scattered) {
  const DWORD flags = FILE_FLAG_OVERLAPPED | (scattered ? FILE_FLAG_RANDOM_ACCESS : 0);
  const HANDLE handle = CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                    nullptr, OPEN_EXISTING, flags, nullptr);
  if (handle == INVALID_HANDLE_VALUE) fail(static_cast<int>(GetLastError()));
  handle_ = reinterpret_cast<intptr_t>(handle);
}

void File::check_unchanged() const {}  // nobody can write to it while it is open

File::~File() { CloseHandle(reinterpret_cast<HANDLE>(handle_)); }

class File::Request {
 public:
  Request(const File& file, uint64_t offset, std::span<uint8_t> out, bool /*is_early*/)
      : handle_(reinterpret_cast<HANDLE>(file.handle_)) {
    request_.Offset = static_cast<DWORD>(offset);
    request_.OffsetHigh = static_cast<DWORD>(offset >> 32);
    request_.hEvent = CreateEventW(nullptr, TRUE, FALSE, nullptr);
    if (!request_.hEvent) fail(static_cast<int>(GetLastError()));
    const auto size = static_cast<DWORD>(std::min(out.size(), kMaxRead));
    error_ =
        ReadFile(handle_, out.data(), size, nullptr, &request_) ? ERROR_IO_PENDING : GetLastError();
  }
  ~Request() {
    wait();  // the system may still be writing to the caller's memory
    CloseHandle(request_.hEvent);
  }

  size_t finish() {
    wait();
    if (error_ != ERROR_SUCCESS && error_ != ERROR_HANDLE_EOF) fail(static_cast<int>(error_));
    return count_;
  }

 private:
  void wait() {
    if (error_ != ERROR_IO_PENDING) return;
    error_ =
        GetOverlappedResult(handle_, &request_, &count_, TRUE) ? ERROR_SUCCESS : GetLastError();
  }

  HANDLE handle_;
  OVERLAPPED request_{};
  DWORD error_ = ERROR_SUCCESS;
  DWORD count_ = 0;
};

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
    : handle_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)), scattered_(scattered) {
  if (handle_ < 0) fail(errno);
  if (scattered) ::posix_fadvise(static_cast<int>(handle_), 0, 0, POSIX_FADV_RANDOM);
  modified_ = modification_time(handle_);
}

void File::check_unchanged() const {
  if (modification_time(handle_) != modified_) throw FileError("it has been changed");
}

File::~File() { ::close(static_cast<int>(handle_)); }

class File::Request {
 public:
  Request(const File& file, uint64_t offset, std::span<uint8_t> out, bool is_early)
      : handle_(static_cast<int>(file.handle_)),
        offset_(static_cast<off_t>(offset)),
        out_(out.first(std::min(out.size(), kMaxRead))) {
    if (!is_early) return;
    ::posix_fadvise(handle_, offset_, static_cast<off_t>(out_.size()), POSIX_FADV_WILLNEED);
  }

  size_t finish() {
    for (;;) {
      const ssize_t count = ::pread(handle_, out_.data(), out_.size(), offset_);
      if (count >= 0) return static_cast<size_t>(count);
      if (errno != EINTR) fail(errno);
    }
  }

 private:
  int handle_;
  off_t offset_;
  std::span<uint8_t> out_;
};

#endif

void File::read(std::span<const uint64_t> offsets, std::span<uint8_t> out) const {
  const size_t size = out.size() / offsets.size(), at_once = scattered_ ? kMaxRequests : 1;
  const auto piece = [&](size_t index) { return out.subspan(index * size, size); };
  std::deque<Request> requests;
  for (size_t index = 0; index < offsets.size() && size > 0; ++index) {
    for (size_t next = index + requests.size(); next < std::min(offsets.size(), index + at_once);
         ++next) {
      requests.emplace_back(*this, offsets[next], piece(next), next > index);
    }
    size_t count = requests.front().finish();
    requests.pop_front();
    for (size_t done = count; done < size; done += count) {
      if (count == 0) throw FileError("it has become shorter");
      count = Request(*this, offsets[index] + done, piece(index).subspan(done), false).finish();
    }
  }
}

}  // namespace arclight
