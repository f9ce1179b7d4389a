#include <KokkosBatched_InverseLU_Decl.hpp>
#include <KokkosBatched_LU_Decl.hpp>
#include <KokkosBatched_LU_Serial_Impl.hpp>
#include <KokkosBatched_LU_Team_Impl.hpp>
#include <algorithm>
#include <bit>
#include <isokern/core/detail/backends.hpp>
#include <limits>

#include "baselines/linalg.hpp"

namespace isokern::bench::linalg {
namespace {

namespace batched = KokkosBatched;
using batched::Diag, batched::Side, batched::Trans, batched::Uplo;
using Blocked = batched::Algo::Level3::Blocked;
using Unblocked = batched::Algo::Level3::Unblocked;

template <class Value>
using Square =
    Kokkos::View<Value**, Kokkos::LayoutRight, Kokkos::AnonymousSpace, Kokkos::MemoryUnmanaged>;

/// Reading a column-major matrix by rows transposes it, and so its inverse too.
template <class Real, class Exec>
struct InvertByTeams {
  using Team = typename Kokkos::TeamPolicy<Exec>::member_type;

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

/// As many matrices as a SIMD vector has lanes, interleaved.
template <class Real>
struct Pack {
  static constexpr int lanes = batched::DefaultVectorLength<Real, Kokkos::HostSpace>::value;
  using Value = batched::Vector<batched::SIMD<Real>, lanes>;
  using Values = Kokkos::View<Value*, Kokkos::HostSpace>;

  Value* values;
  int n;

  /// Calls `visit(number, index)` with each number here, and its index among packed matrices.
  template <bool ByMatrix, class Visit>
  void for_each(const Visit& visit) const {
    const std::int64_t entries = std::int64_t{n} * n;
    if constexpr (ByMatrix) {
      for (int lane = 0; lane < lanes; ++lane) {
        for (std::int64_t k = 0; k < entries; ++k) visit(values[k][lane], lane * entries + k);
      }
    } else {
      for (std::int64_t k = 0; k < entries; ++k) {
        for (int lane = 0; lane < lanes; ++lane) visit(values[k][lane], lane * entries + k);
      }
    }
  }

  template <bool ByMatrix>
  void read(const Real* matrices) const {
    for_each<ByMatrix>([=](Real& number, std::int64_t index) { number = matrices[index]; });
  }

  template <bool ByMatrix>
  void write(Real* matrices) const {
    for_each<ByMatrix>([=](Real number, std::int64_t index) { matrices[index] = number; });
  }

  /// Leaves the LU factors here. Flattened, so that the kernels are compiled for these strides.
  template <class Algorithm = Blocked>
  [[gnu::flatten]] void invert_into(const Pack& inverses) const {
    const Square<Value> lu(values, n, n);
    const Square<Value> inverse(inverses.values, n, n);
    batched::SerialLU<Algorithm>::invoke(lu);
    batched::SerialSetIdentity::invoke(inverse);
    batched::SerialTrsm<Side::Left, Uplo::Lower, Trans::NoTranspose, Diag::Unit, Algorithm>::invoke(
        Real{1}, lu, inverse);
    batched::SerialTrsm<Side::Left, Uplo::Upper, Trans::NoTranspose, Diag::NonUnit,
                        Algorithm>::invoke(Real{1}, lu, inverse);
  }
};

/// The whole batch is interleaved before the clock starts, and unpacked after it stops.
template <class Real>
Steps interleaved_for_simd(const Operands<Real>& x) {
  constexpr int lanes = Pack<Real>::lanes;
  const int n = x.sizes.front();
  const std::int64_t values = std::ssize(x.sizes) / lanes * n * n;
  const typename Pack<Real>::Values factors("factors", values);
  const typename Pack<Real>::Values inverses("inverses", values);
  const auto each_pack = [=](const auto& visit) {
    return [=] {
      for (std::int64_t at = 0; at < values; at += n * n) {
        visit(Pack<Real>{&factors(at), n}, Pack<Real>{&inverses(at), n}, at * lanes);
      }
    };
  };
  return {each_pack([](auto a, auto inverse, auto /*start*/) { a.invert_into(inverse); }),
          each_pack([in = x.b](auto a, auto /*inverse*/, auto start) {
            a.template read<true>(in + start);
          }),
          each_pack([out = x.out](auto /*a*/, auto inverse, auto start) {
            inverse.template write<true>(out + start);
          })};
}

/// Each pack is interleaved, inverted and unpacked while it is in the cache.
template <class Real, class Algorithm, bool ByMatrix>
Steps packing_for_simd(const Operands<Real>& x) {
  const int n = x.sizes.front();
  const typename Pack<Real>::Values room("two packs", 2 * n * n);
  return {[&x, n, room] {
    const Pack<Real> a{&room(0), n};
    const Pack<Real> inverse{&room(n * n), n};
    for (std::size_t first = 0; first + a.lanes <= x.sizes.size(); first += a.lanes) {
      a.template read<ByMatrix>(x.b + first * n * n);
      a.template invert_into<Algorithm>(inverse);
      inverse.template write<ByMatrix>(x.out + first * n * n);
    }
  }};
}

/// The best algorithm and order of packing depend on the size and the processor, so each is tried.
template <class Real>
Steps fastest_packing_for_simd(const Operands<Real>& x) {
  Steps fastest;
  double least = std::numeric_limits<double>::infinity();
  for (int trial = 0; trial < 2; ++trial) {
    for (const auto plan :
         {packing_for_simd<Real, Blocked, false>, packing_for_simd<Real, Blocked, true>,
          packing_for_simd<Real, Unblocked, false>, packing_for_simd<Real, Unblocked, true>}) {
      const Steps steps = plan(x);
      const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
      steps.timed();
      const double taken = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
      if (taken < least) fastest = steps;
      least = std::min(least, taken);
    }
  }
  return fastest;
}

}  // namespace

template <class Real, class Exec>
std::vector<Route<Real>> kokkos_kernels_routes() {
  const auto route = [](const char* name, auto plan, int largest) {
    return Route<Real>{.job = Job::inverse,
                       .name = name,
                       .plan = plan,
                       .largest = largest,
                       .pivots = false,
                       .least = 2};
  };
  if constexpr (detail::is_gpu<Exec>) {
    return {route("KokkosKernels", in_team_scratch<Real, Exec>, 128)};
  } else {
    // The blocked algorithms of version 3.4 give wrong answers beyond this.
    constexpr int largest = 64;
    return {route("KokkosKernels", interleaved_for_simd<Real>, largest),
            route("KokkosKernels_with_packing", fastest_packing_for_simd<Real>, largest)};
  }
}

#define ISOKERN_INSTANTIATE(Exec)                                          \
  template std::vector<Route<float>> kokkos_kernels_routes<float, Exec>(); \
  template std::vector<Route<double>> kokkos_kernels_routes<double, Exec>();
ISOKERN_IF_SERIAL(ISOKERN_INSTANTIATE(Kokkos::Serial))
ISOKERN_FOR_EACH_GPU(ISOKERN_INSTANTIATE)

}  // namespace isokern::bench::linalg
