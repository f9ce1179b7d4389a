#pragma once

// A Selection by warps, which keep their events in registers. A CPU runs it too, as a warp of one
// lane whose loops over many events vectorise.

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
    const int negative_before = negative_;
    ISOKERN_UNROLL_ON_GPU
    for (const double weight : weights) {
      nonzero_ += weight != 0 ? 1 : 0;
      negative_ += weight < 0 ? 1 : 0;
    }
    magnitudes_.add_each(team, weights, [](double w) { return abs(w); },
                         {to_->magnitudes, multiple_});
    squares_.add_each(team, weights, [](double w) { return w * w; }, {to_->squares, multiple_});
    if (!team.any(negative_ != negative_before)) return;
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

/// Lists every event whose key may exceed the threshold. The batch's maximum is not known yet, so
/// warps use what has been seen so far: the list depends on timing, but always holds the true
/// survivors.
struct SelectCandidates : Selection {
  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    constexpr int lanes = Team::lanes;
    constexpr int items = Segments::items<lanes>;
    // The shuffle shows the compiler that all lanes agree, so it keeps one copy of what follows.
    const int segment = team.shuffle(team.index() * team.warps() + team.warp(), 0);
    if (segment >= segments.count) return;
    const std::int64_t begin = segments.begin(segment);
    const auto extent = static_cast<int>(segments.extent(segment));

    ThreadSums own(sums + segment % DeviceSums::copies, multiple);
    double largest = 0;
    double cut = threshold.floor;
    int listed = 0;
    for (int step = 0; step * lanes * items < extent; ++step) {
      const int place = step * lanes * items + team.lane();
      const std::int64_t index = first_index + begin + place;
      double weights[items];
      load(team, offset + begin + step * lanes * items, extent - step * lanes * items, weights);
      double top = largest_magnitude(weights);
      if (!(top <= unweight::max_weight)) top = drop_invalid<lanes>(weights, index);
      largest = max(largest, top);
      if (backlog == nullptr) {
        own.add(team, weights);
      } else {
        ISOKERN_UNROLL_ON_GPU
        for (int k = 0; k < items; ++k) {
          if (place + k * lanes < extent) backlog[begin + place + k * lanes] = weights[k];
        }
      }
      // A maximum rises ever more rarely, so it is exchanged after 1, 2, 4, ... steps.
      if (threshold.share_of_largest != 0 && backlog == nullptr && (step & (step + 1)) == 0) {
        cut = threshold.at(exchange(team, largest));
      }
      listed = list(team, weights, index, cut, candidates.from(begin), listed);
    }
    publish(team, largest);
    if (backlog == nullptr) own.flush(team);
    if (team.lane() != 0) return;
    counts[segment] = listed;
    if (segment == 0) *next_extremes = {};
  }

 private:
  /// The warp's next weights, of the `remaining` ones from `first` on.
  template <class Team, int Items>
  ISOKERN_INLINE void load(const Team& team, std::int64_t first, int remaining,
                           double (&weights)[Items]) const {
    constexpr int lanes = Team::lanes;
    constexpr int events = lanes * Items;
    if (remaining >= 2 * events) product.prefetch(first + events + team.lane() * Items);
    if (remaining >= events) {
      product.load_whole<lanes>(first + team.lane(), weights);
    } else {
      product.load<lanes>(first + team.lane(), remaining - team.lane(), weights);
    }
  }

  /// Reports the invalid weights and makes them 0. Returns the largest magnitude that is left.
  template <int Stride, int Items>
  ISOKERN_INLINE double drop_invalid(double (&weights)[Items], std::int64_t index) const {
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Items; ++k) {
      if (abs(weights[k]) <= unweight::max_weight) continue;
      atomic_max(&extremes->invalid_distance, Extremes::last_index - (index + k * Stride));
      weights[k] = 0;
    }
    return largest_magnitude(weights);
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
      const bool passes = may_exceed(weights[k], draws[k], threshold);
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
