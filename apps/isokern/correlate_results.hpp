#pragma once

#include <isokern/sky/counts.hpp>
#include <optional>
#include <string>
#include <vector>

#include "correlate_writer.hpp"
#include "invocation.hpp"
#include "options.hpp"

namespace isokern::cli {

/// What `correlate` makes of its counts, and the files that it goes to.
class CorrelateResults {
 public:
  void declare(Options& options);
  /// Throws InvalidArgument for whatever `write` would refuse after the count.
  void check_usage(const sky::Bins& bins, bool has_correlation, bool has_patches) const;
  void open(Invocation& invocation);
  void write(const sky::Counts& counts, Invocation& invocation) const;

 private:
  /// A file that may be asked for.
  struct File {
    std::string path;
    io::Output* output = nullptr;

    [[nodiscard]] bool is_wanted() const { return !path.empty(); }
  };

  [[nodiscard]] sky::Counts rebinned(const sky::Counts& counts) const;
  /// The multipoles or wp; it has no names if neither is wanted.
  [[nodiscard]] NamedStatistic projection_of(const sky::Counts& counts) const;

  std::vector<std::int64_t> rebin_;
  std::vector<std::int64_t> orders_;
  std::optional<double> pi_max_;
  File multipoles_;
  File wp_;
  File covariance_;
  File saved_;
};

}  // namespace isokern::cli
