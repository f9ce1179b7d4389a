#include "io/catalogue/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/sky/patches.hpp>

#include "io/catalogue/binary_file.hpp"
#include "io/catalogue/catalogue_comments.hpp"
#include "io/catalogue/point_columns.hpp"
#include "io/catalogue/weight_column.hpp"
#include "io/error.hpp"
#include "io/table/binary_rows.hpp"
#include "io/table/table.hpp"

namespace isokern::io {
namespace {

/// 3, 3.0 and 3e0 are one patch.
std::string patch_name(std::string_view cell) {
  const double number = parse_number(cell, true).value_or(NAN);
  const bool whole = std::abs(number) < 0x1p53 && number == std::floor(number);
  return whole ? std::to_string(static_cast<std::int64_t>(number)) : std::string(cell);
}

bool is_set(const Row& row, std::size_t mask) {
  return spells(row.text(mask), "true") || row.text(mask) == "1";
}
bool is_set(const BinaryRow& row, std::size_t mask) { return row.number(mask) != 0; }

/// Adds RA, Dec, and the weight and the patch if there are such columns, as a double each.
template <class AnyRow>
void add_point(const PointColumns& at, bool skip_missing, AnyRow& row, Part& part) {
  for (const std::size_t mask : at.masks) {
    if (!is_set(row, mask)) continue;
    if (!skip_missing)
      row.fail(mask, "marks a missing value; give --skip-missing to leave out such rows");
    return part.skip_row();
  }
  const std::array position{to_degrees(row.number(at.ra), at.ra_unit),
                            to_degrees(row.number(at.dec), at.dec_unit)};
  if (std::abs(position[0]) > 1e9) row.fail(at.ra, "is past the limit of 1e9 degrees");
  if (std::abs(position[1]) > 90) {
    row.fail(at.dec, fmt::format("is beyond the pole as a declination in {}; give the unit with "
                                 "--unit, or the columns with --ra and --dec",
                                 name(at.dec_unit)));
  }
  part.add(position);
  if (at.weight) {
    const double weight = row.number(*at.weight);
    if (weight != 0 && (std::abs(weight) < 1e-100 || std::abs(weight) > 1e100)) {
      row.fail(*at.weight, "is not 0 or from 1e-100 to 1e100 in size; rescale the weights");
    }
    part.add(weight);
  }
  if (!at.patch) return;
  if (row.is_missing(*at.patch))
    row.fail(*at.patch,
             "names no patch; give --skip-missing to leave out such rows, or --missing none if it "
             "is a name");
  part.add(static_cast<double>(part.labels[0].number(patch_name(row.text(*at.patch)))));
}

class CatalogueReader {
 public:
  explicit CatalogueReader(CatalogueChoices choices) : choices_(std::move(choices)) {}

  void read(const InputFile& file) {
    Source source(file.path);
    const Format format = recognise(source.path(), source.peek(signature_bytes));
    if (format == Format::text) return read_text(Table(file, std::move(source)));
    const BinaryFile binary(file, std::move(source), format);
    const auto wanted = [&](const Columns& columns) {
      return has_positions(columns, choices_, !columns.named());
    };
    for (BinaryTable* table : binary.choose(wanted)) read_binary(*table, file.options);
  }

  Catalogue finish() {
    for (std::uint32_t k = 0; k < patches_.size(); ++k)
      catalogue_.patch_names.emplace_back(patches_[k]);
    return std::move(catalogue_);
  }

 private:
  void read_text(Table&& table) {
    Roles roles(table.columns(), {});
    if (table.columns().size() == 0) {
      table.for_each([](Row&) {});
      return end_file(table.report(roles), {});
    }
    const PointColumns at = start_file(
        roles, !table.columns().named() || table.names_may_be_prose(), table.expected_rows());
    const std::size_t first = catalogue_.ra.size();
    table.need(roles.taken());
    table.read(
        [&](Row& row, Part& part) { add_point(at, table.options().skip_missing, row, part); },
        [&](Parts parts) { take(table.workers(), table.path(), at, parts); });
    if (!choices_.unit && at.dec_unit == AngleUnit::deg) {
      check_mentioned_units(table, at.dec, std::span(catalogue_.ra).subspan(first),
                            std::span(catalogue_.dec).subspan(first));
    }
    if (!at.named && choices_.dec.empty()) table.take_in_order("RA and Dec");
    end_file(table.report(roles), at.doubts);
  }

  void read_binary(BinaryTable& table, const TableOptions& options) {
    Roles roles(table.columns, {});
    const PointColumns at = start_file(roles, !table.columns.named(), 0);
    const Tally tally = read_rows(
        table, options, roles.taken(), at.patch,
        [&](BinaryRow& row, Part& part) { add_point(at, options.skip_missing, row, part); },
        [&](Parts parts) { take(Workers::one(), table.columns.path(), at, parts); });
    FileReport report = roles.report();
    if (!table.names.empty())
      report.roles.emplace(report.roles.begin(), "table", table.names.front());
    report.rows = tally.rows;
    report.skipped = tally.skipped.count;
    end_file(std::move(report), at.doubts);
  }

  PointColumns start_file(Roles& roles, bool unnamed, std::size_t expected_rows) {
    const Columns& columns = roles.columns();
    PointColumns at = choose_point_columns(roles, choices_, unnamed);
    if (catalogue_.position_columns.empty()) {
      describe(columns, at);
    } else if (at.weight.has_value() == catalogue_.weight_column.empty()) {
      throw InputError(
          columns.path(),
          fmt::format("it has {}weights, unlike the file that it is joined to; give {}weight",
                      at.weight ? "" : "no ", choices_.prefix));
    }
    if (catalogue_.ra.empty()) {
      expected_rows += expected_rows / 8;
      for (auto* column : {&catalogue_.ra, &catalogue_.dec}) column->reserve(expected_rows);
      if (at.weight) catalogue_.weight.reserve(expected_rows);
    }
    return at;
  }

  /// Further files follow the first.
  void describe(const Columns& columns, const PointColumns& at) {
    catalogue_.unit = at.dec_unit;
    catalogue_.named = at.named;
    catalogue_.position_columns = {columns.name(at.ra), columns.name(at.dec)};
    if (at.patch) catalogue_.patch_column = columns.name(*at.patch);
    if (at.weight) catalogue_.weight_column = columns.name(*at.weight);
    if (!at.weight) catalogue_.unused_weight_column = likely_weight_column(columns);
    if (choices_.positions_like == nullptr) choices_.positions_like = &catalogue_;
    if (choices_.patch_like == nullptr) choices_.patch_like = &catalogue_;
    if (at.weight && at.named && columns.try_select(catalogue_.weight_column) == at.weight)
      choices_.weight = catalogue_.weight_column;
  }

  void take(Workers& workers, const std::string& path, const PointColumns& at, Parts parts) {
    const auto patches = merge_labels(workers, parts, 0, patches_);
    if (patches_.size() > sky::max_patches) {
      throw InputError(path, fmt::format("its patches are past the limit of {} different patches",
                                         sky::max_patches));
    }
    const std::size_t width = 2 + (at.weight ? 1 : 0) + (at.patch ? 1 : 0);
    const auto places = places_of(parts, width * sizeof(double), catalogue_.ra.size());
    catalogue_.ra.resize(places.back());
    catalogue_.dec.resize(places.back());
    if (at.weight) catalogue_.weight.resize(places.back());
    if (at.patch) catalogue_.patch.resize(places.back());
    workers.for_each(parts.size(), [&](std::size_t p) {
      const double* point = parts[p]->records<double>().data();
      for (std::size_t k = places[p]; k < places[p + 1]; ++k, point += width) {
        catalogue_.ra[k] = point[0];
        catalogue_.dec[k] = point[1];
        if (at.weight) catalogue_.weight[k] = point[2];
        if (at.patch) catalogue_.patch[k] = patches[p][static_cast<std::size_t>(point[width - 1])];
      }
    });
    for (const Part* part : parts) {
      for (const std::int64_t row : part->skipped)
        catalogue_.skipped_rows.push_back(rows_before_ + part->before.rows + row);
    }
  }

  void end_file(FileReport report, const std::vector<std::string>& doubts) {
    rows_before_ += report.rows;
    report.doubts.insert(report.doubts.begin(), doubts.begin(), doubts.end());
    catalogue_.files.push_back(std::move(report));
  }

  CatalogueChoices choices_;
  Catalogue catalogue_;
  Labels patches_;
  std::int64_t rows_before_ = 0;
};

}  // namespace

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
