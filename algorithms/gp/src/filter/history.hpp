#pragma once

// A filtered sensor's readings, in order of time and then of arrival. Every result is a function of
// that list alone. So a late reading, or one that leaves a window, only sends the filter back to the
// last state that was kept before it.

#include "../storage.hpp"
#include "state_space.hpp"

namespace isokern::gp::detail {

template <class Chain>
class History {
 public:
  /// The filter has taken the first `factored` readings. If it is behind and has not failed, the
  /// evidence is out of date until `catch_up`.
  Progress progress;

  ISOKERN_INLINE History(const Store& store, const Sensor& sensor, const Progress& progress)
      : progress(progress), prior_(sensor.prior), slot_(store.filter_slot(sensor)) {}

  [[nodiscard]] ISOKERN_INLINE const FilterSlot& slot() const { return slot_; }

  /// The filter just after `count` readings: a whole number of blocks, or all that it has taken.
  [[nodiscard]] ISOKERN_INLINE Filter<Chain> filter_after(int count) const {
    Filter<Chain> filter(prior_);
    if (count == 0) return filter;
    const double* kept = slot_.state_after(count - 1);
    filter.evidence = {kept[0], 0, kept[1], static_cast<std::int64_t>(kept[2])};
    filter.belief.load(filter.chain, kept + FilterSlot::evidence_size);
    filter.time = slot_.time(count - 1);
    return filter;
  }

  /// Has `filter`, which stands at the time of the first reading that it lacks, take that one. Call
  /// `keep` after the last.
  ISOKERN_INLINE void take_next(Filter<Chain>& filter, double value, double own_noise) {
    progress.status = filter.observe(value, own_noise);
    if (progress.status == Status::ok && ++progress.factored % filter_block == 0) keep(filter);
  }

  ISOKERN_INLINE void keep(const Filter<Chain>& filter) {
    progress.evidence = filter.evidence;
    if (progress.factored == 0 || progress.status != Status::ok) return;
    double* kept = slot_.state_after(progress.factored - 1);
    kept[0] = filter.evidence.squares;
    kept[1] = filter.evidence.mantissa;
    kept[2] = static_cast<double>(filter.evidence.exponent);
    filter.belief.store(filter.chain, kept + FilterSlot::evidence_size);
  }

  ISOKERN_INLINE void catch_up() {
    if (progress.status != Status::ok) return;
    Filter<Chain> filter = filter_after(progress.factored);
    while (progress.status == Status::ok && progress.factored < progress.readings) {
      const int next = progress.factored;
      filter.advance_to(slot_.time(next));
      take_next(filter, slot_.value(next), slot_.own_noise(next));
    }
    keep(filter);
  }

  /// A time that is not finite fails its sensor, and is held as the latest of all.
  ISOKERN_INLINE static double held_time(double time) {
    return core::is_finite(time) ? time : core::infinity<double>();
  }

  /// How many readings are no later than `time`.
  [[nodiscard]] ISOKERN_INLINE int count_until(double time) const {
    int high = progress.readings;
    if (high == 0 || !(time < slot_.time(high - 1))) return high;
    int low = 0;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (time < slot_.time(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  ISOKERN_INLINE void insert(double time, double value, double own_noise) {
    const int place = count_until(held_time(time));
    for (int i = progress.readings; i > place; --i) slot_.copy_reading(i - 1, i);
    slot_.set_reading(place, held_time(time), value, own_noise, progress.readings++);
    go_back_to(place);
  }

  ISOKERN_INLINE void remove(int place) {
    --progress.readings;
    for (int i = place; i < progress.readings; ++i) slot_.copy_reading(i + 1, i);
    go_back_to(place);
  }

  /// Removes the reading of a window that arrived first.
  ISOKERN_INLINE void drop_oldest() {
    int oldest = 0;
    for (int i = 0; i < progress.readings; ++i) {
      if (--slot_.arrival(i) < 0) oldest = i;
    }
    remove(oldest);
  }

  /// The block of the first reading after `count` of them, and that of the last reading.
  ISOKERN_INLINE static int block_after(int count) { return count / filter_block; }
  [[nodiscard]] ISOKERN_INLINE int last_block() const { return block_after(progress.readings - 1); }

  /// Takes `hindsight` from just before the first reading of the block after `block` to just before
  /// reading `place` of this one. Returns the filter as it was after the readings before that.
  ISOKERN_INLINE Filter<Chain> look_back(int block, int place, Hindsight<Chain>& hindsight) const {
    const int begin = block * filter_block;
    const int end = core::min(begin + filter_block, progress.readings);
    Filter<Chain> earlier = filter_after(begin);
    const auto take = [&](Filter<Chain>& filter, int i) {
      filter.advance_to(slot_.time(i));
      const Update<Chain> update = filter.update_for(slot_.value(i), slot_.own_noise(i));
      filter.belief.apply(filter.chain, update);
      return update;
    };
    for (int i = begin; i < place; ++i) take(earlier, i);
    Filter<Chain> later = earlier;
    Update<Chain> updates[filter_block];
    for (int i = place; i < end; ++i) updates[i - begin] = take(later, i);
    for (int i = end - 1; i >= place; --i) {
      if (i + 1 < progress.readings) {
        later.transition.set(later.chain, slot_.time(i + 1) - slot_.time(i));
        hindsight.retreat(later.chain, later.transition);
      }
      hindsight.take_in(later.chain, updates[i - begin]);
    }
    return earlier;
  }

  /// The function at `time`, which has `count` readings until it and some after it. `hindsight` is
  /// from just before the block after the first of those.
  ISOKERN_INLINE Moments smoothed(double time, int count, Hindsight<Chain>& hindsight) const {
    Filter<Chain> filter = look_back(block_after(count), count, hindsight);
    filter.advance_to(time);
    filter.transition.set(filter.chain, slot_.time(count) - time);
    hindsight.retreat(filter.chain, filter.transition);
    return filter.with_mean(hindsight.smoothed(filter.chain, filter.belief));
  }

  /// Whether a prediction at `time` must look back from later readings.
  [[nodiscard]] ISOKERN_INLINE bool needs_hindsight(double time) const {
    return progress.status == Status::ok && core::is_finite(time) && progress.readings > 0 &&
           time < slot_.time(progress.readings - 1);
  }

  /// The function at a time that does not.
  [[nodiscard]] ISOKERN_INLINE Moments forecast(double time) const {
    if (progress.status != Status::ok || !core::is_finite(time)) return {};
    return filter_after(progress.readings).forecast_at(time);
  }

  /// Calls `visit(block, hindsight)` for the blocks from the last down to `first`, with what the
  /// blocks after each say.
  template <class Visit>
  ISOKERN_INLINE void sweep_back(int first, const Visit& visit) const {
    Hindsight<Chain> hindsight;
    hindsight.zero(Chain(prior_));
    for (int block = last_block();; --block) {
      visit(block, hindsight);
      if (block == first) return;
      look_back(block, block * filter_block, hindsight);
    }
  }

  /// At any time, in steps proportional to the readings after it.
  [[nodiscard]] ISOKERN_INLINE Moments predict(double time) const {
    if (!needs_hindsight(time)) return forecast(time);
    const int count = count_until(time);
    Moments moments{};
    sweep_back(block_after(count), [&](int block, Hindsight<Chain>& hindsight) {
      if (block == block_after(count)) moments = smoothed(time, count, hindsight);
    });
    return moments;
  }

 private:
  /// The readings from `place` on have changed. A failure before that stands.
  ISOKERN_INLINE void go_back_to(int place) {
    if (place > progress.factored) return;
    progress.factored = place / filter_block * filter_block;
    progress.status = Status::ok;
  }

  const Prior& prior_;
  FilterSlot slot_;
};

}  // namespace isokern::gp::detail
