// Patches of points that are in a backend's memory.

#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/packing.hpp>
#include <isokern/sky/catalogue.hpp>

#include "patch_cuts.hpp"
#include "point_checks.hpp"

namespace isokern::sky {
namespace detail {
namespace {

/// Writes each row's place or its patch, whichever has an array.
struct PlaceRow {
  static constexpr std::uint64_t no_row = ~std::uint64_t{0};
  Placer placer;
  Vector<double>* places;
  std::int32_t* labels;
  const Cut* cuts;
  std::int32_t patches;
  std::uint64_t* first_bad_row;

  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    if (!placer.has_place(row)) {
      core::atomic_min(first_bad_row, static_cast<std::uint64_t>(row));
      return;
    }
    const Vector<double> place = placer.place(row);
    if (places != nullptr) places[row] = place;
    if (labels != nullptr) labels[row] = patch_of(place, cuts, patches);
  }
};

/// Throws InvalidArgument unless the positions have one of the forms of `Points`.
template <class Exec>
std::size_t rows_of(const Points<Exec>& points) {
  return coordinates_of(points) == Coordinates::cartesian ? points.x.size() : points.ra.size();
}

template <class Exec>
void place_rows(const Exec& exec, const Division& division, const Points<Exec>& points,
                Vector<double>* places, std::int32_t* labels) {
  Workspace<Exec> workspace;
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto pack = [&](const auto& column) {
    return column.size() != 0 ? core::packed(column, scope).data() : nullptr;
  };
  const PlaceColumns columns{
      pack(points.ra), pack(points.dec), pack(points.distance), pack(points.redshift),
      pack(points.x),  pack(points.y),   pack(points.z),        points.omega_m.value_or(0)};
  const auto first_bad_row = scope.take_copy(std::array{PlaceRow::no_row});
  core::for_each(
      "isokern::sky::patches::place", exec, static_cast<std::int64_t>(rows_of(points)),
      PlaceRow{placer_for(division, columns), places, labels, scope.take_copy(division.cuts).data(),
               static_cast<std::int32_t>(division.cuts.size()), first_bad_row.data()});
  const std::uint64_t row = core::read(exec, first_bad_row, 0);
  if (row != PlaceRow::no_row) refuse_row(points, row, scope);
}

template <class Exec>
std::vector<Vector<double>> places_on_host(const Exec& exec, const Division& division,
                                           const Points<Exec>& points) {
  const auto places = allocate<Vector<double>>(exec, "isokern::sky::patches", rows_of(points));
  place_rows(exec, division, points, places.data(), nullptr);
  return to_host(exec, places);
}

/// The backend whose threads make the cuts for `exec`.
template <class Exec>
auto host_of([[maybe_unused]] const Exec& exec) {
  if constexpr (core::is_gpu<Exec>) {
    return Kokkos::DefaultHostExecutionSpace();
  } else {
    return exec;
  }
}

}  // namespace
}  // namespace detail

template <class Exec>
Patches make_patches(const Exec& exec, const Points<Exec>& points, std::int64_t count,
                     const std::optional<std::array<double, 3>>& box) {
  using namespace detail;
  const core::Region region("isokern::sky::make_patches");
  Division division = start_division(points.x.size() != 0, box, count);
  cut(division, places_on_host(exec, division, points), to_host(exec, points.weight),
      [&](std::int64_t tasks, const std::function<void(std::int64_t)>& task) {
        core::for_each_task("isokern::sky::patches::cut", host_of(exec), tasks, task);
      });
  return Patches(std::move(division));
}

template <class Exec>
Array<std::int32_t, Exec> label_patches(const Exec& exec, const Patches& patches,
                                        const Points<Exec>& points) {
  using namespace detail;
  const core::Region region("isokern::sky::label_patches");
  auto labels = allocate<std::int32_t>(exec, "isokern::sky::patches", rows_of(points));
  place_rows(exec, patches.division(), points, nullptr, labels.data());
  return labels;
}

#define ISOKERN_INSTANTIATE(Exec)                                               \
  template Patches make_patches(const Exec&, const Points<Exec>&, std::int64_t, \
                                const std::optional<std::array<double, 3>>&);   \
  template Array<std::int32_t, Exec> label_patches(const Exec&, const Patches&, \
                                                   const Points<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::sky
