#pragma once

// Makes Kokkos::Serial pass for a GPU that notes each launch and runs none. Included ahead of the
// library's sources, it has them plan exactly what they would for a card.

#include <isokern/core/detail/backends.hpp>
#include <isokern/core/detail/gpu.hpp>
#include <set>
#include <source_location>
#include <string>
#include <vector>

#undef ISOKERN_FOR_EACH_HOST
#undef ISOKERN_FOR_EACH_GPU
#define ISOKERN_FOR_EACH_HOST(MACRO)
#define ISOKERN_FOR_EACH_GPU(MACRO) MACRO(Kokkos::Serial)

namespace isokern::test {

struct Launch {
  std::string label;
  std::string kernel;  ///< Tells instantiations apart.
  int teams;
  int threads;
  std::size_t scratch_bytes;
  std::size_t argument_bytes;
  int most_threads;  ///< The two numbers of Kokkos::LaunchBounds; 0 if not given.
  int least_teams;
  bool is_large = false;  ///< Its team asks for more scratch than Kokkos grants.
};

struct StandIn {
  int multiprocessors = 1;
  int threads_a_multiprocessor = 1024;
  std::size_t large_scratch = 0;
  std::vector<Launch> launches;
  std::set<std::string> compiled_kernels;  ///< Of teams, whether launched or not.
  std::string stop_at;                     ///< A launch with this label throws Stopped.
};
struct Stopped {};

inline StandIn& stand_in() {
  static StandIn instance;
  return instance;
}

template <class Functor, class LaunchBounds>
const char* kernel_name() {
  return std::source_location::current().function_name();
}

/// Is set before main, and so lists every kernel for which a launch was compiled.
template <class Functor, class LaunchBounds>
inline const char* const compiled_kernel =
    stand_in().compiled_kernels.insert(kernel_name<Functor, LaunchBounds>()).first->c_str();

}  // namespace isokern::test

namespace isokern::detail {

template <>
inline constexpr bool is_gpu<Kokkos::Serial> = true;

template <>
struct Gpu<Kokkos::Serial> {
  using Exec = Kokkos::Serial;

  static int multiprocessors(const Exec& /*exec*/) { return test::stand_in().multiprocessors; }
  static int threads(const Exec& exec) {
    return multiprocessors(exec) * test::stand_in().threads_a_multiprocessor;
  }

  // Kokkos shapes these two to the card that it finds.
  template <class... Arguments>
  static void for_each(const Arguments&... /*arguments*/) {}
  template <class... Arguments>
  static void scan(const Arguments&... /*arguments*/) {}

  template <class LaunchBounds, class Functor>
  static void launch_teams(const std::string& label, const Exec& /*exec*/, int teams, int threads,
                           int vector_lanes, std::size_t scratch_bytes,
                           const Functor& /*functor*/) {
    test::stand_in().launches.push_back({label, test::compiled_kernel<Functor, LaunchBounds>, teams,
                                         threads * vector_lanes, scratch_bytes, sizeof(Functor),
                                         LaunchBounds::maxTperB, LaunchBounds::minBperSM});
    if (label == test::stand_in().stop_at) throw test::Stopped();
  }

  static std::size_t large_scratch(const Exec& /*exec*/) { return test::stand_in().large_scratch; }

  template <int Threads, class Functor>
  static void launch_large_teams(const std::string& label, const Exec& exec, int teams,
                                 std::size_t scratch_bytes, const Functor& functor) {
    launch_teams<Kokkos::LaunchBounds<Threads, 1>>(label, exec, teams, Threads, 1, scratch_bytes,
                                                   functor);
    test::stand_in().launches.back().is_large = true;
  }

  class Overlap {
   public:
    Overlap(const Exec& /*exec*/, std::optional<Exec>& /*kept*/) {}
    [[nodiscard]] const Exec& instance() const { return instance_; }

   private:
    Exec instance_;
  };
};

}  // namespace isokern::detail
