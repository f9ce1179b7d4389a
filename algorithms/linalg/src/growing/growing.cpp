// The calls of GrowingMatrices: they check the extents, make room and launch.

#include <isokern/linalg/growing.hpp>

#include "each_item.hpp"
#include "kernels.hpp"
#include "planner.hpp"

namespace isokern::linalg {
namespace detail {
namespace {

template <class T>
void require_extent(const char* name, const Strided<T>& view, int axis, std::int64_t expected) {
  require(view.extents[axis] == expected, name, " has ", view.extents[axis], " entries along axis ",
          axis, ", expected ", expected);
}

/// A vector or rows for each item, as long as its matrix is afterwards.
template <class Real>
ItemNumbers<Real> vectors_of(const char* name, const Strided<const Real>& view, int rank,
                             const Listing& listing) {
  const auto& strides = view.strides;
  if (rank == 1) {
    require(view.extents[0] == listing.packed_length, name, " has ", view.extents[0],
            " entries, but the sizes of its matrices call for ", listing.packed_length);
    return {view.data, strides[0], 0, 0, strides[0]};
  }
  require_extent(name, view, 0, std::ssize(listing.items));
  const std::int64_t length = view.extents[rank - 1];
  for (const ListedMatrix& item : listing.items) {
    if (item.size + listing.added_rows == length) continue;
    require(false, name, " has ", length, " entries along axis ", rank - 1, ", but matrix ",
            item.matrix, " of size ", item.size, " calls for ", item.size + listing.added_rows);
  }
  return {view.data, 0, strides[0], rank == 3 ? strides[1] : 0, strides[rank - 1]};
}

/// `each` numbers for each item, unless they were left out.
template <class Real>
ItemNumbers<Real> numbers_of(const char* name, const Strided<const Real>& view, std::int64_t items,
                             std::int64_t each) {
  if (view.size() == 0) return {};
  require_extent(name, view, 0, items);
  require_extent(name, view, 1, each);
  return {view.data, 0, view.strides[0], view.strides[1], 0};
}

template <class T>
ItemResults<T> results_of(const char* name, const Strided<T>& view, std::int64_t items) {
  require_extent(name, view, 0, items);
  require(!view.repeats_entries(), name, " is an output with a stride of 0");
  return {view.data, view.strides[0]};
}

template <class T>
ItemResults<T> optional_results_of(const char* name, const Strided<T>& view, std::int64_t items) {
  return view.size() == 0 ? ItemResults<T>{} : results_of(name, view, items);
}

template <class Real, class Exec>
Array<Real, Exec> new_arena(const Exec& exec, std::int64_t length) {
  return allocate<Real>(exec, "isokern::linalg::growing::arena", length);
}

/// Carries out `relocation`, and returns the arena that holds the matrices afterwards.
template <class Real, class Exec>
Array<Real, Exec> relocated(const Exec& exec, const Array<Real, Exec>& arena,
                            const Relocation& relocation, Workspace<Exec>& workspace) {
  if (relocation.moves.empty()) return arena;
  auto target = relocation.new_arena ? new_arena<Real>(exec, *relocation.new_arena) : arena;
  int largest = 0;
  for (const Move& move : relocation.moves) largest = std::max(largest, move.size);
  WorkspaceScope<Exec> scope(exec, workspace);
  const MoveFactors<Real> job{arena.data(), target.data(),
                              scope.take_copy(relocation.moves).data()};
  for_each_item<Real>("isokern::linalg::growing::move", std::ssize(relocation.moves), largest, job,
                      scope);
  if (relocation.new_arena) fence("isokern::linalg::growing::replace_arena", exec);
  return target;
}

}  // namespace
}  // namespace detail

template <class Real, class Exec>
GrowingMatrices<Real, Exec>::GrowingMatrices(const Exec& exec, std::int64_t count, int reserve)
    : planner_(std::make_unique<detail::GrowthPlanner>(count, reserve)) {
  const detail::Region region("isokern::linalg::growing");
  arena_ = detail::new_arena<Real>(exec, planner_->arena_length());
}

template <class Real, class Exec>
GrowingMatrices<Real, Exec>::GrowingMatrices(GrowingMatrices&&) noexcept = default;
template <class Real, class Exec>
GrowingMatrices<Real, Exec>& GrowingMatrices<Real, Exec>::operator=(GrowingMatrices&&) noexcept =
    default;
template <class Real, class Exec>
GrowingMatrices<Real, Exec>::~GrowingMatrices() = default;

template <class Real, class Exec>
void GrowingMatrices<Real, Exec>::append(const Exec& exec, List matrices,
                                         const ViewOf<const Real, Exec, 1, 3>& rows,
                                         const ViewOf<const Real, Exec, 1, 2>& c,
                                         Workspace<Exec>& workspace, const Confirm& confirm) {
  using namespace detail;
  const Region region("isokern::linalg::growing::append");
  const std::int64_t rows_each = rows.rank == 3 ? rows.extents[1] : 1;
  Listing listing = planner_->list_to_append(matrices, rows_each);
  const auto of_b = vectors_of<Real>("rows", rows, rows.rank, listing);
  const auto of_c = numbers_of<Real>("c", c, std::ssize(matrices), rows_each);

  const Relocation relocation = planner_->make_room(listing);
  arena_ = relocated<Real>(exec, arena_, relocation, workspace);
  planner_->commit(relocation);

  WorkspaceScope<Exec> scope(exec, workspace);
  const AppendRows<Real> job{arena_.data(), scope.take_copy(listing.items).data(),
                             listing.added_rows, of_b, of_c};
  for_each_item<Real>("isokern::linalg::growing::append::rows", std::ssize(matrices),
                      listing.largest, job, scope);
  // Nothing reads the new rows until the sizes include them.
  if (confirm) confirm();
  planner_->commit(listing);
}

template <class Real, class Exec>
void GrowingMatrices<Real, Exec>::gaussian_forms(
    const Exec& exec, List matrices, const ViewOf<const Real, Exec, 1, 2>& a,
    const ViewOf<const Real, Exec, 1, 2>& d, const ViewOf<const Real, Exec, 1>& e,
    const ViewOf<Real, Exec, 1>& mean, const ViewOf<Real, Exec, 1>& variance,
    const ViewOf<Status, Exec, 1>& status, Workspace<Exec>& workspace) const {
  using namespace detail;
  const Region region("isokern::linalg::growing::gaussian_forms");
  const Listing listing = planner_->list_to_read(matrices);
  const std::int64_t items = std::ssize(matrices);
  EvaluateForms<Real> job{
      arena_.data(),
      nullptr,
      vectors_of<Real>("a", a, a.rank, listing),
      d.size() == 0 ? ItemNumbers<Real>{} : vectors_of<Real>("d", d, d.rank, listing),
      numbers_of<Real>("e", e, items, 1),
      optional_results_of<Real>("mean", mean, items),
      optional_results_of<Real>("variance", variance, items),
      results_of<Status>("status", status, items)};
  WorkspaceScope<Exec> scope(exec, workspace);
  job.items = scope.take_copy(listing.items).data();
  for_each_item<Real>("isokern::linalg::growing::gaussian_forms::rows", items, listing.largest, job,
                      scope);
}

template <class Real, class Exec>
void GrowingMatrices<Real, Exec>::clear(List matrices, const Confirm& confirm) {
  planner_->check(matrices);
  if (confirm) confirm();
  planner_->clear(matrices);
}

template <class Real, class Exec>
std::span<const int> GrowingMatrices<Real, Exec>::sizes() const {
  return planner_->sizes();
}

#define ISOKERN_INSTANTIATE(Exec)              \
  template class GrowingMatrices<float, Exec>; \
  template class GrowingMatrices<double, Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg
