#include "correlate_inputs.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <isokern/core/error.hpp>
#include <isokern/sky/patches.hpp>

namespace isokern::cli {

using detail::require;
using io::AngleUnit;

void CorrelateInputs::declare(Options& options) {
  options.input("data", files_[data].path, "A text table or FITS file of RA and Dec").required();
  options.input("randoms", files_[randoms].path, "Random points over the same footprint");
  options.input("--cross", files_[cross].path, "A second sample, to cross-correlate with");
  options.input("--cross-randoms", files_[cross_randoms].path,
                "The randoms of the cross sample (default: those of the data)");
  options.value("--ra", ra_, "The column of RA: a name, or a number from 1").shown_as("COL");
  options.value("--dec", dec_, "The column of Dec: a name, or a number from 1").shown_as("COL");
  options.value("--patch", patch_, "Take errors from the patches in this column of every file")
      .shown_as("COL");
  const char* weight_defaults[roles] = {"none", "the column named like the data's",
                                        "the column named like the data's",
                                        "the column named like the randoms' or the cross sample's"};
  for (const Role role : {data, randoms, cross, cross_randoms}) {
    CatalogueFile& file = files_[role];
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
  for (const CatalogueFile& file : files_) {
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
  return {.unit = unit_giver.unit,
          .ra = ra_,
          .dec = dec_,
          .weight = file.weight,
          .patch = patch_,
          .unit_option = unit_giver.prefix + "unit",
          .weight_option = file.prefix + "weight",
          .first = role == data ? nullptr : &files_[data].rows,
          .weighed_like = weighed_like(role)};
}

void CorrelateInputs::weigh_shared_randoms() {
  CatalogueFile& own = files_[cross_randoms];
  const CatalogueFile& shared = files_[randoms];
  if (files_[cross].weight.empty() && own.weight.empty()) return;
  require(std::filesystem::is_regular_file(shared.path), shared.path,
          " is read again for the weights of the cross randoms, which a pipe cannot be; save it as "
          "a file");
  own.unit = shared.unit;
  io::Catalogue rows = io::read_catalogue(shared.path, choices_for(cross_randoms));
  if (rows.weight == shared.rows.weight) return;
  own.path = shared.path;
  own.rows = std::move(rows);
}

void CorrelateInputs::require_no_lost_weights(Role footprint, Role points) const {
  const CatalogueFile& file = files_[footprint];
  const CatalogueFile& sample = files_[points];
  // Where both have such a column, leaving both out is a choice.
  const bool only_these =
      sample.rows.weight_column.empty() && sample.rows.unused_weight_column.empty();
  require(!only_these || !file.weight.empty() || file.rows.unused_weight_column.empty(), file.path,
          " has weights in column ", file.rows.unused_weight_column, " and ", sample.path,
          " has none; give ", file.prefix, "weight ", file.rows.unused_weight_column, ", or ",
          file.prefix, "weight none for weights of 1");
}

void CorrelateInputs::read(Invocation& invocation) {
  for (const Role role : {data, randoms, cross, cross_randoms}) {
    CatalogueFile& file = files_[role];
    const io::Catalogue& rows = file.rows;
    if (file.given()) {
      file.rows = io::read_catalogue(file.path, choices_for(role));
      if (rows.ra.empty()) invocation.warn(file.path + " has no rows");
      for (const std::string& doubt : rows.doubts) invocation.warn(doubt);
    } else if (role == cross_randoms && shares_randoms()) {
      weigh_shared_randoms();
    }
    if (!file.given()) continue;
    std::string weights = rows.weight_column.empty() ? "all 1" : "column " + rows.weight_column;
    if (!rows.unused_weight_column.empty()) {
      weights += fmt::format("; column {} is not used, as {}weight does not name it",
                             rows.unused_weight_column, file.prefix);
    }
    invocation.summary()[file.role] = {{"file", file.path},
                                       {"rows", rows.ra.size()},
                                       {"columns", rows.position_columns},
                                       {"unit", io::name(rows.unit)},
                                       {"weights", weights}};
  }
  require_no_lost_weights(randoms, data);
  require_no_lost_weights(cross_randoms, cross);
  if (has_patch_column()) share_patches();
}

void CorrelateInputs::require_rows_for(std::int64_t patches) const {
  const CatalogueFile& file = files_[randoms];
  require(patches <= std::ssize(file.rows.ra), "--jackknife is ", patches, ", but ", file.path,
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
  require(all.front()->patch_names.size() >= 2, "column ", patch_, " must name at least 2 patches");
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
