#pragma once

#include <isokern/sky/bins.hpp>
#include <optional>
#include <string>
#include <vector>

#include "invocation.hpp"
#include "options.hpp"

namespace isokern::cli {

/// The options of `correlate` that say how pairs are binned.
class CorrelateBins {
 public:
  void declare(Options& options);
  /// Throws InvalidArgument if the options are bad, or do not go with the mode.
  [[nodiscard]] sky::Bins make() const;

 private:
  void check_usage() const;
  [[nodiscard]] sky::Space space() const;

  sky::Mode mode_ = sky::Mode::theta;
  std::optional<std::string> edges_;
  std::optional<std::int64_t> mu_bins_;
  std::optional<std::string> pi_edges_;
  bool is_signed_ = false;
  std::optional<sky::LineOfSight> line_of_sight_;
  std::vector<double> box_;
};

/// Says what the bins are, with the defaults that were taken.
void summarise_bins(const sky::Bins& bins, Json& summary);

}  // namespace isokern::cli
