#include "io/catalogue/weight_column.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "io/error.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

const Aliases weight_names = {"w", "wt", "wgt", "wfkp"};
const Aliases never_weights = {"z",      "cz",   "redshift", "zspec", "specz", "zphot",
                               "photoz", "zobs", "zcosmo",   "zcmb",  "patch"};

}  // namespace

std::optional<std::size_t> find_namesake(const Columns& columns, const std::string& name) {
  if (parse_number(name)) return std::nullopt;
  return columns.try_select(name);
}

std::optional<std::size_t> choose_weight_column(const Roles& roles,
                                                const CatalogueChoices& choices) {
  const Columns& columns = roles.columns();
  if (choices.weight == "none") return std::nullopt;
  if (!choices.weight.empty()) return columns.select(choices.weight);
  bool weights_expected = false;
  std::set<std::size_t> namesakes;
  for (const Catalogue* other : choices.weighed_like) {
    if (other->weight_column.empty()) continue;
    weights_expected = true;
    if (!other->named) continue;
    if (const auto column = find_namesake(columns, other->weight_column)) namesakes.insert(*column);
  }
  if (namesakes.size() == 1) return *namesakes.begin();

  std::vector<std::string> candidates;
  for (const std::size_t column : roles.free()) {
    if (weights_expected && !is_among(columns.key(column), never_weights))
      candidates.push_back(columns.name(column));
  }
  if (candidates.empty()) return std::nullopt;
  throw InputError(
      columns.path(),
      fmt::format("cannot tell whether its weights are in column {0:.400}; give "
                  "{1} COL, or {1} none for weights of 1",
                  fmt::format("{}", fmt::join(candidates, " or ")), choices.prefix + "weight"));
}

std::string likely_weight_column(const Columns& columns) {
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::string key = name_key(columns.name(column));
    if (columns.is_ignored(column)) continue;
    if (std::ranges::count(weight_names, key) != 0 || key.starts_with("weight") ||
        key.ends_with("weight")) {
      return columns.name(column);
    }
  }
  return {};
}

}  // namespace isokern::io
