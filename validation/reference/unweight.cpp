#include "validation/reference/unweight.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

namespace isokern::reference {
namespace {

void keep(Unweighted& sample, std::int64_t index, double weight) {
  sample.index.push_back(index);
  sample.weight.push_back((weight < 0 ? -1 : 1) * std::max(std::abs(weight), sample.threshold));
}

std::vector<double> falling_magnitudes(std::span<const double> weights) {
  std::vector<double> magnitudes;
  for (const double weight : weights) magnitudes.push_back(std::abs(weight));
  std::ranges::sort(magnitudes, std::greater());
  return magnitudes;
}

}  // namespace

// Philox4x32-10 with the counter (index, "unwg").
double event_draw(std::uint64_t seed, std::int64_t index) {
  constexpr std::uint64_t word = 0xffffffff;
  const auto bits = static_cast<std::uint64_t>(index);
  std::array<std::uint64_t, 4> counter = {bits & word, bits >> 32, 0x756e7767, 0};
  for (std::uint64_t round = 0; round < 10; ++round) {
    const std::uint64_t left = counter[0] * 0xD2511F53;
    const std::uint64_t right = counter[2] * 0xCD9E8D57;
    counter = {(right >> 32 ^ counter[1] ^ (seed + round * 0x9E3779B9)) & word, right & word,
               (left >> 32 ^ counter[3] ^ ((seed >> 32) + round * 0xBB67AE85)) & word, left & word};
  }
  const std::uint64_t cell = counter[1] << 20 | counter[0] >> 12;
  return static_cast<double>(2 * cell + 1) / 0x1p53;
}

double largest_magnitude(std::span<const double> weights) {
  double largest = 0;
  for (const double weight : weights) largest = std::max(largest, std::abs(weight));
  return largest;
}

Unweighted unweight_at(std::span<const double> weights, std::uint64_t seed, double threshold,
                       std::int64_t first) {
  Unweighted sample{{}, {}, threshold};
  std::int64_t index = first;
  for (const double weight : weights) {
    if (std::abs(weight) / event_draw(seed, index) > threshold) keep(sample, index, weight);
    ++index;
  }
  return sample;
}

Unweighted unweight_to_count(std::span<const double> weights, std::uint64_t seed,
                             std::size_t count) {
  std::vector<std::pair<double, std::int64_t>> ranked;
  for (std::int64_t i = 0; i < std::ssize(weights); ++i) {
    if (weights[i] != 0) ranked.emplace_back(-std::abs(weights[i]) / event_draw(seed, i), i);
  }
  Unweighted sample;
  if (count < ranked.size()) {
    std::ranges::nth_element(ranked, ranked.begin() + count);
    sample.threshold = -ranked[count].first;
    ranked.resize(count);
  }
  std::ranges::sort(ranked, {}, [](const auto& event) { return event.second; });
  for (const auto& event : ranked) keep(sample, event.second, weights[event.second]);
  return sample;
}

// If the m largest are the overweights, the excess is their sum / T - m.
double budget_threshold(std::span<const double> weights, double budget) {
  long double sum = 0;
  long double count = 0;
  long double threshold = 0;
  for (const double magnitude : falling_magnitudes(weights)) {
    sum += magnitude;
    threshold = std::max(threshold, sum / (budget + ++count));
  }
  return static_cast<double>(threshold);
}

// If the m largest are the overweights, the weight above T is their sum - m T.
double fraction_threshold(std::span<const double> weights, double fraction) {
  const std::vector<double> magnitudes = falling_magnitudes(weights);
  long double sum = -static_cast<long double>(fraction) * rounded_sum(magnitudes);
  long double count = 0;
  long double threshold = 0;
  for (const double magnitude : magnitudes) {
    sum += magnitude;
    threshold = std::max(threshold, sum / ++count);
  }
  return static_cast<double>(threshold);
}

double fraction_floor(std::span<const double> weights, double fraction) {
  double floor = 0;
  for (std::size_t count = 1024; count <= weights.size(); count *= 2) {
    const std::vector<double> magnitudes = falling_magnitudes(weights.first(count));
    floor = std::max(floor, fraction_threshold(std::span(magnitudes).subspan(16),
                                               1 - (1 - fraction) * (1 - fraction)));
  }
  return floor;
}

// Shewchuk's expansions: `parts` do not overlap, rise in size, and add up to the exact sum.
double rounded_sum(std::span<const double> terms) {
  std::vector<double> parts;
  for (double x : terms) {
    std::size_t kept = 0;
    for (double y : parts) {
      if (std::abs(x) < std::abs(y)) std::swap(x, y);
      const double sum = x + y;
      if (y != sum - x) parts[kept++] = y - (sum - x);
      x = sum;
    }
    parts.resize(kept);
    parts.push_back(x);
  }
  double sum = 0;
  double error = 0;
  for (; !parts.empty() && error == 0; parts.pop_back()) {
    const double before = std::exchange(sum, sum + parts.back());
    error = parts.back() - (sum - before);
  }
  // An error of exactly half a unit was rounded to even, but the smaller parts break that tie.
  const bool beyond_tie = !parts.empty() && (error < 0) == (parts.back() < 0);
  return beyond_tie && (sum + 2 * error) - sum == 2 * error ? sum + 2 * error : sum;
}

}  // namespace isokern::reference
