#include "validation/reference/sky.hpp"

#include <fmt/format.h>

#include <cmath>
#include <isokern/core/detail/random.hpp>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/runtime/sky.hpp>
#include <isokern/sky/patches.hpp>

#include "validation/cases/family.hpp"
#include "validation/generators/sky.hpp"

namespace isokern::cases {
namespace {

reference::SkyRows to_rows(generators::SkyPoints points) {
  return {std::move(points.ra), std::move(points.dec), {}, {}};
}

runtime::SkyRows view(const reference::SkyRows& rows) {
  return {rows.ra, rows.dec, rows.weight, rows.patch};
}

/// Adds `totals` to the answer, with and without patch 1.
void audit(const sky::PairTotals& totals, const reference::SkyRows& first,
           const reference::SkyRows* second, const sky::Bins& bins, Answer& answer) {
  for (const int left_out : {sky::PairTotals::no_patch, 1}) {
    if (left_out >= totals.patches()) continue;
    const auto expected = reference::sum_pairs(first, second, bins.edges(), left_out);
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      const double weight = totals.weight(bin, left_out);
      answer.digest.add(totals.count(bin, left_out)).add(weight);
      answer.matches_reference &=
          totals.count(bin, left_out) == expected.counts[bin] &&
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
  const auto totals = runtime::correlate(backend, {{view(data), view(randoms)}}, bins);
  Answer answer{{}, true};
  audit(totals.dd, data, nullptr, bins, answer);
  audit(totals.dr, data, &randoms, bins, answer);
  answer.digest.add(sky::omega(sky::Estimator::landy_szalay, totals.terms()));
  if (survey_grade) {
    for (const auto weight : {sky::CrossPatchWeight::simple, sky::CrossPatchWeight::match}) {
      answer.digest.add(
          sky::Jackknife(sky::Estimator::landy_szalay, totals.terms(), weight).errors());
    }
  }
  return answer;
}

std::vector<Validation> validations() {
  const auto job = [](const sky::Bins& bins, bool survey_grade) {
    return [=](runtime::Backend backend) { return validate(backend, bins, survey_grade); };
  };
  return {{"narrow-bins", 0x7c8f641b82f96fb9, job(sky::Bins::linear(0, 180, 720), false)},
          {"wide-bins", 0x166a8e6756be4c17, job(sky::Bins::logarithmic(0.01, 20, 12), false)},
          {"weights-and-patches", 0xe3cbf80ace3a3a92, job(sky::Bins::linear(0.5, 25, 49), true)}};
}

Demonstration demonstrate(runtime::Backend backend) {
  const generators::ClusteredSky model{20'000, 10, 0.2};
  reference::SkyRows data = to_rows(model.draw(1));
  reference::SkyRows randoms = to_rows(generators::uniform_sky(400'000, 2));
  const sky::Bins bins = sky::Bins::logarithmic(0.05, 1.6, 5);
  const sky::Patches patches(randoms.ra, randoms.dec, 48);
  for (auto* rows : {&data, &randoms}) rows->patch = patches.label(rows->ra, rows->dec);

  const runtime::Stopwatch stopwatch;
  const auto totals = runtime::correlate(backend, {{view(data), view(randoms)}}, bins);
  Demonstration shown{.job = fmt::format("{} galaxies in Gaussian clusters, against {} randoms",
                                         data.ra.size(), randoms.ra.size()),
                      .lines = {fmt::format("{:>13} {:>9} {:>8} {:>8} {:>12}", "degrees", "DD",
                                            "omega", "error", "closed form")},
                      .check = "omega is within 4 jackknife errors of the closed form in every bin",
                      .passed = true,
                      .seconds = stopwatch.seconds()};
  const auto omega = sky::omega(sky::Estimator::landy_szalay, totals.terms());
  const auto errors = sky::Jackknife(sky::Estimator::landy_szalay, totals.terms()).errors();
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    const double low = bins.edges()[bin];
    const double high = bins.edges()[bin + 1];
    const double known = model.omega(low, high);
    shown.lines.push_back(fmt::format("{:>5.2f} to {:.2f} {:>9} {:>8.4f} {:>8.4f} {:>12.4f}", low,
                                      high, totals.dd.count(bin), omega[bin], errors[bin], known));
    shown.passed &= std::abs(omega[bin] - known) <= 4 * errors[bin];
  }
  return shown;
}

}  // namespace

Family galaxy_pairs() { return {"sky", validations, demonstrate}; }

}  // namespace isokern::cases
