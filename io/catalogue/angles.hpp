#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace isokern::io {

enum class AngleUnit { deg, arcmin, arcsec, rad, hour };

std::string_view name(AngleUnit unit);

double to_degrees(double angle, AngleUnit unit);

struct UnitSpelling {
  std::string_view key;  ///< As `name_key` gives it.
  AngleUnit unit;
};

/// The ways in which files name the units.
std::span<const UnitSpelling> unit_spellings();

std::optional<AngleUnit> parse_unit(std::string_view text);

}  // namespace isokern::io
