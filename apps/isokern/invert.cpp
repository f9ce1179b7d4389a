#include <algorithm>
#include <isokern/core/error.hpp>
#include <isokern/distributed/shares.hpp>
#include <isokern/runtime/linalg.hpp>

#include "command.hpp"
#include "io/npy/matrices.hpp"
#include "io/table/csv.hpp"
#include "matrix_report.hpp"
#include "table_arguments.hpp"

namespace isokern::cli {
namespace {

class Invert : public Command {
  std::vector<std::string> paths_;
  TableArguments text_;
  std::string status_path_;
  runtime::MatrixOptions options_;
  bool float32_ = false;

  void declare(Options& options) override {
    options.name("invert",
                 "Invert each matrix of a file, and write the inverses as .mats text, or as .npy "
                 "if the name after -o ends so");
    options
        .inputs("MATRICES", paths_,
                "Read the matrices from these .mats text files or NumPy .npy files, plain or gzip; "
                "- is standard input")
        .required();
    text_.declare_for_text(options);
    options.of_job(options_);
    options.flag("--float32", float32_, "Compute and write in float32, in place of float64");
    options.output(
        "--status", status_path_,
        "Also write each matrix's status and an estimate of its condition number to this file");
  }

  [[nodiscard]] Options::Formats formats() const override { return {"mats", "npy"}; }

  Status run(Invocation& invocation) override {
    detail::require(options_.spd || options_.triangle == linalg::Triangle::both,
                    "--triangle needs --spd");
    std::vector<io::InputFile> files;
    files.reserve(paths_.size());
    for (const std::string& path : paths_) files.push_back(text_.file(path, invocation));
    io::SquareMatrices matrices = io::read_matrices(files);
    MatrixReport report(matrices);
    if (float32_) {
      invert(invocation, matrices,
             std::vector<float>(matrices.values.begin(), matrices.values.end()), report);
    } else {
      invert(invocation, matrices, std::move(matrices.values), report);
    }
    return report.finish(invocation);
  }

  template <class Real>
  void invert(Invocation& invocation, const io::SquareMatrices& matrices, std::vector<Real> values,
              MatrixReport& report) const {
    const std::int64_t entries = std::int64_t{matrices.size} * matrices.size;
    const distributed::Communicator& ranks = invocation.ranks();
    const distributed::ItemRange own = distributed::share_evenly(ranks, matrices.count);
    values.resize(own.end * entries);
    values.erase(values.begin(), values.begin() + own.begin * entries);
    auto result = runtime::invert(invocation.backend(), {own.size(), matrices.size},
                                  std::move(values), options_);
    if (ranks.size() > 1) {
      result = {
          ranks.join(result.matrices), ranks.join(result.status), ranks.join(result.condition), {}};
    }
    if (!invocation.leads()) return;
    std::optional<io::CsvWriter> statuses;
    if (!status_path_.empty())
      statuses.emplace(invocation.open(status_path_)).row("index", "status", "condition");
    Real largest_condition = 0;
    for (std::int64_t k = 0; k < matrices.count; ++k) {
      const linalg::Status status = result.status[k];
      report.add(k, status);
      if (!status.failed()) largest_condition = std::max(largest_condition, result.condition[k]);
      if (statuses) statuses->row(k, name(status.outcome), result.condition[k]);
    }
    if (io::is_npy(invocation.arguments().output)) {
      io::write_npy<Real>(invocation.output(), matrices.shape, result.matrices);
    } else {
      io::write_mats<Real>(invocation.output(), matrices.shape, result.matrices,
                           invocation.workers());
    }
    invocation.summary()["largest_condition"] = largest_condition;
  }
};

}  // namespace

std::unique_ptr<Command> invert() { return std::make_unique<Invert>(); }

}  // namespace isokern::cli
