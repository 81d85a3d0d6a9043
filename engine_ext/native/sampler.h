// Chooses the tokens of one reply.
#pragma once

#include <optional>
#include <random>
#include <span>
#include <unordered_map>
#include <vector>

#include "portable.h"

namespace arclight {

// Applied in this order. The penalties count the tokens that this sampler has chosen.
struct SamplerSettings {
  float repeat_penalty;
  float presence_penalty;
  float frequency_penalty;
  float temperature;  // 0 takes the likeliest
  int top_k;          // 0 keeps all
  float top_p;
  float min_p;
  uint64_t seed;
};

class Sampler {
 public:
  explicit Sampler(const SamplerSettings& settings);

  // Nothing if a logit is NaN or +infinity, or if all are -infinity. The penalties change `logits`.
  // With `ids`, which ascend, the logits are those of these tokens alone.
  std::optional<int> sample(std::span<float> logits, std::span<const int32_t> ids = {});

 private:
  struct Candidate {
    int token;
    float score;  // a logit, and later a weight
  };

  void penalise(std::span<float> logits, std::span<const int32_t> ids) const;
  bool collect(std::span<const float> logits, size_t most);
  double weigh();
  int draw();

  SamplerSettings settings_;
  std::mt19937_64 random_;
  std::unordered_map<int, int> counts_;
  std::vector<Candidate> candidates_;
};

}  // namespace arclight
