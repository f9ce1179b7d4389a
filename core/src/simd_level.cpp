#include <algorithm>
#include <array>
#include <cstdlib>
#include <isokern/core/detail/simd_level.hpp>
#include <isokern/core/error.hpp>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace isokern::detail {
namespace {

constexpr std::array<std::string_view, 3> names{"baseline", "avx2", "avx512"};

#ifdef __x86_64__
/// Not every compiler's __builtin_cpu_supports knows it.
bool has_lzcnt() {
  std::array<unsigned, 4> words{};
  return __get_cpuid(0x80000001, words.data(), &words[1], &words[2], &words[3]) != 0 &&
         (words[2] & bit_LZCNT) != 0;
}

SimdLevel level_of_processor() {
  __builtin_cpu_init();  // The caller may be a static constructor.
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                        __builtin_cpu_supports("popcnt") && has_lzcnt();
  if (!has_avx2) return SimdLevel::baseline;
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? SimdLevel::avx512 : SimdLevel::avx2;
}
#else
SimdLevel level_of_processor() { return SimdLevel::baseline; }
#endif

SimdLevel highest_allowed() {
  const char* const asked = std::getenv("ISOKERN_SIMD");
  if (asked == nullptr || *asked == '\0') return SimdLevel::avx512;
  const auto* const found = std::ranges::find(names, asked);
  require(found != names.end(), "ISOKERN_SIMD is '", asked, "', expected baseline, avx2 or avx512");
  return static_cast<SimdLevel>(found - names.begin());
}

}  // namespace

SimdLevel simd_level() {
  static const SimdLevel level = std::min(level_of_processor(), highest_allowed());
  return level;
}

std::string_view name(SimdLevel level) { return names.at(static_cast<std::size_t>(level)); }

}  // namespace isokern::detail
