#include "batch.hpp"
#include "cpu/duplicate_grid.hpp"
#include "stages.hpp"
#include "status_map.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

/// A few digis cannot fill a GPU, so there each thread gets few, which cuts the latency. Many go
/// faster in small teams, unless their modules are so full that a tile would hold no whole one.
/// A tile and its overhang give each thread one Four, or two.
template <class Exec>
MapShape map_shape(const DuplicateJob& job) {
  constexpr int few_digis = 200'000;
  const std::int64_t slots = std::int64_t{job.events.count} * job.modules;
  MapShape shape{288, 2048, 256, 4096, 512};
  if (job.events.items > shape.tile * slots) shape = {544, 4096, 256, 8192, 600};
  if (is_gpu<Exec> && job.events.items < few_digis) shape = {512, 1024, 1024, 4096, 512};
  while (shape.scratch_bytes() > scratch_limit<Exec>() && shape.map_words > 4) {
    shape.map_words /= 2;
    shape.suspects = shape.map_words / 16 * 4 + 4;
    shape.tile = max(shape.tile / 8, 16) * 4;
  }
  return shape;
}

/// Begins a call. Once their sizes are settled, the arrays need no clearing.
template <class Exec>
RepeatCounts next_counts(const Exec& exec, Duplicates<Exec>& duplicates, std::size_t slots) {
  auto& [stamps, calls] = duplicates.claims;
  if (stamps.size() != slots || duplicates.repeats.size() != slots ||
      calls == RepeatCounts::last_call) {
    resize_each(exec, slots, duplicates.repeats, stamps);
    fill_zero(exec, duplicates.repeats);
    fill_zero(exec, stamps);
    calls = 0;
  }
  return {reinterpret_cast<std::uint64_t*>(duplicates.repeats.data()), stamps.data(), ++calls};
}

std::vector<std::int64_t> tile_offsets(const std::vector<std::int64_t>& event_offsets, int tile) {
  std::vector<std::int64_t> tiles(event_offsets.size());
  for (std::size_t event = 1; event < tiles.size(); ++event) {
    const std::int64_t begin = event_offsets[event - 1];
    const std::int64_t end = event_offsets[event];
    tiles[event] = tiles[event - 1] + (begin == end ? 0 : ceil_div(end - begin / 4 * 4, tile));
  }
  return tiles;
}

template <class... T>
bool are_aligned_for_fours(const T*... columns) {
  return ((reinterpret_cast<std::uintptr_t>(columns) % alignof(Four<T>) == 0) && ...);
}

template <class Exec>
void map_by_teams(const DuplicateJob& job, const std::vector<std::int64_t>& event_offsets,
                  WorkspaceScope<Exec>& scope) {
  const MapShape shape = map_shape<Exec>(job);
  const auto spill =
      scope.template take<std::uint32_t>(MapShape::words_per_suspect * job.events.items);
  // A slot to a thread, if there are few: each waits long for its atomics.
  const int slots = job.events.count * static_cast<int>(job.modules);
  const int sweepers = ceil_div(slots, shape.threads * std::clamp(slots / 16384, 1, 8));
  const MapTiles kernel{{job, are_aligned_for_fours(job.module, job.row, job.col), spill.data()},
                        shape,
                        take_events(tile_offsets(event_offsets, shape.tile), scope),
                        sweepers};
  const TeamShape teams{sweepers + kernel.tiles.items, shape.threads, shape.scratch_bytes()};
  launch_teams<TeamBounds<MapTiles::most_threads, 1>>("isokern::pixel::find_duplicates::map",
                                                      scope.exec(), teams, kernel);
}

template <class Exec>
void lay_out_by_threads(const DuplicateJob& job, WorkspaceScope<Exec>& scope) {
  constexpr int least_stretch = 8192;
  const int stretches = std::clamp(job.events.items / least_stretch, 1, concurrency(scope.exec()));
  const auto grids = scope.template take<Holder>(stretches * GridStretches::cells);
  for_each("isokern::pixel::find_duplicates::grid", scope.exec(), stretches,
           GridStretches{job, stretches, grids.data()});
}

/// False if the bet of duplicate_job.hpp is lost.
template <class Exec>
bool find_duplicates_quickly(const Exec& exec, const Digis<Exec>& digis,
                             const Detector<Exec>& detector, DuplicatePolicy policy,
                             Duplicates<Exec>& duplicates, Workspace<Exec>& workspace) {
  const bool by_threads =
      !is_gpu<Exec> && has_tuned_schedule<Exec> && workspace.schedule() == Schedule::tuned;
  // The grid goes by the modules' sizes.
  if (by_threads && Access::outlines(detector) == nullptr) return false;
  if (detector.size() == 0) return false;

  WorkspaceScope<Exec> scope(exec, workspace);
  const Events events = take_events(digis.event_offsets, scope);
  const PackedDigis<Exec> columns(digis, scope);
  std::uint32_t& lost = scope.template take_pinned<std::uint32_t>(1).front();
  lost = 0;
  duplicates.keep.resize(exec, events.items);
  const DuplicateJob job{events,
                         columns.module.data(),
                         columns.row.data(),
                         columns.col.data(),
                         columns.charge.data(),
                         Access::outlines(detector),
                         Access::least_outline(detector),
                         static_cast<std::uint32_t>(detector.size()),
                         policy,
                         duplicates.keep.data(),
                         next_counts(exec, duplicates, events.count * detector.size()),
                         &lost};
  if (!by_threads) {
    map_by_teams(job, digis.event_offsets, scope);
  } else if constexpr (!is_gpu<Exec>) {
    fill_zero(exec, duplicates.repeats);
    lay_out_by_threads(job, scope);
  }
  fence("isokern::pixel::find_duplicates::report", exec);
  return lost == 0;
}

}  // namespace
}  // namespace detail

template <class Exec>
Status find_duplicates(const Exec& exec, const Digis<Exec>& digis, const Detector<Exec>& detector,
                       DuplicatePolicy policy, Duplicates<Exec>& duplicates,
                       Workspace<Exec>& workspace) {
  using namespace detail;
  const Region region("isokern::pixel::find_duplicates");
  check_digis(digis);
  check_table("modules", std::ssize(digis.event_offsets) - 1, detector.size());
  if (find_duplicates_quickly(exec, digis, detector, policy, duplicates, workspace)) return {};
  return find_duplicates_by_table(exec, digis, detector, policy, duplicates, workspace);
}

#define ISOKERN_INSTANTIATE(Exec)                                                         \
  template Status find_duplicates(const Exec&, const Digis<Exec>&, const Detector<Exec>&, \
                                  DuplicatePolicy, Duplicates<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
