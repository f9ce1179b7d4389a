#include "io/readings/parameters.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "io/readings/reading_columns.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {

const std::vector<double>* ParameterTable::row_of(const std::string& sensor) const {
  auto found = has_sensors ? rows.find(sensor) : rows.begin();
  // A name that a spreadsheet would run was written with an apostrophe.
  if (found == rows.end()) found = rows.find("'" + sensor);
  return found != rows.end() ? &found->second : nullptr;
}

ParameterTable read_parameters(
    const InputFile& file,
    const std::function<std::vector<std::string>(const std::optional<std::string>&)>& names_for) {
  Table table(file);
  const Columns& columns = table.columns();
  if (!table.has_rows()) throw InputError(table.path(), "it has no rows");
  Roles roles(columns, {"", {}});
  const auto sensor = roles.find("sensor", sensor_names);
  const auto kernel = roles.find("kernel", {"kernel"});
  const auto unit = roles.find("unit_seconds", {"unitseconds"});
  const auto time_kind = roles.find("time_kind", {"timekind"});
  const auto own_noise = roles.find("own_noise", {"ownnoise"});
  const auto status = roles.find("status", {"status"});

  ParameterTable read;
  read.has_sensors = sensor.has_value();
  if (const auto texts = kernel ? table.sample(*kernel) : std::vector<std::string_view>();
      !texts.empty())
    read.kernel = texts.front();
  const std::vector<std::string> names = names_for(read.kernel);
  std::vector<std::optional<std::size_t>> places;
  places.reserve(names.size());
  for (const std::string& name : names) places.push_back(roles.find(name, {name_key(name)}));
  if (std::ranges::none_of(places, [](const auto& place) { return place.has_value(); })) {
    throw InputError(table.path(), fmt::format("no column is called like a parameter ({}); {}",
                                               fmt::join(names, ", "), columns.describe()));
  }

  for (std::size_t k = 0; k < names.size(); ++k) {
    if (!places[k]) read.lacking.push_back(names[k]);
  }

  table.for_each([&](Row& row) {
    const std::string name(sensor ? row.text(*sensor) : "");
    const auto [entry, is_new] = read.rows.try_emplace(name);
    if (!is_new && sensor) row.fail(*sensor, "has an earlier row too");
    if (!is_new) throw InputError(table.path(), "it has several rows, but no column of sensors");
    for (const auto& place : places)
      entry->second.push_back(place ? row.number_or_nan(*place) : NAN);
    if (kernel && read.kernel && row.text(*kernel) != *read.kernel)
      row.fail(*kernel, "is not the kernel of the first row");
    if (unit && read.time_unit && row.number(*unit) != *read.time_unit)
      row.fail(*unit, "is not the unit of the first row");
    if (unit) read.time_unit = row.number(*unit);
    if (time_kind) read.has_plain_times |= row.text(*time_kind).starts_with("numbers");
    if (own_noise) read.own_noise |= row.number(*own_noise) != 0;
    if (status && row.text(*status) != "ok" && row.text(*status) != "at_bound")
      read.unfitted.push_back(name);
  });
  read.report = table.report(roles);
  return read;
}

}  // namespace isokern::io
