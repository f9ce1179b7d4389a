#include "io/table/ecsv.hpp"

#include <yaml-cpp/yaml.h>

#include "io/error.hpp"

namespace isokern::io {

EcsvHeader parse_ecsv_header(const std::string& path, const std::string& yaml) {
  try {
    const YAML::Node root = YAML::Load(yaml);
    if (!root.IsMap() || !root["datatype"].IsSequence())
      throw YAML::Exception({}, "it has no list 'datatype'");
    EcsvHeader header;
    if (root["delimiter"]) header.delimiter = root["delimiter"].as<std::string>()[0];
    for (const YAML::Node& column : root["datatype"]) {
      const YAML::Node unit = column["unit"];
      if (unit && !unit.IsNull())
        header.units[column["name"].as<std::string>()] = unit.as<std::string>();
    }
    return header;
  } catch (const YAML::Exception& error) {
    throw InputError(path,
                     "its ECSV header is not valid (" + error.msg + "); write the file again");
  }
}

}  // namespace isokern::io
