#pragma once

#include <cstdint>
#include <functional>
#include <isokern/distributed/communicator.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/options.hpp>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/estimators.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace isokern::runtime {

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

struct CorrelateOptions {
  sky::Estimator estimator = sky::Estimator::landy_szalay;
  bool self_pairs = false;
  std::optional<std::int64_t> jackknife = {};
  sky::CrossPatchWeight cross_patch_weight = sky::CrossPatchWeight::match;

  void each_option(const auto& visit) {
    visit(estimator, Option{"estimator", "The estimator of omega"});
    visit(self_pairs, Option{"self_pairs", "Count ordered pairs, and each row with itself"});
    visit(jackknife, Option{"jackknife", "Take errors from so many patches of the randoms", "K"});
    visit(cross_patch_weight,
          Option{"cross_patch_weight",
                 "How the jackknife weighs pairs across patches, as in TreeCorr"});
  }
};

/// Points that are sorted for counting in the memory of one backend, for any number of jobs.
class SkyCatalogue {
 public:
  virtual ~SkyCatalogue() = default;
};

/// As sky::Points.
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
};

/// It keeps no reference to `rows`.
std::unique_ptr<SkyCatalogue> sky_catalogue(Backend backend, const SkyRows& rows);

struct SkySample {
  SkyRows data;
  std::optional<SkyRows> randoms = {};
};

struct CorrelationJob {
  SkySample first;
  /// For a cross-correlation; without randoms of its own it shares those of `first`.
  std::optional<SkySample> second = {};
  CorrelateOptions options = {};
  /// Called now and then with the part done, from 0 to 1. It may throw, to stop the job.
  std::function<void(double)> progress = {};
  /// They share the tiles, and each gets the whole result.
  const distributed::Communicator* ranks = &distributed::alone();
};

struct Correlation {
  sky::PairTotals dd;
  sky::PairTotals dr;  ///< These three have no bins without randoms.
  sky::PairTotals rd;
  sky::PairTotals rr;
  std::vector<double> omega;                ///< Empty without randoms.
  std::optional<sky::Jackknife> jackknife;  ///< With patches and randoms: errors and covariance.
  /// With the option `jackknife`, each row's patch: of the first data, of its randoms, and then of
  /// the second sample likewise.
  std::vector<std::vector<std::int32_t>> patches;
  std::vector<std::string> warnings;  ///< Of input that is doubtful.

  [[nodiscard]] bool has_randoms() const { return rr.bins() != 0; }
  [[nodiscard]] bool weighted() const {
    return dd.weighted() || dr.weighted() || rd.weighted() || rr.weighted();
  }
  [[nodiscard]] sky::Terms terms() const { return {dd, dr, rd, rr}; }
};

/// Throws sky::Mismatch before it counts. With randoms, points that two catalogues share are found,
/// and not paired with themselves.
Correlation correlate(Backend backend, const CorrelationJob& job, const sky::Bins& bins);

}  // namespace isokern::runtime
