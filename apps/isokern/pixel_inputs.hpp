#pragma once

#include <optional>
#include <string>
#include <vector>

#include "invocation.hpp"
#include "io/pixel/events.hpp"
#include "options.hpp"
#include "table_arguments.hpp"

namespace isokern::cli {

/// The files of `pixel`, and the options that say how each is read.
class PixelInputs {
 public:
  void declare(Options& options);

  [[nodiscard]] bool has_geometry() const { return !geometry_.empty(); }
  [[nodiscard]] bool has_layer_pairs() const { return !layer_pairs_.empty(); }

  /// These also say in the summary how each file was read.
  [[nodiscard]] io::Geometry read_geometry(Invocation& invocation) const;
  [[nodiscard]] std::vector<pixel::LayerPair> read_layer_pairs(const io::Geometry& geometry,
                                                               Invocation& invocation) const;
  [[nodiscard]] io::PixelFiles files(Invocation& invocation) const;
  static void summarise(const io::PixelEvents& events, Invocation& invocation);

 private:
  /// The files that lie beside those of cells under TrackML's names.
  [[nodiscard]] std::vector<std::string> files_beside() const;

  std::vector<std::string> digis_;
  std::vector<std::string> links_;
  std::vector<std::string> hits_;
  std::vector<std::string> particles_;
  std::string geometry_;
  std::string layer_pairs_;
  TableArguments tables_;
  io::RowOptions digi_options_;
  io::ColumnChoices link_columns_{"--link-{}-column"};
  io::ColumnChoices geometry_columns_;
  io::ColumnChoices pair_columns_;
  std::optional<double> units_per_cm_;
  std::optional<std::int64_t> channel_bits_;
};

}  // namespace isokern::cli
