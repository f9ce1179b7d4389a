#include <isokern/core/error.hpp>
#include <isokern/runtime/count_files.hpp>
#include <isokern/sky/patches.hpp>
#include <numeric>

#include "command.hpp"
#include "correlate_bins.hpp"
#include "correlate_inputs.hpp"
#include "correlate_results.hpp"
#include "progress.hpp"

namespace isokern::cli {
namespace {

using detail::require;
using sky::Term;

class Correlate : public Command {
  void declare(Options& options) override {
    options.name("correlate",
                 "Count pairs of points on the sky or in space, and estimate their correlation");
    inputs_.declare(options);
    binning_.declare(options);
    options.of_job(options_);
    results_.declare(options);
    options.output("--patch-labels", labels_path_,
                   "Also write the jackknife patch of each row to this file");
    options.inputs("--reuse", reuse_paths_,
                   "Take DD, DR or RR from this file, which --save wrote, wherever its catalogues "
                   "and bins are the same; may be repeated");
    declared_ = options;
  }

  Status run(Invocation& invocation) override {
    const sky::Bins bins = binning_.make();
    check_usage(bins);
    results_.open(invocation);
    io::Output* labels = labels_path_.empty() ? nullptr : &invocation.open(labels_path_);
    std::vector<sky::Counts> earlier;
    earlier.reserve(reuse_paths_.size());
    for (const std::string& path : reuse_paths_) earlier.push_back(count_files::load(path));
    inputs_.read(bins, invocation);
    invocation.note_end_of_reading();
    if (options_.jackknife) inputs_.require_rows_for(*options_.jackknife);

    const runtime::Stopwatch stopwatch;
    runtime::Correlation result = count(bins, std::move(earlier), invocation);
    invocation.stored_summary()["counting_seconds"] = stopwatch.seconds();
    if (!invocation.leads()) return Status::done;
    for (const std::string& warning : result.warnings) invocation.warn(warning);
    summarise(invocation.summary(), result);
    results_.write(result.counts, invocation);
    inputs_.take_patches(std::move(result.patches));
    if (labels != nullptr) write_patch_labels(*labels, inputs_.files());
    return Status::done;
  }

  [[nodiscard]] bool given(const char* option) const {
    return declared_ && declared_->given(option);
  }
  [[nodiscard]] bool is_cross() const { return inputs_.given(CorrelateInputs::cross); }
  [[nodiscard]] bool has_patches() const {
    return options_.jackknife || inputs_.has_patch_column();
  }

  void check_usage(const sky::Bins& bins) const {
    inputs_.check_usage(bins);
    const bool has_randoms = inputs_.has_randoms();
    const bool is_in_box = bins.space().box.has_value();
    require(!inputs_.given(CorrelateInputs::cross_randoms) ||
                inputs_.given(CorrelateInputs::randoms) ||
                options_.estimator == sky::Estimator::davis_peebles,
            "--cross-randoms needs a file of randoms for the data too, or --estimator "
            "davis-peebles");
    require(!options_.jackknife || !inputs_.has_patch_column(),
            "give --jackknife or --patch, not both");
    if (is_in_box && has_patches()) runtime::require_randoms_for_jackknife(has_randoms, bins);
    if (is_in_box && !has_randoms && given("--estimator"))
      sky::detail::require_estimator_for_volume(options_.estimator);
    require(has_randoms || is_in_box || (!has_patches() && !given("--estimator")),
            "--jackknife, --patch and --estimator need a file of randoms");
    require(has_randoms || !options_.split_randoms, "--split-randoms needs files of randoms");
    require(has_patches() || (labels_path_.empty() && !given("--cross-patch-weight")),
            "--cross-patch-weight and --patch-labels need --jackknife or --patch");
    require(!options_.self_pairs || !is_cross(), "--self-pairs does not go with --cross");
    require(!options_.self_pairs || bins.mode() == sky::Mode::theta,
            "--self-pairs needs --mode theta");
    const std::int64_t patches = options_.jackknife.value_or(2);
    require(patches >= 2 && patches <= sky::max_patches, "--jackknife is ", patches,
            ", expected 2 to ", sky::max_patches);
    results_.check_usage(bins, has_randoms || is_in_box, has_patches());
  }

  [[nodiscard]] runtime::Correlation count(const sky::Bins& bins, std::vector<sky::Counts> earlier,
                                           const Invocation& invocation) const {
    ProgressBar bar("counting");
    runtime::CorrelationJob job = inputs_.job(options_);
    job.progress = [&](double done) { bar.update(done); };
    job.ranks = &invocation.ranks();
    job.reuse = std::move(earlier);
    try {
      return runtime::correlate(invocation.backend(), job, bins);
    } catch (const sky::Mismatch& mismatch) {
      throw InvalidArgument(mismatch.what() + cure(mismatch.kind(), bins));
    } catch (const runtime::NothingToReuse& error) {
      throw InvalidArgument(
          fmt::format("--reuse {}: {}", reuse_paths_.at(error.index()), error.what()));
    }
  }

  [[nodiscard]] std::string cure(sky::Mismatch::Kind kind, const sky::Bins& bins) const {
    switch (kind) {
      case sky::Mismatch::Kind::patches:
        return "; label the files alike, or give --jackknife K in place of --patch";
      case sky::Mismatch::Kind::hours: return "; call that column ra_h, or multiply it by 15";
      case sky::Mismatch::Kind::rounding:
        return inputs_.given(CorrelateInputs::cross_randoms)
                   ? "; if the samples have the same randoms, leave out --cross-randoms"
                   : "";
      default: break;
    }
    const std::string start = is_cross() ? "; check --cross-randoms, " : "; check ";
    if (!inputs_.has_angles()) return start + "--xyz, --select and the files' unit of length";
    return start +
           (bins.mode() == sky::Mode::theta ? "" : "--select, each file's redshift or distance, ") +
           (is_cross() ? "--unit, --random-unit, --cross-unit, --cross-random-unit, --ra and --dec"
                       : "--unit, --random-unit, --ra and --dec");
  }

  void summarise(Json& summary, const runtime::Correlation& result) const {
    const sky::Counts& counts = result.counts;
    summarise_bins(counts.bins(), summary);
    const std::vector<std::int64_t>& pairs = counts.pairs(Term::dd).counts;
    summary["data_pairs_in_bins"] = std::reduce(pairs.begin(), pairs.end());
    for (const Term term : {Term::dr, Term::dd, Term::rd, Term::rr}) {
      if (!counts.has(term) || (term != Term::dr && !is_cross())) continue;
      const sky::BinnedPairs& each = counts.pairs(term);
      if (each.of_one_catalogue) summary["shared_points"][name_of(term)] = "all";
      if (each.shared_points != 0) summary["shared_points"][name_of(term)] = each.shared_points;
    }
    if (inputs_.has_randoms()) {
      summary["estimator"] = runtime::word_for(options_.estimator);
    } else if (counts.has_randoms()) {
      summary["estimator"] = "natural, with RR from the volume of the box";
    }
    if (options_.split_randoms) summary["split_randoms"] = true;
    for (const Term term : result.reused) summary["reused"].push_back(name_of(term));
    if (counts.patches().empty()) return;
    summary["patches"] = counts.patches().size();
    summary["cross_patch_weight"] = runtime::word_for(options_.cross_patch_weight);
  }

  std::optional<Options> declared_;
  CorrelateInputs inputs_;
  CorrelateBins binning_;
  CorrelateResults results_;
  runtime::CorrelateOptions options_;
  std::string labels_path_;
  std::vector<std::string> reuse_paths_;
};

}  // namespace

std::unique_ptr<Command> correlate() { return std::make_unique<Correlate>(); }

}  // namespace isokern::cli
