#include "io/catalogue/point_row.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/distance.hpp>

#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

/// 3, 3.0 and 3e0 are one patch.
std::string patch_name(std::string_view cell) {
  if (const auto exact = parse_integer<std::int64_t>(cell)) return std::to_string(*exact);
  const double number = parse_number(cell, true).value_or(NAN);
  const bool whole = std::abs(number) < 0x1p53 && number == std::floor(number);
  return whole ? std::to_string(static_cast<std::int64_t>(number)) : std::string(cell);
}

bool is_set(const Row& row, std::size_t mask) {
  return spells(row.text(mask), "true") || row.text(mask) == "1";
}
bool is_set(const BinaryRow& row, std::size_t mask) { return row.number(mask) != 0; }

/// NaN if it is missing. It may be infinite, as the magnitude of no flux is.
double value_to_select(Row& row, std::size_t column) {
  const std::string_view cell = row.text(column);
  if (!cell.empty() && !is_digit(cell.back()) && !row.is_missing(column)) {
    if (const auto value = parse_number(cell); value && std::isinf(*value)) return *value;
  }
  return row.number_or_nan(column);
}
double value_to_select(BinaryRow& row, std::size_t column) {
  if (row.is_missing(column)) return NAN;
  if (column != row.text_column) return row.numbers[column][row.place];
  const auto value = parse_number(row.text(column));
  if (!value) row.fail(column, "is not a number, which a selection needs");
  return *value;
}

/// A missing value excludes no row by itself, so another selection may.
template <class AnyRow>
bool is_excluded(const PointColumns& at, AnyRow& row) {
  return std::ranges::any_of(at.selections, [&](const SelectedColumn& each) {
    if (each.mask && is_set(row, *each.mask)) return false;
    const double value = value_to_select(row, each.column);
    return !std::isnan(value) && !each.selection.holds(value);
  });
}

template <class AnyRow>
bool is_skipped(const PointColumns& at, bool skip_missing, AnyRow& row) {
  const auto is_missing = [&](std::size_t column) { return row.is_missing(column); };
  if (skip_missing && std::ranges::any_of(at.needed, is_missing)) return true;
  for (const std::size_t mask : at.masks) {
    if (!is_set(row, mask)) continue;
    if (skip_missing) return true;
    row.fail(mask, "marks a missing value; give --skip-missing to leave out such rows");
  }
  for (const SelectedColumn& each : at.selections) {
    if (!is_missing(each.column)) continue;
    row.fail(each.column,
             "is a missing value, so the selection cannot judge its row; give --skip-missing to "
             "leave out such rows");
  }
  return false;
}

template <class AnyRow>
std::array<double, 2> angles_of(const AngleColumns& at, AnyRow& row) {
  const std::array position{to_degrees(row.number(at.ra), at.ra_unit),
                            to_degrees(row.number(at.dec), at.dec_unit)};
  if (std::abs(position[0]) > 1e9) row.fail(at.ra, "is past the limit of 1e9 degrees");
  if (std::abs(position[1]) > 90) {
    row.fail(at.dec, fmt::format("is beyond the pole as a declination in {}; give the unit with "
                                 "--unit, or the columns with --ra and --dec",
                                 name(at.dec_unit)));
  }
  return position;
}

/// A coordinate, a distance or a redshift.
template <class AnyRow>
double place_of(Coordinates coordinates, std::size_t column, AnyRow& row) {
  const double value = row.number(column);
  if (value < 0 && coordinates != Coordinates::xyz) {
    row.fail(column, fmt::format("is a negative {}; give --select COL:0: to leave out such rows",
                                 name(coordinates)));
  }
  if (coordinates == Coordinates::xyz || coordinates == Coordinates::distance) {
    if (std::abs(value) > sky::Bins::max_length) row.fail(column, "is past the limit of 1e30");
    return value;
  }
  const bool is_cz = coordinates == Coordinates::cz;
  const double redshift = is_cz ? value / sky::speed_of_light : value;
  if (redshift > highest_redshift) {
    row.fail(column,
             fmt::format("is past the limit of {} for a redshift; {}, and if it marks a bad "
                         "row, leave that out with --select",
                         highest_redshift,
                         is_cz ? "--cz takes km/s" : "if it is cz in km/s, give --cz"));
  }
  return redshift;
}

/// The factors are multiplied from left to right.
template <class AnyRow>
double weight_of(std::span<const std::size_t> factors, AnyRow& row) {
  double weight = 1;
  bool has_zero = false;
  for (const std::size_t column : factors) {
    const double factor = row.number(column);
    has_zero |= factor == 0;
    weight *= factor;
  }
  if (has_zero) return 0;
  if (std::abs(weight) < 1e-100 || std::abs(weight) > 1e100) {
    row.fail(factors.back(),
             fmt::format("{} not 0 or from 1e-100 to 1e100 in size; rescale the weights",
                         factors.size() == 1 ? "is" : "makes a product that is"));
  }
  return weight;
}

template <class AnyRow>
void add_any_point(const PointColumns& at, bool skip_missing, AnyRow& row, Part& part) {
  if (is_excluded(at, row)) return part.skipped.push_back(part.tally.rows);
  if (is_skipped(at, skip_missing, row)) return part.skip_row();
  if (at.angles) part.add(angles_of(*at.angles, row));
  for (const std::size_t column : at.space) part.add(place_of(at.coordinates, column, row));
  if (!at.weights.empty()) part.add(weight_of(at.weights, row));
  if (!at.patch) return;
  if (row.is_missing(*at.patch))
    row.fail(*at.patch,
             "names no patch; give --skip-missing to leave out such rows, or --missing none if it "
             "is a name");
  part.add(static_cast<double>(part.labels[0].number(patch_name(row.text(*at.patch)))));
}

}  // namespace

void add_point(const PointColumns& at, bool skip_missing, Row& row, Part& part) {
  add_any_point(at, skip_missing, row, part);
}

void add_point(const PointColumns& at, bool skip_missing, BinaryRow& row, Part& part) {
  add_any_point(at, skip_missing, row, part);
}

}  // namespace isokern::io
