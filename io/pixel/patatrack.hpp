#pragma once

// Patatrack's binary conditions, for the readers that take them in place of a table.

#include <cstdint>
#include <vector>

#include "io/pixel/conditions.hpp"

namespace isokern::io {

/// An entry of CMS's cabling.
struct CmsChip {
  std::uint32_t fed;
  std::uint32_t link;
  std::uint32_t roc;
  std::uint32_t det_id;
  std::uint32_t chip;
  std::uint32_t module;
  bool is_left_out;
};

std::vector<CmsChip> read_cabling_map(Source source);
/// Its modules are the file's numbers.
Gains read_gain_file(Source source);
Geometry read_cpe_fast(Source source);

}  // namespace isokern::io
