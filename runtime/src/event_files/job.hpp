#pragma once

#include <isokern/runtime/event_files.hpp>
#include <string>
#include <vector>

#include "io/workers.hpp"

namespace isokern::event_files {

/// A request that has been checked, and whose inputs are all files.
struct Job : Request {
  std::string output;
  bool writes_tables = false;  ///< LHEH5, in place of text.
  io::Workers* workers = nullptr;

  [[nodiscard]] std::vector<std::string> files_read() const {
    std::vector<std::string> files = inputs;
    if (banner) files.push_back(*banner);
    return files;
  }
  /// A file of a split must be a fair sample of all inputs, whatever order their events have.
  [[nodiscard]] bool mixes() const { return shuffle || split.has_value(); }
  /// The tasks that are started together. Their results wait until all are done.
  [[nodiscard]] std::size_t round() const {
    return workers->is_one_thread() ? 1 : workers->round();
  }
};

}  // namespace isokern::event_files
