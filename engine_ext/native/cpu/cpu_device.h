// The processor as a `Device`. Its ops run at once, so its queue is always empty.
#pragma once

#include <string>

#include "cpu/context.h"

namespace arclight::cpu {

// The instruction sets that this machine can run and that we have kernels for, the best last.
std::vector<std::string> instruction_sets();

std::shared_ptr<Device> open(int threads, const std::string& instruction_set);

}  // namespace arclight::cpu
