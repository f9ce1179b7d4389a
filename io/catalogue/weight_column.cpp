#include "io/catalogue/weight_column.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>

#include "io/catalogue/quantity.hpp"
#include "io/error.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

using Factors = std::vector<std::size_t>;

/// Unlike Columns::select it minds punctuation, so that W*FKP is not the column W_FKP.
bool is_spelled(const Columns& columns, const std::string& name) {
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (strcasecmp(columns.name(column).c_str(), name.c_str()) == 0) return true;
  }
  return false;
}

/// Splits at each * that is not part of a column's name.
std::vector<std::string> split_product(const Columns& columns, const CatalogueChoices& choices) {
  std::vector<std::string> names;
  for (std::string_view rest = choices.weight;;) {
    const std::size_t first_star = std::min(rest.find('*'), rest.size());
    std::size_t end = rest.size();
    while (end > first_star && !is_spelled(columns, std::string(trim(rest.substr(0, end)))))
      end = rest.rfind('*', end - 1);
    names.emplace_back(trim(rest.substr(0, end)));
    detail::require(!names.back().empty(), choices.prefix, "weight is '", choices.weight,
                    "', expected a column, or a product such as A*B");
    if (end == rest.size()) return names;
    rest.remove_prefix(end + 1);
  }
}

Factors chosen_factors(const Columns& columns, const CatalogueChoices& choices,
                       std::vector<std::string>& doubts) {
  Factors factors;
  for (const std::string& name : split_product(columns, choices)) {
    if (choices.weight_is_settled && !columns.try_select(name)) {
      throw InputError(columns.path(),
                       fmt::format("it has no column {}, which weighs the file that it is joined "
                                   "to; give {}weight with columns that all have, or none",
                                   name, choices.prefix));
    }
    factors.push_back(columns.select(name));
    if (choices.weight_is_settled) continue;
    require_quantity(columns, factors.back(), Quantity::weight, choices.prefix + "weight", name,
                     doubts);
  }
  return factors;
}

Factors namesakes_of(const Columns& columns, const Catalogue& other) {
  Factors found;
  for (const std::string& name : other.weight_columns) {
    const auto column = other.named ? find_namesake(columns, name) : std::nullopt;
    if (column) found.push_back(*column);
  }
  return found;
}

bool may_be_weight(const Columns& columns, std::size_t column) {
  const Quantity quantity = quantity_of(columns, column);
  return (quantity == Quantity::unknown || quantity == Quantity::weight) &&
         columns.key(column) != "patch";
}

[[noreturn]] void refuse_part_of_product(const Columns& columns, const Factors& found,
                                         const Catalogue& other, const std::string& prefix) {
  std::vector<std::string> names;
  for (const std::size_t column : found) names.push_back(columns.name(column));
  throw InputError(columns.path(),
                   fmt::format("of the weight {0} it has only {1}; add the other columns, or name "
                               "its weights with {2}weight, as in {2}weight '{1}'",
                               fmt::join(other.weight_columns, "*"),
                               fmt::to_string(fmt::join(names, "*")), prefix));
}

/// Unlike a weight for completeness, an FKP weight must be in the randoms too.
void doubt_lost_fkp(const Columns& columns, const CatalogueChoices& choices,
                    std::vector<std::string>& doubts) {
  for (const Catalogue* other : choices.weighed_like) {
    for (const std::string& name : other->weight_columns) {
      if (name_key(name).find("fkp") == std::string::npos) continue;
      return doubts.push_back(
          fmt::format("{}: it has no column {}, so its rows weigh 1, but an FKP weight belongs in "
                      "a sample and its randoms alike; add the column, or give {}weight none",
                      columns.path(), name, choices.prefix));
    }
  }
}

}  // namespace

std::optional<std::size_t> find_namesake(const Columns& columns, const std::string& name) {
  if (parse_number(name)) return std::nullopt;
  return columns.try_select(name);
}

Factors choose_weight_columns(const Roles& roles, const CatalogueChoices& choices,
                              std::vector<std::string>& doubts) {
  const Columns& columns = roles.columns();
  if (choices.weight == "none") return {};
  if (!choices.weight.empty()) return chosen_factors(columns, choices, doubts);
  bool weights_expected = false;
  bool is_disputed = false;
  Factors factors;
  for (const Catalogue* other : choices.weighed_like) {
    weights_expected |= !other->weight_columns.empty();
    const Factors found = namesakes_of(columns, *other);
    if (found.empty()) continue;
    if (found.size() != other->weight_columns.size())
      refuse_part_of_product(columns, found, *other, choices.prefix);
    is_disputed |= !factors.empty() && !std::ranges::is_permutation(factors, found);
    factors = found;
  }
  if (!weights_expected || (!factors.empty() && !is_disputed)) return factors;

  std::vector<std::string> candidates;
  for (const std::size_t column : roles.free()) {
    if (may_be_weight(columns, column)) candidates.push_back(columns.name(column));
  }
  if (candidates.empty() && !is_disputed) {
    doubt_lost_fkp(columns, choices, doubts);
    return {};
  }
  throw InputError(columns.path(),
                   fmt::format("cannot tell whether its weights are in column {0:.400}; give "
                               "{1} {2}, or {1} none for weights of 1",
                               fmt::format("{}", fmt::join(candidates, " or ")),
                               choices.prefix + "weight", factors.empty() ? "COL" : "COL or A*B"));
}

std::string likely_weight_column(const Columns& columns) {
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (!columns.is_ignored(column) && quantity_of(columns, column) == Quantity::weight)
      return columns.name(column);
  }
  return {};
}

}  // namespace isokern::io
