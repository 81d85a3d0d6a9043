// An RMS norm that takes no launch of its own in a GPU's decode run.
#pragma once

namespace arclight {

// The product that makes the norm's input also writes input * weight as the norm's output, and the
// sums of the input's squares. Whatever reads that output divides by their root mean: a product
// can leave this until it has its result. Prefill does the whole norm at once, and ignores this.
struct LateNorm {
  float* squares;  // [rows][width / 32]
  int width;
  float epsilon;
};

}  // namespace arclight
