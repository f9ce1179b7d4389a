#include <KokkosBatched_InverseLU_Decl.hpp>
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_LU_Serial_Impl.hpp>
#include <KokkosBatched_LU_Team_Impl.hpp>
#include <isokern/core/detail/warp_team.hpp>

#include "gpu/matrix_threads.hpp"
#include "schedules.hpp"

namespace isokern::linalg::detail {
namespace {

/// Inverts P A, whose pivots are already in place. KokkosKernels rounds differently from the
/// elimination that chose P and judged A, so it may still meet a zero pivot; the result is then not
/// finite.
template <class Exec, class Real>
struct InvertOrderedRows {
  using Team = isokern::detail::WarpTeam<Exec, default_lanes<Exec>>;
  using Square = Kokkos::View<Real**, Kokkos::LayoutRight, Kokkos::AnonymousSpace>;

  Queue queue;
  GaussJordan<Real> problem;
  Real* lu;
  Real* spare;
  int* exponents;

  KOKKOS_FUNCTION static std::uint32_t largest(const Team& team, const Square& x) {
    std::uint32_t bits = 0;
    for (int i = team.lane(); i < static_cast<int>(x.size()); i += Team::lanes) {
      bits = max(bits, magnitude(x.data()[i]));
    }
    return team.warp_max(bits);
  }

  KOKKOS_FUNCTION static bool has_small_row(const Team& team, const Square& x,
                                            std::uint32_t largest_in) {
    const auto n = static_cast<int>(x.extent(0));
    bool found = false;
    for (int i = team.lane(); i < n; i += Team::lanes) {
      std::uint32_t of_row = 0;
      // One large entry clears a row, and the diagonal holds the pivots.
      for (int j = 0; j < n && (of_row == 0 || is_small_row<Real>(of_row, largest_in)); ++j) {
        of_row = max(of_row, magnitude(x(i, i + j < n ? i + j : i + j - n)));
      }
      found |= is_small_row<Real>(of_row, largest_in);
    }
    return team.any(found);
  }

  KOKKOS_FUNCTION static void invert_in_place(const Team& team, const Square& x,
                                              const Square& room) {
    using Algorithm = KokkosBatched::Algo::Level3::Unblocked;
    if constexpr (is_gpu<Exec>) {
      KokkosBatched::TeamLU<typename Team::Member, Algorithm>::invoke(team.member(), x);
      team.barrier();
      KokkosBatched::TeamInverseLU<typename Team::Member, Algorithm>::invoke(team.member(), x,
                                                                             room);
    } else {
      KokkosBatched::SerialLU<Algorithm>::invoke(x);
      KokkosBatched::SerialInverseLU<Algorithm>::invoke(x, room);
    }
  }

  KOKKOS_FUNCTION void invert(const Team& team, const Item& item) const {
    const int n = item.size;
    const LoopSlice slice{team.rank(), team.size()};
    const int* order = problem.row_order + item.rows_before;
    const Matrix<const Real> in = problem.in[item];
    const Matrix<Real> out = problem.out[item];
    const Square x(lu + item.entries_before, n, n);
    const Status pivots = problem.status[item.index];

    for (int i = slice.rank; i < n * n; i += slice.count) {
      x(i / n, i % n) = in.at(order[i / n], i % n, problem.symmetric);
    }
    team.barrier();
    const std::uint32_t largest_in = largest(team, x);
    // With the pivots chosen, scaling only keeps the multipliers in range.
    const bool scaled = !problem.symmetric && has_small_row(team, x, largest_in);
    const Matrix<Real> square{x.data(), n, 1};
    const Scaling scaling{exponents + Scaling::room * item.rows_before, n};
    team.barrier();
    if (scaled) {
      const MatrixThreads<Team, 0> group(team);
      equilibrate(
          square.read_only(), square, scaling,
          SlicedLoops<MatrixThreads<Team, 0>>{group, group.template scratch<std::uint64_t>()});
    }
    invert_in_place(team, x, Square(spare + item.entries_before, n, n));
    team.barrier();
    if (scaled) {
      unscale_inverse(square, scaling, slice);
      team.barrier();
    }
    const std::uint32_t largest_out = largest(team, x);

    const Status verdict = problem.check_range(pivots, n, largest_out);
    if (slice.rank == 0) problem.report(item, verdict, largest_in, largest_out);
    if (verdict.failed()) return fill_nan(out, n, slice);
    for (int i = slice.rank; i < n * n; i += slice.count) {
      const int row = i % n;
      const int column = i / n;
      const bool mirrored = problem.symmetric && row != column;
      out(row, order[column]) =
          result(mirrored ? average(x(row, column), x(column, row)) : x(row, column));
    }
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    for (std::int64_t i = team.index(); i < queue.count; i += team.count()) {
      invert(team, queue[i]);
    }
  }
};

}  // namespace

template <class Exec, class Real>
void invert_with_kokkos_kernels(const Exec& exec, const Queue& queue,
                                const GaussJordan<Real>& problem, Real* lu, Real* spare,
                                int* exponents) {
  constexpr int most_warps = 8;
  constexpr std::int64_t most_teams = 1 << 24;
  const int warps = min(ceil_div(queue.largest * queue.largest / 8 + 1, 32), most_warps);
  launch_warp_teams<default_lanes<Exec>>(
      "isokern::linalg::invert::kokkos_kernels", exec,
      {static_cast<int>(min(queue.count, most_teams)), warps, sizeof(std::uint64_t)},
      InvertOrderedRows<Exec, Real>{queue, problem, lu, spare, exponents});
}

#define ISOKERN_INSTANTIATE(Exec)                                                                 \
  template void invert_with_kokkos_kernels(const Exec&, const Queue&, const GaussJordan<float>&,  \
                                           float*, float*, int*);                                 \
  template void invert_with_kokkos_kernels(const Exec&, const Queue&, const GaussJordan<double>&, \
                                           double*, double*, int*);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg::detail
