#pragma once

// Makes a list to which each item of another adds any number of entries, in the items' order. It
// takes two passes, one to count and one to write, and so needs no cap and no atomics. The items
// are cut into parts; a thread takes a part, and its vector lanes the items.
//
// `source.part(index, parts)` gives an object with these members:
//   items                 a Range
//   count(item)           its entries; this may leave a memo for the next two
//   recount(item)         the same number
//   write(item, place)    writes them from `place` on, and returns their number
//   placed(begin, end)    learns where the part's entries lie

#include <isokern/core/detail/team_loops.hpp>

#include "pipeline.hpp"

namespace isokern::pixel::detail {

template <class Exec>
inline constexpr int parts_a_team = is_gpu<Exec> ? 4 : 1;

/// Parts are whole warps of items on a GPU.
ISOKERN_INLINE Range items_of_part(Range all, int part, int parts) {
  return part_of<in_gpu_code ? 32 : 1>(all, part, parts);
}

/// The entries of each part. While betting, a part adds up those before it for itself, which costs
/// less than another launch. So that it has few to read, they are also summed in groups.
struct PartCounts {
  static constexpr int group = 64;

  std::int64_t* of_part;   ///< Unless betting, these become offsets between the passes.
  std::int64_t* of_group;  ///< From zeros; null unless betting.

  ISOKERN_INLINE void set(int part, std::int64_t count) const {
    of_part[part] = count;
    if (of_group != nullptr && count != 0) atomic_add(of_group + part / group, count);
  }

  /// Where the part's entries begin and end, in each vector lane.
  template <class Team>
  [[nodiscard]] ISOKERN_INLINE std::array<std::int64_t, 2> places(const Team& team,
                                                                  int part) const {
    using namespace team_loops;
    if (of_group == nullptr) return {of_part[part], of_part[part + 1]};
    const int groups = part / group;
    const std::int64_t own = of_part[part];
    std::int64_t begin = 0;
    parallel_reduce(
        ThreadVectorRange(team, groups + part % group),
        [&](int k, std::int64_t& sum) {
          sum += *(k < groups ? of_group + k : of_part + groups * group + (k - groups));
        },
        begin);
    return {begin, begin + own};
  }
};

template <class Source>
struct CountEntries {
  Source source;
  int parts_a_team;
  PartCounts counts;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    parallel_for(TeamThreadRange(team, parts_a_team), [&](int k) {
      const int index = team.league_rank() * parts_a_team + k;
      const auto part = source.part(index, team.league_size() * parts_a_team);
      std::int64_t total = 0;
      parallel_reduce(
          ThreadVectorRange(team, part.items.size()),
          [&](int item, std::int64_t& sum) { sum += part.count(part.items.begin + item); }, total);
      single(PerThread(team), [&] { counts.set(index, total); });
    });
  }
};

template <class Source>
struct WriteEntries {
  Source source;
  int parts_a_team;
  PartCounts counts;
  std::int64_t room;
  LengthReport report;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    const int first = team.league_rank() * parts_a_team;
    const int parts = team.league_size() * parts_a_team;

    parallel_for(TeamThreadRange(team, first, first + parts_a_team), [&](int index) {
      const auto part = source.part(index, parts);
      const std::array<std::int64_t, 2> places = counts.places(team, index);
      const std::int64_t begin = places[0];
      const std::int64_t end = places[1];
      single(PerThread(team), [&] {
        part.placed(begin, end);
        if (index == parts - 1) report.tell(end);
      });
      if (end > room) return;
      parallel_scan(ThreadVectorRange(team, part.items.size()),
                    [&](int k, std::int64_t& entries, bool final) {
                      const int item = part.items.begin + k;
                      entries += final ? part.write(item, begin + entries) : part.recount(item);
                    });
    });
  }
};

template <class Exec>
class Expansion {
 public:
  /// As many parts as keep every thread busy, and are few enough to add up while betting.
  static std::int64_t wanted_parts(const Pipeline<Exec>& pipeline) {
    if (!is_gpu<Exec>) return 8 * concurrency(pipeline.exec());
    return pipeline.bets() ? 4096 : 65536;
  }

  /// `parts` is a multiple of `parts_a_team`, and `items` the length of the list that is expanded.
  Expansion(Pipeline<Exec>& pipeline, List list, Length items, std::int64_t parts)
      : pipeline_(pipeline),
        list_(list),
        items_(items),
        shape_{static_cast<int>(parts / parts_a_team<Exec>), parts_a_team<Exec>, 0, 32},
        offsets_(pipeline.scope().template take<std::int64_t>(parts + 1)),
        counts_{offsets_.data(), pipeline.bets() ? pipeline.template zeros<std::int64_t>(
                                                       ceil_div(parts, PartCounts::group))
                                                 : nullptr} {}

  /// For a source that cuts all its items evenly.
  Expansion(Pipeline<Exec>& pipeline, List list, Length items)
      : Expansion(
            pipeline, list, items,
            parts_a_team<Exec> * ceil_div(std::min(items.room / 32 + 1, wanted_parts(pipeline)),
                                          parts_a_team<Exec>)) {}

  /// Returns the room that the list needs.
  template <class Source>
  std::int64_t count(const char* label, const Source& source) {
    launch(label, CountEntries<Source>{source, parts_a_team<Exec>, counts_});
    if (pipeline_.bets()) return room_ = pipeline_.room(list_);
    exclusive_sum<std::int64_t>(pipeline_.exec(), offsets_);
    return room_ = read(pipeline_.exec(), offsets_, offsets_.size() - 1);
  }

  template <class Source>
  void write(const char* label, const Source& source) const {
    launch(label, WriteEntries<Source>{source, parts_a_team<Exec>, counts_, room_,
                                       pipeline_.report(list_)});
  }

 private:
  template <class Kernel>
  void launch(const char* label, const Kernel& kernel) const {
    launch_teams(label, pipeline_.exec(), shape_, UnlessLost<Kernel>{items_, kernel});
  }

  Pipeline<Exec>& pipeline_;
  List list_;
  Length items_;
  TeamShape shape_;
  Array<std::int64_t, Exec> offsets_;
  PartCounts counts_;
  std::int64_t room_ = 0;
};

}  // namespace isokern::pixel::detail
