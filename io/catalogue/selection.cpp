#include "io/catalogue/selection.hpp"

#include <fmt/format.h>

#include <isokern/core/error.hpp>

#include "io/table/cells.hpp"

namespace isokern::io {

Selection Selection::parse(const std::string& option, const std::string& text) {
  // From the right, since a name may hold colons.
  std::string_view rest = text;
  const auto take_end = [&](double open) -> double {
    const std::size_t colon = rest.rfind(':');
    if (colon == std::string_view::npos) return NAN;
    const std::string_view end = trim(rest.substr(colon + 1));
    rest = rest.substr(0, colon);
    return end.empty() ? open : parse_number(end).value_or(NAN);
  };
  const double high = take_end(INFINITY);
  const double low = take_end(-INFINITY);
  detail::require(!std::isnan(low) && !std::isnan(high) && !trim(rest).empty(), option, " is '",
                  text, "', expected COL:LO:HI, where LO or HI may be left out");
  detail::require(low < high, option, " is '", text,
                  "', which no row can meet: it takes values from LO up to, but not including, HI");
  return {std::string(trim(rest)), low, high};
}

std::string Selection::describe() const {
  return (std::isinf(low) ? "" : fmt::format("{} <= ", low)) + column +
         (std::isinf(high) ? "" : fmt::format(" < {}", high));
}

}  // namespace isokern::io
