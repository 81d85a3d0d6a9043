#include "sampler.h"

#include <algorithm>
#include <cmath>

namespace arclight {
namespace {

// Tokens this far below the best, after the temperature, have a chance of 1e-11 each.
constexpr float kNegligible = 25;
constexpr size_t kStretch = 64;

constexpr auto is_better = [](const auto& a, const auto& b) {
  return a.score > b.score || (a.score == b.score && a.token < b.token);
};

// Without a branch, so that it is vectorised. NaN counts.
bool any_above(std::span<const float> logits, float floor) {
  int above = 0;
  for (const float logit : logits) above |= !(logit <= floor);
  return above != 0;
}

}  // namespace

Sampler::Sampler(const SamplerSettings& settings) : settings_(settings), random_(settings.seed) {}

std::optional<int> Sampler::sample(std::span<float> logits, std::span<const int32_t> ids) {
  penalise(logits, ids);
  const bool is_greedy = settings_.temperature <= 0;
  const size_t most = is_greedy ? 1 : settings_.top_k > 0 ? settings_.top_k : logits.size();
  if (!collect(logits, most)) return std::nullopt;
  const int place = is_greedy ? candidates_.front().token : draw();
  const int token = ids.empty() ? place : ids[place];
  ++counts_[token];
  return token;
}

void Sampler::penalise(std::span<float> logits, std::span<const int32_t> ids) const {
  for (const auto& [token, count] : counts_) {
    const size_t place = ids.empty() ? token : std::ranges::lower_bound(ids, token) - ids.begin();
    if (place >= logits.size() || (!ids.empty() && ids[place] != token)) continue;
    float& logit = logits[place];
    logit = logit > 0 ? logit / settings_.repeat_penalty : logit * settings_.repeat_penalty;
    logit -= settings_.presence_penalty + settings_.frequency_penalty * static_cast<float>(count);
  }
}

// Keeps the `most` best. The floor rises as it goes, so most stretches are only glanced at.
bool Sampler::collect(std::span<const float> logits, size_t most) {
  const auto trim = [&] {
    const auto last = candidates_.begin() + static_cast<ptrdiff_t>(most - 1);
    std::nth_element(candidates_.begin(), last, candidates_.end(), is_better);
    candidates_.resize(most);
  };
  const float reach = kNegligible * settings_.temperature;
  float floor = -INFINITY;
  candidates_.clear();
  for (size_t first = 0; first < logits.size(); first += kStretch) {
    const auto stretch = logits.subspan(first, std::min(kStretch, logits.size() - first));
    if (!any_above(stretch, floor)) continue;
    for (size_t i = 0; i < stretch.size(); ++i) {
      if (!(stretch[i] < INFINITY)) return false;
      if (stretch[i] <= floor) continue;
      candidates_.push_back({static_cast<int>(first + i), stretch[i]});
      floor = std::max(floor, stretch[i] - reach);
    }
    if (candidates_.size() >= 2 * most) {
      trim();
      floor = std::max(floor, candidates_.back().score);
    }
  }
  if (candidates_.size() > most) trim();
  return !candidates_.empty();
}

// Turns the candidates' logits into weights, the best's being 1, and gives their sum.
double Sampler::weigh() {
  const float best = std::ranges::max(candidates_, {}, &Candidate::score).score;
  double total = 0;
  for (Candidate& each : candidates_) {
    each.score = std::exp((each.score - best) / settings_.temperature);
    total += each.score;
  }
  return total;
}

int Sampler::draw() {
  // Top-k leaves them in an order that the standard library chooses, and a seed must not.
  if (settings_.top_k > 0) std::ranges::sort(candidates_, is_better);
  const double total = weigh();
  // Sorting a whole vocabulary would take longer than a step. So first go those that together
  // weigh less than what top-p leaves out, and with nothing to leave out, the order is of no
  // account.
  const double left_out = (1 - double{settings_.top_p}) * total;
  const double least =
      std::clamp<double>(left_out / static_cast<double>(candidates_.size()), settings_.min_p, 1);
  std::erase_if(candidates_, [&](const Candidate& each) { return each.score < least; });
  if (left_out > 0) std::ranges::sort(candidates_, is_better);
  size_t kept = 0;
  double mass = 0;
  do {
    mass += candidates_[kept++].score;
  } while (kept < candidates_.size() && mass < total - left_out);
  // The standard fixes the generator's bits but not its distributions, so a seed means the same
  // on every system only if we make the fraction ourselves.
  double left = mass * static_cast<double>(random_() >> 11) * 0x1p-53;
  for (size_t i = 0; i + 1 < kept; ++i) {
    left -= candidates_[i].score;
    if (left < 0) return candidates_[i].token;
  }
  return candidates_[kept - 1].token;
}

}  // namespace arclight
