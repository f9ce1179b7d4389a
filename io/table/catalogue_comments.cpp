#include "io/table/catalogue_comments.hpp"

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "io/table/angle_columns.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

/// Whether a comment that mentions `unit` is likely to mean the positions, which were read as
/// degrees.
bool describes_positions(AngleUnit unit, const std::vector<std::string>& comment,
                         const Catalogue& catalogue) {
  const auto within = [](const std::vector<double>& angles, double limit) {
    return std::ranges::all_of(angles, [=](double angle) { return std::abs(angle) <= limit; });
  };
  if (unit == AngleUnit::rad) return within(catalogue.ra, 6.3) && within(catalogue.dec, 1.6);
  if (unit == AngleUnit::hour && !within(catalogue.ra, 24)) return false;
  return std::ranges::any_of(comment,
                             [](const std::string& word) {
                               return word == "ra" || word == "dec" || word == "positions" ||
                                      word == "coordinates";
                             }) &&
         std::ranges::none_of(comment, [](const std::string& word) {
           return parse_unit(word) == AngleUnit::deg || word.starts_with("err");
         });
}

/// Refuses a table in degrees by default whose comments give its positions another unit.
void check_mentioned_units(const Table& table, const Catalogue& catalogue) {
  // A unit in the header is that of its own column.
  std::string names;
  const bool has_header = !table.names_may_be_prose() || find_angle(table.columns(), dec_names);
  for (std::size_t k = 0; has_header && k < table.columns().size(); ++k) {
    names.append(table.columns().name(k)).append(" ");
  }
  const std::vector<std::string> header = words_of(names);
  for (const std::string& line : table.preamble()) {
    const std::vector<std::string> comment = words_of(line);
    for (const std::string& word : comment) {
      const AngleUnit unit = parse_unit(word).value_or(AngleUnit::deg);
      if (word.size() <= 2 || unit == AngleUnit::deg) continue;
      if (std::ranges::count(header, word) != 0) continue;
      if (!describes_positions(unit, comment, catalogue)) continue;
      throw InputError(table.path(),
                       "it mentions '" + word + "', but no column's name says so; " +
                           (unit == AngleUnit::hour ? "call RA's column ra_h, or give --unit deg"
                                                    : "give --unit"));
    }
  }
}

}  // namespace

void check_comments(Table& table, const CatalogueChoices& choices, const Catalogue& catalogue) {
  std::string text;
  for (const std::string& line : table.preamble()) text.append(line).append(" ");
  const std::vector<std::string> words = words_of(text);
  const Columns& columns = table.columns();
  const auto dec = find_angle(columns, dec_names);
  const bool unit_known = choices.unit || (dec && unit_in_name(columns.name(*dec)));
  if (!unit_known && catalogue.unit == AngleUnit::deg) check_mentioned_units(table, catalogue);
  if (dec || !choices.dec.empty()) return;
  if (std::ranges::find(words, "dec") < std::ranges::find(words, "ra")) {
    throw InputError(
        table.path(),
        "it mentions Dec first, but has no header that names the columns; give --ra and --dec");
  }
  table.take_in_order("RA and Dec");
}

}  // namespace isokern::io
