#include "io/catalogue/catalogue.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <isokern/sky/distance.hpp>
#include <isokern/sky/patches.hpp>

#include "io/catalogue/binary_file.hpp"
#include "io/catalogue/catalogue_comments.hpp"
#include "io/catalogue/point_row.hpp"
#include "io/catalogue/weight_column.hpp"
#include "io/error.hpp"
#include "io/table/table.hpp"

namespace isokern::io {
namespace {

std::vector<std::string> names_of(const Columns& columns, std::span<const std::size_t> chosen) {
  std::vector<std::string> names;
  names.reserve(chosen.size());
  for (const std::size_t column : chosen) names.push_back(columns.name(column));
  return names;
}

class CatalogueReader {
 public:
  explicit CatalogueReader(CatalogueChoices choices) : choices_(std::move(choices)) {
    // A file with nothing in it has no columns to follow.
    for (const Catalogue** like : likes()) {
      if (*like != nullptr && (*like)->columns == 0) *like = nullptr;
    }
  }

  void read(const InputFile& file) {
    Source source(file.path);
    const Format format = recognise(source.path(), source.peek(signature_bytes));
    if (format == Format::text) {
      read_text(Table(file, std::move(source)));
    } else {
      const BinaryFile binary(file, std::move(source), format);
      const auto wanted = [&](const Columns& columns) {
        return has_positions(columns, choices_, !columns.named());
      };
      for (BinaryTable* table : binary.choose(wanted)) read_binary(*table, file.options);
    }
    catalogue_.file_ends.push_back(catalogue_.size());
  }

  Catalogue finish() {
    if (!choices_.selections.empty() && catalogue_.size() == 0) refuse_empty_selection();
    for (std::uint32_t k = 0; k < patches_.size(); ++k)
      catalogue_.patch_names.emplace_back(patches_[k]);
    return std::move(catalogue_);
  }

 private:
  std::array<const Catalogue**, 4> likes() {
    return {&choices_.angles_like, &choices_.space_like, &choices_.patch_like,
            &choices_.selected_like};
  }

  /// Where the numbers of a record go, but for its patch.
  std::vector<Column<double>*> targets(const PointColumns& at) {
    Catalogue& to = catalogue_;
    std::vector all = at.angles ? std::vector{&to.ra, &to.dec} : std::vector{&to.x, &to.y, &to.z};
    if (at.angles && !at.space.empty())
      all.push_back(at.coordinates == Coordinates::distance ? &to.distance : &to.redshift);
    if (!at.weights.empty()) all.push_back(&to.weight);
    return all;
  }

  void read_text(Table&& table) {
    Roles roles(table.columns(), {});
    if (table.columns().size() == 0) {
      table.for_each([](Row&) {});
      catalogue_.unselected_rows.push_back(0);
      return catalogue_.files.push_back(table.report(roles));
    }
    const PointColumns at = start_table(
        roles, !table.columns().named() || table.names_may_be_prose(), table.expected_rows());
    table.read(
        [&](Row& row, Part& part) { add_point(at, table.options().skip_missing, row, part); },
        [&](Parts parts) { take(table.workers(), table.path(), at, parts); });
    if (at.angles && !choices_.unit && at.angles->dec_unit == AngleUnit::deg) {
      check_mentioned_units(table, at.angles->dec, std::span(catalogue_.ra).subspan(points_before_),
                            std::span(catalogue_.dec).subspan(points_before_));
    }
    if (at.is_by_order) table.take_in_order(at.angles ? "RA and Dec" : "x, y and z");
    end_table(table.columns(), at, table.report(roles));
  }

  void read_binary(BinaryTable& table, const TableOptions& options) {
    Roles roles(table.columns, {});
    const PointColumns at = start_table(roles, !table.columns.named(), 0);
    const Tally tally = read_rows(
        table, options.missing, at.needed, at.patch,
        [&](BinaryRow& row, Part& part) { add_point(at, options.skip_missing, row, part); },
        [&](Parts parts) { take(Workers::one(), table.columns.path(), at, parts); });
    FileReport report = roles.report();
    if (!table.names.empty())
      report.roles.emplace(report.roles.begin(), "table", table.names.front());
    report.rows = tally.rows;
    report.skipped = tally.skipped.count;
    end_table(table.columns, at, std::move(report));
  }

  PointColumns start_table(Roles& roles, bool unnamed, std::size_t expected_rows) {
    const Columns& columns = roles.columns();
    PointColumns at = choose_point_columns(roles, choices_, unnamed);
    if (catalogue_.columns == 0) {
      describe(columns, at);
    } else if (at.weights.empty() != catalogue_.weight_columns.empty()) {
      throw InputError(
          columns.path(),
          fmt::format("it has {}weights, unlike the file that it is joined to; give {}weight",
                      at.weights.empty() ? "no " : "", choices_.prefix));
    }
    points_before_ = catalogue_.size();
    if (points_before_ == 0) {
      for (Column<double>* column : targets(at)) column->reserve(expected_rows + expected_rows / 8);
    }
    return at;
  }

  /// Further files follow the first.
  void describe(const Columns& columns, const PointColumns& at) {
    catalogue_.named = at.named;
    catalogue_.columns = columns.size();
    if (at.angles) {
      catalogue_.unit = at.angles->dec_unit;
      catalogue_.angle_columns = names_of(columns, std::array{at.angles->ra, at.angles->dec});
    }
    catalogue_.space_columns = names_of(columns, at.space);
    for (const SelectedColumn& each : at.selections)
      catalogue_.selected_columns.push_back(columns.name(each.column));
    if (at.patch) catalogue_.patch_column = columns.name(*at.patch);
    catalogue_.weight_columns = names_of(columns, at.weights);
    if (at.weights.empty()) catalogue_.unused_weight_column = likely_weight_column(columns);
    for (const Catalogue** like : likes()) {
      if (*like == nullptr) *like = &catalogue_;
    }
    const auto is_found_by_name = [&](std::size_t k) {
      return columns.try_select(columns.name(k)) == k;
    };
    if (!at.weights.empty() && at.named && std::ranges::all_of(at.weights, is_found_by_name)) {
      choices_.weight = fmt::to_string(fmt::join(catalogue_.weight_columns, "*"));
      choices_.weight_is_settled = true;
    }
  }

  void take(Workers& workers, const std::string& path, const PointColumns& at, Parts parts) {
    const auto patches = merge_labels(workers, parts, 0, patches_);
    if (patches_.size() > sky::max_patches) {
      throw InputError(path, fmt::format("its patches are past the limit of {} different patches",
                                         sky::max_patches));
    }
    const std::vector<Column<double>*> columns = targets(at);
    const std::size_t width = columns.size() + (at.patch ? 1 : 0);
    const auto places = places_of(parts, width * sizeof(double), catalogue_.size());
    for (Column<double>* column : columns) column->resize(places.back());
    if (at.patch) catalogue_.patch.resize(places.back());
    workers.for_each(parts.size(), [&](std::size_t p) {
      const double* point = parts[p]->records<double>().data();
      for (std::size_t k = places[p]; k < places[p + 1]; ++k, point += width) {
        for (std::size_t c = 0; c < columns.size(); ++c) (*columns[c])[k] = point[c];
        if (at.patch) catalogue_.patch[k] = patches[p][static_cast<std::size_t>(point[width - 1])];
      }
    });
    for (const Part* part : parts) {
      const std::size_t first = catalogue_.is_kept.size();
      catalogue_.is_kept.resize(first + part->tally.rows, true);
      for (const std::int64_t row : part->skipped) catalogue_.is_kept[first + row] = false;
    }
  }

  void end_table(const Columns& columns, const PointColumns& at, FileReport report) {
    const auto points = static_cast<std::int64_t>(catalogue_.size() - points_before_);
    if (at.coordinates == Coordinates::cz && points != 0) require_velocities(columns, at);
    for (const SelectedColumn& each : at.selections) {
      report.roles.emplace_back("select", columns.name(each.column));
      std::erase(report.unused, columns.name(each.column));
    }
    report.doubts.insert(report.doubts.begin(), at.doubts.begin(), at.doubts.end());
    catalogue_.unselected_rows.push_back(report.rows - report.skipped - points);
    catalogue_.files.push_back(std::move(report));
  }

  void require_velocities(const Columns& columns, const PointColumns& at) const {
    const double highest = std::ranges::max(std::span(catalogue_.redshift).subspan(points_before_));
    if (highest == 0 || highest * sky::speed_of_light > highest_redshift) return;
    throw InputError(
        columns.path(),
        fmt::format("column {0} has no value above {1:.3g}, so it holds no cz in km/s; "
                    "for redshifts give {2}redshift in place of {2}cz",
                    columns.name(at.space.front()), highest * sky::speed_of_light,
                    choices_.prefix));
  }

  [[noreturn]] void refuse_empty_selection() const {
    const std::string& path = catalogue_.files.front().path;
    if (catalogue_.is_kept.empty()) throw InputError(path, "it has no rows to select from");
    std::vector<std::string> conditions;
    conditions.reserve(choices_.selections.size());
    for (const Selection& selection : choices_.selections)
      conditions.push_back(selection.describe());
    throw InputError(path, fmt::format("none of {} {} rows has {}; widen {}select",
                                       catalogue_.files.size() == 1 ? "its" : "the joined",
                                       catalogue_.is_kept.size(), fmt::join(conditions, " and "),
                                       choices_.prefix));
  }

  CatalogueChoices choices_;
  Catalogue catalogue_;
  Labels patches_;
  std::size_t points_before_ = 0;  ///< Those of the tables before the one that is being read.
};

}  // namespace

std::string_view name(Coordinates coordinates) {
  constexpr std::string_view names[] = {"ra", "xyz", "distance", "redshift", "cz"};
  return names[static_cast<int>(coordinates)];
}

Catalogue read_catalogue(std::span<const InputFile> files, const CatalogueChoices& choices) {
  CatalogueReader reader(choices);
  for (const InputFile& file : files) reader.read(file);
  return reader.finish();
}

void share_patch_names(std::span<Catalogue* const> catalogues) {
  const auto rank = [](const std::string& name) {
    return std::pair(parse_number(name).value_or(INFINITY), name);
  };
  std::vector<std::string> names;
  for (const Catalogue* catalogue : catalogues) {
    names.insert(names.end(), catalogue->patch_names.begin(), catalogue->patch_names.end());
  }
  std::ranges::sort(names, {}, rank);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  detail::require(names.size() <= sky::max_patches, "the files name ", names.size(),
                  " patches, the limit is ", sky::max_patches);
  for (Catalogue* catalogue : catalogues) {
    std::vector<std::int32_t> shared;
    shared.reserve(catalogue->patch_names.size());
    for (const std::string& name : catalogue->patch_names) {
      shared.push_back(std::ranges::lower_bound(names, rank(name), {}, rank) - names.begin());
    }
    for (std::int32_t& patch : catalogue->patch) patch = shared[patch];
    catalogue->patch_names = names;
  }
}

}  // namespace isokern::io
