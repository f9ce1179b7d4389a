#include <algorithm>
#include <isokern/core/detail/team.hpp>
#include <isokern/pixel/module_ids.hpp>

#include "indexing.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

template <class T>
using Column = KernelView<T*, Kokkos::LayoutStride>;

template <class Id>
ISOKERN_INLINE bool is_invalid(Id id) {
  return sizeof(Id) == 4 && id == invalid_module;
}

template <class Id>
struct FindHighest {
  Column<const Id> ids;
  std::uint64_t* of_team;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    const Range own = part_of<32>({0, ids.extent_int(0)}, team.league_rank(), team.league_size());
    Id highest = 0;
    parallel_reduce(
        TeamThreadRange(team, own.begin, own.end),
        [&](int i, Id& most) { most = max<Id>(most, is_invalid(ids(i)) ? 0 : ids(i)); },
        Kokkos::Max<Id, Kokkos::AnonymousSpace>(highest));
    single(PerTeam(team), [&] { of_team[team.league_rank()] = highest; });
  }
};

template <class Id>
struct NumberModules {
  Column<const std::uint64_t> listed;
  Column<const Id> ids;
  Column<std::uint32_t> numbers;

  ISOKERN_INLINE void operator()(std::int64_t i) const {
    numbers(i) = is_invalid(ids(i)) ? invalid_module : number_of(ids(i));
  }

  [[nodiscard]] ISOKERN_INLINE std::uint32_t number_of(std::uint64_t id) const {
    const int count = listed.extent_int(0);
    if (count == 0) return min<std::uint64_t>(id, max_batch_size);
    const int place = partition_point({0, count}, [&](int k) { return listed(k) < id; });
    return place < count && listed(place) == id ? place : count;
  }
};

}  // namespace
}  // namespace detail

template <class Id, class Exec>
std::uint64_t highest_module(const Exec& exec, const StridedArray<const Id, Exec>& ids,
                             Workspace<Exec>& workspace) {
  using namespace detail;
  constexpr const char* label = "isokern::pixel::highest_module";
  constexpr int threads = 256;
  constexpr int ids_a_team = is_gpu<Exec> ? 2048 : 1 << 17;
  require(ids.size() <= max_batch_size, "a batch holds at most ", max_batch_size, " digis, not ",
          ids.size());
  const int teams = teams_to_fill(exec, threads, ids.size() / ids_a_team + 1);
  WorkspaceScope<Exec> scope(exec, workspace);
  const auto of_team = scope.template take_pinned<std::uint64_t>(teams);
  launch_teams(label, exec, {teams, threads}, FindHighest<Id>{ids, of_team.data()});
  fence(label, exec);
  return std::ranges::max(of_team);
}

template <class Id, class Exec>
void number_modules(const Exec& exec, const StridedArray<const std::uint64_t, Exec>& listed,
                    const StridedArray<const Id, Exec>& ids,
                    const StridedArray<std::uint32_t, Exec>& numbers) {
  using namespace detail;
  require_size("numbers", numbers.size(), ids.size());
  require(listed.size() <= max_batch_size, "there are ", listed.size(),
          " modules, expected at most ", max_batch_size);
  for_each("isokern::pixel::number_modules", exec, ids.size(),
           NumberModules<Id>{listed, ids, numbers});
}

#define ISOKERN_INSTANTIATE_FOR(Id, Exec)                                                       \
  template std::uint64_t highest_module<Id>(const Exec&, const StridedArray<const Id, Exec>&,   \
                                            Workspace<Exec>&);                                  \
  template void number_modules<Id>(const Exec&, const StridedArray<const std::uint64_t, Exec>&, \
                                   const StridedArray<const Id, Exec>&,                         \
                                   const StridedArray<std::uint32_t, Exec>&);
#define ISOKERN_INSTANTIATE(Exec) \
  ISOKERN_INSTANTIATE_FOR(std::uint32_t, Exec) ISOKERN_INSTANTIATE_FOR(std::uint64_t, Exec)
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
