#pragma once

#include <gtest/gtest.h>

#include <isokern/core/detail/backends.hpp>
#include <isokern/core/detail/warp_team.hpp>
#include <isokern/core/workspace.hpp>
#include <string>

namespace isokern::test {

/// A backend with the lanes that a team schedule has on it: two on OpenMP, so that the exchanges
/// between lanes are tested without a GPU.
template <class Exec>
inline constexpr int test_lanes =
    ISOKERN_IF_OPENMP(std::is_same_v<Exec, Kokkos::OpenMP> ? 2 :) detail::default_lanes<Exec>;

template <class Dropped, class... Kept>
using TypesAfterFirst = testing::Types<Kept...>;
#define ISOKERN_COMMA_BEFORE(Exec) , Exec
using Backends = TypesAfterFirst < void ISOKERN_FOR_EACH_BACKEND(ISOKERN_COMMA_BEFORE)
> ;

struct BackendName {
  template <class Exec>
  static std::string GetName(int /*index*/) {  // NOLINT(readability-identifier-naming)
    return Exec::name();
  }
};

template <class Exec>
class BackendTest : public testing::Test {
 public:
  Exec exec;
  Workspace<Exec> workspace;
};

}  // namespace isokern::test

/// Declares a suite whose TYPED_TESTs run on every backend, with `this->exec` and
/// `this->workspace`.
#define ISOKERN_BACKEND_SUITE(Suite)                        \
  template <class Exec>                                     \
  class Suite : public isokern::test::BackendTest<Exec> {}; \
  TYPED_TEST_SUITE(Suite, isokern::test::Backends, isokern::test::BackendName)

/// Skips a team-schedule test where the backend has fewer threads than a warp has lanes.
#define ISOKERN_SKIP_WITHOUT_LANES(exec)                                                     \
  if ((exec).concurrency() < isokern::test::test_lanes<std::remove_cvref_t<decltype(exec)>>) \
  GTEST_SKIP() << "needs two threads"
