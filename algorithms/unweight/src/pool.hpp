#pragma once

#include <cstdint>
#include <isokern/unweight/statistics.hpp>
#include <utility>
#include <vector>

#include "cpu/select_candidates.hpp"
#include "event_buffer.hpp"
#include "gpu/compact.hpp"
#include "gpu/select_candidates.hpp"
#include "plain.hpp"

namespace isokern::detail {

/// Consecutive events of a batch, few enough for one Selection.
struct Slice {
  static constexpr std::int64_t longest = std::int64_t{1} << 26;

  const Product& product;
  std::int64_t offset = 0;
  std::int64_t first_index = 0;
  std::int64_t size = 0;
};

/// What a stream keeps on the device: its candidates, in order of index, and its sums. It applies
/// the thresholds it is given and knows nothing of rules.
template <class Exec, int Lanes = default_lanes<Exec>>
class Pool {
 public:
  Pool(const Exec& exec, Workspace<Exec>& workspace)
      : exec_(exec),
        workspace_(workspace),
        sums_(exec, DeviceSums::copies),
        backlog_(exec, backlog_capacity),
        extremes_(exec, 2),
        outcome_(exec, 1) {
    fill_bytes(exec_, extremes_.data(), 0, 2 * sizeof(Extremes));
    reset(0);
  }

  void reset(std::uint64_t seed) {
    seed_ = seed;
    keys_ = PhiloxKeys(seed);
    size_ = 0;
    collected_ = {};
    backlog_size_ = 0;
    clear_device_sums();
  }

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] EventList events() const { return events_.list(); }
  void truncate(std::int64_t size) { size_ = size; }

  void assign(const std::int64_t* index, const double* weight, std::int64_t count, Direction way) {
    events_.reserve(exec_, count);
    copy_events(exec_, events(), index, weight, count, way);
    fence("isokern::unweight::assign", exec_);
    size_ = count;
  }

  /// Adds the slice to the sums, and appends its events whose keys exceed `threshold`; a GPU also
  /// writes them to `mirror` if they fit. Invalid weights count as 0.
  Outcome admit(const Slice& slice, const Threshold& threshold, const Destination& mirror) {
    const bool deferred = has_tuned_schedule<Exec> && workspace_.schedule() == Schedule::tuned &&
                          slice.size <= short_slice;
    if (deferred && backlog_size_ + slice.size > backlog_capacity) sum_backlog();
    if (deferred && works_in_blocks) return admit_block(slice, threshold);

    WorkspaceScope<Exec> scope(exec_, workspace_);
    const Selection selected = select_candidates(
        slice, threshold, 1, deferred ? backlog_.data() + backlog_size_ : nullptr, scope);
    if (deferred) backlog_size_ += slice.size;
    Compaction compact{selected.segments,
                       selected.candidates,
                       selected.counts,
                       seed_,
                       selected.extremes,
                       threshold,
                       0,
                       room(),
                       mirror,
                       outcome_.data()};
    const Outcome outcome = run(compact);
    if (outcome.kept > compact.to.capacity) {
      make_room(outcome.kept);
      compact.to = room();
      run(compact, false);
    }
    size_ += outcome.kept;
    return outcome;
  }

  /// Takes an admitted slice out of the sums, which is possible because they are exact.
  void retract(const Slice& slice) {
    add_to_sums(slice, -1);
    fence("isokern::unweight::retract", exec_);
  }

  /// Keeps the events that precede `cut`. Returns how many of the first `mark` remain.
  std::int64_t prune(const KeyRank& cut, std::int64_t mark) {
    spare_.reserve(exec_, size_);
    const std::int64_t head = filter(events(), mark, cut, spare_.list());
    size_ = head + filter(events().from(mark), size_ - mark, cut, spare_.list().from(head));
    std::swap(events_, spare_);
    return head;
  }

  /// Copies the events that precede `cut` to `spare()`, and returns how many they are.
  std::int64_t copy_preceding(const KeyRank& cut) {
    WorkspaceScope<Exec> scope(exec_, workspace_);
    const EventList copy = take_events(scope, size_);
    copy_events(exec_, copy, events(), size_, Direction::on_device);
    return filter(copy, size_, cut, spare());
  }

  /// Memory for as many events as are held, free until the pool next changes.
  EventList spare() {
    spare_.reserve(exec_, size_);
    return spare_.list();
  }

  /// All statistics but `trials` and `largest`.
  const unweight::Statistics& sums() {
    sum_backlog();
    collect();
    return collected_;
  }

 private:
  using Device = typename Exec::memory_space;
  static constexpr std::size_t sums_bytes = DeviceSums::copies * sizeof(DeviceSums);
  static constexpr bool works_in_blocks = Lanes == 1;
  /// Exact sums would double the wait for so short a slice. So its weights are set aside, and
  /// summed with many others.
  static constexpr std::int64_t short_slice = works_in_blocks ? block_events : 1 << 15;
  static constexpr std::int64_t backlog_capacity = (works_in_blocks ? 4 : 32) * short_slice;

  /// Both steps at once, on the calling thread: a launch would cost more than the work.
  Outcome admit_block(const Slice& slice, const Threshold& threshold) {
    const auto count = static_cast<int>(slice.size);
    if (room().capacity < count) make_room(count);
    double* weights = backlog_.data() + backlog_size_;
    backlog_size_ += count;
    Outcome outcome{};
    const double largest = weigh_and_check(slice.product, slice.offset, slice.first_index, count,
                                           weights, outcome.extremes);
    outcome.extremes.largest_bits = bit_cast<std::uint64_t>(largest);
    const double cut = threshold.at(largest);
    const EventList list = room().list;
    const int listed =
        ISOKERN_CALL_FOR_LEVEL(list_block(keys_, slice.first_index, weights, count, cut, list));
    for (int k = 0; k < listed; ++k) {
      const auto [index, weight] = list[k];
      if (event_key(seed_, index, weight) > cut) list.set(outcome.kept++, index, weight);
    }
    size_ += outcome.kept;
    return outcome;
  }

  void make_room(std::int64_t more) {
    spare_.reserve(exec_, size_ + size_ / 2 + more);
    copy_events(exec_, spare_.list(), events(), size_, Direction::on_device);
    std::swap(events_, spare_);
  }

  void sum_backlog() {
    Product weights;
    weights.append(backlog_.data(), unweight::Precision::float64);
    if (backlog_size_ != 0) add_to_sums({weights, 0, 0, backlog_size_}, 1);
    backlog_size_ = 0;
  }

  void add_to_sums(const Slice& slice, int multiple) {
    WorkspaceScope<Exec> scope(exec_, workspace_);
    select_candidates(slice, {infinity<double>(), 0}, multiple, nullptr, scope);
  }

  void collect() {
    if (uncollected_ == 0) return;
    std::vector<DeviceSums> copies(DeviceSums::copies);
    copy_bytes(exec_, copies.data(), sums_.data(), sums_bytes, Direction::to_host);
    fence("isokern::unweight::statistics", exec_);
    for (const DeviceSums& copy : copies) {
      const ExactSum magnitudes = sum_of_limbs(copy.magnitudes);
      const ExactSum negative_magnitudes = sum_of_limbs(copy.negative_magnitudes);
      collected_.sum_abs += magnitudes;
      collected_.sum += magnitudes;
      collected_.sum -= negative_magnitudes;
      collected_.sum -= negative_magnitudes;
      collected_.sum_squares += sum_of_limbs(copy.squares);
      collected_.nonzero += copy.nonzero;
      collected_.negative += copy.negative;
    }
    clear_device_sums();
  }

  void clear_device_sums() {
    fill_bytes(exec_, sums_.data(), 0, sums_bytes);
    uncollected_ = 0;
  }

  [[nodiscard]] Destination room() const {
    return {events().from(size_), events_.capacity() - size_};
  }

  Selection select_candidates(const Slice& slice, const Threshold& threshold, int multiple,
                              double* backlog, WorkspaceScope<Exec>& scope) {
    const Segments segments = Segments::of<Lanes>(exec_, slice.size);
    const std::int64_t terms = 2 * slice.size + std::int64_t{3} * plain_threads * segments.count;
    if (uncollected_ + terms > limb_headroom) collect();
    const Selection job{slice.product,
                        slice.offset,
                        slice.first_index,
                        segments,
                        keys_,
                        threshold,
                        multiple,
                        sums_.data(),
                        backlog,
                        extremes_.data() + turn_,
                        extremes_.data() + (1 - turn_),
                        take_events(scope, slice.size),
                        scope.template take<std::int64_t>(segments.count).data()};
    constexpr const char* label = "isokern::unweight::select_candidates";
    by_schedule(
        exec_, workspace_.schedule(),
        [&](const auto& exec) {
          if constexpr (works_in_blocks) {
            for_each_task(label, exec, segments.count, [&](std::int64_t segment) {
              select_in_blocks(job, static_cast<int>(segment));
            });
          } else {
            launch_warp_teams<Lanes, Segments::Bounds>(label, exec, segments.shape<Exec>(),
                                                       SelectCandidates{job});
          }
        },
        [&] { launch_teams(label, exec_, {segments.count, plain_threads}, SumAndList{job}); });
    uncollected_ += terms;
    turn_ = 1 - turn_;
    return job;
  }

  /// Overwrites `from`.
  std::int64_t filter(EventList from, std::int64_t size, const KeyRank& cut, EventList to) {
    if (size == 0) return 0;
    WorkspaceScope<Exec> scope(exec_, workspace_);
    const Segments segments = Segments::of<Lanes>(exec_, size);
    auto* counts = scope.template take<std::int64_t>(segments.count).data();
    return run({segments,
                from,
                counts,
                seed_,
                nullptr,
                Threshold{cut.key, 0},
                cut.index,
                {to, size},
                {},
                outcome_.data()})
        .kept;
  }

  /// A second run of the same job does not `thin` again.
  Outcome run(const Compaction& job, bool thin = true) {
    by_schedule(
        exec_, workspace_.schedule(), [&](const auto& exec) { compact_by_warps(exec, job, thin); },
        [&] {
          const TeamShape shape{job.segments.count, plain_threads};
          if (thin) launch_teams("isokern::unweight::count_kept", exec_, shape, CountKept{job});
          launch_teams("isokern::unweight::join", exec_, shape, JoinKept{job});
        });
    fence("isokern::unweight::compact", exec_);
    return *outcome_.data();
  }

  static void compact_by_warps(const Exec& exec, const Compaction& job, bool thin) {
    if (Lanes > 1 && job.segments.size <= short_slice &&
        job.segments.count <= (is_gpu<Exec> ? 32 * CompactInOneTeam::most_warps : Lanes)) {
      launch_warp_teams<Lanes, TeamBounds<32 * CompactInOneTeam::most_warps>>(
          "isokern::unweight::compact", exec,
          {1, CompactInOneTeam::most_warps, sizeof(CompactInOneTeam::Scratch)},
          CompactInOneTeam{job});
    } else {
      const WarpShape shape = job.segments.shape<Exec>();
      if (thin) launch_warp_teams<Lanes>("isokern::unweight::thin", exec, shape, ThinSegments{job});
      launch_warp_teams<Lanes>("isokern::unweight::join", exec, shape, JoinSegments{job});
    }
  }

  Exec exec_;
  Workspace<Exec>& workspace_;
  std::uint64_t seed_ = 0;
  PhiloxKeys keys_{0};
  EventBuffer<Device> events_;
  EventBuffer<Device> spare_;
  std::int64_t size_ = 0;
  Storage<DeviceSums, Device> sums_;
  std::int64_t uncollected_ = 0;  ///< No limb on the device has had more terms than this.
  unweight::Statistics collected_;
  Storage<double, Device> backlog_;
  std::int64_t backlog_size_ = 0;
  Storage<Extremes, Device> extremes_;  ///< Two, used in turn.
  int turn_ = 0;
  Storage<Outcome, PinnedSpace<Exec>> outcome_;
};

}  // namespace isokern::detail
