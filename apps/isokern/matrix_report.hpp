#pragma once

#include <cstdint>
#include <isokern/linalg/types.hpp>
#include <string>

#include "command.hpp"
#include "io/npy/matrices.hpp"

namespace isokern::cli {

/// What became of each matrix of a file, for the summary and the exit status.
class MatrixReport {
 public:
  explicit MatrixReport(const io::SquareMatrices& matrices)
      : summary_{{"matrices", matrices.count}, {"size", matrices.size}} {}

  void add(std::int64_t index, linalg::Status status) {
    using linalg::Outcome;
    if (status.outcome == Outcome::ok) return;
    ++(status.failed()                       ? failed_
       : status.outcome == Outcome::unstable ? unstable_
                                             : nearly_singular_);
    Json problem{{"index", index}, {"status", name(status.outcome)}};
    if (status.failed() && status.outcome != Outcome::not_symmetric) problem["step"] = status.step;
    problems_.push_back(std::move(problem));
  }

  /// A matrix with a warning has a result, but one that a script must not take on trust.
  Status finish(Invocation& invocation) const {
    Json& summary = invocation.summary();
    summary.update(summary_);
    summary["failed"] = failed_;
    summary["nearly_singular"] = nearly_singular_;
    summary["unstable"] = unstable_;
    (problems_.empty() ? invocation.stored_summary() : summary)["problems"] = problems_;
    return problems_.empty() ? Status::done : Status::items_failed;
  }

 private:
  Json summary_;
  Json problems_ = Json::array();
  std::int64_t failed_ = 0;
  std::int64_t nearly_singular_ = 0;
  std::int64_t unstable_ = 0;
};

}  // namespace isokern::cli
