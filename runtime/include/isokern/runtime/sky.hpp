#pragma once

#include <cstdint>
#include <functional>
#include <isokern/distributed/communicator.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/estimators.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace isokern::runtime {

/// As sky::Points.
struct SkyRows {
  std::span<const double> ra;
  std::span<const double> dec;
  std::span<const double> weight = {};
  std::span<const std::int32_t> patch = {};
};

struct SkySample {
  SkyRows data;
  std::optional<SkyRows> randoms = {};
};

struct CorrelationJob {
  SkySample first;
  /// For a cross-correlation; without randoms of its own it shares those of `first`.
  std::optional<SkySample> second = {};
  bool self_pairs = false;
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

/// Cuts the first sample's randoms into `count` patches, and points all rows of `job` at their
/// labels. Returns those: of the first data, its randoms, and then the second sample likewise.
[[nodiscard]] std::vector<std::vector<std::int32_t>> assign_patches(CorrelationJob& job,
                                                                    std::int64_t count);

}  // namespace isokern::runtime
