#include <isokern/distributed/shares.hpp>
#include <limits>

#include "cli/command.hpp"
#include "cli/matrix_report.hpp"
#include "io/csv.hpp"
#include "io/matrices.hpp"
#include "jobs/linalg.hpp"

namespace isokern::cli {
namespace {

class GpMean : public Command {
  std::string folder_;

  void declare(Options& options) override {
    options.name("gp-mean",
                 "The mean a'(b + diag c)^-1 d and the variance e - a'(b + diag c)^-1 a");
    options.input("FOLDER", folder_, "Holds a, b, c, d and e, each as .mats, .mats.gz or .npy")
        .required()
        .shown_as("FOLDER");
  }

  Status run(Invocation& invocation) override {
    const io::GaussianFolder terms(folder_);
    MatrixReport report(terms.b, true);
    const distributed::Communicator& ranks = invocation.ranks();
    const distributed::Share own = distributed::share_evenly(ranks, terms.b.count);
    const auto part = [&](std::span<const double> all, std::int64_t each) {
      return all.subspan(own.begin * each, own.size() * each);
    };
    const std::int64_t n = terms.b.size;
    auto forms =
        jobs::gaussian_forms<double>(invocation.backend(), std::vector(own.size(), terms.b.size),
                                     {part(terms.a, n), part(terms.b.values, n * n),
                                      part(terms.c, n), part(terms.d, n), part(terms.e, 1)});
    forms = {ranks.join(forms.mean), ranks.join(forms.variance), ranks.join(forms.status), {}};
    if (!invocation.leads()) return Status::done;
    io::CsvWriter csv(invocation.output());
    csv.row("index", "mean", "variance", "status");
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    for (std::int64_t k = 0; k < terms.b.count; ++k) {
      const auto [word, failed] = report.add(k, forms.status[k]);
      csv.row(k, failed ? nan : forms.mean[k], failed ? nan : forms.variance[k], word);
    }
    return report.finish(invocation);
  }
};

}  // namespace

std::unique_ptr<Command> gp_mean() { return std::make_unique<GpMean>(); }

}  // namespace isokern::cli
