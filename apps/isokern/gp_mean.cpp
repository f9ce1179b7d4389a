#include <isokern/distributed/shares.hpp>
#include <isokern/runtime/linalg.hpp>

#include "command.hpp"
#include "io/npy/matrices.hpp"
#include "io/print.hpp"
#include "io/table/csv.hpp"
#include "matrix_report.hpp"
#include "table_arguments.hpp"

namespace isokern::cli {
namespace {

class GpMean : public Command {
  std::string folder_;
  TableArguments text_;
  linalg::Triangle triangle_ = linalg::Triangle::both;

  void declare(Options& options) override {
    options.name("gp-mean",
                 "Compute the mean a'(b + diag c)^-1 d and the variance e - a'(b + diag c)^-1 a "
                 "for each matrix b of a batch");
    options
        .input("FOLDER", folder_,
               "Read the matrices b, the vectors a, c and d, and the numbers e from this folder, "
               "each from a file such as b.mats, b.mats.gz or b.npy")
        .required()
        .shown_as("FOLDER");
    options.add(triangle_, runtime::MatrixOptions::triangle_option);
    text_.declare_for_text(options);
  }

  Status run(Invocation& invocation) override {
    const io::GaussianFolder terms(text_.file(folder_, invocation));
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
    invocation.output().write("index,mean,variance,status\n");
    io::print_in_order(invocation.workers(), invocation.output(), terms.b.count, 4096,
                       [&](std::string& text, std::size_t begin, std::size_t end) {
                         io::CsvWriter csv(text);
                         for (std::size_t k = begin; k < end; ++k)
                           csv.row(k, forms.mean[k], forms.variance[k],
                                   name(forms.status[k].outcome));
                       });
    for (std::int64_t k = 0; k < terms.b.count; ++k) report.add(k, forms.status[k]);
    return report.finish(invocation);
  }
};

}  // namespace

std::unique_ptr<Command> gp_mean() { return std::make_unique<GpMean>(); }

}  // namespace isokern::cli
