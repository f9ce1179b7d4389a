#include <isokern/distributed/shares.hpp>
#include <isokern/runtime/linalg.hpp>

#include "command.hpp"
#include "io/npy/matrices.hpp"
#include "io/table/csv.hpp"
#include "matrix_report.hpp"

namespace isokern::cli {
namespace {

class GpMean : public Command {
  std::string folder_;
  linalg::Triangle triangle_ = linalg::Triangle::both;

  void declare(Options& options) override {
    options.name("gp-mean",
                 "The mean a'(b + diag c)^-1 d and the variance e - a'(b + diag c)^-1 a");
    options.input("FOLDER", folder_, "Holds a, b, c, d and e, each as .mats, .mats.gz or .npy")
        .required()
        .shown_as("FOLDER");
    options.add(triangle_, runtime::MatrixOptions::triangle_option);
  }

  Status run(Invocation& invocation) override {
    const io::GaussianFolder terms(folder_);
    MatrixReport report(terms.b);
    const distributed::Communicator& ranks = invocation.ranks();
    const distributed::ItemRange own = distributed::share_evenly(ranks, terms.b.count);
    const auto part = [&](std::span<const double> all, std::int64_t each) {
      return all.subspan(own.begin * each, own.size() * each);
    };
    const std::int64_t n = terms.b.size;
    auto forms =
        runtime::gaussian_forms<double>(invocation.backend(), {own.size(), terms.b.size},
                                        {part(terms.a, n), part(terms.b.values, n * n),
                                         part(terms.c, n), part(terms.d, n), part(terms.e, 1)},
                                        triangle_);
    forms = {ranks.join(forms.mean), ranks.join(forms.variance), ranks.join(forms.status), {}};
    if (!invocation.leads()) return Status::done;
    io::CsvWriter csv(invocation.output());
    csv.row("index", "mean", "variance", "status");
    for (std::int64_t k = 0; k < terms.b.count; ++k) {
      report.add(k, forms.status[k]);
      csv.row(k, forms.mean[k], forms.variance[k], name(forms.status[k].outcome));
    }
    return report.finish(invocation);
  }
};

}  // namespace

std::unique_ptr<Command> gp_mean() { return std::make_unique<GpMean>(); }

}  // namespace isokern::cli
