// Each team of the user's own kernel builds a matrix, inverts it, and sums its trace exactly.
#include <iostream>
#include <isokern/core/team_sum.hpp>
#include <isokern/linalg/team.hpp>

int main(int argc, char** argv) {
  using namespace isokern;
  using Policy = Kokkos::TeamPolicy<>;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  constexpr int n = 20;
  const Kokkos::View<double***> all("all", 100, n, n);
  const Kokkos::View<double*> traces("traces", 100);

  Policy policy(100, Kokkos::AUTO);
  policy.set_scratch_size(0, Kokkos::PerTeam(linalg::team::scratch_bytes<double>(n)));
  Kokkos::parallel_for(
      "traces", policy, KOKKOS_LAMBDA(const Policy::member_type& member) {
        const int k = member.league_rank();
        const auto a = Kokkos::subview(all, k, Kokkos::ALL, Kokkos::ALL);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(member, n), [&](int i) { a(i, i) = k + 1; });
        if (linalg::team::invert(member, a).failed()) return;
        const ExactSum trace = team_exact_sum(member, n, [&](int i) { return a(i, i); });
        Kokkos::single(Kokkos::PerTeam(member), [&] { traces(k) = trace.value(); });
      });

  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), traces);
  std::cout << host(0) << ' ' << host(7) << '\n';  // Prints: 20 2.5
}
