// Bins, pair counts and what is estimated from them. All of it is on the host, and needs no Kokkos.
// The package keeps these objects in `_core`, and lends them to the module that counts.

#include <nanobind/stl/array.h>

#include <isokern/runtime/count_files.hpp>
#include <isokern/runtime/sky.hpp>
#include <isokern/runtime/usual_bins.hpp>

#include "calls.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

using sky::Bins;
using sky::Counts;
using Edges = std::vector<double>;
using Labels = std::vector<std::string>;

template <class T>
T chosen(const char* name, std::string_view word) {
  T value{};
  runtime::choose(value, {name, ""}, word);
  return value;
}

template <class T>
nb::object copy_to_numpy(std::span<const T> values) {
  return to_numpy(std::vector<T>(values.begin(), values.end()));
}

/// Returns `work()`, during which other Python threads run.
auto on_host(const auto& work) {
  const nb::gil_scoped_release released;
  const detail::DefaultFloatingPoint mode;
  return work();
}

Bins make_bins(std::string_view mode, Edges edges, std::int64_t mu_bins, Edges pi_edges,
               const std::optional<std::array<double, 3>>& box,
               const std::optional<std::string>& los, bool is_signed) {
  sky::Space space{.box = box, .is_signed = is_signed};
  if (los) space.line_of_sight = chosen<sky::LineOfSight>("los", *los);
  switch (chosen<sky::Mode>("mode", mode)) {
    case sky::Mode::r: return Bins::r(std::move(edges), space);
    case sky::Mode::smu: return Bins::smu(std::move(edges), mu_bins, space);
    case sky::Mode::rppi: return Bins::rppi(std::move(edges), std::move(pi_edges), space);
    case sky::Mode::theta: break;
  }
  return Bins(std::move(edges));
}

void bind_bins(nb::module_& core) {
  core.attr("usual_mu_bins") = runtime::usual_mu_bins;
  core.attr("usual_pi") = runtime::usual_pi;
  core.attr("usual_signed_pi") = runtime::usual_signed_pi;
  core.def("linear_edges", sky::linear_edges);
  core.def("logarithmic_edges", sky::logarithmic_edges);
  core.def("make_bins", make_bins, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg());
  nb::class_<Bins>(core, "Bins")
      .def("lend", [](const Bins& bins) { return nb::capsule(&bins); })
      .def("mode", [](const Bins& bins) { return runtime::word_for(bins.mode()); })
      .def("edges", [](const Bins& bins) { return copy_to_numpy(bins.edges()); })
      .def("second_edges", [](const Bins& bins) { return copy_to_numpy(bins.second_edges()); })
      .def("box", [](const Bins& bins) { return bins.space().box; })
      .def("is_signed", [](const Bins& bins) { return bins.space().is_signed; })
      .def("is_oriented", &Bins::is_oriented)
      .def("los", [](const Bins& bins) {
        const auto& los = bins.space().line_of_sight;
        return los ? std::optional(runtime::word_for(*los)) : std::nullopt;
      });
}

/// The package holds a statistic as its values, samples, patches and cut.
using StatisticParts =
    std::tuple<Buffer<const double>, Buffer<const double>, Labels, std::uint64_t>;

nb::tuple parts_of(sky::Statistic statistic) {
  return nb::make_tuple(to_numpy(std::move(statistic.values)),
                        to_numpy(std::move(statistic.samples)), statistic.patches, statistic.cut);
}

sky::Statistic statistic_of(const StatisticParts& parts) {
  const auto& [values, samples, patches, cut] = parts;
  detail::require(samples.size() == values.size() * patches.size(),
                  "a statistic must have a sample of each value for each patch");
  return {{view(values).begin(), view(values).end()},
          patches,
          {view(samples).begin(), view(samples).end()},
          cut};
}

void bind_statistics(nb::module_& core) {
  core.attr("max_covariance_size") = sky::Statistic::max_covariance_size;
  core.def("errors", [](const StatisticParts& parts) {
    return to_numpy(on_host([&] { return statistic_of(parts).errors(); }));
  });
  core.def("covariance", [](const StatisticParts& parts) {
    return to_numpy(on_host([&] { return statistic_of(parts).covariance(); }));
  });
  core.def("joint", [](const std::vector<StatisticParts>& all) {
    std::vector<sky::Statistic> statistics(all.size());
    std::ranges::transform(all, statistics.begin(), statistic_of);
    return parts_of(sky::joint(statistics));
  });
}

/// By term: its counts, which are empty if it is analytic, its weights and its norm.
nb::dict terms_of(const Counts& counts) {
  nb::dict terms;
  for (const sky::Term term : sky::all_terms) {
    if (!counts.has(term)) continue;
    const sky::BinnedPairs& pairs = counts.pairs(term);
    terms[sky::name_of(term)] =
        nb::make_tuple(to_numpy(pairs.counts), to_numpy(pairs.weights), pairs.norm);
  }
  return terms;
}

}  // namespace

void bind_counts(nb::module_& core) {
  bind_bins(core);
  bind_statistics(core);
  // Files are read and written under the GIL, as HDF5 may not be built for threads.
  core.def("load_counts", count_files::load);
  core.def("adopt_counts", [](const nb::capsule& lent) { return borrowed<Counts>(lent); });
  nb::class_<Counts>(core, "Counts")
      .def("lend", [](const Counts& counts) { return nb::capsule(&counts); })
      .def("save", count_files::save)
      .def("image",
           [](const Counts& counts) {
             const std::string image = count_files::image(counts);
             return nb::bytes(image.data(), image.size());
           })
      .def("bins", [](const Counts& counts) { return counts.bins(); })
      .def("terms", terms_of)
      .def("patches", &Counts::patches)
      .def("weighted", &Counts::weighted)
      .def("has_randoms", &Counts::has_randoms)
      .def("has_separations", &Counts::has_separations)
      .def("regions", [](const Counts& counts) { return counts.regions().size(); })
      .def("is_cross", [](const Counts& counts) { return counts.recipe().is_cross; })
      .def("estimator",
           [](const Counts& counts) { return runtime::word_for(counts.recipe().estimator); })
      .def("xi",
           [](const Counts& counts) { return parts_of(on_host([&] { return counts.xi(); })); })
      .def("multipoles",
           [](const Counts& counts, const std::vector<int>& orders) {
             return parts_of(on_host([&] { return counts.multipoles(orders); }));
           })
      .def(
          "wp",
          [](const Counts& counts, std::optional<double> pi_max) {
            return parts_of(on_host([&] { return counts.wp(pi_max); }));
          },
          nb::arg().none())
      .def("mean_separations",
           [](const Counts& counts, bool by_row) {
             return to_numpy(on_host([&] {
               return by_row ? counts.mean_row_separations() : counts.mean_separations();
             }));
           })
      .def("rebinned",
           [](const Counts& counts, std::int64_t rows, std::int64_t columns) {
             return on_host([&] { return counts.rebinned(rows, columns); });
           })
      .def("plus", [](const Counts& first,
                      const Counts& second) { return on_host([&] { return first + second; }); })
      .def("with_options", [](const Counts& counts, const nb::dict& options) {
        const auto wanted = options_from<runtime::CorrelateOptions>(
            options, {.estimator = counts.recipe().estimator,
                      .cross_patch_weight = counts.recipe().cross_patch_weight});
        return on_host([&] { return counts.with(wanted.estimator, wanted.cross_patch_weight); });
      });
}

}  // namespace isokern::python
