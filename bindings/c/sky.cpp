#include <isokern/c/sky.h>

#include <algorithm>
#include <isokern/runtime/sky.hpp>
#include <string>

#include "boundary.hpp"

using namespace isokern;
using c::array;
using c::optional_array;

namespace {

using sky::CrossPatchWeight;
using sky::Estimator;

static_assert(c::names_all<Estimator>({{ISOKERN_LANDY_SZALAY, Estimator::landy_szalay},
                                       {ISOKERN_NATURAL, Estimator::natural},
                                       {ISOKERN_DAVIS_PEEBLES, Estimator::davis_peebles},
                                       {ISOKERN_HAMILTON, Estimator::hamilton}}));
static_assert(c::names_all<CrossPatchWeight>({{ISOKERN_CROSS_PATCH_MATCH, CrossPatchWeight::match},
                                              {ISOKERN_CROSS_PATCH_SIMPLE,
                                               CrossPatchWeight::simple},
                                              {ISOKERN_CROSS_PATCH_MEAN, CrossPatchWeight::mean}}));

thread_local std::string latest_warnings;

runtime::SkyRows to_rows(const isokern_points& points) {
  return {array(points.ra, points.count, "ra"), array(points.dec, points.count, "dec"),
          optional_array(points.weight, points.count), optional_array(points.patch, points.count)};
}

void write(const sky::Counts& all, sky::Term term, std::int64_t* counts, double* weights) {
  if (counts != nullptr) std::ranges::copy(all.pairs(term).counts, counts);
  if (weights != nullptr) std::ranges::copy(all.pairs(term).weights, weights);
}

runtime::SkySample to_sample(const isokern_points& points, const isokern_points* randoms) {
  return {to_rows(points), randoms != nullptr ? std::optional(to_rows(*randoms)) : std::nullopt};
}

runtime::CorrelateOptions to_options(const isokern_correlate_options* given) {
  if (given == nullptr) return {};
  return {c::choice<Estimator>(given->estimator, "estimator"), given->self_pairs != 0,
          given->jackknife != 0 ? std::optional(given->jackknife) : std::nullopt,
          c::choice<CrossPatchWeight>(given->cross_patch_weight, "cross_patch_weight")};
}

template <class... Pointers>
bool wants_any(Pointers... arrays) {
  return ((arrays != nullptr) || ...);
}

void require_provided_for(const runtime::CorrelationJob& job, const isokern_correlation& out) {
  detail::require(job.first.randoms || !job.second || !job.second->randoms,
                  "the cross sample has randoms, but the first has none");
  const bool errors = wants_any(out.omega_err, out.covariance);
  detail::require(job.first.randoms || !(errors || wants_any(out.omega, out.dr, out.rd, out.rr,
                                                             out.dr_w, out.rd_w, out.rr_w)),
                  "without randoms there are only dd and dd_w");
  detail::require(
      !errors || job.options.jackknife || !job.first.data.patch.empty(),
      "omega_err and covariance need `jackknife`, or at least 2 patches in each catalogue");
  detail::require(job.options.jackknife || !wants_any(out.patch, out.random_patch),
                  "patch and random_patch need `jackknife`");
}

void correlate(const char* backend, const runtime::CorrelationJob& job, std::int64_t bins,
               const double* edges, const isokern_correlation& out) {
  require_provided_for(job, out);
  detail::require(bins >= 1 && bins <= sky::Bins::max_size, "there are ", bins,
                  " bins, expected 1 to ", sky::Bins::max_size);
  const auto given = array(edges, bins + 1, "edges");
  const runtime::Correlation found =
      runtime::correlate(c::backend_named(backend), job, sky::Bins({given.begin(), given.end()}));
  if (wants_any(out.omega, out.omega_err, out.covariance)) {
    const sky::Statistic omega = found.counts.xi();
    if (out.covariance != nullptr) std::ranges::copy(omega.covariance(), out.covariance);
    if (out.omega_err != nullptr) std::ranges::copy(omega.errors(), out.omega_err);
    if (out.omega != nullptr) std::ranges::copy(omega.values, out.omega);
  }
  if (out.patch != nullptr) std::ranges::copy(found.patches[0], out.patch);
  if (out.random_patch != nullptr) std::ranges::copy(found.patches[1], out.random_patch);
  write(found.counts, sky::Term::dd, out.dd, out.dd_w);
  write(found.counts, sky::Term::dr, out.dr, out.dr_w);
  write(found.counts, sky::Term::rd, out.rd, out.rd_w);
  write(found.counts, sky::Term::rr, out.rr, out.rr_w);
  for (const std::string& warning : found.warnings) latest_warnings.append(warning).append("\n");
}

}  // namespace

isokern_status isokern_correlate(const char* backend, const isokern_points* data,
                                 const isokern_points* randoms, int64_t bins, const double* edges,
                                 const isokern_correlate_options* options,
                                 const isokern_correlation* results) {
  return c::guarded([&] {
    latest_warnings.clear();
    c::require_running();
    correlate(
        backend,
        {.first = to_sample(c::non_null(data, "data"), randoms), .options = to_options(options)},
        bins, edges, c::non_null(results, "results"));
  });
}

isokern_status isokern_cross_correlate(const char* backend, const isokern_points* data,
                                       const isokern_points* randoms, const isokern_points* cross,
                                       const isokern_points* cross_randoms, int64_t bins,
                                       const double* edges,
                                       const isokern_correlate_options* options,
                                       const isokern_correlation* results) {
  return c::guarded([&] {
    latest_warnings.clear();
    c::require_running();
    correlate(backend,
              {to_sample(c::non_null(data, "data"), randoms),
               to_sample(c::non_null(cross, "cross"), cross_randoms), to_options(options)},
              bins, edges, c::non_null(results, "results"));
  });
}

const char* isokern_correlate_warnings() { return latest_warnings.c_str(); }
