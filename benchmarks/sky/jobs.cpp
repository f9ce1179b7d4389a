#include "sky/jobs.hpp"

#include <cmath>
#include <isokern/core/detail/random.hpp>
#include <isokern/sky/patches.hpp>
#include <numbers>
#include <numeric>

#include "io/table.hpp"
#include "mocks/sky.hpp"
#include "support/data.hpp"

namespace isokern::bench {
namespace {

std::vector<std::int64_t> expected(const std::string& file, const std::string& name) {
  io::Table table(data_path("sky/" + file));
  const std::size_t column = table.columns().select(name);
  std::vector<std::int64_t> counts;
  while (table.next()) counts.push_back(table.integer(column));
  return counts;
}

io::Catalogue to_catalogue(mocks::SkyPoints points) {
  io::Catalogue catalogue;
  catalogue.ra = std::move(points.ra);
  catalogue.dec = std::move(points.dec);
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

}  // namespace

bool SkyJob::matches(const std::vector<std::vector<std::int64_t>>& counts) const {
  bool same = true;
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const std::int64_t sum = std::accumulate(counts[k].begin(), counts[k].end(), std::int64_t{0});
    if (terms[k].expected.empty()) {
      same &= std::abs(static_cast<double>(sum) / even_sky_pairs(*this, terms[k]) - 1) < 1e-3;
    } else {
      same &= terms[k].expected == (terms[k].expected.size() == 1 ? std::vector{sum} : counts[k]);
    }
  }
  return same;
}

bool has_sky_data() { return std::filesystem::exists(data_path("sky")); }

SkyJob course_job() {
  io::CatalogueChoices choices;
  choices.unit = io::AngleUnit::arcmin;
  const auto counts = [](const char* name) { return expected("expected_course_720.csv", name); };
  return {{io::read_catalogue(data_path("sky/data_100k_arcmin.txt.gz"), choices),
           io::read_catalogue(data_path("sky/flat_100k_arcmin.txt.gz"), choices)},
          sky::Bins::linear(0, 180, 720),
          {{0, 0, counts("DD")}, {0, 1, counts("DR")}, {1, 1, counts("RR")}}};
}

SkyJob survey_job() {
  const std::vector<std::int64_t> known_sum{27'063'385'452};
  return {{to_catalogue(mocks::octant_sky(1'000'000))},
          sky::Bins::logarithmic(0.01, 10, 20),
          {{0, 0, has_sky_data() ? expected("expected_octant_1m_log20.csv", "DD") : known_sum}}};
}

SkyJob whole_sky_job(std::int64_t galaxies) {
  SkyJob job{{}, sky::Bins::logarithmic(0.01, 1, 20), {{0, 0, {}}, {0, 1, {}}, {1, 1, {}}}};
  job.catalogues.push_back(to_catalogue(mocks::uniform_sky(galaxies, 1)));
  job.catalogues.push_back(to_catalogue(mocks::uniform_sky(5 * galaxies, 2)));
  return job;
}

SkyJob with_weights(SkyJob job) {
  for (io::Catalogue& rows : job.catalogues) {
    for (std::size_t i = 0; i < rows.ra.size(); ++i) {
      rows.weight.push_back(0.5 + detail::uniform(1, 0, i));
    }
  }
  return job;
}

SkyJob with_patches(SkyJob job) {
  const sky::Patches patches(job.catalogues.back().ra, job.catalogues.back().dec, 100);
  for (io::Catalogue& rows : job.catalogues) rows.patch = patches.label(rows.ra, rows.dec);
  return job;
}

}  // namespace isokern::bench
