#pragma once

// Tables of each sensor's parameters, as `isokern gp --parameters` writes them.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/table/options.hpp"
#include "io/table/roles.hpp"

namespace isokern::io {

struct ParameterTable {
  std::optional<std::string> kernel;  ///< Its text, if the table has that column.
  std::optional<double> time_unit;    ///< In seconds.
  bool has_plain_times = false;      ///< Whether it says that its times were numbers, and no dates.
  std::vector<std::string> lacking;  ///< The parameters that it has no column for.
  bool own_noise = false;            ///< Whether the noise was found beside a column of noise.
  /// By sensor: a value for each parameter, or NaN. A table without sensors has one row, for all.
  std::map<std::string, std::vector<double>> rows;
  bool has_sensors = true;
  std::vector<std::string> unfitted;  ///< The sensors whose status is that of a failed fit.
  FileReport report;

  /// Null if it has none.
  [[nodiscard]] const std::vector<double>* row_of(const std::string& sensor) const;
};

/// `names_for` is told the table's kernel, and gives the parameters' names. Throws InputError.
ParameterTable read_parameters(
    const InputFile& file,
    const std::function<std::vector<std::string>(const std::optional<std::string>&)>& names_for);

}  // namespace isokern::io
