#pragma once

#include <optional>
#include <string>
#include <vector>

#include "invocation.hpp"
#include "io/pixel/conditions.hpp"
#include "options.hpp"
#include "table_arguments.hpp"

namespace isokern::cli {

/// The files that describe the detector of `pixel`, and the options that say how each is read.
class PixelConditions {
 public:
  /// `tables` must outlive this.
  explicit PixelConditions(const TableArguments& tables) : tables_(tables) {}

  void declare(Options& options);
  /// `option` takes a point, or a file that holds one.
  void declare_beam(Options& options, const runtime::Option& option);

  [[nodiscard]] bool has_geometry() const { return !geometry_.empty(); }
  [[nodiscard]] bool has_layer_pairs() const { return !layer_pairs_.empty(); }
  /// Whether those of `read_layer_pairs` are the preset.
  [[nodiscard]] bool has_cms_pairs() const;
  [[nodiscard]] bool has_cabling() const { return !cabling_.empty(); }
  [[nodiscard]] bool has_gains() const { return !gains_.empty(); }
  [[nodiscard]] bool has_hit_errors() const { return !hit_errors_.empty(); }
  [[nodiscard]] bool has_beam() const { return !beam_.empty(); }
  [[nodiscard]] std::optional<double> stated_units_per_cm() const { return units_per_cm_; }

  /// These also say in the summary how each file was read. The geometry has its hit errors.
  [[nodiscard]] io::Geometry read_geometry(Invocation& invocation) const;
  [[nodiscard]] io::Cabling read_cabling(const io::Geometry* geometry,
                                         Invocation& invocation) const;
  [[nodiscard]] pixel::GainTable read_gains(const io::Geometry* geometry,
                                            Invocation& invocation) const;
  /// Empty if none is given.
  [[nodiscard]] std::vector<double> read_beam(double units_per_cm) const;
  /// CMS's if none are given. `detector` has no modules if it is only what a table of hits shows.
  [[nodiscard]] std::vector<pixel::LayerPair> read_layer_pairs(const io::Geometry& detector,
                                                               Invocation& invocation) const;

 private:
  const TableArguments& tables_;
  std::string geometry_;
  std::string layer_pairs_;
  std::string cabling_;
  std::string gains_;
  std::string hit_errors_;
  std::string beam_;
  io::ColumnChoices geometry_columns_;
  io::ColumnChoices pair_columns_;
  io::ColumnChoices cabling_columns_;
  io::ColumnChoices gain_columns_;
  io::ColumnChoices error_columns_;
  std::optional<double> units_per_cm_;
};

}  // namespace isokern::cli
