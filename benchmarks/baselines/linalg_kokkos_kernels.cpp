#include <KokkosBatched_InverseLU_Decl.hpp>
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_LU_Serial_Impl.hpp>
#include <KokkosBatched_LU_Team_Impl.hpp>
#include <algorithm>
#include <bit>
#include <isokern/core/detail/backends.hpp>

#include "baselines/linalg.hpp"

namespace isokern::bench::linalg {
namespace {

namespace batched = KokkosBatched;
using batched::Diag, batched::Side, batched::Trans, batched::Uplo;

template <class Value>
using Square =
    Kokkos::View<Value**, Kokkos::LayoutRight, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;

/// Reading a column-major matrix by rows transposes it, and so its inverse too.
template <class Real, class Exec>
struct InvertByTeams {
  using Team = typename Kokkos::TeamPolicy<Exec>::member_type;
  using Unblocked = batched::Algo::Level3::Unblocked;

  const Real* in;
  Real* out;
  Real* spare;  ///< For the squares that do not fit in scratch.
  int n;
  int squares_in_scratch;

  /// Rows are padded to an odd length, which spreads both rows and columns over the banks.
  [[nodiscard]] KOKKOS_FUNCTION int numbers() const { return n * (n | 1); }
  [[nodiscard]] KOKKOS_FUNCTION int scratch_bytes() const {
    return squares_in_scratch * numbers() * sizeof(Real);
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const std::int64_t matrix = team.league_rank();
    auto* const scratch = static_cast<Real*>(team.team_scratch(0).get_shmem(scratch_bytes()));
    const auto square = [&](int k) {
      Real* start =
          k < squares_in_scratch ? scratch + k * numbers() : spare + (2 * matrix + k) * numbers();
      return Kokkos::subview(Square<Real>(start, n, n | 1), Kokkos::ALL,
                             Kokkos::pair<int, int>(0, n));
    };
    const auto x = square(0);
    const auto lu = square(1);
    const auto each_entry = [&](const auto& visit) {
      Kokkos::parallel_for(Kokkos::TeamThreadRange(team, n * n),
                           [&](int k) { visit(k / n, k % n, matrix * n * n + k); });
      team.team_barrier();
    };
    each_entry([&](int i, int j, std::int64_t at) { x(i, j) = in[at]; });
    batched::TeamLU<Team, Unblocked>::invoke(team, x);
    team.team_barrier();
    each_entry([&](int i, int j, std::int64_t /*at*/) {
      lu(i, j) = x(i, j);
      x(i, j) = i == j ? 1 : 0;
    });
    batched::TeamSolveLU<Team, Trans::NoTranspose, Unblocked>::invoke(team, lu, x);
    team.team_barrier();
    each_entry([&](int i, int j, std::int64_t at) { out[at] = x(i, j); });
  }
};

template <class Real, class Exec>
Steps in_team_scratch(const Operands<Real>& x) {
  const int n = x.sizes.front();
  const auto count = static_cast<int>(x.sizes.size());
  const int squares = std::min<int>(2, (40 << 10) / (n * (n | 1) * sizeof(Real)));
  const Kokkos::View<Real*, Exec> spare("spare",
                                        squares < 2 ? 2 * x.sizes.size() * n * (n | 1) : 0);
  const InvertByTeams<Real, Exec> kernel{x.b, x.out, spare.data(), n, squares};
  Kokkos::TeamPolicy<Exec> policy(
      count, static_cast<int>(std::bit_floor<unsigned>(std::clamp(n * n / 8, 32, 256))));
  policy.set_scratch_size(0, Kokkos::PerTeam(kernel.scratch_bytes()));
  return {[=, kept = spare] { Kokkos::parallel_for("kokkos_kernels", policy, kernel); }};
}

template <class Real>
Steps interleaved_for_simd(const Operands<Real>& x) {
  constexpr int lanes = batched::DefaultVectorLength<Real, Kokkos::HostSpace>::value;
  using Value = batched::Vector<batched::SIMD<Real>, lanes>;
  using Blocked = batched::Algo::Level3::Blocked;
  const int n = x.sizes.front();
  const std::int64_t entries = std::int64_t{n} * n;
  const std::int64_t packs = std::ssize(x.sizes) / lanes;
  const Kokkos::View<Value*, Kokkos::HostSpace> factors("factors", packs * entries);
  const Kokkos::View<Value*, Kokkos::HostSpace> inverses("inverses", packs * entries);
  const auto each_number = [=](const auto& visit) {
    for (std::int64_t matrix = 0; matrix < packs * lanes; ++matrix) {
      for (std::int64_t k = 0; k < entries; ++k) {
        visit(matrix * entries + k, matrix / lanes * entries + k, static_cast<int>(matrix % lanes));
      }
    }
  };
  const auto invert = [=] {
    for (std::int64_t pack = 0; pack < packs; ++pack) {
      const Square<Value> lu(&factors(pack * entries), n, n);
      const Square<Value> inverse(&inverses(pack * entries), n, n);
      batched::SerialLU<Blocked>::invoke(lu);
      batched::SerialSetIdentity::invoke(inverse);
      batched::SerialTrsm<Side::Left, Uplo::Lower, Trans::NoTranspose, Diag::Unit, Blocked>::invoke(
          Real{1}, lu, inverse);
      batched::SerialTrsm<Side::Left, Uplo::Upper, Trans::NoTranspose, Diag::NonUnit,
                          Blocked>::invoke(Real{1}, lu, inverse);
    }
  };
  return {
      invert,
      [=] {
        each_number([&](auto packed, auto at, int lane) { factors(at)[lane] = x.b[packed]; });
      },
      [=] {
        each_number([&](auto packed, auto at, int lane) { x.out[packed] = inverses(at)[lane]; });
      }};
}

}  // namespace

template <class Real, class Exec>
Route<Real> kokkos_kernels_route() {
  Route<Real> route{
      .job = Job::inverse, .name = "KokkosKernels", .plan = {}, .largest = 128, .pivots = false};
  if constexpr (detail::is_gpu<Exec>) {
    route.plan = in_team_scratch<Real, Exec>;
  } else {
    route.plan = interleaved_for_simd<Real>;
    route.largest = 64;  // The blocked algorithms of version 3.4 give wrong answers beyond this.
  }
  return route;
}

#define ISOKERN_INSTANTIATE(Exec)                            \
  template Route<float> kokkos_kernels_route<float, Exec>(); \
  template Route<double> kokkos_kernels_route<double, Exec>();
ISOKERN_IF_SERIAL(ISOKERN_INSTANTIATE(Kokkos::Serial))
ISOKERN_FOR_EACH_GPU(ISOKERN_INSTANTIATE)

}  // namespace isokern::bench::linalg
