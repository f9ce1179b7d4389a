#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/table/table.hpp"

namespace isokern::test {

/// The cells of a table, by the name of their column.
inline std::map<std::string, std::vector<std::string>> read_cells(const std::string& path) {
  std::map<std::string, std::vector<std::string>> cells;
  io::Table table(path);
  table.for_each([&](io::Row& row) {
    for (std::size_t k = 0; k < table.columns().size(); ++k)
      cells[table.columns().name(k)].emplace_back(row.text(k));
  });
  return cells;
}

}  // namespace isokern::test
