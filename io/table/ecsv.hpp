#pragma once

#include <map>
#include <string>

namespace isokern::io {

/// What the YAML header of an ECSV table says. Astropy stores the same beside a table in HDF5.
struct EcsvHeader {
  char delimiter = ' ';
  std::map<std::string, std::string> units;  ///< By the name of the column.
};

/// Throws InputError.
EcsvHeader parse_ecsv_header(const std::string& path, const std::string& yaml);

}  // namespace isokern::io
