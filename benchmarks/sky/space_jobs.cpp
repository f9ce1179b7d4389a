#include "sky/space_jobs.hpp"

#include <algorithm>
#include <cmath>
#include <isokern/sky/distance.hpp>
#include <isokern/sky/patches.hpp>

#include "io/catalogue/catalogue.hpp"
#include "io/table/table.hpp"
#include "sky/jobs.hpp"
#include "validation/data.hpp"
#include "validation/generators/space.hpp"

namespace isokern::bench {
namespace {

constexpr std::int64_t desi_pairs = 26'687'263'585;
constexpr std::array box_sides{999.99365, 999.99127, 632.2948721505829};
constexpr sky::Space periodic{.box = box_sides};
constexpr const char* box_file = "sky3d/cmass_box.csv.gz";
constexpr const char* mr19_file = "sky/mr19_mock_north.fits";

sky::Bins desi_bins(std::int64_t mu_bins, const sky::Space& space = {}) {
  return sky::Bins::smu(sky::linear_edges(0, 200, 200), mu_bins, space);
}

SpaceRows even_rows(std::int64_t count, const std::array<double, 3>& corner,
                    const std::array<double, 3>& sides) {
  auto [x, y, z] = generators::uniform_box(count, corner, sides, 1);
  return {.x = std::move(x), .y = std::move(y), .z = std::move(z)};
}

SpaceRows desi_rows() { return even_rows(1 << 20, {1400, -400, -400}, {800, 800, 800}); }

bool is_absent(const char* file) { return !std::filesystem::exists(data_path(file)); }

/// `known` is what Corrfunc counts of these `rows`.
SpaceJob stand_in(SpaceRows rows, sky::Bins bins, const SpaceJob::Known& known) {
  SpaceJob job{{std::move(rows)}, std::move(bins), known};
  job.generated = true;
  return job;
}

SpaceRows generated_box_rows() { return even_rows(143'152, {0, 0, 0}, box_sides); }

SpaceRows box_rows(bool weighted) {
  io::Table table(data_path(box_file).string());
  SpaceRows rows;
  table.for_each([&](io::Row& row) {
    rows.x.push_back(row.number(0));
    rows.y.push_back(row.number(1));
    rows.z.push_back(row.number(2));
    if (weighted) rows.weight.push_back(row.number(3));
  });
  return rows;
}

SpaceJob box_r_job(double farthest, const SpaceJob::Known& of_mock,
                   const SpaceJob::Known& of_stand_in) {
  const sky::Bins bins = sky::Bins::r(sky::logarithmic_edges(0.1, farthest, 20), periodic);
  if (is_absent(box_file)) return stand_in(generated_box_rows(), bins, of_stand_in);
  return {{box_rows(false)}, bins, of_mock};
}

/// Corrfunc's published counts rest on its own speed of light, and its table of distances.
double corrfunc_distance(double cz) {
  constexpr double light = 299'800;
  constexpr double steps = 10'000;
  const auto tabulated = [&](double step) {
    return sky::comoving_distance(step / steps, 0.25) * light / sky::speed_of_light;
  };
  const double place = cz / light * steps;
  const double below = std::floor(place);
  return std::lerp(tabulated(below), tabulated(below + 1), place - below);
}

bool is_known(const sky::PairTotals& totals, const SpaceJob::Known& known) {
  std::int64_t pairs = 0;
  std::int64_t bin_sum = 0;
  double weight = 0;
  for (std::size_t bin = 0; bin < totals.bins(); ++bin) {
    pairs += totals.count(bin);
    bin_sum += totals.count(bin) * static_cast<std::int64_t>(bin);
    weight += totals.weight(bin);
  }
  return pairs == known.pairs && std::abs(bin_sum - known.bin_sum) <= known.bin_sum_slack &&
         std::abs(weight / double(pairs) / known.mean_weight - 1) <= known.weight_tolerance &&
         (totals.patches() == 0 || patches_add_up(totals, pairs));
}

bool have_the_same_shares(const sky::PairTotals& first, const sky::PairTotals& second,
                          const sky::Bins& bins) {
  for (std::size_t row = 0; row < bins.rows(); ++row) {
    double pairs = 0;
    double shares[2] = {};
    for (std::size_t bin = row * bins.columns(); bin < (row + 1) * bins.columns(); ++bin) {
      pairs += double(std::min(first.count(bin), second.count(bin)));
      shares[0] += first.weight(bin) / first.total_weight();
      shares[1] += second.weight(bin) / second.total_weight();
    }
    if (pairs == 0 || std::abs(shares[0] / shares[1] - 1) > 0.01 + 6 / std::sqrt(pairs))
      return false;
  }
  return true;
}

}  // namespace

bool SpaceJob::matches(const std::vector<sky::PairTotals>& totals) const {
  if (known) return is_known(totals.front(), *known);
  return std::ranges::all_of(totals, [&](const sky::PairTotals& term) {
    return have_the_same_shares(term, totals.back(), bins);
  });
}

SpaceJob desi_job() {
  return {{desi_rows()}, desi_bins(100), {{desi_pairs, 391'551'135'744'470, 200}}};
}

SpaceJob desi_signed_job() {
  return {{desi_rows()},
          desi_bins(200, {.is_signed = true}),
          {{2 * desi_pairs, 1'566'255'636'525'415, 400}}};
}

SpaceJob desi_rppi_job() {
  return {{desi_rows()},
          sky::Bins::rppi(sky::logarithmic_edges(0.01, 100, 48), sky::linear_edges(-40, 40, 80),
                          {.is_signed = true}),
          {{4'721'274'296, 17'094'846'072'932, 200}}};
}

SpaceJob large_survey_job(bool split_randoms) {
  const auto rows = [](std::int64_t count, std::uint64_t seed) {
    auto [sky, redshift] = generators::SurveyShell{114, 50, 0.4, 1.1}.draw(count, seed);
    return SpaceRows{.ra = std::move(sky.ra),
                     .dec = std::move(sky.dec),
                     .redshift = std::move(redshift),
                     .omega_m = 0.315};
  };
  SpaceJob job{{rows(2'000'000, 0)}, desi_bins(100), {}};
  const std::size_t sets = split_randoms ? 4 : 1;
  for (std::size_t set = 1; set <= sets; ++set) {
    job.catalogues.push_back(rows(40'000'000 / static_cast<std::int64_t>(sets), set));
    job.terms.insert(job.terms.end(), {{0, set}, {set, set}});
  }
  return with_weights(std::move(job));
}

SpaceJob box_job() {
  const sky::Bins bins = desi_bins(100, periodic);
  if (is_absent(box_file)) {
    return with_weights(stand_in(generated_box_rows(), bins, {543'037'832, 8'145'341'784'592}));
  }
  return {{box_rows(true)}, bins, {{624'525'221, 9'270'637'683'689, 0, 0.8788791675206421}}};
}

SpaceJob box_r200_job() {
  return box_r_job(200, {624'525'206, 11'550'994'221}, {543'037'832, 10'062'449'425});
}

SpaceJob box_r25_job() { return box_r_job(25, {1'981'369, 35'282'321}, {1'060'776, 19'329'366}); }

SpaceJob mr19_job() {
  const sky::Bins bins =
      sky::Bins::rppi(sky::logarithmic_edges(0.1, 25, 14), sky::linear_edges(0, 40, 40));
  if (is_absent(mr19_file)) {
    return with_weights(stand_in(even_rows(84'383, {20, 20, 20}, {160, 160, 160}), bins,
                                 {104'077'310, 52'386'264'071}));
  }
  io::CatalogueChoices choices;
  choices.weight = "WEIGHT";
  choices.coordinates = io::Coordinates::cz;
  choices.space = {"CZ"};
  const io::Catalogue mock = io::read_catalogue(data_path(mr19_file).string(), choices);
  SpaceRows rows{.ra = {mock.ra.begin(), mock.ra.end()},
                 .dec = {mock.dec.begin(), mock.dec.end()},
                 .weight = {mock.weight.begin(), mock.weight.end()}};
  for (const double redshift : mock.redshift) {
    rows.distance.push_back(corrfunc_distance(redshift * sky::speed_of_light));
  }
  return {{std::move(rows)}, bins, {{89'805'612, 44'711'949'238, 0, 0.24912526136796126, 1e-7}}};
}

SpaceJob with_weights(SpaceJob job) {
  for (SpaceRows& rows : job.catalogues) {
    rows.weight = weights_from_1_to_2(std::max(rows.ra.size(), rows.x.size()));
  }
  if (job.known) {
    job.known->mean_weight = 1.5 * 1.5;
    job.known->weight_tolerance = 0.004;
  }
  return job;
}

SpaceJob with_patches(SpaceJob job) {
  for (SpaceRows& rows : job.catalogues) {
    rows.patch = sky::Patches(rows.x, rows.y, rows.z, 100).label(rows.x, rows.y, rows.z);
  }
  return job;
}

}  // namespace isokern::bench
