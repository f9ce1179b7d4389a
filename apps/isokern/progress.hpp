#pragma once

#include <isokern/runtime/detail/stopwatch.hpp>
#include <string>

namespace isokern::cli {

/// A bar on standard error, if that is a terminal and the work lasts long enough to see it.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `done` runs from 0 to 1.
  void update(double done);

 private:
  std::string label_;
  runtime::Stopwatch since_drawn_;
  bool on_terminal_;
  bool drawn_ = false;
};

}  // namespace isokern::cli
