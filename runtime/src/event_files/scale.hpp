#pragma once

#include <cmath>

#include "selection.hpp"

namespace isokern::event_files {

/// From a kept weight to the XWGTUP that is written.
class Scale {
 public:
  Scale(const Request& request, const Survey& survey, const Selection& selection)
      : unit_(request.norm == Norm::unit) {
    const auto kept = static_cast<double>(selection.kept.trials);
    const auto read = static_cast<double>(survey.events);
    const double kept_abs = selection.kept.sum_abs.value();
    const double read_abs = selection.input.sum_abs.value();
    const bool average = request.norm == Norm::average;
    const bool rescaled = request.rescale && kept_abs != read_abs;
    if (rescaled) {
      // Through the mean magnitude, so that equal weights become exactly the input's mean.
      divisor_ = selection.overweights == 0 ? selection.threshold : kept_abs / kept;
      factor_ = read_abs * survey.factor() / read / (average ? 1 : kept);
    } else {
      factor_ = survey.factor() * (average ? kept : 1) / read;
    }
    const double mean = rescaled ? selection.kept.sum.value() / kept_abs * factor_
                                 : selection.kept.cross_section() * factor_;
    cross_section_ = average ? mean : mean * kept;
  }

  double operator()(double weight) const {
    return unit_ && weight != 0 ? std::copysign(1.0, weight) : weight / divisor_ * factor_;
  }

  /// What the kept events give; unit weights count as they would under Norm::sum.
  [[nodiscard]] double cross_section() const { return cross_section_; }

 private:
  bool unit_;
  double divisor_ = 1;
  double factor_ = 1;
  double cross_section_ = 0;
};

}  // namespace isokern::event_files
