#pragma once

#include <isokern/runtime/pixel.hpp>
#include <optional>

#include "options.hpp"
#include "pixel_conditions.hpp"
#include "pixel_inputs.hpp"
#include "pixel_source.hpp"
#include "pixel_writer.hpp"

namespace isokern::cli {

/// The command line of `isokern pixel`. The checks throw InvalidArgument for an option that would
/// have no effect, or a misleading one.
class PixelRequest {
 public:
  void declare(Options& options);

  /// Before any file is read.
  void check_alone() const;
  /// Once it is known what the input is.
  void check_for(InputKind kind) const;
  /// And once that has been read.
  void check_for(const SourceTraits& source) const;

  [[nodiscard]] bool given(const std::string& option) const;
  [[nodiscard]] bool asks_for_tracks() const { return !paths.tracks.empty(); }
  [[nodiscard]] bool asks_for_doublets() const {
    return conditions.has_layer_pairs() || asks_for_tracks();
  }

  TableArguments tables;
  PixelInputs inputs{tables};
  PixelConditions conditions{tables};
  PixelPaths paths;
  runtime::PixelOptions common;
  runtime::GainOptions gains;
  runtime::MeasuredOptions measured;
  runtime::SizeCutOptions size_cuts;
  runtime::TrackingOptions tracking;
  runtime::TruthOptions truth;
  std::int64_t batch_rows = 1'000'000;

 private:
  /// Refuses any of `options` that was given, unless what they need `is_there`.
  void need(std::initializer_list<const char*> options, bool is_there, const char* what) const;

  std::optional<Options> declared_;
};

}  // namespace isokern::cli
