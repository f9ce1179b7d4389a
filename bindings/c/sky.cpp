#include <isokern/c/sky.h>

#include <algorithm>
#include <isokern/runtime/sky.hpp>
#include <string>

#include "boundary.hpp"

using namespace isokern;
using c::array;
using c::optional_array;

namespace {

thread_local std::string latest_warnings;

runtime::SkyRows to_rows(const isokern_points& points) {
  return {array(points.ra, points.count, "ra"), array(points.dec, points.count, "dec"),
          optional_array(points.weight, points.count), optional_array(points.patch, points.count)};
}

void write(const sky::PairTotals& totals, std::int64_t* counts, double* weights) {
  for (std::size_t bin = 0; bin < totals.bins(); ++bin) {
    if (counts != nullptr) counts[bin] = totals.count(bin);
    if (weights != nullptr) weights[bin] = totals.weight(bin);
  }
}

}  // namespace

isokern_status isokern_correlate(const char* backend, const isokern_points* data,
                                 const isokern_points* randoms, int64_t bins, const double* edges,
                                 const isokern_correlate_options* options,
                                 const isokern_correlation* results) {
  return c::guarded([&] {
    latest_warnings.clear();
    c::require_running();
    const isokern_correlate_options chosen =
        options != nullptr ? *options : isokern_correlate_options{};
    const isokern_correlation& out = c::non_null(results, "results");
    const auto estimator = c::choice(chosen.estimator, sky::Estimator::hamilton, "estimator");
    const auto cross_patch_weight =
        c::choice(chosen.cross_patch_weight, sky::CrossPatchWeight::mean, "cross_patch_weight");
    const bool errors = out.omega_err != nullptr || out.covariance != nullptr;
    detail::require(
        randoms != nullptr || (!errors && out.omega == nullptr && out.dr == nullptr &&
                               out.rr == nullptr && out.dr_w == nullptr && out.rr_w == nullptr),
        "without randoms there are only dd and dd_w");
    detail::require(bins >= 1 && bins <= sky::Bins::max_size, "there are ", bins,
                    " bins, expected 1 to ", sky::Bins::max_size);
    const auto given_edges = array(edges, bins + 1, "edges");

    runtime::CorrelationJob job{.first = {to_rows(c::non_null(data, "data"))},
                                .self_pairs = chosen.self_pairs != 0};
    if (randoms != nullptr) job.first.randoms = to_rows(*randoms);
    std::vector<std::vector<std::int32_t>> labels;
    if (chosen.jackknife != 0) labels = runtime::assign_patches(job, chosen.jackknife);
    const runtime::Correlation totals = runtime::correlate(
        c::backend_named(backend), job, sky::Bins({given_edges.begin(), given_edges.end()}));
    if (errors) {
      const sky::Jackknife jackknife(estimator, totals.terms(), cross_patch_weight);
      if (out.covariance != nullptr) std::ranges::copy(jackknife.covariance(), out.covariance);
      if (out.omega_err != nullptr) std::ranges::copy(jackknife.errors(), out.omega_err);
    }
    if (out.omega != nullptr) std::ranges::copy(sky::omega(estimator, totals.terms()), out.omega);
    write(totals.dd, out.dd, out.dd_w);
    write(totals.dr, out.dr, out.dr_w);
    write(totals.rr, out.rr, out.rr_w);
    for (const std::string& warning : totals.warnings) latest_warnings.append(warning).append("\n");
  });
}

const char* isokern_correlate_warnings() { return latest_warnings.c_str(); }
