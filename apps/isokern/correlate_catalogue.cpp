#include "correlate_catalogue.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <isokern/core/error.hpp>
#include <numeric>

namespace isokern::cli {
namespace {

using detail::require;
using io::AngleUnit;
using io::Coordinates;

runtime::SkyRows view(const io::Catalogue& rows, std::size_t first, std::size_t end,
                      std::optional<double> omega_m) {
  const auto part = [&](const auto& column) {
    return column.empty() ? std::span(column) : std::span(column).subspan(first, end - first);
  };
  return {.ra = part(rows.ra),
          .dec = part(rows.dec),
          .weight = part(rows.weight),
          .patch = part(rows.patch),
          .distance = part(rows.distance),
          .redshift = part(rows.redshift),
          .omega_m = rows.redshift.empty() ? std::nullopt : omega_m,
          .x = part(rows.x),
          .y = part(rows.y),
          .z = part(rows.z)};
}

std::string describe_weights(const CatalogueFile& file) {
  const io::Catalogue& rows = file.rows;
  std::string text = rows.weight_columns.empty()
                         ? "all 1"
                         : fmt::format("column{} {}", rows.weight_columns.size() > 1 ? "s" : "",
                                       fmt::join(rows.weight_columns, " * "));
  if (!rows.unused_weight_column.empty()) {
    text += fmt::format("; column {} is not used, as {}weight does not name it",
                        rows.unused_weight_column, file.prefix);
  }
  return text;
}

}  // namespace

void CatalogueFile::declare(Options& options, const char* followed) {
  const bool is_data = followed == nullptr;
  const std::string group =
      is_data ? "Columns (by name, or by number from 1)" : "Columns of " + whose;
  const auto help = [&](std::string_view name, const char* what, const char* of_all) {
    return is_data ? of_all : fmt::format("{} of {}, in place of --{}", what, whose, name);
  };
  const auto declare_column = [&](const char* name, std::string& choice, const char* what,
                                  const char* of_all) {
    options.value(prefix + name, choice, help(name, what, of_all)).shown_as("COL").in_group(group);
  };
  const auto declare_space = [&](Coordinates kind, const char* what, const char* of_all) {
    const auto store = [this, kind](const std::string& text) {
      positions.space[kind] =
          kind == Coordinates::xyz ? Options::split_list(text) : std::vector{text};
    };
    options.parsed(prefix + std::string(name(kind)), help(name(kind), what, of_all), store)
        .shown_as(kind == Coordinates::xyz ? "X,Y,Z" : "COL")
        .in_group(group);
  };
  declare_column("ra", positions.ra, "Read RA from this column", "Read RA from this column");
  declare_column("dec", positions.dec, "Read Dec from this column", "Read Dec from this column");
  options
      .choice<AngleUnit>(
          prefix + "unit", positions.unit,
          {{"deg", AngleUnit::deg},
           {"arcmin", AngleUnit::arcmin},
           {"arcsec", AngleUnit::arcsec},
           {"rad", AngleUnit::rad}},
          help("unit", "Use this unit for RA and Dec",
               "Read RA and Dec in this unit (default: the one that each file states, or deg)"))
      .in_group(group);
  declare_space(
      Coordinates::xyz, "Read x, y and z from these columns",
      "Read the positions in space from these columns (default: those called x, y and z)");
  declare_space(Coordinates::distance, "Read distances from this column",
                "Place points in space by RA, Dec and the distance in this column");
  declare_space(
      Coordinates::redshift, "Read redshifts from this column",
      "Place points in space by RA, Dec and the redshift in this column; it needs --omega-m");
  declare_space(Coordinates::cz, "Read cz from this column",
                "Place points in space by RA, Dec and the velocity cz, in km/s, in this column; it "
                "needs --omega-m");
  declare_column(
      "patch", patch, "Read jackknife patches from this column",
      "Estimate errors by a jackknife whose patches are labelled by this column of every file");
  options
      .value(prefix + "weight", weight,
             fmt::format(
                 "Weigh the rows of {} by this column, or by a product of columns (default: {})",
                 whose, is_data ? "none" : fmt::format("the columns named as for {}", followed)))
      .shown_as("COL[*COL...]|none")
      .in_group(group);
  options
      .repeated(prefix + "select", select,
                is_data ? "Keep only the rows with LO <= COL < HI, in every file; LO or HI may be "
                          "left out, and the option may be repeated"
                        : fmt::format(
                              "Keep only these rows of {} (default: the same selection as for {})",
                              whose, followed))
      .shown_as(is_data ? "COL:LO:HI" : "COL:LO:HI|none")
      .in_group(group);
}

std::vector<io::Selection> CatalogueFile::selections() const {
  std::vector<io::Selection> all;
  for (const std::string& text : select) {
    require(text != "none" || select.size() == 1, prefix, "select none goes with no other ", prefix,
            "select");
    if (text != "none") all.push_back(io::Selection::parse(prefix + "select", text));
  }
  return all;
}

void CatalogueFile::summarise(const io::CatalogueChoices& choices, Invocation& invocation) const {
  std::vector<std::string> columns = rows.angle_columns;
  columns.insert(columns.end(), rows.space_columns.begin(), rows.space_columns.end());
  Json entry{{"file", path()}, {"rows", rows.size()}, {"columns", columns}};
  if (choices.coordinates != Coordinates::xyz) entry["unit"] = io::name(rows.unit);
  entry["weights"] = describe_weights(*this);
  for (const io::Selection& selection : choices.selections)
    entry["selection"].push_back(selection.describe());
  if (!choices.selections.empty())
    entry["unselected"] = std::reduce(rows.unselected_rows.begin(), rows.unselected_rows.end());
  invocation.summary()[role] = std::move(entry);
  for (std::size_t k = 0; k < rows.files.size(); ++k) {
    const io::FileReport& file = rows.files[k];
    if (file.rows == file.skipped + rows.unselected_rows[k])
      invocation.warn(file.path + (rows.unselected_rows[k] == 0 ? " has no rows"
                                                                : " has no row that is selected"));
  }
}

runtime::SkyRows CatalogueFile::joined(std::optional<double> omega_m) const {
  return view(rows, 0, rows.size(), omega_m);
}

std::vector<runtime::SkyRows> CatalogueFile::by_file(std::optional<double> omega_m) const {
  std::vector<runtime::SkyRows> parts;
  std::size_t first = 0;
  for (const std::size_t end : rows.file_ends) {
    parts.push_back(view(rows, std::exchange(first, end), end, omega_m));
    parts.back().name = paths.at(parts.size() - 1);
  }
  return parts;
}

std::vector<runtime::SkyRows> CatalogueFile::split(std::optional<double> omega_m) const {
  std::vector<runtime::SkyRows> parts = by_file(omega_m);
  for (const runtime::SkyRows& part : parts) {
    require(!part.ra.empty() || !part.x.empty(), part.name,
            " gives no row, but --split-randoms counts each file by itself; leave it out");
  }
  return parts;
}

}  // namespace isokern::cli
