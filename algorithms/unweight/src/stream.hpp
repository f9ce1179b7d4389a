#pragma once

// The rules: when the threshold rises, and when the pool is pruned.

#include <algorithm>
#include <cstdint>
#include <isokern/core/confirm.hpp>
#include <isokern/unweight/snapshot.hpp>
#include <string>
#include <utility>
#include <vector>

#include "budget.hpp"
#include "factors.hpp"
#include "partial.hpp"
#include "pool.hpp"
#include "select.hpp"

namespace isokern::detail {

/// Events of a stream in the memory of its backend.
struct Held {
  EventList list;
  std::int64_t count = 0;
  double largest = 0;
  double threshold = 0;
  bool mirrored = false;  ///< The mirror that was offered holds the same events.
};

template <class Exec, int Lanes = default_lanes<Exec>>
class Stream {
 public:
  Stream(const Exec& exec, const unweight::Options& options, Schedule schedule = Schedule::tuned)
      : exec_(exec), workspace_(schedule), pool_(exec, workspace_) {
    reset(options);
  }

  void reset(const unweight::Options& options) {
    const DefaultFloatingPoint mode;
    unweight::validate(options);
    options_ = options;
    pool_.reset(options.seed);
    ranges_.clear();
    next_index_ = 0;
    host_statistics_ = {};
    level_ = {};
    interrupted_ = false;
    // The magnitude turns -0 into 0, whose bit pattern is the lowest.
    if (const auto* fixed = rule<unweight::FixedThreshold>())
      level_.threshold = abs(fixed->threshold);
  }

  template <class Rule>
  [[nodiscard]] const Rule* rule() const {
    return std::get_if<Rule>(&options_.rule);
  }
  [[nodiscard]] const Exec& exec() const { return exec_; }
  [[nodiscard]] std::int64_t next_index() const { return next_index_; }
  [[nodiscard]] std::int64_t candidates() const { return keeps_sample() ? pool_.size() : 0; }
  EventList spare() { return pool_.spare(); }

  void skip_to(std::int64_t index) {
    require(index >= next_index_, "cannot skip back to event ", index, " from ", next_index_);
    next_index_ = index;
  }

  /// The batch's survivors, with their own weights.
  Held push(const unweight::Batch& batch, const Destination& mirror) {
    const Region region(push_label_);
    require_intact();
    const std::int64_t size = checked_size(batch);
    require(size <= index_limit - next_index_, "a batch of ", size, " from event ", next_index_,
            " passes the last index, 2^62");
    if (rule<unweight::EarlyCut>() != nullptr) {
      require(size <= Slice::longest, "an early cut takes at most 2^26 events, not ", size);
      level_ = {};
    }
    if (!keeps_sample()) pool_.truncate(0);
    if (size == 0) return {{}, 0, 0, level_.threshold};

    WorkspaceScope<Exec> scope(exec_, workspace_);
    return admit_all(make_product(exec_, batch, scope), size, mirror, scope);
  }

  /// Calls `change()`, which pushes one batch. If that throws once the batch is in, the stream
  /// returns to its present state.
  template <class Change>
  void undo_on_failure(const Change& change) {
    const unweight::Statistics statistics_before = statistics();
    const std::vector<unweight::IndexRange> ranges_before = ranges_;
    const std::int64_t index_before = next_index_;
    const Level level_before = level_;
    const std::int64_t size_before = candidates();
    unsaved_ = size_before;
    try {
      change();
      unsaved_ = 0;
    } catch (...) {
      const bool pruned = std::exchange(unsaved_, 0) != size_before;
      if (interrupted_) throw;
      pool_.reset(options_.seed);
      if (pruned) {
        pool_.assign(saved_.list().index, saved_.list().weight, size_before, Direction::on_device);
      }
      pool_.truncate(size_before);
      host_statistics_ = statistics_before;
      ranges_ = ranges_before;
      next_index_ = index_before;
      level_ = level_before;
      throw;
    }
  }

  /// The sample, with the events' own weights. It may lie in `spare()`.
  Held sample() {
    const Held held = settle();
    if (!has_floor()) return held;
    const double threshold = least_threshold_for_fraction(
        candidate_weights(), statistics().sum_abs, rule<unweight::OverweightFraction>()->fraction,
        held.threshold);
    const std::int64_t count = pool_.copy_preceding({threshold, 0});
    return {spare(), count, held.largest, threshold};
  }

  unweight::Statistics statistics() {
    require_intact();
    unweight::Statistics all = host_statistics_;
    return all += pool_.sums();
  }

  unweight::Partial partial() {
    const Held held = settle();
    unweight::Partial partial{options_,
                              ranges_,
                              std::vector<std::int64_t>(held.count),
                              std::vector<double>(held.count),
                              held.threshold,
                              statistics()};
    copy_events(exec_, {partial.index.data(), partial.weight.data()}, held.list, held.count,
                Direction::to_host);
    fence("isokern::unweight::partial", exec_);
    return partial;
  }

  void merge(const unweight::Partial& other, const Confirm& confirm = {}) {
    const unweight::Partial united = unite(partial(), other);
    if (confirm) confirm();
    adopt(united, other.statistics);
  }

  unweight::Snapshot snapshot() {
    if (keeps_sample()) return {partial(), next_index_};
    return {{options_, ranges_, {}, {}, level_.threshold, statistics()}, next_index_};
  }

  void restore(const unweight::Snapshot& snapshot) {
    const unweight::Partial& events = snapshot.events;
    validate(events);
    require(snapshot.next_index >= (events.ranges.empty() ? 0 : events.ranges.back().end),
            "the snapshot's next index, ", snapshot.next_index, ", lies behind its events");
    reset(events.options);
    adopt(events, events.statistics);
    next_index_ = snapshot.next_index;
  }

 private:
  static constexpr std::int64_t index_limit = std::int64_t{1} << 62;

  struct Level {
    double threshold = 0;
    bool unsettled = false;         ///< Pruning might raise the threshold or drop a candidate.
    std::int64_t settled_size = 0;  ///< Of the pool, when that was last not so.
  };

  void require_intact() const {
    require(!interrupted_, "an earlier call on this stream failed part way; reset it");
  }

  /// The candidates that exceed the threshold, once that is up to date.
  Held settle() {
    const Region region("isokern::unweight::finish");
    require(keeps_sample(), "this stream keeps no sample: use the survivors of each batch");
    require_intact();
    interrupted_ = true;
    if (level_.unsettled) tighten(0);
    interrupted_ = false;
    return {pool_.events(), pool_.size(), host_statistics_.largest, level_.threshold};
  }

  /// Takes the candidates, ranges and threshold of `all`, whose events exceed its own by `added`.
  void adopt(const unweight::Partial& all, const unweight::Statistics& added) {
    interrupted_ = true;
    pool_.assign(all.index.data(), all.weight.data(), std::ssize(all.index), Direction::to_device);
    host_statistics_ += added;
    ranges_ = all.ranges;
    if (!ranges_.empty()) next_index_ = std::max(next_index_, ranges_.back().end);
    level_.threshold = all.threshold;
    tighten(0);
    interrupted_ = false;
  }

  [[nodiscard]] bool keeps_sample() const {
    return options_.keep_sample && rule<unweight::EarlyCut>() == nullptr;
  }

  /// Whether the threshold is worked out from the candidates, rather than while selecting.
  [[nodiscard]] bool threshold_lags() const {
    return rule<unweight::ExactCount>() != nullptr || rule<unweight::OverweightBudget>() != nullptr;
  }

  /// Whether `level_.threshold` is only a floor, above which the sample's is found at the end.
  [[nodiscard]] bool has_floor() const { return rule<unweight::OverweightFraction>() != nullptr; }

  [[nodiscard]] std::int64_t wanted() const {
    const auto* count = rule<unweight::ExactCount>();
    return count != nullptr ? std::min(count->events, index_limit) : 0;
  }

  [[nodiscard]] Threshold batch_threshold() const {
    if (const auto* early = rule<unweight::EarlyCut>()) return {0, early->fudge};
    return {level_.threshold, rule<unweight::LargestWeight>() != nullptr ? 1.0 : 0.0};
  }

  /// A lagging threshold is renewed whenever the stream has grown sixfold, so that each slice adds
  /// about five candidates for each one held. A floor is renewed at fixed counts of events.
  [[nodiscard]] std::int64_t slice_length(std::int64_t seen) const {
    if (has_floor()) return std::min(next_floor_count(seen) - seen, Slice::longest);
    if (!threshold_lags()) return Slice::longest;
    constexpr std::int64_t shortest = 1 << 16;
    const std::int64_t basis = std::min(std::max(seen, wanted()), Slice::longest);
    return std::clamp(5 * basis, shortest, Slice::longest);
  }

  /// Pruning waits until the pool has grown by a quarter, which keeps its total cost linear.
  [[nodiscard]] bool crowded() const {
    const std::int64_t basis = std::max(level_.settled_size, wanted());
    return pool_.size() > basis + std::max<std::int64_t>(basis / 4, 64);
  }

  Held admit_all(const Product& product, std::int64_t size, const Destination& mirror,
                 WorkspaceScope<Exec>& scope) {
    interrupted_ = true;
    const std::int64_t seen = host_statistics_.trials;
    const bool sliced = size > slice_length(seen);
    const Level level_before = level_;
    const std::int64_t size_before = pool_.size();
    // Pruning between slices drops candidates that an invalid weight further on must bring back.
    const EventList backup = sliced ? take_events(scope, size_before) : EventList{};
    if (sliced) copy_events(exec_, backup, pool_.events(), size_before, Direction::on_device);

    std::int64_t mark = size_before;
    double largest = 0;
    bool mirrored = !sliced;
    for (std::int64_t done = 0; done < size;) {
      const Slice slice{product, done, next_index_ + done,
                        std::min(size - done, slice_length(seen + done))};
      const Outcome outcome =
          pool_.admit(slice, batch_threshold(), sliced ? Destination{} : mirror);
      done += slice.size;
      if (!outcome.extremes.valid()) {
        retract(product, done);
        if (sliced) pool_.assign(backup.index, backup.weight, size_before, Direction::on_device);
        pool_.truncate(size_before);
        level_ = level_before;
        interrupted_ = false;
        throw unweight::InvalidWeight(outcome.extremes.first_invalid());
      }
      largest = std::max(largest, outcome.extremes.largest());
      const bool rose = record(outcome);
      if (has_floor() && seen + done == next_floor_count(seen + done - 1)) renew_floor();
      const bool outdates_survivors = rose && pool_.size() - outcome.kept > mark;
      if (level_.unsettled && (crowded() || outdates_survivors || has_floor())) {
        mark = tighten(mark);
        mirrored = mirrored && pool_.size() - mark == outcome.kept;
      }
    }
    advance(size, largest);
    interrupted_ = false;
    const std::int64_t count = pool_.size() - mark;
    return {pool_.events().from(mark), count, largest, level_.threshold,
            mirrored && count <= mirror.capacity};
  }

  /// Takes note of an admitted batch.
  void advance(std::int64_t size, double largest) {
    if (ranges_.empty() || ranges_.back().end != next_index_) ranges_.push_back({next_index_, 0});
    next_index_ += size;
    ranges_.back().end = next_index_;
    host_statistics_.trials += size;
    host_statistics_.largest = std::max(host_statistics_.largest, largest);
  }

  void retract(const Product& product, std::int64_t size) {
    for (std::int64_t done = 0; done < size; done += Slice::longest) {
      pool_.retract({product, done, next_index_ + done, std::min(size - done, Slice::longest)});
    }
  }

  /// Takes note of an admitted slice, and returns whether it raised the threshold.
  bool record(const Outcome& outcome) {
    const double threshold = batch_threshold().at(outcome.extremes.largest());
    const bool rose = threshold > level_.threshold;
    level_.threshold = threshold;
    level_.unsettled |= threshold_lags() ? outcome.kept > 0 : rose && pool_.size() > outcome.kept;
    if (!level_.unsettled) level_.settled_size = pool_.size();
    return rose;
  }

  /// A key is at least |w|, so these include every weight above the threshold.
  [[nodiscard]] std::vector<double> candidate_weights() const {
    return to_host(exec_, Array<const double, Exec>(pool_.events().weight, pool_.size()));
  }

  void renew_floor() {
    ExactSum total = host_statistics_.sum_abs;
    total += pool_.sums().sum_abs;
    const double floor =
        renewed_floor(candidate_weights(), total, rule<unweight::OverweightFraction>()->fraction,
                      level_.threshold);
    level_.unsettled = floor > level_.threshold;
    level_.threshold = floor;
  }

  /// Brings the threshold up to date and prunes. Returns how many of the first `mark` remain.
  std::int64_t tighten(std::int64_t mark) {
    if (unsaved_ > 0) {
      saved_.reserve(exec_, unsaved_);
      copy_events(exec_, saved_.list(), pool_.events(), std::exchange(unsaved_, 0),
                  Direction::on_device);
    }
    KeyRank cut{level_.threshold, 0};
    if (rule<unweight::ExactCount>() != nullptr) {
      cut = pool_.size() <= wanted() ? KeyRank{}
                                     : select_by_key(exec_, pool_.events(), pool_.size(),
                                                     options_.seed, wanted(), workspace_);
    } else if (const auto* budget = rule<unweight::OverweightBudget>()) {
      cut.key = least_threshold_within(candidate_weights(), budget->excess, level_.threshold);
    }
    if (cut.key > 0) mark = pool_.prune(cut, mark);
    level_ = {std::max(level_.threshold, cut.key), false, pool_.size()};
    return mark;
  }

  std::string push_label_ = "isokern::unweight::push";  ///< Kept, to spare each push an allocation.
  Exec exec_;
  Workspace<Exec> workspace_;
  Pool<Exec, Lanes> pool_;
  unweight::Options options_;
  Level level_;
  bool interrupted_ = false;  ///< Set during a change, and so left set if memory runs out in one.
  /// The candidates that `undo_on_failure` may need are saved only when pruning is about to start.
  std::int64_t unsaved_ = 0;
  EventBuffer<typename Exec::memory_space> saved_;
  std::int64_t next_index_ = 0;
  std::vector<unweight::IndexRange> ranges_;
  /// What the pool's sums lack: trials, the largest weight, and merged streams.
  unweight::Statistics host_statistics_;
};

}  // namespace isokern::detail
