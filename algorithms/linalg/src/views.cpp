// The calls on Views. Kernels take any strides. Where interleaved matrices, as in LayoutLeft, would
// waste most of each cache line, they pass through a packed copy, a chunk of the batch at a time.

#include <algorithm>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/packing.hpp>
#include <isokern/linalg/detail/calls.hpp>
#include <limits>

namespace isokern::linalg::detail {
namespace {

template <class T>
void require_extents(const char* name, const Strided<T>& view,
                     std::initializer_list<std::int64_t> expected) {
  int axis = 0;
  for (const std::int64_t extent : expected) {
    require(view.extents[axis] == extent, name, ".extent(", axis, ") is ", view.extents[axis],
            ", expected ", extent);
    ++axis;
  }
  require(std::is_const_v<T> || !view.repeats_entries(), name, " is an output with a stride of 0");
}

/// The same, unless it was left out.
template <class T>
void require_extents_or_none(const char* name, const Strided<T>& view,
                             std::initializer_list<std::int64_t> expected) {
  if (view.size() != 0) require_extents(name, view, expected);
}

/// The number of matrices, and their size.
template <class Real>
std::pair<std::int64_t, int> checked_shape(const char* name, const Strided<const Real>& matrices) {
  const auto& [count, rows, columns] = matrices.extents;
  require(rows == columns, name, " has the extents (", count, ", ", rows, ", ", columns,
          "), expected (count, n, n)");
  require(rows <= max_size, "a matrix has ", rows, " rows, expected 0 to ", max_size);
  return {count, static_cast<int>(rows)};
}

/// Kernels find an entry within its matrix by an int, and take a step of 0 to mean none.
template <class T>
bool is_in_reach(const Strided<T>& view) {
  return view.size() == 0 ||
         (view.strides[1] > 0 && view.strides[2] > 0 &&
          (view.extents[1] - 1) * view.strides[1] + (view.extents[2] - 1) * view.strides[2] <
              std::numeric_limits<int>::max());
}

/// Whether kernels take `view` as it is, given the most rows at which interleaving costs little.
template <class T>
bool is_taken_in_place(const Strided<T>& view, int most_interleaved_rows) {
  const bool interleaved =
      view.extents[0] > 1 && view.strides[0] != 0 && view.strides[0] < view.strides[1];
  return is_in_reach(view) && !(interleaved && view.extents[1] > most_interleaved_rows);
}

template <class T>
int step_along(const Strided<T>& view, int axis) {
  return view.extents[axis] > 1 ? static_cast<int>(view.strides[axis]) : 1;
}

template <class T>
Operand<T> operand_of(const Strided<T>& view, int columns = Operand<T>::square) {
  return {view.data, view.strides[0], step_along(view, 2), columns, false, step_along(view, 1)};
}

template <class Real>
OptionalVectors<Real> vectors_of(const Strided<const Real>& view) {
  if (view.size() == 0) return {};
  return {view.data, view.strides[0], step_along(view, 1)};
}

template <class T>
T* advanced(T* array, std::int64_t by) {
  return array != nullptr ? array + by : nullptr;
}

/// Whether the two may share memory, going by their first and last entries.
template <class Real>
bool may_overlap(const Strided<const Real>& a, const Strided<Real>& b) {
  const auto is_before = [](const auto& first, const Real* start) {
    const Real* last = first.data;
    for (int axis = 0; axis < 3; ++axis) last += (first.extents[axis] - 1) * first.strides[axis];
    return std::less<>()(last, start);
  };
  return a.size() != 0 && b.size() != 0 && !is_before(a, b.data) && !is_before(b, a.data);
}

template <class Real, class Exec>
Strided<const Real> whole_copy(const Strided<const Real>& view, WorkspaceScope<Exec>& scope) {
  const Strided<Real> copy = view.packed_at(scope.template take<Real>(view.size()).data());
  copy_strided(scope.exec(), view, copy);
  return copy.read_only();
}

/// The most rows at which a call reads, and writes, interleaved matrices where they lie.
struct InPlaceRows {
  int in;
  int out;
};

// A GPU's cache gathers what its teams read of neighbouring matrices, but not what they write. Only
// the small sizes of Gauss-Jordan elimination order their own stores.
template <class Exec>
constexpr InPlaceRows for_gauss_jordan =
    is_gpu<Exec> ? InPlaceRows{max_size, 32} : InPlaceRows{16, 16};
template <class Exec>
constexpr InPlaceRows for_ldl = is_gpu<Exec> ? InPlaceRows{max_size, 0} : InPlaceRows{32, 16};

/// Calls `run(calls, first, in, out)` on the matrices from number `first` on, until all are done.
/// `out` may be empty.
template <class Real, class Exec, class Run>
void for_each_chunk(const Strided<const Real>& given, const Strided<Real>& out,
                    InPlaceRows most_rows, WorkspaceScope<Exec>& scope, const Run& run) {
  constexpr std::int64_t chunk_bytes = std::int64_t{is_gpu<Exec> ? 512 : 16} << 20;
  const Exec& exec = scope.exec();
  // Kernels allow a result to replace its own matrix, but no other.
  const bool is_in_place = given.data == out.data && std::ranges::equal(given.strides, out.strides);
  const auto in = !is_in_place && may_overlap(given, out) ? whole_copy(given, scope) : given;
  const std::int64_t count = in.extents[0];
  const auto n = static_cast<int>(in.extents[1]);
  const bool packs_in = !is_taken_in_place(in, most_rows.in);
  const bool packs_out = !is_taken_in_place(out, most_rows.out);
  std::int64_t most = count;
  Real* copy = nullptr;
  if (packs_in || packs_out) {
    // Enough matrices to use whole cache lines, and every thread of a CPU.
    const std::int64_t least = n > 1024 ? 1 : is_gpu<Exec> ? 32 : 8 * concurrency(exec);
    const std::int64_t fitting = chunk_bytes / std::int64_t{sizeof(Real)} / n / n;
    most = std::min(count, round_up(std::max(fitting, least), static_cast<int>(least)));
    copy = scope.template take<Real>(most * n * n).data();
  }
  for (std::int64_t first = 0; first < count; first += most) {
    const Sizes<Exec> sizes(std::min(most, count - first), n);
    const Strided<const Real> from = in.items(first, sizes.count());
    const Strided<Real> to = out.items(first, sizes.count());
    const Strided<Real> packed = from.packed_at(copy);
    if (packs_in) copy_strided(exec, from, packed);
    run(Calls<Real, Exec>{exec, sizes}, first, operand_of(packs_in ? packed.read_only() : from),
        operand_of(packs_out ? packed : to));
    if (packs_out) copy_strided(exec, packed.read_only(), to);
  }
}

}  // namespace

template <class Real, class Exec>
void ViewCalls<Real, Exec>::invert(const In& a, Method method, const Strided<Real>& inverses,
                                   const Strided<Status>& status,
                                   const Strided<Real>& condition) const {
  const auto [count, n] = checked_shape("a", a.matrices);
  require_extents("inverses", inverses, {count, n, n});
  require_extents("status", status, {count});
  require_extents_or_none("condition", condition, {count});
  WorkspaceScope<Exec> scope(exec, workspace);
  const PackedOutput<Status, Exec> statuses(status, scope);
  const PackedOutput<Real, Exec> conditions(condition, scope);
  for_each_chunk(a.matrices, inverses, for_gauss_jordan<Exec>, scope,
                 [&](const auto& calls, std::int64_t first, const auto& in, const auto& out) {
                   calls.invert({in, a.structure, a.triangle}, method, out, statuses.data() + first,
                                advanced(conditions.data(), first), workspace);
                 });
  statuses.copy_back();
  conditions.copy_back();
}

template <class Real, class Exec>
void ViewCalls<Real, Exec>::factor(const In& a, const Strided<Real>& lu,
                                   const Strided<int>& row_order,
                                   const Strided<Status>& status) const {
  const auto [count, n] = checked_shape("a", a.matrices);
  require_extents("lu", lu, {count, n, n});
  require_extents("row_order", row_order, {count, n});
  require_extents("status", status, {count});
  WorkspaceScope<Exec> scope(exec, workspace);
  const PackedOutput<int, Exec> orders(row_order, scope);
  const PackedOutput<Status, Exec> statuses(status, scope);
  for_each_chunk(a.matrices, lu,
                 a.structure == Structure::general ? for_gauss_jordan<Exec> : for_ldl<Exec>, scope,
                 [&](const auto& calls, std::int64_t first, const auto& in, const auto& out) {
                   calls.factor({in, a.structure, a.triangle}, out,
                                orders.data() + first * calls.sizes.largest(),
                                statuses.data() + first, workspace);
                 });
  orders.copy_back();
  statuses.copy_back();
}

template <class Real, class Exec>
void ViewCalls<Real, Exec>::cholesky(const In& a, const Strided<Real>& lower,
                                     const Strided<Status>& status) const {
  const auto [count, n] = checked_shape("a", a.matrices);
  require_extents("lower", lower, {count, n, n});
  require_extents("status", status, {count});
  WorkspaceScope<Exec> scope(exec, workspace);
  const PackedOutput<Status, Exec> statuses(status, scope);
  // TakeRoots gives each matrix a team of its own, however small it is.
  for_each_chunk(a.matrices, lower, {for_ldl<Exec>.in, 0}, scope,
                 [&](const auto& calls, std::int64_t first, const auto& in, const auto& out) {
                   calls.cholesky({in, a.structure, a.triangle}, out, statuses.data() + first,
                                  workspace);
                 });
  statuses.copy_back();
}

template <class Real, class Exec>
void ViewCalls<Real, Exec>::gaussian_forms(
    const In& b, const Terms<Strided<const Real>, Strided<const Real>>& terms,
    const Strided<Real>& mean, const Strided<Real>& variance, const Strided<Status>& status) const {
  const auto [count, n] = checked_shape("b", b.matrices);
  require_extents("a", terms.a, {count, n});
  require_extents_or_none("c", terms.c, {count, n});
  require_extents_or_none("d", terms.d, {count, n});
  require_extents_or_none("e", terms.e, {count});
  require_extents_or_none("mean", mean, {count});
  require_extents_or_none("variance", variance, {count});
  require_extents("status", status, {count});
  WorkspaceScope<Exec> scope(exec, workspace);
  const auto in_reach = [&](const Strided<const Real>& vectors) {
    return is_in_reach(vectors) ? vectors : vectors.packed_at(packed(vectors, scope).data());
  };
  const Strided<const Real> a = in_reach(terms.a);
  const Strided<const Real> c = in_reach(terms.c);
  const Strided<const Real> d = in_reach(terms.d);
  const Real* e = terms.e.size() != 0 ? packed(terms.e, scope).data() : nullptr;
  const PackedOutput<Real, Exec> means(mean, scope);
  const PackedOutput<Real, Exec> variances(variance, scope);
  const PackedOutput<Status, Exec> statuses(status, scope);
  for_each_chunk<Real>(
      b.matrices, {}, for_ldl<Exec>, scope,
      [&](const auto& calls, std::int64_t first, const auto& in, const auto& /*out*/) {
        const auto of_chunk = [&](const Strided<const Real>& all) {
          return all.size() != 0 ? vectors_of(all.items(first, calls.sizes.count()))
                                 : OptionalVectors<Real>{};
        };
        calls.gaussian_forms({in, b.structure, b.triangle},
                             {of_chunk(a), of_chunk(c), of_chunk(d), advanced(e, first)},
                             advanced(means.data(), first), advanced(variances.data(), first),
                             statuses.data() + first, workspace);
      });
  means.copy_back();
  variances.copy_back();
  statuses.copy_back();
}

template <class Real, class Exec>
void ViewCalls<Real, Exec>::solve(const Strided<const Real>& lu,
                                  const Strided<const int>& row_order,
                                  const Strided<Real>& right_sides) const {
  const auto [count, n] = checked_shape("lu", lu);
  require_extents("row_order", row_order, {count, n});
  require_extents("right_sides", right_sides, {count, n});
  require(n * right_sides.extents[2] <= std::numeric_limits<int>::max(),
          "a matrix of right_sides has ", n, " x ", right_sides.extents[2],
          " entries, expected fewer than 2^31");
  const auto columns = static_cast<int>(right_sides.extents[2]);
  constexpr int most_interleaved_rows = 8;
  WorkspaceScope<Exec> scope(exec, workspace);
  const int* orders = packed(row_order, scope).data();
  // Substitution goes over a right side many times, so it pays to pack any interleaved one.
  const bool in_place = is_taken_in_place(right_sides, 0);
  const Strided<Real> x =
      in_place ? right_sides
               : right_sides.packed_at(scope.template take<Real>(right_sides.size()).data());
  if (!in_place) copy_strided(exec, right_sides.read_only(), x);
  for_each_chunk<Real>(
      may_overlap(lu, x) ? whole_copy(lu, scope) : lu, {}, {most_interleaved_rows, 0}, scope,
      [&](const auto& calls, std::int64_t first, const auto& in, const auto& /*out*/) {
        calls.solve(in, orders + first * calls.sizes.largest(),
                    operand_of(x.items(first, calls.sizes.count()), columns));
      });
  if (!in_place) copy_strided(exec, x.read_only(), right_sides);
}

template <class Real, class Exec>
void ViewCalls<Real, Exec>::log_determinant(const Strided<const Real>& lu,
                                            const Strided<const int>& row_order,
                                            const Strided<Real>& log_magnitude,
                                            const Strided<Real>& sign) const {
  const auto [count, n] = checked_shape("lu", lu);
  require_extents("row_order", row_order, {count, n});
  require_extents("log_magnitude", log_magnitude, {count});
  require_extents_or_none("sign", sign, {count});
  WorkspaceScope<Exec> scope(exec, workspace);
  const int* orders = packed(row_order, scope).data();
  const PackedOutput<Real, Exec> logarithms(log_magnitude, scope);
  const PackedOutput<Real, Exec> signs(sign, scope);
  for_each_chunk<Real>(
      lu, {}, {max_size, 0}, scope,
      [&](const auto& calls, std::int64_t first, const auto& in, const auto& /*out*/) {
        calls.log_determinant(in, orders + first * calls.sizes.largest(), logarithms.data() + first,
                              advanced(signs.data(), first));
      });
  logarithms.copy_back();
  signs.copy_back();
}

#define ISOKERN_INSTANTIATE(Exec)         \
  template struct ViewCalls<float, Exec>; \
  template struct ViewCalls<double, Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg::detail
