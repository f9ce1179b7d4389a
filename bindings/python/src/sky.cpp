#include <isokern/runtime/sky.hpp>
#include <isokern/sky/distance.hpp>
#include <isokern/sky/patches.hpp>

#include "calls.hpp"
#include "io/catalogue/point_row.hpp"
#include "io/catalogue/quantity.hpp"
#include "io/catalogue/selection.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

using Catalogue = Resident<runtime::SkyCatalogue>;

/// A Catalogue, or a dict of the columns that `runtime::SkyRows` has, and its omega_m.
class Rows {
 public:
  explicit Rows(nb::handle given) {
    if (nb::try_cast(given, sorted_)) return;
    const auto column = [&]<class T>(const char* name, std::span<const T>& values) {
      const auto array = buffer<const T>(given.attr("get")(name));
      values = view(array);
      held_.emplace_back(array);
    };
    column("ra", rows_.ra);
    column("dec", rows_.dec);
    column("weight", rows_.weight);
    column("patch", rows_.patch);
    column("distance", rows_.distance);
    column("redshift", rows_.redshift);
    column("x", rows_.x);
    column("y", rows_.y);
    column("z", rows_.z);
    rows_.omega_m = nb::cast<std::optional<double>>(given.attr("get")("omega_m"));
  }

  /// Only within `run`.
  [[nodiscard]] runtime::SkyRows get() const {
    return sorted_ != nullptr ? runtime::SkyRows{.sorted = &sorted_->get()} : rows_;
  }

 private:
  Catalogue* sorted_ = nullptr;
  runtime::SkyRows rows_;
  std::vector<nb::ndarray<nb::ro>> held_;
};

std::unique_ptr<Catalogue> make_catalogue(runtime::Backend backend, Stream stream,
                                          nb::handle columns) {
  const Rows rows(columns);
  return Catalogue::made_by([&] { return runtime::sky_catalogue(backend, rows.get()); }, stream);
}

/// Only within `run`. They are named as the entries of the list `keyword`.
std::vector<runtime::SkyRows> files_of(std::span<const Rows> given, const std::string& keyword) {
  std::vector<runtime::SkyRows> files;
  for (const Rows& rows : given) {
    files.push_back(rows.get());
    files.back().name = keyword + "[" + std::to_string(files.size() - 1) + "]";
  }
  return files;
}

runtime::SkySample sample_of(const std::vector<runtime::SkyRows>& data,
                             const std::vector<runtime::SkyRows>& randoms) {
  runtime::SkySample sample{.data = data.at(0), .more_data = {data.begin() + 1, data.end()}};
  if (randoms.empty()) return sample;
  sample.randoms = randoms.front();
  sample.more_randoms.assign(randoms.begin() + 1, randoms.end());
  return sample;
}

/// `roles` are the files of the data and of its randoms, and then those of a cross sample likewise.
/// `bins` and the counts of `reuse`, which also has their names, are lent; and so are those of the
/// result.
nb::dict correlate(runtime::Backend backend, Stream stream,
                   const std::vector<std::vector<nb::object>>& roles, const nb::capsule& bins,
                   const nb::dict& options, std::vector<std::string> patch_names,
                   const std::vector<std::tuple<std::string, nb::capsule>>& reuse) {
  std::vector<std::vector<Rows>> rows;
  rows.reserve(roles.size());
  for (const auto& files : roles) rows.emplace_back(files.begin(), files.end());
  runtime::CorrelationJob job{.first = {},
                              .options = options_from<runtime::CorrelateOptions>(options),
                              .progress = signal_check(),
                              .patch_names = std::move(patch_names)};
  for (const auto& [name, counts] : reuse) job.reuse.push_back(borrowed<sky::Counts>(counts));
  const auto& own_bins = borrowed<sky::Bins>(bins);

  runtime::Correlation found = run(stream, [&] {
    job.first = sample_of(files_of(rows.at(0), "data"), files_of(rows.at(1), "randoms"));
    if (rows.size() > 2)
      job.second = sample_of(files_of(rows[2], "cross"), files_of(rows.at(3), "cross_randoms"));
    try {
      return runtime::correlate(backend, job, own_bins);
    } catch (const runtime::NothingToReuse& refusal) {
      throw InvalidArgument(std::get<0>(reuse.at(refusal.index())) + ": " + refusal.what());
    }
  });

  nb::list patches;
  nb::list reused;
  for (std::vector<std::int32_t>& each : found.patches) patches.append(to_numpy(std::move(each)));
  for (const sky::Term term : found.reused) reused.append(sky::name_of(term));
  nb::dict result;
  result["counts"] = capsule_of(std::move(found.counts));
  result["warnings"] = found.warnings;
  result["patches"] = patches;
  result["reused"] = reused;
  return result;
}

/// For each of a table's columns, the keyword that its name and unit speak for; empty if none.
std::vector<std::string_view> quantities_of(const std::vector<std::string>& names,
                                            const std::vector<std::string>& units) {
  const auto keyword = [](io::Quantity quantity) -> std::string_view {
    switch (quantity) {
      case io::Quantity::angle: return "angle";
      case io::Quantity::coordinate: return "coordinate";
      case io::Quantity::distance: return "distance";
      case io::Quantity::redshift: return "redshift";
      case io::Quantity::cz: return "cz";
      case io::Quantity::weight: return "weight";
      case io::Quantity::unknown: break;
    }
    return "";
  };
  const io::Columns columns("the table", names.size(), names, units);
  std::vector<std::string_view> keywords(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) keywords[k] = keyword(io::quantity_of(columns, k));
  return keywords;
}

}  // namespace

void bind_sky(nb::module_& core, BackendClass& backend) {
  core.attr("options")["correlate"] = describe_options<runtime::CorrelateOptions>();
  core.attr("speed_of_light") = sky::speed_of_light;
  core.attr("highest_redshift") = io::highest_redshift;
  core.attr("max_patches") = sky::max_patches;
  core.def("quantities_of", quantities_of);
  core.def("parse_selection", [](const std::string& keyword, const std::string& text) {
    const io::Selection selection = io::Selection::parse(keyword, text);
    return std::tuple(selection.column, selection.low, selection.high);
  });
  nb::class_<Catalogue>(core, "Catalogue");  // NOLINT(bugprone-unused-raii)
  backend.def("make_catalogue", make_catalogue, nb::arg().none(), nb::arg());
  backend.def("correlate", correlate, nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
              nb::arg());
}

}  // namespace isokern::python
