#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/pixel/event_keys.hpp"

namespace isokern::io {

struct PixelFiles {
  std::vector<InputFile> digis;  ///< Or hits, or raw events.
  std::vector<InputFile> links = {};
  /// TrackML's files, by the name of those of `digis`. Those of `links` overrule the `truth`.
  struct Beside {
    std::optional<InputFile> hits, truth, particles;
  };
  std::map<std::string, Beside> beside = {};
  RowOptions digi_options = {};
  RowOptions link_options = {};
  /// The first of `digis`, if it has been opened for a look at its columns. It may be a pipe.
  std::shared_ptr<Table> first = {};

  [[nodiscard]] std::shared_ptr<Table> open(std::size_t k) const {
    return k == 0 && first ? first : std::make_shared<Table>(digis[k]);
  }
  /// The events' numbers in the names of `digis`; none unless each has its own.
  [[nodiscard]] std::vector<std::optional<std::uint64_t>> numbers_in_names() const;
};

}  // namespace isokern::io
