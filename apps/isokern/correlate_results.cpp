#include "correlate_results.hpp"

#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/runtime/count_files.hpp>

namespace isokern::cli {
namespace {

using detail::require;

/// A result without pairs, on which the library refuses what it would refuse of the true one.
sky::Counts blank_counts(const sky::Bins& bins) {
  sky::Region region;
  region.terms.fill(std::make_shared<const sky::BinnedPairs>(
      sky::BinnedPairs{.counts = std::vector<std::int64_t>(bins.size()),
                       .weights = std::vector<double>(bins.size())}));
  return {bins, {region}};
}

/// Starts a refusal of `work` with the option that asked for it.
auto for_option(const char* option, const auto& work) {
  try {
    return work();
  } catch (const InvalidArgument& error) {
    std::string message = error.what();
    constexpr std::string_view keyword = "pi_max";
    if (const auto at = message.find(keyword); at != std::string::npos)
      message.replace(at, keyword.size(), "--pi-max");
    throw InvalidArgument(fmt::format("{}: {}", option, message));
  }
}

}  // namespace

void CorrelateResults::declare(Options& options) {
  options
      .value("--rebin", rebin_,
             "In all output tables, join every N bins of theta, r, s or rp, and every M bins of mu "
             "or pi")
      .shown_as("N[,M]");
  options.output("--multipoles", multipoles_.path,
                 "With --mode smu, also write the multipoles of xi(s, mu) to this file");
  options.value("--orders", orders_, "Write the multipoles of these orders (default: 0,2,4)")
      .shown_as("L,...");
  options.output("--wp", wp_.path,
                 "With --mode rppi, also write wp(rp), the integral of xi along the line of sight, "
                 "to this file");
  options
      .value("--pi-max", pi_max_,
             "End the integral of --wp at this bin edge of pi (default: the last)")
      .shown_as("PI");
  options.output("--covariance", covariance_.path,
                 "Also write the jackknife covariance to this file: that of the multipoles or wp "
                 "if they are asked for, and else that of the correlation");
  options.output(
      "--save", saved_.path,
      "Also save the pair counts, before --rebin and with each patch's part, to this HDF5 file",
      {"h5", "hdf5", "hdf"});
}

void CorrelateResults::check_usage(const sky::Bins& bins, bool has_correlation,
                                   bool has_patches) const {
  require(!multipoles_.is_wanted() || bins.mode() == sky::Mode::smu,
          "--multipoles needs --mode smu");
  require(!wp_.is_wanted() || bins.mode() == sky::Mode::rppi, "--wp needs --mode rppi");
  require(!pi_max_ || wp_.is_wanted(), "--pi-max needs --wp");
  require(orders_.empty() || multipoles_.is_wanted(), "--orders needs --multipoles");
  for (const std::int64_t order : orders_) {
    require(order >= 0 && order <= sky::Counts::max_multipole, "--orders has ", order,
            ", expected 0 to ", sky::Counts::max_multipole);
    require(std::ranges::count(orders_, order) == 1, "--orders has ", order, " twice");
  }
  const bool is_projected = multipoles_.is_wanted() || wp_.is_wanted();
  require(has_correlation || !is_projected, wp_.is_wanted() ? "--wp" : "--multipoles",
          " needs a file of randoms, or --box");
  require(has_patches || !covariance_.is_wanted(), "--covariance needs --jackknife or --patch");
  const std::size_t axes = bins.second_edges().empty() ? 1 : 2;
  require(rebin_.size() <= axes, "--rebin has ", rebin_.size(), " factors, expected N",
          axes == 2 ? " or N,M" : "");
  require(!saved_.path.ends_with(".gz"),
          "--save writes HDF5, which cannot be opened as gzip; end the name in .h5");

  const sky::Counts blank = for_option("--rebin", [&] { return rebinned(blank_counts(bins)); });
  const NamedStatistic projection =
      for_option(wp_.is_wanted() ? "--wp" : "--multipoles", [&] { return projection_of(blank); });
  const std::size_t size = is_projected ? projection.statistic.values.size() : blank.bins().size();
  require(!covariance_.is_wanted() || size <= sky::Statistic::max_covariance_size,
          "--covariance takes at most ", sky::Statistic::max_covariance_size, " bins, not ", size,
          "; give --rebin",
          axes == 2 && !is_projected ? ", or take that of --multipoles or --wp" : "");
}

void CorrelateResults::open(Invocation& invocation) {
  for (File* file : {&multipoles_, &wp_, &covariance_, &saved_}) {
    if (file->is_wanted()) file->output = &invocation.open(file->path);
  }
}

sky::Counts CorrelateResults::rebinned(const sky::Counts& counts) const {
  if (rebin_.empty()) return counts;
  return counts.rebinned(rebin_.front(), rebin_.size() == 2 ? rebin_.back() : 1);
}

NamedStatistic CorrelateResults::projection_of(const sky::Counts& counts) const {
  if (wp_.is_wanted()) return {counts.wp(pi_max_), {"wp"}};
  if (!multipoles_.is_wanted()) return {};
  const auto orders =
      orders_.empty() ? std::vector{0, 2, 4} : std::vector<int>(orders_.begin(), orders_.end());
  NamedStatistic multipoles{counts.multipoles(orders)};
  for (const int order : orders) multipoles.names.push_back(fmt::format("xi{}", order));
  return multipoles;
}

void CorrelateResults::write(const sky::Counts& counts, Invocation& invocation) const {
  if (saved_.is_wanted()) saved_.output->write(count_files::image(counts));
  const sky::Counts published = rebinned(counts);
  if (!rebin_.empty()) invocation.summary()["bins_after_rebinning"] = published.bins().size();
  NamedStatistic last;
  if (published.has_randoms()) last.statistic = published.xi();
  write_bins(invocation.output(), published, last.statistic);
  if (const File& file = wp_.is_wanted() ? wp_ : multipoles_; file.is_wanted()) {
    last = projection_of(published);
    write_projection(*file.output, published, last);
    if (std::ranges::any_of(last.statistic.values, [](double x) { return std::isnan(x); })) {
      invocation.warn(fmt::format(
          "{} has nan where a bin of {} has no random pairs; give more randoms, or wider bins, as "
          "with --rebin N,M",
          file.path, wp_.is_wanted() ? "pi" : "mu"));
    }
  }
  if (covariance_.is_wanted()) write_covariance(*covariance_.output, last);
}

}  // namespace isokern::cli
