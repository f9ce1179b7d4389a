#pragma once

#include <cmath>
#include <limits>

#include "selection.hpp"

namespace isokern::event_files {

struct FileTotals {
  unweight::Statistics kept;
  ExactSum trials;
};

/// From a kept weight to the XWGTUP that is written in one file.
class Scale {
 public:
  /// `all_trials` are those of all files.
  Scale(const Job& job, const Survey& survey, const Selection& selection, const FileTotals& file,
        double all_trials)
      : unit_(job.norm == Norm::unit) {
    const auto kept = static_cast<double>(file.kept.trials);
    const auto all_kept = static_cast<double>(selection.kept.trials);
    const auto read = static_cast<double>(survey.events);
    const double kept_abs = file.kept.sum_abs.value();
    const double read_abs = selection.input.sum_abs.value();
    const bool average = job.norm == Norm::average;
    // The sum of the written weights is this times the cross section.
    const double trials = average ? file.trials.value() : 1;
    const bool rescaled = job.rescale && kept_abs != read_abs;
    if (rescaled) {
      // Through the mean magnitude, so that equal weights become exactly the input's mean.
      divisor_ = selection.overweights == 0 ? selection.threshold : kept_abs / kept;
      factor_ = read_abs * survey.factor() / read / (kept / trials);
    } else {
      factor_ = survey.factor() * (average ? all_trials : all_kept / kept) / read;
      // The trials of LHEH5 cancel, but for rounding.
      if (job.writes_tables && std::abs(factor_ - 1) <= 4 * std::numeric_limits<double>::epsilon())
        factor_ = 1;
    }
    const double mean =
        rescaled ? file.kept.sum.value() / kept_abs * factor_ : file.kept.cross_section() * factor_;
    cross_section_ = mean * (kept / trials);
  }

  double operator()(double weight) const {
    return unit_ && weight != 0 ? std::copysign(1.0, weight) : weight / divisor_ * factor_;
  }

  /// What the file's events give; unit weights count as they would under Norm::sum.
  [[nodiscard]] double cross_section() const { return cross_section_; }

 private:
  bool unit_;
  double divisor_ = 1;
  double factor_ = 1;
  double cross_section_ = 0;
};

}  // namespace isokern::event_files
