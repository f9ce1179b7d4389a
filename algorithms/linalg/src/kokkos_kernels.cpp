// Method::kokkos_kernels. Its LU never pivots and reports no failure, so it gets P A, whose rows
// the library's own elimination has ordered and whose status is known. It rounds differently, and
// may still meet a zero pivot; the result is then not finite.
//
// Only its unblocked algorithms do the same arithmetic on every backend.

#include <KokkosBatched_InverseLU_Decl.hpp>
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_LU_Serial_Impl.hpp>
#include <KokkosBatched_LU_Team_Impl.hpp>
#include <isokern/linalg/detail/plain_loops.hpp>

#include "cpu/threads.hpp"
#include "each_matrix.hpp"
#include "schedules.hpp"

namespace isokern::linalg::detail {
namespace {

namespace batched = KokkosBatched;
using Unblocked = batched::Algo::Level3::Unblocked;

template <class Value>
using Square = KernelView<Value**, Kokkos::LayoutRight>;

/// One matrix's way into KokkosKernels and out again.
template <class Real>
struct OrderedRows {
  const GaussJordan<Real>* problem;
  Item item;
  Scaling scaling;
  std::uint32_t largest_in = 0;
  bool scaled = false;

  [[nodiscard]] ISOKERN_INLINE const int* order() const {
    return problem->row_order + item.rows_before;
  }

  template <class Team>
  ISOKERN_INLINE void load(const Team& team, const Matrix<Real>& lu) {
    const int n = item.size;
    const Matrix<const Real> in = problem->in[item];
    for_each_entry(team, n, n,
                   [&](int i, int j) { lu(i, j) = in.at(order()[i], j, problem->symmetric); });
    largest_in = largest_of(team, n, [&](int i) { return largest_in_row(lu, n, i); });
    // With the pivots chosen, scaling only keeps the multipliers in range.
    scaled = !problem->symmetric && has_small_row(team, lu, n, largest_in);
    if (scaled) equilibrate(lu.read_only(), lu, scaling, TeamLoops<Team>{team});
  }

  template <class Team>
  ISOKERN_INLINE void store(const Team& team, const Matrix<Real>& x) const {
    const int n = item.size;
    const Status pivots = problem->status[item.index];
    const std::uint32_t largest_out = largest_of(team, n, [&](int i) {
      return scaled ? unscale_inverse(x, scaling, {i, n}) : largest_in_row(x, n, i);
    });
    const Status status = problem->check_range(pivots, n, largest_out);
    single(PerTeam(team), [&] { problem->report(item, status, largest_in, largest_out); });
    const Matrix<Real> out = problem->out[item];
    const bool failed = status.failed();
    const bool symmetric = problem->symmetric;
    for_each_entry(team, n, n, [&](int i, int j) {
      const Real entry = symmetric && i != j ? average(x(i, j), x(j, i)) : x(i, j);
      out(i, order()[j]) = failed ? canonical_nan<Real>() : result(entry);
    });
  }
};

/// For a GPU: a team works on a matrix in its scratch. KokkosKernels runs along rows in some loops
/// and down columns in others, so rows are padded to an odd length, which suits scratch for both.
template <class Real>
struct InvertInScratch {
  using Strided = KernelView<Real**, Kokkos::LayoutStride>;

  ISOKERN_INLINE static Strided view_of(const Matrix<Real>& matrix, int n) {
    return Strided(matrix.data, Kokkos::LayoutStride(n, matrix.row_step, n, matrix.column_step));
  }
  /// Otherwise the factors, which the solves only read, wait in the output.
  ISOKERN_INLINE static bool has_room_for_factors(std::size_t n) {
    return 2 * sizeof(Real) * n * (n | 1) <= 40 << 10;
  }
  static std::size_t scratch_bytes(std::size_t n) {
    const std::size_t square = scratch_size<Real>(n * (n | 1));
    // A class of sizes may hold smaller matrices, which take two.
    return std::max(square, std::min<std::size_t>(2 * square, (40 << 10) + 2 * scratch_alignment)) +
           scratch_size<int>(Scaling::room * n);
  }
  /// KokkosKernels' team functions use no vector lanes.
  static TeamShape shape(int n) {
    return {0, static_cast<int>(std::bit_floor<unsigned>(std::clamp(n * n / 8, 32, 256)))};
  }

  GaussJordan<Real> problem;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, const Item& item, ScratchSpace& scratch) const {
    const int n = item.size;
    const Matrix<Real> x{scratch.take<Real>(n, n | 1).data(), n | 1, 1};
    const Matrix<Real> lu = has_room_for_factors(n)
                                ? Matrix<Real>{scratch.take<Real>(n, n | 1).data(), n | 1, 1}
                                : problem.out[item];
    OrderedRows<Real> rows{&problem, item, {scratch.take<int>(Scaling::room * n).data(), n}};
    rows.load(team, x);
    batched::TeamLU<Team, Unblocked>::invoke(team, view_of(x, n));
    team.team_barrier();
    for_each_entry(team, n, n, [&](int i, int j) {
      lu(i, j) = x(i, j);
      x(i, j) = i == j ? 1 : 0;
    });
    team.team_barrier();
    batched::TeamSolveLU<Team, batched::Trans::NoTranspose, Unblocked>::invoke(team, view_of(lu, n),
                                                                               view_of(x, n));
    team.team_barrier();
    rows.store(team, x);
  }
};

/// For a CPU: `count` matrices of one size, each in a lane of `Value`.
template <class Value, class Real>
void invert_interleaved(const GaussJordan<Real>& problem, const Queue& queue, std::int64_t first,
                        int count, std::byte* scratch) {
  constexpr int lanes = sizeof(Value) / sizeof(Real);  // NOLINT(bugprone-sizeof-expression)
  const int n = queue[first].size;
  const Square<Value> lu(reinterpret_cast<Value*>(scratch), n, n);
  const Square<Value> x(lu.data() + lu.size(), n, n);
  auto* const exponents = reinterpret_cast<int*>(x.data() + x.size());
  const auto in_lane = [&](const Square<Value>& square, int lane) {
    return Matrix<Real>{reinterpret_cast<Real*>(square.data()) + lane, lanes * n, lanes};
  };
  OrderedRows<Real> rows[lanes];
  for (int lane = 0; lane < lanes; ++lane) {
    // Lanes to spare repeat the last matrix, since subnormal leftovers would be slow.
    rows[lane] = {
        &problem, queue[first + min(lane, count - 1)], {exponents + lane * Scaling::room * n, n}};
    rows[lane].load(SoleMember{}, in_lane(lu, lane));
  }
  batched::SerialLU<Unblocked>::invoke(lu);
  batched::SerialSetIdentity::invoke(x);
  // SerialSolveLU does the same, but takes no SIMD values.
  using batched::Diag, batched::Side, batched::Trans, batched::Uplo;
  batched::SerialTrsm<Side::Left, Uplo::Lower, Trans::NoTranspose, Diag::Unit, Unblocked>::invoke(
      Real{1}, lu, x);
  batched::SerialTrsm<Side::Left, Uplo::Upper, Trans::NoTranspose, Diag::NonUnit,
                      Unblocked>::invoke(Real{1}, lu, x);
  for (int lane = 0; lane < count; ++lane) rows[lane].store(SoleMember{}, in_lane(x, lane));
}

template <class Real>
struct InvertOnCpu {
  static constexpr int lanes = batched::DefaultVectorLength<Real, Kokkos::HostSpace>::value;
  /// A vector of larger matrices would overflow the cache, and their rows fill the lanes anyway.
  static constexpr int largest_interleaved = 32;

  static std::size_t scratch_bytes(int n) {
    const auto of_one = [](std::size_t rows) {
      return 2 * sizeof(Real) * rows * rows + sizeof(int) * Scaling::room * rows;
    };
    return std::max(of_one(n), lanes * of_one(std::min(n, largest_interleaved)));
  }

  const GaussJordan<Real>& problem;

  void operator()(const Queue& queue, std::byte* scratch) const {
    at_simd_level([&] { invert(queue, scratch); });
  }

  void invert(const Queue& queue, std::byte* scratch) const {
    for (std::int64_t first = 0; first < queue.count;) {
      const int n = queue[first].size;
      int count = 1;
      if (n > largest_interleaved) {
        invert_interleaved<Real>(problem, queue, first, count, scratch);
      } else {
        while (count < lanes && first + count < queue.count && queue[first + count].size == n)
          ++count;
        invert_interleaved<batched::Vector<batched::SIMD<Real>, lanes>>(problem, queue, first,
                                                                        count, scratch);
      }
      first += count;
    }
  }
};

}  // namespace

template <class Exec, class Real>
void invert_with_kokkos_kernels(const Exec& exec, const Sizes<Exec>& sizes,
                                const GaussJordan<Real>& problem, Workspace<Exec>& workspace) {
  constexpr const char* label = "isokern::linalg::invert::kokkos_kernels";
  if constexpr (is_gpu<Exec>) {
    for_each_matrix(label, exec, sizes, InvertInScratch<Real>{problem}, workspace);
  } else {
    cpu::share_batch(label, exec, sizes, InvertOnCpu<Real>::scratch_bytes,
                     InvertOnCpu<Real>{problem}, workspace);
  }
}

#define ISOKERN_INSTANTIATE(Exec)                                                        \
  template void invert_with_kokkos_kernels(const Exec&, const Sizes<Exec>&,              \
                                           const GaussJordan<float>&, Workspace<Exec>&); \
  template void invert_with_kokkos_kernels(const Exec&, const Sizes<Exec>&,              \
                                           const GaussJordan<double>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg::detail
