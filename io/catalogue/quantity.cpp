#include "io/catalogue/quantity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/catalogue/angle_names.hpp"
#include "io/error.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

const Aliases redshift_names = {"z",      "redshift", "zspec", "specz", "zphot",  "photoz", "zobs",
                                "zcosmo", "zcmb",     "zhel",  "zrsd",  "zhelio", "ztrue"};
const Aliases cz_names = {"cz", "czcmb", "czhel", "czhelio", "vcmb", "vhel", "vhelio"};
const Aliases distance_names = {"distance", "dist", "comovingdistance", "dcomoving", "rcomoving"};
const Aliases weight_names = {"w", "wt", "wgt", "wfkp"};

bool has_key(const Columns& columns, std::string_view key) {
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (columns.key(column) == key) return true;
  }
  return false;
}

const char* in_words(Quantity quantity) {
  switch (quantity) {
    case Quantity::angle: return "an angle";
    case Quantity::coordinate: return "a coordinate";
    case Quantity::distance: return "a distance";
    case Quantity::redshift: return "a redshift";
    case Quantity::cz: return "cz in km/s";
    case Quantity::weight: return "a weight";
    case Quantity::unknown: break;
  }
  return "";
}

/// The end of the option that reads a distance from such a column; null if none does.
const char* option_for(Quantity quantity) {
  return quantity == Quantity::distance   ? "distance"
         : quantity == Quantity::redshift ? "redshift"
         : quantity == Quantity::cz       ? "cz"
                                          : nullptr;
}

}  // namespace

Quantity quantity_of(const Columns& columns, std::size_t column) {
  const std::string_view key = columns.key(column);
  const std::string unit = name_key(columns.unit_text(column));
  if (is_among(key, weight_names) || key.starts_with("weight") || key.ends_with("weight"))
    return Quantity::weight;
  if (is_among(key, {"x", "y"}) && has_key(columns, "x") && has_key(columns, "y"))
    return Quantity::coordinate;
  const bool is_length = unit.find("pc") != std::string::npos;
  if (is_among(key, cz_names) || (is_among(key, redshift_names) && unit.starts_with("kms")))
    return is_length ? Quantity::distance : Quantity::cz;
  if (is_among(key, redshift_names)) return is_length ? Quantity::coordinate : Quantity::redshift;
  if (is_among(key, distance_names))
    return unit.starts_with("kms") ? Quantity::cz : Quantity::distance;
  // These three are as often something else, such as an overdensity.
  if (is_among(key, {"alpha", "delta", "de"})) return Quantity::unknown;
  return is_among(key, ra_names) || is_among(key, dec_names) ? Quantity::angle : Quantity::unknown;
}

void require_quantity(const Columns& columns, std::size_t column, Quantity wanted,
                      const std::string& option, const std::string& choice,
                      std::vector<std::string>& doubts) {
  const Quantity found = quantity_of(columns, column);
  if (found == Quantity::unknown || found == wanted) return;
  if (wanted == Quantity::coordinate && columns.key(column) == "z") return;
  const std::string sign =
      fmt::format("column {} is called like {}, but {} takes {}", columns.name(column),
                  in_words(found), option, in_words(wanted));
  if (parse_integer<int>(choice)) return doubts.push_back(columns.path() + ": " + sign);
  const std::string cure =
      option_for(found) != nullptr && option_for(wanted) != nullptr
          ? fmt::format("give {}{} in its place", option.substr(0, option.rfind('-') + 1),
                        option_for(found))
          : "choose another column";
  throw InputError(columns.path(),
                   fmt::format("{}; {}, or if the name misleads, choose it by its number, {}", sign,
                               cure, column + 1));
}

}  // namespace isokern::io
