#pragma once

// A filtered sensor's readings, in the order of order.hpp. Every result is a function of
// that list alone. So a late reading, or one that leaves a window, only sends the filter back to
// the last state that was kept before it.

#include "../storage.hpp"
#include "order.hpp"
#include "smoother.hpp"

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
    filter.belief.load(filter.chain, kept + evidence_size);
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
    filter.belief.store(filter.chain, kept + evidence_size);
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

  /// How many readings are no later than `time`.
  [[nodiscard]] ISOKERN_INLINE int count_until(double time) const {
    return count_before([&](int i) { return time < slot_.time(i); });
  }

  /// The place after all readings that `reading` does not precede.
  [[nodiscard]] ISOKERN_INLINE int place_of(const TimedReading& reading) const {
    return count_before([&](int i) { return reading.precedes(at(i)); });
  }

  ISOKERN_INLINE void insert(const TimedReading& reading) {
    const int place = place_of(reading);
    for (int i = progress.readings; i > place; --i) slot_.copy_reading(i - 1, i);
    slot_.set_reading(place, reading.time, reading.value, reading.own_noise, progress.readings++);
    go_back_to(place);
  }

  /// Inserts the readings that `each(add)` passes to `add`, with one sort for all.
  template <class Each>
  ISOKERN_INLINE void insert_all(const Each& each) {
    int first = progress.readings;
    int end = progress.readings;
    each([&](const TimedReading& reading) {
      first = core::min(first, place_of(reading));
      slot_.set_reading(end, reading.time, reading.value, reading.own_noise, end);
      ++end;
    });
    progress.readings = end;
    sort_readings(
        end - first, [&](int i) { return at(first + i); },
        [&](int i, int j) { slot_.exchange_readings(first + i, first + j); });
    go_back_to(first);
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

  [[nodiscard]] ISOKERN_INLINE int last_block() const {
    return (progress.readings - 1) / filter_block;
  }

  /// A prediction after `count` readings takes the later ones singly at least to the end of this
  /// block.
  [[nodiscard]] ISOKERN_INLINE int last_near_block(int count) const {
    return core::min(count / filter_block + 1, last_block());
  }

  /// Takes `hindsight` from just before the block after `block` to just before `block`.
  ISOKERN_INLINE void look_back(int block, Hindsight<Chain>& hindsight) const {
    const int begin = block * filter_block;
    const int end = core::min(begin + filter_block, progress.readings);
    Filter<Chain> filter = filter_after(begin);
    Update<Chain> updates[filter_block];
    for (int i = begin; i < end; ++i) updates[i - begin] = take_again(filter, i);
    for (int i = end - 1; i >= begin; --i) {
      if (i + 1 < progress.readings) {
        filter.transition.set(filter.chain, slot_.time(i + 1) - slot_.time(i));
        hindsight.retreat(filter.chain, filter.transition);
      }
      hindsight.take_in(filter.chain, updates[i - begin]);
    }
  }

  /// The function at `time`, which has `count` readings until it and some after it. Those are taken
  /// singly until they have so little left to say that a Hindsight loses no digits.
  /// `hindsight_after(block)` gives that from just before the next block.
  template <class HindsightAfter>
  [[nodiscard]] ISOKERN_INLINE Moments smoothed(double time, int count,
                                                const HindsightAfter& hindsight_after) const {
    const int begin = count / filter_block * filter_block;
    Filter<Chain> filter = filter_after(begin);
    const Chain& chain = filter.chain;
    for (int i = begin; i < count; ++i) take_again(filter, i);
    FixedPoint<Chain> point(chain, filter.belief_at(time));
    double precision = 0;
    for (int i = count; i < progress.readings; ++i) {
      filter.transition.set(chain, slot_.time(i) - (i == count ? time : slot_.time(i - 1)));
      point.advance(chain, filter.transition);
      const int block = i / filter_block;
      if (i % filter_block == 0 && block > last_near_block(count) &&
          point.is_settled(chain, precision)) {
        point.apply(chain, hindsight_after(block - 1));
        break;
      }
      const Update<Chain> update = take_again(filter, i);
      point.apply(chain, update);
      precision = core::max(precision, update.precision);
    }
    return filter.with_mean(point.moments);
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
  /// blocks after each say. Returns the last of those.
  template <class Visit>
  ISOKERN_INLINE Hindsight<Chain> sweep_back(int first, const Visit& visit) const {
    Hindsight<Chain> hindsight;
    hindsight.zero(Chain(prior_));
    for (int block = last_block();; --block) {
      visit(block, hindsight);
      if (block == first) return hindsight;
      look_back(block, hindsight);
    }
  }

  /// At any time, in steps proportional to the readings after it.
  [[nodiscard]] ISOKERN_INLINE Moments predict(double time) const {
    if (!needs_hindsight(time)) return forecast(time);
    return smoothed(time, count_until(time), [&](int block) {
      return sweep_back(block, [](int, const Hindsight<Chain>&) {});
    });
  }

 private:
  /// For a reading that the filter has taken before, and that therefore cannot fail.
  ISOKERN_INLINE Update<Chain> take_again(Filter<Chain>& filter, int i) const {
    filter.advance_to(slot_.time(i));
    const Update<Chain> update = filter.update_for(slot_.value(i), slot_.own_noise(i));
    filter.belief.apply(filter.chain, update);
    return update;
  }

  [[nodiscard]] ISOKERN_INLINE TimedReading at(int i) const {
    return {slot_.time(i), slot_.value(i), slot_.own_noise(i)};
  }

  /// How many readings come before the first for which `is_later(i)` holds; usually all.
  template <class IsLater>
  [[nodiscard]] ISOKERN_INLINE int count_before(const IsLater& is_later) const {
    int high = progress.readings;
    if (high == 0 || !is_later(high - 1)) return high;
    int low = 0;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (is_later(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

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
