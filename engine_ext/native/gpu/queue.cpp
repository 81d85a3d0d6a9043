#include "gpu/queue.h"

#include <charconv>
#include <sstream>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace arclight::gpu {

Selector::Selector(const std::string& words) {
  std::istringstream stream(words);
  for (std::string word; stream >> word;) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) throw std::invalid_argument(word + " is not key=value");
    values_[word.substr(0, equals)] = word.substr(equals + 1);
  }
}

std::string Selector::text(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? "" : found->second;
}

int Selector::number(const std::string& key, int otherwise) const {
  const std::string value = text(key);
  if (value.empty()) return otherwise;
  int result = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), result);
  if (error != std::errc{} || *end != '\0' || result < 0) {
    throw std::invalid_argument(key + " must be a whole number, not " + value);
  }
  return result;
}

DeviceError device_fault(const std::string& cause) {
  return DeviceError("The GPU reported a fault (" + cause +
                     "): run `arclight doctor`, update its driver, or choose another "
                     "device.");
}

void* find_function(const char* library, const char* name) {
#ifdef _WIN32
  HMODULE module = LoadLibraryExA(library, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  return module ? reinterpret_cast<void*>(GetProcAddress(module, name)) : nullptr;
#else
  void* module = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  return module ? dlsym(module, name) : nullptr;
#endif
}

}  // namespace arclight::gpu
