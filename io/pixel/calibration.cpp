// The gains and the hit errors.

#include <fmt/format.h>

#include <cmath>
#include <isokern/pixel/cms.hpp>
#include <unordered_set>

#include "io/error.hpp"
#include "io/pixel/cells.hpp"
#include "io/pixel/column_names.hpp"
#include "io/pixel/conditions.hpp"
#include "io/pixel/patatrack.hpp"

namespace isokern::io {
namespace {

/// A greater hit error is in another unit.
constexpr int most_pitches = 20;

Gains read_gain_table(Table& table, const Geometry* geometry, const ColumnChoices& choices) {
  Roles roles(table.columns(), choices);
  const std::size_t module = roles.require("module", module_names);
  const std::size_t col = roles.require("col", {"col", "column"});
  const std::size_t half = roles.require("half", {"half", "block"});
  const std::size_t gain = roles.require("gain_byte", {"gain_byte"});
  const std::size_t pedestal = roles.require("pedestal_byte", {"pedestal_byte"});
  require_known_roles(choices, roles.report());
  Gains gains;
  std::unordered_set<std::uint64_t> seen;
  table.need(roles.taken());
  table.for_each([&](Row& row) {
    const auto place = place_of_module(geometry, row.id(module));
    if (!place) return;
    const pixel::Module sensor = geometry != nullptr ? geometry->modules[*place] : pixel::Module{};
    const pixel::Gain made{
        *place, static_cast<std::uint16_t>(between(row, col, 0, sensor.cols.pixels - 1)),
        static_cast<std::uint16_t>(between(row, half, 0, sensor.rows.pixels - 1)),
        static_cast<std::uint8_t>(between(row, gain, 0, 255)),
        static_cast<std::uint8_t>(between(row, pedestal, 0, 255))};
    if (!seen.insert(std::uint64_t{made.module} << 32 | std::uint64_t{made.col} << 16 | made.block)
             .second)
      row.fail(half, "is listed twice for its module and column; remove one");
    gains.table.gains.push_back(made);
  });
  gains.file = table.report(roles);
  return gains;
}

}  // namespace

Gains read_gains(OpenFile input, const Geometry* geometry, const ColumnChoices& choices) {
  Gains gains;
  if (input.is_binary()) {
    gains = read_gain_file(std::move(input.source));
    std::vector<pixel::Gain>& all = gains.table.gains;
    for (pixel::Gain& gain : all)
      gain.module = place_of_module(geometry, gain.module).value_or(pixel::invalid_module);
    std::erase_if(all,
                  [](const pixel::Gain& gain) { return gain.module == pixel::invalid_module; });
  } else {
    Table table(input.file, std::move(input.source));
    gains = read_gain_table(table, geometry, choices);
  }
  if (gains.table.gains.empty())
    throw InputError(gains.file.path, "it has the gains of none of the detector's modules");
  return gains;
}

FileReport read_hit_errors(OpenFile input, Geometry& geometry, const ColumnChoices& choices) {
  Table table(input.file, std::move(input.source));
  Roles roles(table.columns(), choices);
  const std::size_t module = roles.require("module", module_names);
  struct ErrorColumn {
    std::optional<std::size_t> column;
    double scale;
  };
  std::vector<ErrorColumn> errors;
  for (const std::string axis : {"x_", "y_"}) {
    for (const std::string shape : {"many", "one", "one_big", "edge"}) {
      const std::string role = fmt::format("s{}{}", axis, shape);
      const std::string long_name = fmt::format("sigma_{}{}", axis, shape);
      const auto column = shape == "edge" ? roles.find(role, {role, long_name})
                                          : roles.require(role, {role, long_name});
      errors.push_back(
          {column, column ? length_scale(table.columns(), *column, geometry.units_per_cm) : 1});
    }
  }
  require_known_roles(choices, roles.report());

  std::vector<pixel::Module> modules = geometry.modules;
  std::vector<bool> is_listed(modules.size());
  table.need(roles.taken());
  table.for_each([&](Row& row) {
    const auto place = geometry.index_of({row.id(module)});
    if (!place) return;
    if (is_listed[*place]) row.fail(module, "is listed twice; remove one");
    is_listed[*place] = true;
    const auto error = [&](std::size_t k, float usual_cm = 0) {
      const auto [column, scale] = errors[k];
      if (!column) return static_cast<float>(usual_cm * geometry.units_per_cm);
      const float value = positive_float(row, *column, scale);
      const pixel::Module& sensor = modules[*place];
      if (value > most_pitches * std::max(sensor.rows.pitch, sensor.cols.pitch)) {
        row.fail(*column,
                 fmt::format("is over {} times the module's pitch; give the errors in the unit of "
                             "{}, or state theirs in the header, as in sx_many[um]",
                             most_pitches, geometry.file.path));
      }
      return value;
    };
    modules[*place].row_errors = {error(0), error(1), error(2),
                                  error(3, pixel::cms_row_error_at_edge)};
    modules[*place].col_errors = {error(4), error(5), error(6),
                                  error(7, pixel::cms_col_error_at_edge)};
  });
  if (const auto lacking = std::ranges::find(is_listed, false); lacking != is_listed.end()) {
    throw InputError(table.path(),
                     fmt::format("it lacks module {} of {}; give a row for each module",
                                 geometry.ids[lacking - is_listed.begin()], geometry.file.path));
  }
  geometry.modules = std::move(modules);
  geometry.has_hit_errors = true;
  return table.report(roles);
}

}  // namespace isokern::io
