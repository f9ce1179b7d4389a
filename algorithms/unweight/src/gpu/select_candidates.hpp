#pragma once

// A Selection by warps, which keep their events in registers. An event's hundred or so
// instructions take nearly as long as its loads, so all that is rare stands behind a vote.

#include <cstdint>
#include <isokern/core/detail/running_sum.hpp>

#include "../jobs.hpp"

namespace isokern::detail {

/// One thread's contribution to DeviceSums.
class ThreadSums {
 public:
  ISOKERN_INLINE ThreadSums(DeviceSums* to, int multiple) : to_(to), multiple_(multiple) {}

  template <class Team, int Items>
  ISOKERN_INLINE void add(const Team& team, const double (&weights)[Items]) {
    bool has_negative = false;
    ISOKERN_UNROLL
    for (const double weight : weights) {
      if (weight != 0) ++nonzero_;
      has_negative |= weight < 0;
    }
    magnitudes_.add_each(team, weights, [](double w) { return abs(w); },
                         {to_->magnitudes, multiple_});
    squares_.add_each(team, weights, [](double w) { return w * w; }, {to_->squares, multiple_});
    if (!team.any(has_negative)) return;
    ISOKERN_UNROLL
    for (const double weight : weights) negative_ += weight < 0 ? 1 : 0;
    negative_magnitudes_.add_each(team, weights, [](double w) { return max(-w, 0.0); },
                                  {to_->negative_magnitudes, multiple_});
  }

  template <class Team>
  ISOKERN_INLINE void flush(const Team& team) {
    const int nonzero = team.warp_sum(nonzero_);
    const int negative = team.warp_sum(negative_);
    if (team.lane() == 0) atomic_add(&to_->nonzero, multiple_ * nonzero);
    magnitudes_.flush(team, {to_->magnitudes, multiple_});
    squares_.flush(team, {to_->squares, multiple_});
    if (negative == 0) return;
    if (team.lane() == 0) atomic_add(&to_->negative, multiple_ * negative);
    negative_magnitudes_.flush(team, {to_->negative_magnitudes, multiple_});
  }

 private:
  DeviceSums* to_;
  int multiple_;
  RunningSum magnitudes_;
  RunningSum negative_magnitudes_;
  RunningSum squares_;
  int nonzero_ = 0;
  int negative_ = 0;
};

/// A lane's share of float64 factors. Their loads are in flight while the warp works on the events
/// before them.
template <int Stride, int Items>
class FetchedFactors {
 public:
  ISOKERN_INLINE FetchedFactors() {
    ISOKERN_UNROLL
    for (auto& factor : values_) {
      ISOKERN_UNROLL
      for (double& value : factor) value = 1;
    }
  }

  /// Those of the events first, first + Stride, ...
  ISOKERN_INLINE void fetch(const Product& product, std::int64_t first) {
    ISOKERN_UNROLL
    for (int f = 0; f < held; ++f) {
      if (f >= product.count) break;
      const double* values = static_cast<const double*>(product.data[f]) + first;
      ISOKERN_UNROLL
      for (int k = 0; k < Items; ++k) values_[f][k] = values[k * Stride];
    }
  }

  /// The weights of the events that were last fetched, from `first` on.
  ISOKERN_INLINE void multiply(const Product& product, std::int64_t first,
                               double (&weights)[Items]) const {
    static_assert(Product::capacity == held + 1);
    ISOKERN_UNROLL
    for (int k = 0; k < Items; ++k) weights[k] = values_[0][k] * values_[1][k] * values_[2][k];
    if (product.count > held) {
      const double* values = static_cast<const double*>(product.data[held]) + first;
      ISOKERN_UNROLL
      for (int k = 0; k < Items; ++k) weights[k] *= values[k * Stride];
    }
    ISOKERN_UNROLL
    for (double& weight : weights) weight *= product.constant;
  }

 private:
  /// The registers suffice for no more, so a fourth factor is waited for.
  static constexpr int held = 3;

  double values_[held][Items];
};

/// Lists every event whose key may exceed the threshold. The batch's maximum is not known yet, so
/// warps use what has been seen so far: the list depends on timing, but always holds the true
/// survivors.
struct SelectCandidates : Selection {
  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    constexpr int lanes = Team::lanes;
    constexpr int items = Segments::items;
    // The shuffle shows the compiler that all lanes agree, so it keeps one copy of what follows.
    const int segment = team.shuffle(team.index() * team.warps() + team.warp(), 0);
    if (segment >= segments.count) return;
    const std::int64_t begin = segments.begin(segment);
    const auto extent = static_cast<int>(segments.extent(segment));

    ThreadSums own(sums + segment % DeviceSums::copies, multiple);
    double largest = 0;  // Of the batch, as far as this lane knows.
    double cut = threshold.floor;
    int listed = 0;
    constexpr int step = lanes * items;
    const int fetched_ahead = product.all_double ? extent / step * step : 0;
    FetchedFactors<lanes, items> factors;
    if (fetched_ahead > 0) factors.fetch(product, offset + begin + team.lane());
    ISOKERN_NO_UNROLL
    for (int done = 0; done < extent; done += step) {
      const int place = done + team.lane();
      const std::int64_t index = first_index + begin + place;
      double weights[items];
      if (done < fetched_ahead) {
        factors.multiply(product, offset + begin + place, weights);
        if (done + step < fetched_ahead) factors.fetch(product, offset + begin + place + step);
      } else if (extent - done >= step) {
        product.load<lanes>(offset + begin + place, step, weights);
      } else {
        product.load<lanes>(offset + begin + place, extent - place, weights);
      }
      if (team.any(!all_within(weights, largest))) {
        ISOKERN_UNROLL
        for (int k = 0; k < items; ++k) {
          weights[k] = extremes->checked(weights[k], index + k * lanes);
          largest = max(largest, abs(weights[k]));
        }
        // A slice that is short enough for the backlog would only wait for the answer.
        if (backlog == nullptr) {
          largest = exchange(team, largest);
          cut = threshold.at(largest);
        }
      }
      if (backlog == nullptr) {
        own.add(team, weights);
      } else {
        ISOKERN_UNROLL_ON_GPU
        for (int k = 0; k < items; ++k) {
          if (place + k * lanes < extent) backlog[begin + place + k * lanes] = weights[k];
        }
      }
      listed = list(team, weights, index, cut, candidates.from(begin), listed);
    }
    if (backlog == nullptr) {
      own.flush(team);
    } else {
      publish(team, largest);
    }
    if (team.lane() != 0) return;
    counts[segment] = listed;
    if (segment == 0) *next_extremes = {};
  }

 private:
  /// False for NaN too.
  template <int Items>
  ISOKERN_INLINE static bool all_within(const double (&weights)[Items], double bound) {
    bool within = true;
    ISOKERN_UNROLL
    for (const double weight : weights) within &= abs(weight) <= bound;
    return within;
  }

  /// Raises the batch's maximum by this warp's; lane 0 gets the result.
  template <class Team>
  ISOKERN_INLINE std::uint64_t publish(const Team& team, double largest) const {
    const auto bits = team.warp_max(bit_cast<std::uint64_t>(largest));
    return team.lane() == 0 ? max(bits, atomic_max(&extremes->largest_bits, bits)) : 0;
  }

  template <class Team>
  ISOKERN_INLINE double exchange(const Team& team, double largest) const {
    return bit_cast<double>(team.shuffle(publish(team, largest), 0));
  }

  /// Appends the warp's candidates to the `listed` entries of `to`, and returns the new count.
  template <class Team, int Items>
  ISOKERN_INLINE int list(const Team& team, const double (&weights)[Items], std::int64_t index,
                          double threshold, EventList to, int listed) const {
    double draws[Items];
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Items; ++k) draws[k] = event_draw_floor(keys, index + k * Team::lanes);
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Items; ++k) {
      const bool passes = may_exceed(abs(weights[k]), draws[k], threshold);
      const std::uint32_t votes = team.ballot(passes);
      if (votes == 0) continue;
      if (passes) {
        to.set(listed + popcount(votes & team.lanes_below()), index + k * Team::lanes, weights[k]);
      }
      listed += popcount(votes);
    }
    return listed;
  }
};

}  // namespace isokern::detail
