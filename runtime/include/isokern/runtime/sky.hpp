#pragma once

#include <cstdint>
#include <functional>
#include <isokern/distributed/communicator.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/options.hpp>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/counts.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace isokern::runtime {

template <>
inline constexpr auto words_for<sky::Mode> =
    std::to_array<Word<sky::Mode>>({{"theta", sky::Mode::theta},
                                    {"r", sky::Mode::r},
                                    {"smu", sky::Mode::smu},
                                    {"rppi", sky::Mode::rppi}});
template <>
inline constexpr auto words_for<sky::LineOfSight> =
    std::to_array<Word<sky::LineOfSight>>({{"midpoint", sky::LineOfSight::midpoint},
                                           {"first", sky::LineOfSight::first},
                                           {"x", sky::LineOfSight::x},
                                           {"y", sky::LineOfSight::y},
                                           {"z", sky::LineOfSight::z}});
template <>
inline constexpr auto words_for<sky::Estimator> =
    std::to_array<Word<sky::Estimator>>({{"landy-szalay", sky::Estimator::landy_szalay},
                                         {"natural", sky::Estimator::natural},
                                         {"davis-peebles", sky::Estimator::davis_peebles},
                                         {"hamilton", sky::Estimator::hamilton}});
template <>
inline constexpr auto words_for<sky::CrossPatchWeight> =
    std::to_array<Word<sky::CrossPatchWeight>>({{"match", sky::CrossPatchWeight::match},
                                                {"simple", sky::CrossPatchWeight::simple},
                                                {"mean", sky::CrossPatchWeight::mean}});

/// How a correlation is counted and estimated. `each_option` describes these.
struct CorrelateOptions {
  sky::Estimator estimator = sky::Estimator::landy_szalay;
  bool self_pairs = false;
  std::optional<std::int64_t> jackknife = {};
  sky::CrossPatchWeight cross_patch_weight = sky::CrossPatchWeight::match;
  bool split_randoms = false;
  bool mean_separation = false;

  void each_option(const auto& visit) {
    visit(estimator,
          Option{"estimator", "Estimate the correlation from the pair counts by this formula"});
    visit(self_pairs,
          Option{"self_pairs", "Count each pair in both orders, and each row with itself"});
    visit(jackknife, Option{"jackknife",
                            "Estimate errors by a jackknife, which cuts the region of the randoms "
                            "into this many patches and leaves out each in turn",
                            "K"});
    visit(cross_patch_weight, Option{"cross_patch_weight",
                                     "Choose how the jackknife weighs a pair with one point in the "
                                     "patch that it leaves out; the names are TreeCorr's"});
    visit(split_randoms, Option{"split_randoms",
                                "Count the random pairs RR only within each file of randoms, and "
                                "sum the files, which is faster"});
    visit(mean_separation, Option{"mean_separation",
                                  "Also give the mean separation of the data's pairs in each bin"});
  }
};

/// Points that are sorted for counting in the memory of one backend, for any number of jobs.
class SkyCatalogue {
 public:
  virtual ~SkyCatalogue() = default;
};

/// As sky::Points, but in a job a patch may be any number, such as a HEALPix pixel. There may be
/// `sky::max_patches` different ones.
struct SkyRows {
  std::span<const double> ra = {};
  std::span<const double> dec = {};
  std::span<const double> weight = {};
  std::span<const std::int32_t> patch = {};
  /// If not null, it stands for the columns.
  const SkyCatalogue* sorted = nullptr;
  std::span<const double> distance = {};
  std::span<const double> redshift = {};
  std::optional<double> omega_m = {};
  std::span<const double> x = {};
  std::span<const double> y = {};
  std::span<const double> z = {};
  /// For messages about one of several files. By default it is called by its number.
  std::string name = {};
};

/// Throws InvalidArgument if two of `files` have the same positions, in any order of rows. Only
/// those of equal size are read, and sorted ones are passed over.
void require_no_copies(std::span<const SkyRows> files);
/// Throws InvalidArgument, with the reason, unless `has_randoms`.
void require_randoms_for_jackknife(bool has_randoms, const sky::Bins& bins);

/// Sorts `rows` on `backend`, for any number of jobs. It keeps no reference to `rows`.
std::unique_ptr<SkyCatalogue> sky_catalogue(Backend backend, const SkyRows& rows);

/// A catalogue, and the random points that cover the same region.
struct SkySample {
  SkyRows data;
  std::optional<SkyRows> randoms = {};
  /// Further files of randoms. They are joined to `randoms`, unless the job has `split_randoms`.
  std::vector<SkyRows> more_randoms = {};
  /// Further files that are joined to `data`.
  std::vector<SkyRows> more_data = {};
};

/// The catalogues and options of `correlate`.
struct CorrelationJob {
  SkySample first;
  /// For a cross-correlation; without randoms of its own it shares those of `first`. If only
  /// `second` has randoms the estimator must be Davis-Peebles, and just DD and DR are counted.
  std::optional<SkySample> second = {};
  CorrelateOptions options = {};
  /// Called now and then with the part done, from 0 to 1. It may throw, to stop the job.
  std::function<void(double)> progress = {};
  /// They share the tiles, and each gets the whole result.
  const distributed::Communicator* ranks = &distributed::alone();
  /// If not empty, each row's `patch` is an index into these labels.
  std::vector<std::string> patch_names = {};
  /// Earlier results. A term that one of them has, in any role, is not counted again.
  std::vector<sky::Counts> reuse = {};
};

/// No term of the job is in `CorrelationJob::reuse[index()]`. The message gives the likely cause.
class NothingToReuse : public InvalidArgument {
 public:
  NothingToReuse(std::size_t index, const std::string& message)
      : InvalidArgument(message), index_(index) {}
  [[nodiscard]] std::size_t index() const { return index_; }

 private:
  std::size_t index_;
};

/// What `correlate` returns. The correlation and its errors come from `counts`.
struct Correlation {
  sky::Counts counts;
  /// With the option `jackknife`, each row's patch: of the first data, of its randoms through all
  /// their files (empty if it has none), and then of the second sample likewise.
  std::vector<std::vector<std::int32_t>> patches;
  std::vector<std::string> warnings;  ///< Of input that is doubtful.
  std::vector<sky::Term> reused;      ///< The terms that were taken from `CorrelationJob::reuse`.
};

/// Counts all pairs that the job's correlation needs. Throws sky::Mismatch and NothingToReuse
/// before it counts. With randoms or in a box, points that two catalogues share are found, and not
/// paired with themselves.
Correlation correlate(Backend backend, const CorrelationJob& job, const sky::Bins& bins);

}  // namespace isokern::runtime
