#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/sky/patches.hpp>

#include "command.hpp"
#include "correlate_inputs.hpp"
#include "correlate_writer.hpp"
#include "io/table/cells.hpp"
#include "progress.hpp"

namespace isokern::cli {
namespace {

using detail::require;

sky::Bins parse_bins(const std::string& text) {
  const bool spaced = text.starts_with("lin:") || text.starts_with("log:");
  std::string list = text.substr(spaced ? 4 : 0);
  std::vector<std::string_view> cells;
  io::split(list, spaced ? ':' : ',', cells);
  std::vector<double> numbers;
  bool valid = !spaced || cells.size() == 3;
  for (const std::string_view cell : cells) {
    valid &= std::isfinite(numbers.emplace_back(io::parse_number(cell).value_or(NAN)));
  }
  valid =
      valid && (!spaced || (numbers[2] == std::floor(numbers[2]) && std::abs(numbers[2]) < 1e18));
  require(valid, "--bins is '", text.substr(0, 80),
          "', expected lin:LO:HI:N, log:LO:HI:N or E0,E1,... in degrees");
  if (!spaced) return sky::Bins(numbers);
  const auto make = text.starts_with("lin:") ? sky::Bins::linear : sky::Bins::logarithmic;
  return make(numbers[0], numbers[1], static_cast<std::int64_t>(numbers[2]));
}

class Correlate : public Command {
  void declare(Options& options) override {
    options.name("correlate", "Count pairs on the sky, and estimate their angular correlation");
    inputs_.declare(options);
    options
        .parsed("--bins", "The edges of the bins, in degrees (default: lin:0:180:720)",
                [this](const std::string& text) { bins_ = parse_bins(text); })
        .shown_as("lin:LO:HI:N|log:LO:HI:N|E0,E1,...");
    options.of_job(options_);
    declared_ = options;
    options.output("--covariance", covariance_path_, "Also write the covariance of omega");
    options.output("--patch-labels", labels_path_, "Also write each row's patch");
  }

  Status run(Invocation& invocation) override {
    check_usage();
    io::Output* covariance =
        covariance_path_.empty() ? nullptr : &invocation.open(covariance_path_);
    io::Output* labels = labels_path_.empty() ? nullptr : &invocation.open(labels_path_);
    inputs_.read(invocation);
    invocation.note_end_of_reading();
    if (options_.jackknife) inputs_.require_rows_for(*options_.jackknife);

    const runtime::Stopwatch stopwatch;
    runtime::Correlation totals = count(invocation);
    invocation.stored_summary()["counting_seconds"] = stopwatch.seconds();
    if (!invocation.leads()) return Status::done;
    for (const std::string& warning : totals.warnings) invocation.warn(warning);
    summarise(invocation.summary(), totals);
    std::vector<double> errors;
    if (const auto& jackknife = totals.jackknife) {
      errors = jackknife->errors();
      if (covariance != nullptr)
        write_covariance(*covariance, bins_.size(), jackknife->covariance());
      invocation.summary()["patches"] = jackknife->patches();
      invocation.summary()["cross_patch_weight"] = runtime::word_for(options_.cross_patch_weight);
    }
    inputs_.take_patches(std::move(totals.patches));
    if (labels != nullptr) write_patch_labels(*labels, inputs_.files());
    write_correlation(invocation.output(), bins_, totals, is_cross(), totals.omega, errors);
    return Status::done;
  }

  [[nodiscard]] bool given(const char* option) const {
    return declared_ && declared_->given(option);
  }
  [[nodiscard]] bool is_cross() const { return inputs_.given(CorrelateInputs::cross); }
  [[nodiscard]] bool has_patches() const {
    return options_.jackknife || inputs_.has_patch_column();
  }

  void check_usage() const {
    inputs_.check_usage();
    require(!options_.jackknife || !inputs_.has_patch_column(),
            "give --jackknife or --patch, not both");
    require(inputs_.given(CorrelateInputs::randoms) || (!has_patches() && !given("--estimator")),
            "--jackknife, --patch and --estimator need a file of randoms");
    require(has_patches() || (covariance_path_.empty() && labels_path_.empty() &&
                              !given("--cross-patch-weight")),
            "--cross-patch-weight, --covariance and --patch-labels need --jackknife or --patch");
    require(!options_.self_pairs || !is_cross(), "--self-pairs does not go with --cross");
    const std::int64_t patches = options_.jackknife.value_or(2);
    require(patches >= 2 && patches <= sky::max_patches, "--jackknife is ", patches,
            ", expected 2 to ", sky::max_patches);
    require(covariance_path_.empty() || bins_.size() <= sky::Jackknife::max_covariance_bins,
            "--covariance takes at most ", sky::Jackknife::max_covariance_bins, " bins, not ",
            bins_.size());
  }

  [[nodiscard]] runtime::Correlation count(const Invocation& invocation) const {
    ProgressBar bar("counting");
    runtime::CorrelationJob job = inputs_.job();
    job.options = options_;
    job.progress = [&](double done) { bar.update(done); };
    job.ranks = &invocation.ranks();
    try {
      return runtime::correlate(invocation.backend(), job, bins_);
    } catch (const sky::Mismatch& mismatch) {
      throw InvalidArgument(mismatch.what() + std::string(cure(mismatch.kind())));
    }
  }

  [[nodiscard]] const char* cure(sky::Mismatch::Kind kind) const {
    switch (kind) {
      case sky::Mismatch::Kind::patches:
        return "; label the files alike, or give --jackknife K in place of --patch";
      case sky::Mismatch::Kind::hours: return "; call that column ra_h, or multiply it by 15";
      case sky::Mismatch::Kind::rounding:
        return inputs_.given(CorrelateInputs::cross_randoms)
                   ? "; if the samples have the same randoms, leave out --cross-randoms"
                   : "";
      case sky::Mismatch::Kind::footprints: break;
    }
    return is_cross() ? "; check --cross-randoms, --unit, --random-unit, --cross-unit, "
                        "--cross-random-unit, --ra and --dec"
                      : "; check --unit, --random-unit, --ra and --dec";
  }

  void summarise(Json& summary, const runtime::Correlation& totals) const {
    summary["bins"] = bins_.size();
    std::int64_t in_bins = 0;
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) in_bins += totals.dd.count(bin);
    summary["data_pairs_in_bins"] = in_bins;
    const auto note_shared = [&](const char* name, const sky::PairTotals& term) {
      if (term.of_one_catalogue()) summary["shared_points"][name] = "all";
      if (term.shared_points() != 0) summary["shared_points"][name] = term.shared_points();
    };
    note_shared("DR", totals.dr);
    if (is_cross()) {
      note_shared("DD", totals.dd);
      note_shared("RD", totals.rd);
      note_shared("RR", totals.rr);
    }
    if (totals.has_randoms()) summary["estimator"] = runtime::word_for(options_.estimator);
  }

  std::optional<Options> declared_;
  CorrelateInputs inputs_;
  sky::Bins bins_ = sky::Bins::linear(0, 180, 720);
  runtime::CorrelateOptions options_;
  std::string covariance_path_;
  std::string labels_path_;
};

}  // namespace

std::unique_ptr<Command> correlate() { return std::make_unique<Correlate>(); }

}  // namespace isokern::cli
