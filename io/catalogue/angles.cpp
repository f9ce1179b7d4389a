#include "io/catalogue/angles.hpp"

#include <algorithm>
#include <numbers>

#include "io/table/cells.hpp"

namespace isokern::io {

std::span<const UnitSpelling> unit_spellings() {
  using enum AngleUnit;
  static constexpr UnitSpelling spellings[] = {
      {"deg", deg},           {"degree", deg},    {"degrees", deg},      {"rad", rad},
      {"radian", rad},        {"radians", rad},   {"arcmin", arcmin},    {"arcminute", arcmin},
      {"arcminutes", arcmin}, {"arcsec", arcsec}, {"arcsecond", arcsec}, {"arcseconds", arcsec},
      {"hour", hour},         {"hours", hour},    {"hourangle", hour},   {"hr", hour},
      {"hrs", hour},          {"h", hour},        {"degs", deg},         {"rads", rad},
      {"arcmins", arcmin},    {"arcsecs", arcsec}};
  return spellings;
}

std::string_view name(AngleUnit unit) {
  return std::ranges::find(unit_spellings(), unit, &UnitSpelling::unit)->key;
}

std::optional<AngleUnit> parse_unit(std::string_view text) {
  if (text == "°" || text == "º") return AngleUnit::deg;
  const auto found = std::ranges::find(unit_spellings(), name_key(text), &UnitSpelling::key);
  return found != unit_spellings().end() ? std::optional(found->unit) : std::nullopt;
}

double to_degrees(double angle, AngleUnit unit) {
  switch (unit) {
    case AngleUnit::deg: break;
    case AngleUnit::arcmin: return angle / 60;
    case AngleUnit::arcsec: return angle / 3600;
    case AngleUnit::rad: return angle * (180 / std::numbers::pi);
    case AngleUnit::hour: return angle * 15;
  }
  return angle;
}

}  // namespace isokern::io
