#include <cstdint>
#include <isokern/core/detail/scan.hpp>

namespace isokern::detail {
namespace {

template <class T>
struct ExclusiveSum {
  using value_type = T;
  T* values;
  std::int64_t last;

  KOKKOS_FUNCTION void operator()(std::int64_t i, T& sum, bool final) const {
    const T value = i == last ? 0 : values[i];
    if (final) values[i] = sum;
    sum += value;
  }
};

}  // namespace

template <class T, class Exec>
void exclusive_sum(const Exec& exec, Array<T, Exec> values) {
  const auto size = static_cast<std::int64_t>(values.size());
  if (size == 0) return;
  Kokkos::parallel_scan("isokern::core::exclusive_sum",
                        Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>(exec, 0, size),
                        ExclusiveSum<T>{values.data(), size - 1});
}

#define ISOKERN_INSTANTIATE(Exec)                                                      \
  template void exclusive_sum<std::uint32_t>(const Exec&, Array<std::uint32_t, Exec>); \
  template void exclusive_sum<std::int64_t>(const Exec&, Array<std::int64_t, Exec>);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::detail
