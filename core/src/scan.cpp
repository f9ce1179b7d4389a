#include <cstdint>
#include <isokern/core/detail/bits.hpp>
#include <isokern/core/detail/scan.hpp>

namespace isokern::detail {
namespace {

/// An item is a run of values: on a GPU, Kokkos' scan costs far more an item than reading one does.
template <class T>
struct ExclusiveSum {
  using value_type = T;
  static constexpr int run = 32 / sizeof(T);
  T* values;
  std::int64_t last;

  KOKKOS_FUNCTION void operator()(std::int64_t item, T& sum, bool final) const {
    const std::int64_t first = item * run;
    T own[run];
    ISOKERN_UNROLL
    for (int k = 0; k < run; ++k) own[k] = first + k < last ? values[first + k] : 0;
    ISOKERN_UNROLL
    for (int k = 0; k < run; ++k) {
      if (final && first + k <= last) values[first + k] = sum;
      sum += own[k];
    }
  }
};

}  // namespace

template <class T, class Exec>
void exclusive_sum(const Exec& exec, Array<T, Exec> values) {
  const auto size = static_cast<std::int64_t>(values.size());
  if (size == 0) return;
  Kokkos::parallel_scan("isokern::core::exclusive_sum",
                        Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(
                            exec, 0, ceil_div(size, ExclusiveSum<T>::run)),
                        ExclusiveSum<T>{values.data(), size - 1});
}

#define ISOKERN_INSTANTIATE(Exec)                                                      \
  template void exclusive_sum<std::uint32_t>(const Exec&, Array<std::uint32_t, Exec>); \
  template void exclusive_sum<std::int64_t>(const Exec&, Array<std::int64_t, Exec>);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::detail
