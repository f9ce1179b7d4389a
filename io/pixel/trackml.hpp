#pragma once

// An event of TrackML is four files: NAME-cells.csv, NAME-hits.csv, NAME-truth.csv and
// NAME-particles.csv. A cell names only its hit, which has the module and the particle.

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/pixel/keys.hpp"
#include "io/table/table.hpp"

namespace isokern::io {

/// The file of `kind` ("hits", "truth" or "particles") beside the file `own`, if there is one.
std::optional<std::string> file_beside(const std::string& own, std::string_view kind,
                                       std::string_view own_kind = "cells");
/// The number in a name such as event000001000-cells.csv or -hits.csv, which ACTS writes too.
std::optional<std::uint64_t> event_in_name(const std::string& path);

/// The hits of one event. The calls throw InputError, and return how they read their table.
class HitTable {
 public:
  struct Hit {
    ModuleKey module;
    std::uint64_t particle = 0;
    double pt = 0;
  };

  FileReport read_hits(Table& table);
  FileReport read_truth(Table& table);
  FileReport read_particles(Table& table);

  /// The hit that a row names in `column`.
  [[nodiscard]] const Hit& of(Row& row, std::size_t column) const;
  [[nodiscard]] bool has_truth() const { return has_truth_; }

 private:
  std::string path_;
  std::unordered_map<std::uint64_t, Hit> hits_;
  bool has_truth_ = false;
};

}  // namespace isokern::io
