#include "io/catalogue/angle_names.hpp"

#include <string>

#include "io/table/cells.hpp"

namespace isokern::io {

std::optional<std::size_t> find_angle(const Columns& columns, Aliases names) {
  for (const std::string_view name : names) {
    if (const auto column = columns.find({name})) return column;
    for (const UnitSpelling& unit : unit_spellings()) {
      if (const auto column = columns.find({std::string(name).append(unit.key)})) return column;
    }
  }
  return std::nullopt;
}

std::optional<AngleUnit> unit_in_name(std::string_view name) {
  if (const auto unit = parse_unit(bracketed_unit(name))) return unit;
  if (const auto last_word = name.find_last_of("_ -./"); last_word != std::string_view::npos) {
    if (const auto unit = parse_unit(name.substr(last_word + 1))) return unit;
  }
  const std::string key = name_key(name);
  for (const Aliases names : {ra_names, dec_names}) {
    for (const std::string_view stem : names) {
      if (!key.starts_with(stem)) continue;
      if (const auto unit = parse_unit(key.substr(stem.size()))) return unit;
    }
  }
  return std::nullopt;
}

}  // namespace isokern::io
