#pragma once

// One build serves every x86-64 processor: its kernels exist at each level of SIMD, and the level
// is chosen at run time. No result depends on it. Other architectures have only the baseline.

#include <string_view>

namespace isokern::detail {

enum class SimdLevel { baseline, avx2, avx512 };

/// The highest that this processor has, and that the variable ISOKERN_SIMD allows. Throws
/// InvalidArgument if that names no level.
SimdLevel simd_level();

std::string_view name(SimdLevel level);

#ifdef __x86_64__

// cmake/SimdLevels.cmake has the same features as options, and simd_level() asks for each.
#define ISOKERN_AVX2_FEATURES "avx2,fma,bmi,bmi2,lzcnt,popcnt"
#define ISOKERN_AVX512_FEATURES ISOKERN_AVX2_FEATURES ",avx512f,avx512bw,avx512dq,avx512vl"

template <class Work, class... Arguments>
__attribute__((target(ISOKERN_AVX2_FEATURES), flatten)) void with_avx2(const Work& work,
                                                                       Arguments... arguments) {
  work(arguments...);
}

template <class Work, class... Arguments>
__attribute__((target(ISOKERN_AVX512_FEATURES), flatten)) void with_avx512(const Work& work,
                                                                           Arguments... arguments) {
  work(arguments...);
}

/// Calls `work(arguments...)` in a copy that is compiled for this processor's level, together with
/// all that it calls and that can be inlined. At the baseline, each fma is a call of the C library.
template <class Work, class... Arguments>
void at_simd_level(const Work& work, Arguments... arguments) {
  switch (simd_level()) {
    case SimdLevel::avx512: return with_avx512(work, arguments...);
    case SimdLevel::avx2: return with_avx2(work, arguments...);
    case SimdLevel::baseline: return work(arguments...);
  }
}

/// A source under SIMD_SOURCES is compiled once for each level, whose name is ISOKERN_SIMD_LEVEL
/// there. It defines its functions in a namespace of that name; this declares them in all of them.
#define ISOKERN_DECLARE_FOR_EACH_LEVEL(...) \
  namespace baseline {                      \
  __VA_ARGS__                               \
  }                                         \
  namespace avx2 {                          \
  __VA_ARGS__                               \
  }                                         \
  namespace avx512 {                        \
  __VA_ARGS__                               \
  }

/// `ISOKERN_CALL_FOR_LEVEL(f(x))` calls such a function, in the namespace of this processor's
/// level.
#define ISOKERN_CALL_FOR_LEVEL(call)                                                      \
  (::isokern::detail::simd_level() == ::isokern::detail::SimdLevel::avx512 ? avx512::call \
   : ::isokern::detail::simd_level() == ::isokern::detail::SimdLevel::avx2 ? avx2::call   \
                                                                           : baseline::call)

#else

template <class Work, class... Arguments>
void at_simd_level(const Work& work, Arguments... arguments) {
  work(arguments...);
}

#define ISOKERN_DECLARE_FOR_EACH_LEVEL(...) \
  namespace baseline {                      \
  __VA_ARGS__                               \
  }
#define ISOKERN_CALL_FOR_LEVEL(call) baseline::call

#endif

}  // namespace isokern::detail
