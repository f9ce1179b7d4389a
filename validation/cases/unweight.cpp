#include "validation/generators/unweight.hpp"

#include <fmt/format.h>

#include <cmath>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/runtime/unweight.hpp>
#include <numeric>

#include "validation/cases/family.hpp"
#include "validation/reference/unweight.hpp"

namespace isokern::cases {
namespace {

using namespace isokern::unweight;

constexpr generators::WeightModel model{.sigma = 1.5, .negative = 0.1, .zero = 0.2};
constexpr std::uint64_t seed = 2718;
constexpr std::size_t batch = 1 << 14;

using Expect = reference::Unweighted (*)(std::span<const double> weights, double threshold);

/// `expect` gives the reference's sample, given the threshold that the library found.
Validation validation(const std::string& name, std::uint64_t digest, const Rule& rule,
                      Expect expect) {
  return {name, digest, [=](runtime::Backend backend) {
            const auto weights = generators::event_weights(100'000, model, 1);
            const Sample sample = runtime::unweight_all(backend, weights, {rule, seed}, batch);
            const Statistics& sums = sample.statistics;
            Answer answer;
            answer.digest.add(sample.index).add(sample.weight).add(sample.excess);
            answer.digest.add(sums.cross_section()).add(sums.error()).add(sums.efficiency());
            const reference::Unweighted expected = expect(weights, sample.threshold);
            answer.matches_reference = sample.index == expected.index &&
                                       sample.weight == expected.weight &&
                                       sums.sum.value() == reference::rounded_sum(weights);
            return answer;
          }};
}

std::vector<Validation> validations() {
  using Weights = std::span<const double>;
  return {validation("largest weight", 0x7007c092550ed908, LargestWeight{},
                     [](Weights weights, double) {
                       return reference::unweight_at(weights, seed,
                                                     reference::largest_magnitude(weights));
                     }),
          validation("exact count", 0x298eca297e7ecada, ExactCount{5000},
                     [](Weights weights, double) {
                       return reference::unweight_to_count(weights, seed, 5000);
                     }),
          validation("overweight budget", 0x5d0f47c51a6c0c9b, OverweightBudget{50},
                     [](Weights weights, double found) {
                       // The reference's own threshold is right only to rounding.
                       const double own = reference::budget_threshold(weights, 50);
                       return reference::unweight_at(
                           weights, seed, std::abs(found / own - 1) < 1e-14 ? found : own);
                     }),
          validation("overweight fraction", 0x2549e436f227dc56, OverweightFraction{0.01},
                     [](Weights weights, double found) {
                       const double own = reference::fraction_threshold(weights, 0.01);
                       return reference::unweight_at(
                           weights, seed, std::abs(found / own - 1) < 1e-14 ? found : own);
                     })};
}

Demonstration demonstrate(runtime::Backend backend) {
  constexpr std::int64_t wanted = 10'000;
  const auto weights = generators::event_weights(1'000'000, model, 2);
  const Options options{ExactCount{wanted}, seed};
  const runtime::Stopwatch stopwatch;
  const Sample sample = runtime::unweight_all(backend, weights, options, batch);
  const double seconds = stopwatch.seconds();

  const Statistics& all = sample.statistics;
  const double from_sample = std::accumulate(sample.weight.begin(), sample.weight.end(), 0.0) /
                             static_cast<double>(all.trials);
  const double sample_error =
      std::sqrt(std::inner_product(sample.weight.begin(), sample.weight.end(),
                                   sample.weight.begin(), 0.0)) /
      static_cast<double>(all.trials);
  const double truth = model.cross_section();
  const Sample rebatched = runtime::unweight_all(backend, weights, options, 99'999);
  return {
      "exactly 10,000 of a million signed log-normal weights, in batches of 16,384",
      {fmt::format("cross section: known {:.4f}, all events {:.4f} +- {:.4f}, the sample {:.3f} "
                   "+- {:.3f}",
                   truth, all.cross_section(), all.error(), from_sample, sample_error),
       fmt::format("{} events kept at threshold {:.1f}, {} of them overweights",
                   sample.index.size(), sample.threshold, sample.overweights)},
      "both within 4 errors of the known value, and the same sample in batches of 99,999",
      std::ssize(sample.index) == wanted &&
          std::abs(all.cross_section() - truth) < 4 * all.error() &&
          std::abs(from_sample - truth) < 4 * sample_error && rebatched.index == sample.index &&
          rebatched.weight == sample.weight,
      seconds};
}

}  // namespace

Family unweight() { return {"unweight", validations, demonstrate}; }

}  // namespace isokern::cases
