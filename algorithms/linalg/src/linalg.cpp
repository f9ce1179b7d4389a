// The entry points: they check their arguments and hand the work to a schedule.

#include <algorithm>
#include <isokern/core/detail/warp_team.hpp>
#include <isokern/core/error.hpp>
#include <isokern/linalg/detail/lu_sensitivity.hpp>
#include <isokern/linalg/detail/substitution.hpp>
#include <isokern/linalg/factor.hpp>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <numeric>

#include "cpu/schedule.hpp"
#include "schedules.hpp"

namespace isokern::linalg {
namespace detail {
namespace {

constexpr std::int64_t max_int = std::numeric_limits<int>::max();

void require_valid_size(int size) {
  require(size >= 0 && size <= max_size, "a matrix has ", size, " rows, expected 0 to ", max_size);
}

/// The totals of a Sizes, so that the checks are compiled once.
struct Extent {
  std::int64_t count;
  std::int64_t rows;
  std::int64_t entries;
  int largest;
};

/// Checks that an array of `length` values holds the batch, and returns its stride: 0 if packed.
/// `columns` is negative for square matrices.
std::int64_t checked_stride(const char* name, std::size_t length, const Storage& storage,
                            const Extent& batch, int columns) {
  const std::int64_t across = columns < 0 ? batch.largest : columns;
  const bool by_rows = storage.layout == Layout::row_major;
  const std::int64_t line = by_rows ? across : batch.largest;
  const std::int64_t lines = by_rows ? batch.largest : across;
  const std::int64_t leading = storage.leading_dimension != 0 ? storage.leading_dimension : line;
  require(leading >= line, name, " has leading dimension ", leading, ", expected at least ", line);
  require(leading <= max_int && leading * lines <= max_int, "a matrix of ", name, " spans ", lines,
          " x ", leading, " entries, expected fewer than 2^31");
  if (storage.leading_dimension == 0 && storage.stride == 0) {
    require_size(name, length, columns < 0 ? batch.entries : batch.rows * columns);
    return 0;
  }
  const std::int64_t span = line * lines == 0 ? 0 : leading * (lines - 1) + line;
  const std::int64_t stride = storage.stride != 0 ? storage.stride : leading * lines;
  require(stride >= span, name, " has stride ", stride, ", expected at least ", span);
  if (batch.count == 0 || span == 0) return stride;
  const std::int64_t room = static_cast<std::int64_t>(length) - span;
  require(room >= 0 && room / stride >= batch.count - 1, name, " has ", length,
          " entries, too few for ", batch.count, " matrices of ", span, " at stride ", stride);
  return stride;
}

template <class T, class Exec, class Space>
Operand<T> operand(const char* name, const Sizes<Exec>& sizes, const MatricesIn<T, Space>& matrices,
                   int columns = Operand<T>::square) {
  const Storage& storage = matrices.storage;
  const Extent batch{sizes.count(), sizes.rows(), sizes.entries(), sizes.largest()};
  return {
      matrices.values.data(), checked_stride(name, matrices.values.size(), storage, batch, columns),
      static_cast<int>(storage.leading_dimension), columns, storage.layout == Layout::row_major};
}

/// The matrices to be eliminated. A symmetric one is then in the lower triangle.
template <class Real, class Exec, class Space>
Operand<const Real> input(const char* name, const Sizes<Exec>& sizes,
                          const MatricesIn<const Real, Space>& matrices, Structure structure) {
  const Triangle triangle = matrices.storage.triangle;
  require(structure == Structure::positive_definite || triangle == Triangle::both,
          "one triangle can hold only a positive definite matrix, but ", name, " is general");
  Operand<const Real> in = operand(name, sizes, matrices);
  if (triangle == Triangle::upper) in.row_major = !in.row_major;
  return in;
}

template <class View>
auto* required(const char* name, const View& array, std::int64_t size) {
  require_size(name, array.size(), size);
  return array.data();
}

template <class View>
auto* optional(const char* name, const View& array, std::int64_t size) {
  return array.size() == 0 ? nullptr : required(name, array, size);
}

/// Each thread has its own scratch, and takes `batch` matrices at a time until none is left.
template <class Exec, class Problem>
void eliminate_on_host(const Exec& exec, const Queue& queue, std::int64_t batch,
                       const Problem& problem, Workspace<Exec>& workspace) {
  if (queue.count == 0) return;
  const std::int64_t threads = min<std::int64_t>(concurrency(exec), ceil_div(queue.count, batch));
  const std::size_t bytes =
      round_up(cpu::scratch_bytes(problem, queue.largest), cpu::scratch_alignment);
  WorkspaceScope<Exec> scope(exec, workspace);
  std::byte* scratch =
      scope.template take<std::byte>(threads * bytes + cpu::scratch_alignment).data();
  scratch += -reinterpret_cast<std::uintptr_t>(scratch) % cpu::scratch_alignment;
  std::int64_t next = 0;
  for_each_task("isokern::linalg::eliminate", exec, threads, [&](std::int64_t thread) {
    for (std::int64_t start = 0; (start = atomic_add(&next, batch)) < queue.count;) {
      const Queue part{queue.items, queue.first + start, min(batch, queue.count - start),
                       queue.largest};
      cpu::eliminate(problem, part, scratch + thread * bytes);
    }
  });
}

template <class Exec, class Problem>
void eliminate(const Exec& exec, const Sizes<Exec>& sizes, const Problem& problem,
               Workspace<Exec>& workspace) {
  if constexpr (is_gpu<Exec>) {
    eliminate_on_gpu(exec, sizes, problem, workspace);
  } else {
    constexpr int small = 32;
    // Every thread gets scratch for its queue's largest matrix, so large ones go in classes.
    constexpr int large = 512;
    int up_to = sizes.largest();
    for (; up_to > large; up_to /= 2) {
      eliminate_on_host(exec, queue_of(sizes, up_to / 2, up_to), 1, problem, workspace);
    }
    eliminate_on_host(exec, queue_of(sizes, small, max(up_to, small)), 1, problem, workspace);
    eliminate_on_host(exec, queue_of(sizes, -1, small), 64, problem, workspace);
  }
}

}  // namespace
}  // namespace detail

template <class Exec>
Sizes<Exec>::Sizes(std::int64_t count, int size) : count_(count), largest_(size) {
  detail::require_valid_size(size);
  const std::int64_t most = (std::int64_t{1} << 60) / std::max(size * size, 1);
  detail::require(count >= 0 && count <= most, "count is ", count, ", expected 0 to ", most);
  rows_ = count * size;
  entries_ = rows_ * size;
}

template <class Exec>
Sizes<Exec>::Sizes(const Exec& exec, std::span<const int> sizes)
    : count_(static_cast<std::int64_t>(sizes.size())) {
  for (const int size : sizes) {
    detail::require_valid_size(size);
    largest_ = std::max(largest_, size);
  }
  // A counting sort: next[n] is the position of the next matrix of size n.
  std::vector<std::int64_t> next(largest_ + 1);
  for (const int size : sizes) ++next[size];
  const bool mixed = next[largest_] != count_;
  std::exclusive_scan(next.rbegin(), next.rend(), next.rbegin(), std::int64_t{0});
  std::vector<detail::Item> items(sizes.size());
  for (std::int64_t index = 0; index < count_; ++index) {
    const int size = sizes[index];
    items[next[size]++] = {index, rows_, entries_, size};
    rows_ += size;
    entries_ += std::int64_t{size} * size;
  }
  if (!mixed) return;
  for (const detail::Item& item : items) falling_sizes_.push_back(item.size);
  items_ = allocate<detail::Item>(exec, "isokern::linalg::sizes", items.size());
  detail::upload(exec, items, items_);
}

template <class Exec>
detail::Queue detail::queue_of(const Sizes<Exec>& sizes, int above, int up_to) {
  const std::vector<int>& falling = sizes.falling_sizes_;
  if (falling.empty()) {
    const int size = sizes.largest();
    return {nullptr, 0, size > above && size <= up_to ? sizes.count() : 0, size};
  }
  const auto first_within = [&](int size) {
    return std::ranges::lower_bound(falling, size, std::greater<>());
  };
  const auto begin = first_within(up_to);
  const auto count = first_within(above) - begin;
  return {sizes.items_.data(), begin - falling.begin(), count, count > 0 ? *begin : 0};
}

template <class Real, class Exec>
void factor(const Exec& exec, const Sizes<Exec>& sizes, const Matrices<const Real, Exec>& a,
            Structure structure, const Factors<Real, Exec>& factors, Workspace<Exec>& workspace) {
  using namespace detail;
  const Region region("isokern::linalg::factor");
  const Operand<const Real> in = input("a", sizes, a, structure);
  const Operand<Real> lu = operand("lu", sizes, factors.lu);
  int* row_order = required("row_order", factors.row_order, sizes.rows());
  Status* status = required("status", factors.status, sizes.count());
  if (structure == Structure::positive_definite) {
    const Ldl<Real> problem{.b = in,
                            .status = status,
                            .factors = lu,
                            .row_order = row_order,
                            .checks_symmetry = a.storage.triangle == Triangle::both};
    eliminate(exec, sizes, problem, workspace);
  } else {
    const GaussJordan<Real> problem{
        .in = in, .out = lu, .status = status, .row_order = row_order, .factor_only = true};
    eliminate(exec, sizes, problem, workspace);
    clear_suspects<default_lanes<Exec>>(exec, sizes, lu, status, workspace);
  }
}

template <class Real, class Exec>
void invert(const Exec& exec, const Sizes<Exec>& sizes, const Matrices<const Real, Exec>& a,
            const InvertOptions& options, const Inverses<Real, Exec>& inverses,
            Workspace<Exec>& workspace) {
  using namespace detail;
  const Region region("isokern::linalg::invert");
  GaussJordan<Real> problem{.in = input("a", sizes, a, options.structure),
                            .out = operand("inverses", sizes, inverses.matrices),
                            .status = required("status", inverses.status, sizes.count()),
                            .condition = optional("condition", inverses.condition, sizes.count()),
                            .symmetric = options.structure == Structure::positive_definite};
  problem.checks_symmetry = problem.symmetric && a.storage.triangle == Triangle::both;
  if (sizes.count() == 0) return;
  if (options.method == Method::automatic) return eliminate(exec, sizes, problem, workspace);

  WorkspaceScope<Exec> scope(exec, workspace);
  Real* lu = scope.template take<Real>(sizes.entries()).data();
  Real* spare = scope.template take<Real>(sizes.entries()).data();
  auto* exponents = scope.template take<int>(Scaling::room * sizes.rows()).data();
  problem.row_order = scope.template take<int>(sizes.rows()).data();
  GaussJordan<Real> trial = problem;
  trial.out = {spare};
  eliminate(exec, sizes, trial, workspace);
  invert_with_kokkos_kernels(exec, queue_of(sizes), problem, lu, spare, exponents);
}

template <class Real, class Exec>
void gaussian_forms(const Exec& exec, const Sizes<Exec>& sizes,
                    const GaussianTerms<Real, Exec>& terms, const GaussianForms<Real, Exec>& forms,
                    Workspace<Exec>& workspace) {
  using namespace detail;
  const Region region("isokern::linalg::gaussian_forms");
  const Ldl<Real> problem{.b = input("b", sizes, terms.b, Structure::positive_definite),
                          .status = required("status", forms.status, sizes.count()),
                          .a = required("a", terms.a, sizes.rows()),
                          .c = optional("c", terms.c, sizes.rows()),
                          .d = optional("d", terms.d, sizes.rows()),
                          .e = optional("e", terms.e, sizes.count()),
                          .mean = optional("mean", forms.mean, sizes.count()),
                          .variance = optional("variance", forms.variance, sizes.count()),
                          .checks_symmetry = terms.b.storage.triangle == Triangle::both};
  eliminate(exec, sizes, problem, workspace);
}

template <class Real, class Exec>
void solve(const Exec& exec, const Sizes<Exec>& sizes, const Factors<Real, Exec>& factors,
           int columns, const Matrices<Real, Exec>& right_sides) {
  using namespace detail;
  require(columns >= 0, "columns is ", columns, ", expected 0 or more");
  const Solve<Real> kernel{queue_of(sizes), operand("lu", sizes, factors.lu),
                           required("row_order", factors.row_order, sizes.rows()),
                           operand("right_sides", sizes, right_sides, columns)};
  if (sizes.rows() == 0) return;
  constexpr int warps = is_gpu<Exec> ? 4 : 1;
  const auto teams = static_cast<int>(min(ceil_div(sizes.count() * columns, warps), max_int / 256));
  launch_warp_teams<default_lanes<Exec>>("isokern::linalg::solve", exec, {teams, warps}, kernel);
}

template <class Real, class Exec>
void log_determinant(const Exec& exec, const Sizes<Exec>& sizes, const Factors<Real, Exec>& factors,
                     Array<Real, Exec> log_magnitude, Array<Real, Exec> sign) {
  using namespace detail;
  for_each("isokern::linalg::log_determinant", exec, sizes.count(),
           LogDeterminant<Real>{queue_of(sizes), operand("lu", sizes, factors.lu),
                                required("row_order", factors.row_order, sizes.rows()),
                                required("log_magnitude", log_magnitude, sizes.count()),
                                optional("sign", sign, sizes.count())});
}

#define ISOKERN_INSTANTIATE_FOR(Real, Exec)                                                        \
  template void factor<Real>(const Exec&, const Sizes<Exec>&, const Matrices<const Real, Exec>&,   \
                             Structure, const Factors<Real, Exec>&, Workspace<Exec>&);             \
  template void invert<Real>(const Exec&, const Sizes<Exec>&, const Matrices<const Real, Exec>&,   \
                             const InvertOptions&, const Inverses<Real, Exec>&, Workspace<Exec>&); \
  template void gaussian_forms<Real>(const Exec&, const Sizes<Exec>&,                              \
                                     const GaussianTerms<Real, Exec>&,                             \
                                     const GaussianForms<Real, Exec>&, Workspace<Exec>&);          \
  template void solve<Real>(const Exec&, const Sizes<Exec>&, const Factors<Real, Exec>&, int,      \
                            const Matrices<Real, Exec>&);                                          \
  template void log_determinant<Real>(const Exec&, const Sizes<Exec>&, const Factors<Real, Exec>&, \
                                      Array<Real, Exec>, Array<Real, Exec>);
#define ISOKERN_INSTANTIATE(Exec)                                        \
  template class Sizes<Exec>;                                            \
  template detail::Queue detail::queue_of(const Sizes<Exec>&, int, int); \
  ISOKERN_INSTANTIATE_FOR(float, Exec)                                   \
  ISOKERN_INSTANTIATE_FOR(double, Exec)
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg
