#include "validation/reference/sky.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/random.hpp>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/runtime/sky.hpp>
#include <isokern/sky/patches.hpp>

#include "validation/cases/family.hpp"
#include "validation/cases/sky_space.hpp"
#include "validation/generators/sky.hpp"

namespace isokern::cases {
namespace {

reference::SkyRows to_rows(generators::SkyPoints points) {
  return {std::move(points.ra), std::move(points.dec), {}, {}};
}

runtime::SkyRows view(const reference::SkyRows& rows) {
  return {rows.ra, rows.dec, rows.weight, rows.patch};
}

/// Adds `pairs` to the answer, with and without patch 1. `unweighted` are the same pairs, counted
/// without weights.
void audit(const sky::BinnedPairs& pairs, const sky::BinnedPairs& unweighted,
           const reference::SkyRows& first, const reference::SkyRows* second, const sky::Bins& bins,
           Answer& answer) {
  for (const int left_out : {-1, 1}) {
    if (left_out >= std::ssize(pairs.patches)) continue;
    const auto expected = reference::sum_pairs(first, second, bins.edges(), left_out);
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      const std::size_t entry = bins.size() + bin;
      const std::int64_t count =
          left_out < 0 ? pairs.counts[bin] : static_cast<std::int64_t>(unweighted.outside[entry]);
      const double weight = left_out < 0 ? pairs.weights[bin] : pairs.outside[entry];
      answer.digest.add(count).add(weight);
      answer.matches_reference &=
          count == expected.counts[bin] &&
          std::abs(weight - expected.weights[bin]) <= 1e-9 * expected.sizes[bin];
    }
  }
}

/// A small field, so that tiles span few bins and the filters are used.
reference::SkyRows shrunk(generators::SkyPoints points) {
  for (double& ra : points.ra) ra = ra / 18 - 10;
  for (double& dec : points.dec) dec = dec / 9 + 40;
  return to_rows(std::move(points));
}

Answer validate(runtime::Backend backend, const sky::Bins& bins, bool survey_grade) {
  reference::SkyRows data = shrunk(generators::ClusteredSky{50, 14, 3}.draw(1));
  reference::SkyRows randoms = shrunk(generators::uniform_sky(900, 2));
  if (survey_grade) {
    const sky::Patches patches(randoms.ra, randoms.dec, 3);
    for (auto* rows : {&data, &randoms}) rows->patch = patches.label(rows->ra, rows->dec);
    for (std::size_t i = 0; i < data.ra.size(); ++i) {
      data.weight.push_back(3 * detail::uniform(3, 0, i) - 0.5);
    }
  }
  runtime::CorrelationJob job{{view(data), view(randoms)}};
  const sky::Counts counts = runtime::correlate(backend, job, bins).counts;
  job.first.data.weight = {};
  const sky::Counts unweighted =
      survey_grade ? runtime::correlate(backend, job, bins).counts : counts;
  Answer answer{{}, true};
  using sky::Term;
  audit(counts.pairs(Term::dd), unweighted.pairs(Term::dd), data, nullptr, bins, answer);
  audit(counts.pairs(Term::dr), unweighted.pairs(Term::dr), data, &randoms, bins, answer);
  answer.digest.add(counts.xi().values);
  if (survey_grade) {
    for (const auto weight : {sky::CrossPatchWeight::simple, sky::CrossPatchWeight::match}) {
      answer.digest.add(counts.with(sky::Estimator::landy_szalay, weight).xi().errors());
    }
  }
  return answer;
}

std::vector<Validation> validations() {
  const auto job = [](const sky::Bins& bins, bool survey_grade) {
    return [=](runtime::Backend backend) { return validate(backend, bins, survey_grade); };
  };
  std::vector<Validation> all{
      {"narrow-bins", 0x7c8f641b82f96fb9, job(sky::Bins::linear(0, 180, 720), false)},
      {"wide-bins", 0x166a8e6756be4c17, job(sky::Bins::logarithmic(0.01, 20, 12), false)},
      {"weights-and-patches", 0xe3cbf80ace3a3a92, job(sky::Bins::linear(0.5, 25, 49), true)}};
  std::ranges::move(validations_in_space(), std::back_inserter(all));
  return all;
}

Demonstration demonstrate(runtime::Backend backend) {
  const generators::ClusteredSky model{20'000, 10, 0.2};
  reference::SkyRows data = to_rows(model.draw(1));
  reference::SkyRows randoms = to_rows(generators::uniform_sky(400'000, 2));
  const sky::Bins bins = sky::Bins::logarithmic(0.05, 1.6, 5);
  const sky::Patches patches(randoms.ra, randoms.dec, 48);
  for (auto* rows : {&data, &randoms}) rows->patch = patches.label(rows->ra, rows->dec);

  const runtime::Stopwatch stopwatch;
  const auto counts = runtime::correlate(backend, {{view(data), view(randoms)}}, bins).counts;
  Demonstration shown{.job = fmt::format("{} galaxies in Gaussian clusters, against {} randoms",
                                         data.ra.size(), randoms.ra.size()),
                      .lines = {fmt::format("{:>13} {:>9} {:>8} {:>8} {:>12}", "degrees", "DD",
                                            "omega", "error", "closed form")},
                      .check = "omega is within 4 jackknife errors of the closed form in every bin",
                      .passed = true,
                      .seconds = stopwatch.seconds()};
  const sky::Statistic estimate = counts.xi();
  const std::vector<double>& omega = estimate.values;
  const std::vector<double> errors = estimate.errors();
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    const double low = bins.edges()[bin];
    const double high = bins.edges()[bin + 1];
    const double known = model.omega(low, high);
    shown.lines.push_back(fmt::format("{:>5.2f} to {:.2f} {:>9} {:>8.4f} {:>8.4f} {:>12.4f}", low,
                                      high, counts.pairs(sky::Term::dd).counts[bin], omega[bin],
                                      errors[bin], known));
    shown.passed &= std::abs(omega[bin] - known) <= 4 * errors[bin];
  }
  return shown;
}

}  // namespace

Family galaxy_pairs() { return {"sky", validations, demonstrate}; }

}  // namespace isokern::cases
