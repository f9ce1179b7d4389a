#include "sky/jobs.hpp"

#include <cmath>
#include <isokern/core/detail/random.hpp>
#include <isokern/sky/patches.hpp>
#include <numbers>
#include <numeric>

#include "io/table/table.hpp"
#include "validation/data.hpp"
#include "validation/generators/sky.hpp"

namespace isokern::bench {
namespace {

/// The counts in column `name` of `file`; without that file, their known `sum`.
std::vector<std::int64_t> expected(const std::string& file, const std::string& name,
                                   std::int64_t sum) {
  if (!std::filesystem::exists(data_path("sky/" + file))) return {sum};
  io::Table table(data_path("sky/" + file).string());
  const std::size_t column = table.columns().select(name);
  std::vector<std::int64_t> counts;
  table.for_each([&](io::Row& row) { counts.push_back(row.integer(column)); });
  return counts;
}

io::Catalogue to_catalogue(const generators::SkyPoints& points) {
  io::Catalogue catalogue;
  catalogue.ra.assign(points.ra.begin(), points.ra.end());
  catalogue.dec.assign(points.dec.begin(), points.dec.end());
  return catalogue;
}

double even_sky_pairs(const SkyJob& job, const SkyJob::Term& term) {
  const auto rows = [&](std::size_t k) { return static_cast<double>(job.catalogues[k].ra.size()); };
  const auto cap = [](double degrees) {
    return (1 - std::cos(degrees * std::numbers::pi / 180)) / 2;
  };
  const double all = rows(term.first) * rows(term.second) / (term.first == term.second ? 2 : 1);
  return all * (cap(job.bins.edges().back()) - cap(job.bins.edges().front()));
}

/// The mean product of two weights is 1.5 squared.
bool weights_add_up(const sky::PairTotals& totals, std::int64_t pairs) {
  double sum = 0;
  for (std::size_t bin = 0; bin < totals.bins(); ++bin) sum += totals.weight(bin);
  return std::abs(sum / static_cast<double>(pairs) - 2.25) < 0.01;
}

SkyJob generated_course() {
  constexpr std::int64_t rows = 100'000;
  constexpr std::int64_t own_pairs = rows * (rows - 1) / 2;
  const auto [ra, dec] = generators::octant_sky(2 * rows);
  return {{to_catalogue({{ra.begin(), ra.begin() + rows}, {dec.begin(), dec.begin() + rows}}),
           to_catalogue({{ra.begin() + rows, ra.end()}, {dec.begin() + rows, dec.end()}})},
          sky::Bins::linear(0, 180, 720),
          {{0, 0, {own_pairs}}, {0, 1, {rows * rows}}, {1, 1, {own_pairs}}},
          true};
}

}  // namespace

bool patches_add_up(const sky::PairTotals& totals, std::int64_t pairs) {
  std::int64_t missing = 0;
  for (int patch = 0; patch < totals.patches(); ++patch) {
    missing += pairs;
    for (std::size_t bin = 0; bin < totals.bins(); ++bin) missing -= totals.count(bin, patch);
  }
  return missing > pairs && missing < 2 * pairs;
}

std::vector<double> weights_from_1_to_2(std::size_t count) {
  std::vector<double> weights(count);
  for (std::size_t i = 0; i < count; ++i) weights[i] = 1 + detail::uniform(1, 0, i);
  return weights;
}

std::vector<std::int64_t> counts_of(const sky::PairTotals& totals) {
  std::vector<std::int64_t> counts(totals.bins());
  for (std::size_t bin = 0; bin < counts.size(); ++bin) counts[bin] = totals.count(bin);
  return counts;
}

bool SkyJob::matches(const std::vector<sky::PairTotals>& totals) const {
  bool same = true;
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const std::vector<std::int64_t> counts = counts_of(totals[k]);
    const std::int64_t sum = std::accumulate(counts.begin(), counts.end(), std::int64_t{0});
    if (terms[k].expected.empty()) {
      same &= std::abs(static_cast<double>(sum) / even_sky_pairs(*this, terms[k]) - 1) < 1e-3;
    } else {
      same &= terms[k].expected == (terms[k].expected.size() == 1 ? std::vector{sum} : counts);
    }
    same &= catalogues[0].weight.empty() || weights_add_up(totals[k], sum);
    same &= catalogues[0].patch.empty() || patches_add_up(totals[k], sum);
  }
  return same;
}

SkyJob course_job() {
  if (!std::filesystem::exists(data_path("sky/data_100k_arcmin.txt.gz"))) return generated_course();
  io::CatalogueChoices choices;
  choices.unit = io::AngleUnit::arcmin;
  const auto counts = [](const char* name, std::int64_t sum) {
    return expected("expected_course_720.csv", name, sum);
  };
  return {{io::read_catalogue(data_path("sky/data_100k_arcmin.txt.gz").string(), choices),
           io::read_catalogue(data_path("sky/flat_100k_arcmin.txt.gz").string(), choices)},
          sky::Bins::linear(0, 180, 720),
          {{0, 0, counts("DD", 4'999'950'000)},
           {0, 1, counts("DR", 10'000'000'000)},
           {1, 1, counts("RR", 4'999'950'000)}}};
}

SkyJob survey_job() {
  return {{to_catalogue(generators::octant_sky(1'000'000))},
          sky::Bins::logarithmic(0.01, 10, 20),
          {{0, 0, expected("expected_octant_1m_log20.csv", "DD", 27'063'385'452)}}};
}

SkyJob whole_sky_job(std::int64_t galaxies) {
  SkyJob job{{}, sky::Bins::logarithmic(0.01, 1, 20), {{0, 0, {}}, {0, 1, {}}, {1, 1, {}}}};
  job.catalogues.push_back(to_catalogue(generators::uniform_sky(galaxies, 1)));
  job.catalogues.push_back(to_catalogue(generators::uniform_sky(5 * galaxies, 2)));
  return job;
}

SkyJob with_weights(SkyJob job) {
  for (io::Catalogue& rows : job.catalogues) {
    const std::vector<double> weights = weights_from_1_to_2(rows.ra.size());
    rows.weight.assign(weights.begin(), weights.end());
  }
  return job;
}

SkyJob with_patches(SkyJob job) {
  const sky::Patches patches(job.catalogues.back().ra, job.catalogues.back().dec, 100);
  for (io::Catalogue& rows : job.catalogues) rows.patch = patches.label(rows.ra, rows.dec);
  return job;
}

}  // namespace isokern::bench
