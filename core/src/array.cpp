#include <cstring>
#include <isokern/core/array.hpp>
#include <isokern/core/detail/gpu.hpp>

namespace isokern::detail {
namespace {

#ifdef KOKKOS_ENABLE_CUDA
template <class Space>
using Bytes = Kokkos::View<unsigned char*, Space, Kokkos::MemoryUnmanaged>;

template <class ToSpace, class FromSpace>
void copy_between(const Kokkos::Cuda& exec, void* to, const void* from, std::size_t bytes) {
  using Source = typename Bytes<FromSpace>::const_type;
  Kokkos::deep_copy(exec, Bytes<ToSpace>(static_cast<unsigned char*>(to), bytes),
                    Source(static_cast<const unsigned char*>(from), bytes));
}

void copy_on(const Kokkos::Cuda& exec, void* to, const void* from, std::size_t bytes,
             Direction way) {
  const DefaultFloatingPoint mode;  // As in fence.
  using Device = Kokkos::CudaSpace;
  using Host = Kokkos::HostSpace;
  switch (way) {
    case Direction::to_device: return Gpu<Kokkos::Cuda>::upload(exec, to, from, bytes);
    case Direction::to_host: return copy_between<Host, Device>(exec, to, from, bytes);
    case Direction::from_pinned: return copy_between<Device, Host>(exec, to, from, bytes);
    case Direction::on_device: return copy_between<Device, Device>(exec, to, from, bytes);
  }
}

void fill_on(const Kokkos::Cuda& exec, void* to, unsigned char value, std::size_t bytes) {
  const auto lock = Gpu<Kokkos::Cuda>::turn_to_launch();  // Kokkos may fill with a kernel.
  Kokkos::deep_copy(exec, Bytes<Kokkos::CudaSpace>(static_cast<unsigned char*>(to), bytes), value);
}
#endif

// Host kernels have ended when their launch returns, so these need no fence. Kokkos' own host copy
// would start OpenMP threads even for Serial.
template <class Exec>
void copy_on(const Exec& /*exec*/, void* to, const void* from, std::size_t bytes,
             Direction /*way*/) {
  std::memmove(to, from, bytes);
}

template <class Exec>
void fill_on(const Exec& /*exec*/, void* to, unsigned char value, std::size_t bytes) {
  std::memset(to, value, bytes);
}

}  // namespace

template <class Exec>
void copy_bytes(const Exec& exec, void* to, const void* from, std::size_t bytes, Direction way) {
  if (bytes != 0) copy_on(exec, to, from, bytes, way);
}

template <class Exec>
void fill_bytes(const Exec& exec, void* to, unsigned char value, std::size_t bytes) {
  if (bytes != 0) fill_on(exec, to, value, bytes);
}

#define ISOKERN_INSTANTIATE(Exec)                                                    \
  template void copy_bytes(const Exec&, void*, const void*, std::size_t, Direction); \
  template void fill_bytes(const Exec&, void*, unsigned char, std::size_t);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::detail
