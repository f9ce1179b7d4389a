#include "io/catalogue/catalogue_comments.hpp"

#include <algorithm>
#include <cmath>

#include "io/catalogue/angle_names.hpp"
#include "io/error.hpp"

namespace isokern::io {

void check_mentioned_units(const Table& table, std::size_t dec_column, std::span<const double> ra,
                           std::span<const double> dec) {
  const Columns& columns = table.columns();
  if (!columns.unit(dec_column).empty() || unit_in_name(columns.name(dec_column))) return;
  const auto within = [](std::span<const double> angles, double limit) {
    return std::ranges::all_of(angles, [=](double angle) { return std::abs(angle) <= limit; });
  };
  // A unit in the header is that of its own column.
  std::string names;
  const bool has_header = !table.names_may_be_prose() || find_angle(columns, dec_names);
  for (std::size_t k = 0; has_header && k < columns.size(); ++k)
    names += columns.name(k) + " " + columns.unit(k) + " ";
  const std::vector<std::string> header = words_of(names);
  for (const std::string& line : table.preamble()) {
    const std::vector<std::string> words = words_of(line);
    const auto says = [&](const auto& test) { return std::ranges::any_of(words, test); };
    const bool is_of_positions =
        says([](const std::string& word) {
          return is_among(word, {"ra", "dec", "positions", "coordinates"});
        }) &&
        !says([](const std::string& word) {
          return parse_unit(word) == AngleUnit::deg || word.starts_with("err");
        });
    for (const std::string& word : words) {
      const AngleUnit unit = parse_unit(word).value_or(AngleUnit::deg);
      if (word.size() <= 2 || unit == AngleUnit::deg || std::ranges::count(header, word) != 0)
        continue;
      const bool fits = unit == AngleUnit::rad
                            ? within(ra, 6.3) && within(dec, 1.6)
                            : is_of_positions && (unit != AngleUnit::hour || within(ra, 24));
      if (!fits) continue;
      throw InputError(table.path(),
                       "it mentions '" + word + "', but no column's name says so; " +
                           (unit == AngleUnit::hour ? "call RA's column ra_h, or give --unit deg"
                                                    : "give --unit"));
    }
  }
}

}  // namespace isokern::io
