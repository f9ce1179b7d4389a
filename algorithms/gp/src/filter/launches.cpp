#include "launches.hpp"

#include <isokern/core/detail/launch.hpp>

#include "kernels.hpp"

namespace isokern::gp::detail {
namespace {

template <template <class> class Job, class Exec, class... Members>
void launch(const FilterLaunches<Exec>& on, const char* label, std::int64_t count,
            const Members&... members) {
  for (const FilterKind kind : on.kinds) {
    with_chain(kind, [&]<class Chain>(std::type_identity<Chain>) {
      core::for_each(label, on.exec, count, Job<Chain>{on.store, members...});
    });
  }
}

}  // namespace

template <class Exec>
void FilterLaunches<Exec>::append(const Arrivals& arrivals, std::int64_t runs, int window) const {
  launch<AppendFiltered>(*this, "isokern::gp::append::filter", runs, arrivals, window);
}

template <class Exec>
void FilterLaunches<Exec>::undo(const Arrivals& arrivals, std::int64_t runs,
                                const Progress* before) const {
  launch<UndoFiltered>(*this, "isokern::gp::append::undo_filter", runs, arrivals, before);
}

template <class Exec>
void FilterLaunches<Exec>::slide(const std::int32_t* sensors, std::int64_t count,
                                 int window) const {
  launch<SlideFiltered>(*this, "isokern::gp::append::slide_filter", count, sensors, window);
}

template <class Exec>
void FilterLaunches<Exec>::predict(const Queries& queries, std::int64_t items,
                                   std::int64_t asked) const {
  launch<ForecastFiltered>(*this, "isokern::gp::predict::forecast", items, queries);
  launch<SweepFiltered>(*this, "isokern::gp::predict::sweep", asked, queries);
  launch<SmoothFiltered>(*this, "isokern::gp::predict::smooth", items, queries);
}

#define ISOKERN_INSTANTIATE(Exec) template struct FilterLaunches<Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::gp::detail
