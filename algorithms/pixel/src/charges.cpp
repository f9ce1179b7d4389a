// From measured charges to the whole numbers that digis hold.

#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/packing.hpp>
#include <isokern/pixel/digis.hpp>

namespace isokern::pixel {
namespace {

namespace core = isokern::detail;

struct Quantize {
  const double* values;
  double scale;
  std::uint32_t* charge;
  std::int64_t size;
  std::int64_t* first_bad_from_end;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const double rounded = ::rint(values[i] * scale);
    const bool fits = values[i] >= 0 && rounded < 0x1p32;
    charge[i] = fits ? static_cast<std::uint32_t>(rounded) : 0;
    if (!fits) core::atomic_max(first_bad_from_end, size - i);
  }
};

}  // namespace

template <class Exec>
void quantize_charges(const Exec& exec, const StridedArray<const double, Exec>& values,
                      double scale, const StridedArray<std::uint32_t, Exec>& charge,
                      Workspace<Exec>& workspace) {
  const core::Region region("isokern::pixel::quantize_charges");
  core::require_size("charge", charge.size(), values.size());
  core::require(scale > 0 && core::is_finite(scale), "scale is ", scale,
                ", expected a positive number");
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto input = core::packed(values, scope);
  const core::PackedOutput<std::uint32_t, Exec> output(charge, scope);
  const auto first_bad = scope.template take_zeroed<std::int64_t>(1);
  const auto size = static_cast<std::int64_t>(values.size());
  core::for_each("isokern::pixel::quantize_charges::round", exec, size,
                 Quantize{input.data(), scale, output.data(), size, first_bad.data()});
  output.copy_back();
  const std::int64_t index = size - core::read(exec, first_bad, 0);
  if (index == size) return;
  core::require(false, "values(", index, ") is ", core::read(exec, input, index), ", which times ",
                scale, " is not from 0 to 4294967295");
}

#define ISOKERN_INSTANTIATE(Exec)                                                              \
  template void quantize_charges(const Exec&, const StridedArray<const double, Exec>&, double, \
                                 const StridedArray<std::uint32_t, Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
