// The connected doublets that end on one hit form a linked list. Its order is a matter of chance,
// but each doublet only asks whether any other in it kills it.

#include "batch.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

/// Both arrays start as zeros. A list ends with the entry `end`, and any other names a doublet.
struct ListsByHit {
  static constexpr std::uint32_t end = 1;
  static constexpr std::uint32_t doublet_0 = 2;

  std::uint32_t* head;  ///< For each hit.
  std::uint32_t* next;  ///< For each doublet; 0 if it is in no list.
};

struct ListConnected {
  const Connection* connections;
  const Doublet* doublets;
  ListsByHit lists;

  ISOKERN_INLINE void operator()(std::int64_t connection) const {
    enter(connections[connection].inner);
    enter(connections[connection].outer);
  }

  ISOKERN_INLINE void enter(std::uint32_t doublet) const {
    if (atomic_compare_exchange(lists.next + doublet, 0, ListsByHit::end) != 0) return;
    const std::uint32_t rest =
        atomic_exchange(lists.head + doublets[doublet].outer, ListsByHit::doublet_0 + doublet);
    if (rest != 0) atomic_exchange(lists.next + doublet, rest);
  }
};

struct KillLonger {
  const float* x;
  const float* y;
  const float* z;
  const std::uint32_t* module;
  const Doublet* doublets;
  ListsByHit lists;
  double min_cos2;
  std::uint8_t* killed;

  using Step = std::array<double, 3>;

  ISOKERN_INLINE void operator()(std::int64_t doublet) const {
    killed[doublet] = lists.next[doublet] != 0 && has_shorter_twin(doublets[doublet]) ? 1 : 0;
  }

  [[nodiscard]] ISOKERN_INLINE Step step_of(Doublet doublet) const {
    const auto [from, to] = doublet;
    return {double{x[to]} - x[from], double{y[to]} - y[from], double{z[to]} - z[from]};
  }

  static ISOKERN_INLINE double dot(const Step& a, const Step& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }

  [[nodiscard]] ISOKERN_INLINE bool has_shorter_twin(Doublet own) const {
    const Step step = step_of(own);
    const double squared = dot(step, step);
    const std::uint32_t own_module = module[own.inner];
    for (std::uint32_t entry = lists.head[own.outer]; entry != ListsByHit::end;
         entry = lists.next[entry - ListsByHit::doublet_0]) {
      const Doublet other = doublets[entry - ListsByHit::doublet_0];
      if (module[other.inner] == own_module && own_module != invalid_module) continue;
      const Step others = step_of(other);
      const double others_squared = dot(others, others);
      const double product = dot(step, others);
      if (others_squared < squared && product * product >= min_cos2 * squared * others_squared)
        return true;
    }
    return false;
  }
};

}  // namespace

template <class Exec>
void queue_fishbone(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                    const Doublets<Exec>& doublets, const FishboneOptions& options,
                    Connections<Exec>& connections) {
  check_options(options);
  check_connections_of(hits, doublets, connections);
  const std::size_t count = doublets.list.size();
  connections.killed.resize(pipeline.exec(), count);
  auto* zeros = pipeline.template zeros<std::uint32_t>(hits.count() + count);
  const ListsByHit lists{zeros, zeros + hits.count()};
  pipeline.for_each("isokern::pixel::apply_fishbone::list",
                    pipeline.length(connection_list, connections.list.size()),
                    ListConnected{connections.list.data(), doublets.list.data(), lists});
  pipeline.for_each(
      "isokern::pixel::apply_fishbone::kill", pipeline.length(doublet_list, count),
      KillLonger{hits.x.data(), hits.y.data(), hits.z.data(), hits.module.data(),
                 doublets.list.data(), lists, options.min_cos2, connections.killed.data()});
}

}  // namespace detail

template <class Exec>
void apply_fishbone(const Exec& exec, const Hits<Exec>& hits, const Doublets<Exec>& doublets,
                    const FishboneOptions& options, Connections<Exec>& connections,
                    Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::apply_fishbone");
  detail::Pipeline pipeline(exec, workspace);
  detail::queue_fishbone(pipeline, hits, doublets, options, connections);
}

#define ISOKERN_INSTANTIATE(Exec)                                                                 \
  template void detail::queue_fishbone(Pipeline<Exec>&, const Hits<Exec>&, const Doublets<Exec>&, \
                                       const FishboneOptions&, Connections<Exec>&);               \
  template void apply_fishbone(const Exec&, const Hits<Exec>&, const Doublets<Exec>&,             \
                               const FishboneOptions&, Connections<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
