#include "validation/cases/sky_space.hpp"

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/random.hpp>
#include <isokern/runtime/sky.hpp>
#include <isokern/sky/distance.hpp>
#include <numbers>

#include "validation/generators/space.hpp"
#include "validation/reference/sky_space.hpp"

namespace isokern::cases {
namespace {

constexpr double omega_m = 0.31;
constexpr std::array<double, 3> sides{100, 120, 90};

/// A catalogue as the reference reads it. The library gets `survey` instead, if that has rows.
struct Rows {
  reference::SpaceRows points;
  generators::SurveyPoints survey = {};

  [[nodiscard]] runtime::SkyRows view() const {
    if (survey.redshift.empty()) {
      return {.weight = points.weight, .x = points.x, .y = points.y, .z = points.z};
    }
    return {.ra = survey.sky.ra,
            .dec = survey.sky.dec,
            .weight = points.weight,
            .redshift = survey.redshift,
            .omega_m = omega_m};
  }
};

Rows to_rows(generators::SpacePoints points) {
  return {{std::move(points.x), std::move(points.y), std::move(points.z), {}, {}}};
}

Rows even_box(const std::array<double, 3>& corner = {}) {
  return to_rows(generators::uniform_box(500, corner, sides, 1));
}

/// Some members lie beyond the sides.
Rows clustered_box(const std::array<double, 3>& corner = {}) {
  return to_rows(
      generators::clusters_around(generators::uniform_box(80, corner, sides, 2), 5, 3, 3));
}

/// Many pairs coincide, or lie exactly on an edge.
Rows lattice_box() {
  Rows rows = clustered_box();
  for (auto* column : {&rows.points.x, &rows.points.y, &rows.points.z}) {
    for (double& value : *column) value = 2 * std::floor(value / 2);
  }
  return rows;
}

Rows survey(std::int64_t count, std::uint64_t seed) {
  Rows rows{{}, generators::SurveyShell{5, 5, 0.5, 0.55}.draw(count, seed)};
  for (std::int64_t i = 0; i < count; ++i) {
    const long double ra = rows.survey.sky.ra[i] * std::numbers::pi_v<long double> / 180;
    const long double dec = rows.survey.sky.dec[i] * std::numbers::pi_v<long double> / 180;
    const double distance = sky::comoving_distance(rows.survey.redshift[i], omega_m);
    rows.points.x.push_back(static_cast<double>(distance * std::cos(dec) * std::cos(ra)));
    rows.points.y.push_back(static_cast<double>(distance * std::cos(dec) * std::sin(ra)));
    rows.points.z.push_back(static_cast<double>(distance * std::sin(dec)));
  }
  return rows;
}

/// The reference's integral is too slow for every row.
bool has_true_distances(const Rows& rows) {
  const std::span<const double> redshifts = rows.survey.redshift;
  return std::ranges::all_of(redshifts.first(std::min<std::size_t>(redshifts.size(), 3)),
                             [](double z) {
                               return std::abs(sky::comoving_distance(z, omega_m) /
                                                   reference::comoving_distance(z, omega_m) -
                                               1) < 1e-14;
                             });
}

Rows weighed(Rows rows) {
  for (std::size_t i = 0; i < rows.points.x.size(); ++i) {
    rows.points.weight.push_back(3 * detail::uniform(3, 0, i) - 0.5);
  }
  return rows;
}

/// Adds `pairs` to the answer, and their weights without patch 1.
void audit(const sky::BinnedPairs& pairs, const Rows& first, const Rows* second,
           const sky::Bins& bins, Answer& answer) {
  answer.digest.add(pairs.counts).add(pairs.weights).add(pairs.separation_sums).add(pairs.outside);
  const reference::SpaceRows* other = second != nullptr ? &second->points : nullptr;
  const auto expect = [&](std::span<const double> found, const std::vector<double>& expected,
                          const std::vector<double>& sizes, double scale = 1) {
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      answer.matches_reference &= std::abs(found[bin] - expected[bin]) <= 1e-9 * scale * sizes[bin];
    }
  };
  const reference::SpaceSums all = reference::sum_pairs(first.points, other, bins);
  answer.matches_reference &= pairs.counts == all.counts;
  expect(pairs.weights, all.weights, all.sizes);
  if (!pairs.separation_sums.empty()) {
    expect(pairs.separation_sums, all.separations, all.sizes, bins.edges().back());
  }
  if (pairs.patches.empty()) return;
  const reference::SpaceSums rest = reference::sum_pairs(first.points, other, bins, 1);
  expect(std::span(pairs.outside).subspan(bins.size()), rest.weights, all.sizes);
}

Answer validate(runtime::Backend backend, Rows data, std::optional<Rows> randoms,
                const sky::Bins& bins, const runtime::CorrelateOptions& options = {}) {
  runtime::CorrelationJob job{.first = {data.view()}, .options = options};
  if (randoms) job.first.randoms = randoms->view();
  const runtime::Correlation result = runtime::correlate(backend, job, bins);
  const sky::Counts& counts = result.counts;
  if (options.jackknife && randoms) {
    data.points.patch = result.patches[0];
    randoms->points.patch = result.patches[1];
  }
  Answer answer{{},
                has_true_distances(data) && counts.has_separations() == options.mean_separation};
  audit(counts.pairs(sky::Term::dd), data, nullptr, bins, answer);
  if (randoms) audit(counts.pairs(sky::Term::dr), data, &*randoms, bins, answer);
  const sky::Statistic published = bins.mode() == sky::Mode::smu    ? counts.multipoles()
                                   : bins.mode() == sky::Mode::rppi ? counts.wp()
                                                                    : counts.xi();
  answer.digest.add(published.values);
  if (options.jackknife) answer.digest.add(published.errors());
  return answer;
}

Answer r_in_box(runtime::Backend backend) {
  const auto bins = sky::Bins::r(sky::logarithmic_edges(0.5, 44, 12), {.box = sides});
  return validate(backend, weighed(clustered_box({-250, 0, 1000})), {}, bins,
                  {.mean_separation = true});
}

Answer r_in_survey(runtime::Backend backend) {
  return validate(backend, survey(400, 1), survey(500, 2),
                  sky::Bins::r(sky::linear_edges(0, 200, 50)));
}

Answer smu_in_box(runtime::Backend backend) {
  const auto bins =
      sky::Bins::smu(sky::linear_edges(0, 40, 20), 10, {.box = sides, .is_signed = true});
  return validate(backend, lattice_box(), {}, bins);
}

Answer smu_in_survey(runtime::Backend backend) {
  const auto bins = sky::Bins::smu(sky::linear_edges(20, 120, 10), 8);
  return validate(backend, weighed(survey(400, 1)), survey(500, 2), bins,
                  {.jackknife = 3, .mean_separation = true});
}

Answer rppi_in_box(runtime::Backend backend) {
  const auto bins = sky::Bins::rppi(sky::logarithmic_edges(4, 30, 5), sky::linear_edges(0, 30, 6),
                                    {.box = sides, .line_of_sight = sky::LineOfSight::x});
  return validate(backend, weighed(clustered_box()), even_box(), bins, {.jackknife = 4});
}

Answer rppi_in_survey(runtime::Backend backend) {
  const auto bins = sky::Bins::rppi(sky::logarithmic_edges(5, 80, 6),
                                    sky::linear_edges(-40, 40, 16), {.is_signed = true});
  return validate(backend, weighed(survey(300, 1)), survey(500, 2), bins,
                  {.mean_separation = true});
}

Answer observer_inside(runtime::Backend backend) {
  constexpr std::array<double, 3> corner{-50, -60, -45};
  const auto bins = sky::Bins::smu(sky::linear_edges(10, 150, 14), 6,
                                   {.line_of_sight = sky::LineOfSight::first, .is_signed = true});
  return validate(backend, clustered_box(corner), even_box(corner), bins);
}

}  // namespace

std::vector<Validation> validations_in_space() {
  return {{"r-box", 0xe7529bdbbba9aabd, r_in_box},
          {"r-survey", 0xd5715002b0a49dde, r_in_survey},
          {"smu-box-lattice", 0xf438a2605ba1eb3e, smu_in_box},
          {"smu-survey", 0x49999b5a4e894aca, smu_in_survey},
          {"smu-first-point", 0x60030e420ed3d89e, observer_inside},
          {"rppi-box", 0xd3d9f5c0f6796ad8, rppi_in_box},
          {"rppi-survey", 0xef56129f6009c9ac, rppi_in_survey}};
}

}  // namespace isokern::cases
