#pragma once

#include <cstdint>
#include <isokern/linalg/types.hpp>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "io/matrices.hpp"

namespace isokern::cli {

/// What became of each matrix of a file, for the summary and the exit status.
class MatrixReport {
 public:
  struct Verdict {
    std::string_view word;
    bool failed;
  };

  /// A method for symmetric matrices reads one triangle, and would answer for some other matrix if
  /// the two differ. With `must_be_symmetric` that is a failure, `not_symmetric`.
  MatrixReport(const io::SquareMatrices& matrices, bool must_be_symmetric)
      : asymmetric_(matrices.count),
        summary_{{"matrices", matrices.count}, {"size", matrices.size}} {
    for (std::int64_t k = 0; must_be_symmetric && k < matrices.count; ++k) {
      asymmetric_[k] = !matrices.symmetric(k);
    }
  }

  Verdict add(std::int64_t index, linalg::Status status) {
    const bool asymmetric = asymmetric_[index] && status.outcome != linalg::Outcome::not_finite;
    const Verdict verdict{asymmetric ? "not_symmetric" : name(status.outcome),
                          asymmetric || status.failed()};
    if (verdict.word == "ok") return verdict;
    ++(verdict.failed ? failed_ : nearly_singular_);
    Json problem{{"index", index}, {"status", verdict.word}};
    if (status.failed() && !asymmetric) problem["step"] = status.step;
    problems_.push_back(std::move(problem));
    return verdict;
  }

  /// A nearly singular matrix has a result, but one that a script must not take on trust.
  Status finish(Invocation& invocation) const {
    Json& summary = invocation.summary();
    summary.update(summary_);
    summary["failed"] = failed_;
    summary["nearly_singular"] = nearly_singular_;
    (problems_.empty() ? invocation.stored_summary() : summary)["problems"] = problems_;
    return problems_.empty() ? Status::done : Status::items_failed;
  }

 private:
  std::vector<bool> asymmetric_;
  Json summary_;
  Json problems_ = Json::array();
  std::int64_t failed_ = 0;
  std::int64_t nearly_singular_ = 0;
};

}  // namespace isokern::cli
