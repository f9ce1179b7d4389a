#include <cstdlib>
#include <isokern/core/detail/tensor_cores.hpp>
#include <isokern/core/error.hpp>
#include <string_view>

namespace isokern::detail {

#ifdef KOKKOS_ENABLE_CUDA
namespace {

bool are_allowed() {
  const char* const variable = std::getenv("ISOKERN_TENSOR_CORES");
  const std::string_view asked = variable == nullptr ? "" : variable;
  require(asked.empty() || asked == "on" || asked == "off", "ISOKERN_TENSOR_CORES is '", asked,
          "', expected on or off");
  return asked != "off";
}

/// Cards with few float64 units run the instruction too, but no faster than fma.
bool are_fast(const Kokkos::Cuda& exec) {
  int slowness_of_float64 = 0;
  Gpu<Kokkos::Cuda>::require_success(cudaDeviceGetAttribute(
      &slowness_of_float64, cudaDevAttrSingleToDoublePrecisionPerfRatio, exec.cuda_device()));
  return exec.cuda_device_prop().major >= 8 && slowness_of_float64 <= 4;
}

}  // namespace

// Kokkos gives a process one card.
bool has_exact_tensor_cores(const Kokkos::Cuda& exec) {
  constexpr int tiles = 256;
  static const bool agree = are_allowed() && are_fast(exec) &&
                            disagreements_with_fma<32>(exec, tiles, TileProduct{true}) == 0;
  return agree;
}
#endif

}  // namespace isokern::detail
