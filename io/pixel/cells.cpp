#include "io/pixel/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>

#include "io/error.hpp"

namespace isokern::io {

double positive(Row& row, std::size_t column) {
  const double value = row.number(column);
  if (value <= 0) row.fail(column, "must be positive");
  return value;
}

float positive_float(Row& row, std::size_t column, double scale) {
  const double value = positive(row, column) * scale;
  if (value < FLT_MIN || value > FLT_MAX) row.fail(column, "is outside the range of float32");
  return static_cast<float>(value);
}

std::int64_t between(Row& row, std::size_t column, std::int64_t least, std::int64_t most) {
  const std::int64_t value = row.integer(column);
  if (value < least || value > most)
    row.fail(column, fmt::format("is not from {} to {}", least, most));
  return value;
}

void require_known_roles(const ColumnChoices& choices, const FileReport& report) {
  for (const auto& [role, columns] : choices.by_role) {
    detail::require(
        columns.front() == "none" ||
            std::ranges::count(report.roles, role, &std::pair<std::string, std::string>::first) > 0,
        choices.option_for(role), " names no role that ", report.path, " needs");
  }
}

double length_scale(const Columns& columns, std::size_t column, double units_per_cm) {
  const std::string unit = columns.unit_text(column);
  if (unit.empty()) return 1;
  for (const auto& [name, per_cm] :
       {std::pair{"m", 0.01}, {"cm", 1.0}, {"mm", 10.0}, {"um", 1e4}, {"\u00b5m", 1e4}}) {
    if (unit == name) return units_per_cm / per_cm;
  }
  throw InputError(columns.path(), fmt::format("column {} is in {}, expected m, cm, mm or um",
                                               columns.name(column), unit));
}

}  // namespace isokern::io
