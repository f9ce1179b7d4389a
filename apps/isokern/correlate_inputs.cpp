#include "correlate_inputs.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <isokern/core/error.hpp>
#include <isokern/sky/patches.hpp>

namespace isokern::cli {

using detail::require;
using io::AngleUnit;

void CorrelateInputs::declare(Options& options) {
  options
      .input("data", first_data_,
             "A table of RA and Dec: text, FITS, HDF5 or .npy; - is standard input")
      .required();
  options.inputs("randoms", files_[randoms].paths,
                 "Random points over the same footprint; several files are joined");
  options.inputs("--more-data", files_[data].paths,
                 "A further file that is joined to the data; may be repeated");
  options.inputs("--cross", files_[cross].paths,
                 "A second sample, to cross-correlate with; may be repeated");
  options.inputs("--cross-randoms", files_[cross_randoms].paths,
                 "The randoms of the cross sample (default: those of the data); may be repeated");
  tables_.declare(options);
  tables_.declare_hdu(options);
  const char* weight_defaults[roles] = {"none", "the column named like the data's",
                                        "the column named like the data's",
                                        "the column named like the randoms' or the cross sample's"};
  for (const Role role : {data, randoms, cross, cross_randoms}) {
    CatalogueFile& file = files_[role];
    const auto declare_column = [&](const std::string& name, std::string& choice, const char* what,
                                    const char* of_all) {
      options
          .value(file.prefix + name, choice,
                 role == data ? of_all
                              : fmt::format("The column of {} in {}, in place of --{}", what,
                                            file.whose, name))
          .shown_as("COL");
    };
    declare_column("ra", file.ra, "RA", "The column of RA: a name, or a number from 1");
    declare_column("dec", file.dec, "Dec", "The column of Dec: a name, or a number from 1");
    declare_column("patch", file.patch, "patches",
                   "Take errors from the patches in this column of every file");
    options
        .value(file.prefix + "weight", file.weight,
               fmt::format("The weights of {} (default: {})", file.whose, weight_defaults[role]))
        .shown_as("COL|none");
    options.choice<AngleUnit>(file.prefix + "unit", file.unit,
                              {{"deg", AngleUnit::deg},
                               {"arcmin", AngleUnit::arcmin},
                               {"arcsec", AngleUnit::arcsec},
                               {"rad", AngleUnit::rad}},
                              role == data
                                  ? "The unit of RA and Dec (default: what each file says, or deg)"
                                  : fmt::format("The unit of {}, in place of --unit", file.whose));
  }
}

void CorrelateInputs::check_usage() const {
  require(!given(cross_randoms) || (given(cross) && given(randoms)),
          "--cross-randoms needs --cross, and a file of randoms for the data");
  for (const CatalogueFile& file : std::span(files_).subspan(randoms)) {
    require(file.given() || (file.ra + file.dec + file.patch).empty(), file.prefix, "ra, ",
            file.prefix, "dec and ", file.prefix, "patch need a file of ", file.whose);
    require(file.patch.empty() || has_patch_column(), file.prefix, "patch needs --patch");
    const bool can_be_weighed =
        file.given() || (&file == &files_[cross_randoms] && shares_randoms());
    require((can_be_weighed || file.weight.empty()) && (file.given() || !file.unit), file.prefix,
            file.unit ? "unit" : "weight", " needs a file of ", file.whose);
  }
}

std::vector<const io::Catalogue*> CorrelateInputs::weighed_like(Role role) const {
  if (role == data) return {};
  if (role != cross_randoms) return {&files_[data].rows};
  // An option given for just one of the two is the one that speaks for the cross randoms.
  const bool for_randoms = !files_[randoms].weight.empty();
  const bool for_cross = !files_[cross].weight.empty();
  if (for_randoms != for_cross) return {&files_[for_randoms ? randoms : cross].rows};
  if (!for_randoms) return {&files_[data].rows};
  return {&files_[randoms].rows, &files_[cross].rows};
}

io::CatalogueChoices CorrelateInputs::choices_for(Role role) const {
  const CatalogueFile& file = files_[role];
  const CatalogueFile& unit_giver = file.unit ? file : files_[data];
  const CatalogueFile& first = files_[data];
  const bool has_own_positions = role == data || !file.ra.empty() || !file.dec.empty();
  const bool has_own_patch = role == data || !file.patch.empty();
  return {.unit = unit_giver.unit,
          .ra = (has_own_positions ? file : first).ra,
          .dec = (has_own_positions ? file : first).dec,
          .weight = file.weight,
          .patch = (has_own_patch ? file : first).patch,
          .unit_option = unit_giver.prefix + "unit",
          .prefix = file.prefix,
          .positions_like = has_own_positions ? nullptr : &first.rows,
          .patch_like = has_own_patch ? nullptr : &first.rows,
          .weighed_like = weighed_like(role)};
}

void CorrelateInputs::weigh_shared_randoms(Invocation& invocation) {
  CatalogueFile& own = files_[cross_randoms];
  const CatalogueFile& shared = files_[randoms];
  if (files_[cross].weight.empty() && own.weight.empty()) return;
  for (const std::string& path : shared.paths) {
    require(std::filesystem::is_regular_file(path), path,
            " is read again for the weights of the cross randoms, which a pipe cannot be; save it "
            "as a file");
  }
  std::tie(own.unit, own.ra, own.dec, own.patch) =
      std::tie(shared.unit, shared.ra, shared.dec, shared.patch);
  io::Catalogue rows =
      io::read_catalogue(tables_.files(shared.paths, invocation), choices_for(cross_randoms));
  if (rows.weight == shared.rows.weight) return;
  own.paths = shared.paths;
  own.rows = std::move(rows);
}

void CorrelateInputs::require_no_lost_weights(Role footprint, Role points) const {
  const CatalogueFile& file = files_[footprint];
  const CatalogueFile& sample = files_[points];
  if (!file.given()) return;
  // Where both have such a column, leaving both out is a choice.
  const bool only_these =
      sample.rows.weight_column.empty() && sample.rows.unused_weight_column.empty();
  require(!only_these || !file.weight.empty() || file.rows.unused_weight_column.empty(),
          file.path(), " has weights in column ", file.rows.unused_weight_column, " and ",
          sample.path(), " has none; give ", file.prefix, "weight ", file.rows.unused_weight_column,
          ", or ", file.prefix, "weight none for weights of 1");
}

void CorrelateInputs::read(Invocation& invocation) {
  files_[data].paths.insert(files_[data].paths.begin(), first_data_);
  for (const Role role : {data, randoms, cross, cross_randoms}) {
    CatalogueFile& file = files_[role];
    const io::Catalogue& rows = file.rows;
    if (file.given()) {
      file.rows = io::read_catalogue(tables_.files(file.paths, invocation), choices_for(role));
      for (const io::FileReport& each : rows.files) {
        if (each.rows == each.skipped) invocation.warn(each.path + " has no rows");
      }
    } else if (role == cross_randoms && shares_randoms()) {
      weigh_shared_randoms(invocation);
    }
    if (!file.given()) continue;
    std::string weights = rows.weight_column.empty() ? "all 1" : "column " + rows.weight_column;
    if (!rows.unused_weight_column.empty()) {
      weights += fmt::format("; column {} is not used, as {}weight does not name it",
                             rows.unused_weight_column, file.prefix);
    }
    invocation.summary()[file.role] = {{"file", file.path()},
                                       {"rows", rows.ra.size()},
                                       {"columns", rows.position_columns},
                                       {"unit", io::name(rows.unit)},
                                       {"weights", weights}};
  }
  for (const CatalogueFile& file : files_) summarise_files(file.rows.files, file.role, invocation);
  require_no_lost_weights(randoms, data);
  require_no_lost_weights(cross_randoms, cross);
  if (has_patch_column()) share_patches();
}

void CorrelateInputs::require_rows_for(std::int64_t patches) const {
  const CatalogueFile& file = files_[randoms];
  require(patches <= std::ssize(file.rows.ra), "--jackknife is ", patches, ", but ", file.path(),
          " has only ", file.rows.ra.size(), " rows");
}

void CorrelateInputs::take_patches(std::vector<std::vector<std::int32_t>> patches) {
  for (std::size_t role = 0; role < patches.size(); ++role) {
    files_.at(role).rows.patch = std::move(patches[role]);
  }
}

void CorrelateInputs::share_patches() {
  std::vector<io::Catalogue*> all;
  all.reserve(files_.size());
  for (CatalogueFile& file : files_) all.push_back(&file.rows);
  io::share_patch_names(all);
  require(all.front()->patch_names.size() >= 2, "column ", files_[data].patch,
          " must name at least 2 patches");
}

runtime::CorrelationJob CorrelateInputs::job() const {
  const auto view = [&](Role role) {
    const io::Catalogue& rows = files_[role].rows;
    return runtime::SkyRows{rows.ra, rows.dec, rows.weight, rows.patch};
  };
  const auto sample = [&](Role points, Role footprint) {
    return runtime::SkySample{view(points),
                              given(footprint) ? std::optional(view(footprint)) : std::nullopt};
  };
  runtime::CorrelationJob job{.first = sample(data, randoms)};
  if (given(cross)) job.second = sample(cross, cross_randoms);
  return job;
}

}  // namespace isokern::cli
