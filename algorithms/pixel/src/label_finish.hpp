#pragma once

// The steps around labelling: sorting scattered digis before it, and numbering the clusters after.

#include <isokern/core/detail/team_loops.hpp>

#include "label_job.hpp"
#include "stages.hpp"

namespace isokern::pixel::detail {

/// Keys that bring each module's digis together and keep events apart. Invalid digis go last.
struct KeyByModule {
  LabelJob job;
  std::uint32_t* keys;
  std::uint32_t* origin;

  ISOKERN_INLINE void operator()(std::int64_t digi) const {
    keys[digi] = job.events.event_of(digi) * (job.modules + 1) + min(job.module[digi], job.modules);
    origin[digi] = digi;
  }
};

struct GatherDigis {
  LabelJob job;
  const std::uint32_t* origin;
  std::uint32_t* module;
  std::uint16_t* row;
  std::uint16_t* col;
  std::uint32_t* charge;

  ISOKERN_INLINE void operator()(std::int64_t digi) const {
    const std::uint32_t from = origin[digi];
    this->module[digi] = job.module[from];
    row[digi] = job.row[from];
    col[digi] = job.col[from];
    charge[digi] = job.charge[from];
  }
};

/// The caller's arrays.
struct ClusterArrays {
  std::int32_t* of_digi;
  std::uint32_t* module_offsets;
  std::uint32_t* module;
  std::uint32_t* first_digi;
  std::uint32_t* size;
  std::int64_t* charge;
  Box* box;
  std::uint32_t capacity;
};

/// Moves staged clusters to their final numbers, once `cluster_counts` holds offsets. It runs
/// before the host knows the total, so it skips what does not fit, and is then run again. Item i
/// handles digi i, staged cluster i and slot i.
struct Publish {
  LabelJob job;
  int slots;
  Repeats* repeats;
  ClusterArrays out;
  std::uint32_t* scattered;  ///< On the device, to spare the bus all writes but one.
  LabelReport* report;
  LengthReport length;

  [[nodiscard]] ISOKERN_INLINE int items() const {
    return max(slots + 1, job.mask_only ? 0 : job.events.items);
  }

  ISOKERN_INLINE void operator()(std::int64_t item) const {
    if (item <= slots) publish_slot(item);
    if (job.mask_only || item >= job.events.items) return;
    const std::uint32_t place = job.staged_of_digi[item];
    out.of_digi[job.origin_of(item)] = place == none ? no_cluster : number_of(place);
    if (job.slot_of_staged[item] != none) publish_cluster(item);
  }

  [[nodiscard]] ISOKERN_INLINE std::int32_t number_of(std::uint32_t place) const {
    const std::uint32_t slot = job.slot_of_staged[place];
    return job.cluster_counts[slot] + place - job.slots[slot].first_staged;
  }

  ISOKERN_INLINE void publish_cluster(std::uint32_t place) const {
    const std::uint32_t number = number_of(place);
    if (number >= out.capacity) return;
    const StagedCluster cluster = job.staged[place];
    out.module[number] = job.slot_of_staged[place] % job.modules;
    out.first_digi[number] = cluster.first_digi;
    out.size[number] = cluster.size;
    out.charge[number] = cluster.charge;
    out.box[number] = cluster.box;
  }

  ISOKERN_INLINE void publish_slot(int slot) const {
    if (!job.mask_only) out.module_offsets[slot] = job.cluster_counts[slot];
    if (slot == slots) {
      report->clusters = job.cluster_counts[slot];
      length.tell_kernels(job.cluster_counts[slot]);
      report->first_fault = *job.first_fault;
      return;
    }
    const SlotRecord record = job.slots[slot];
    repeats[slot] = record.repeats;
    if (record.runs > 1 && atomic_load(scattered) == 0 && atomic_exchange(scattered, 1) == 0) {
      report->scattered = 1;
      length.tell_kernels(max_batch_size + 1);
    }
  }
};

/// Publish, while `cluster_counts` still holds counts. Each team sums them for itself, which for a
/// short table costs less than another launch.
struct SumAndPublish {
  static constexpr int most_slots = 8191;
  static constexpr int threads = 512;

  Publish publish;
  int teams;

  static std::size_t scratch_bytes(int slots) { return scratch_size<std::uint32_t>(slots + 1); }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    const std::uint32_t* counts = publish.job.cluster_counts;
    const auto offsets = team_scratch(team).template take<std::uint32_t>(publish.slots + 1);
    // A stretch to each thread, so that the team scans only once.
    parallel_scan(TeamThreadRange(team, team.team_size()),
                  [&](int part, std::uint32_t& sum, bool final) {
                    const Range slots = part_of<1>({0, publish.slots + 1}, part, team.team_size());
                    for (int slot = slots.begin; slot < slots.end; ++slot) {
                      if (final) offsets(slot) = sum;
                      sum += counts[slot];
                    }
                  });
    team.team_barrier();
    Publish summed = publish;
    summed.job.cluster_counts = offsets.data();
    const Range own = part_of<32>({0, publish.items()}, team.league_rank(), teams);
    parallel_for(TeamThreadRange(team, own.begin, own.end), [&](int item) { summed(item); });
  }
};

}  // namespace isokern::pixel::detail
