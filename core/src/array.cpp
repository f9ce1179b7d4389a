#include <cstring>
#include <isokern/core/array.hpp>
#include <isokern/core/detail/gpu.hpp>

namespace isokern::detail {
namespace {

template <class Space>
using Bytes = Kokkos::View<unsigned char*, Space, Kokkos::MemoryUnmanaged>;

/// Host kernels have ended when their launch returns, so their memory is copied with no fence.
/// Kokkos' own host copy would start OpenMP threads even for Serial.
template <class Exec>
constexpr bool has_host_memory = std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>;

template <class ToSpace, class FromSpace, class Exec>
void copy_between(const Exec& exec, void* to, const void* from, std::size_t bytes) {
  using Source = typename Bytes<FromSpace>::const_type;
  Kokkos::deep_copy(exec, Bytes<ToSpace>(static_cast<unsigned char*>(to), bytes),
                    Source(static_cast<const unsigned char*>(from), bytes));
}

template <class Exec>
void upload_bytes(const Exec& exec, void* to, const void* from, std::size_t bytes) {
  if constexpr (requires { &Gpu<Exec>::upload; }) {
    Gpu<Exec>::upload(exec, to, from, bytes);
  } else {
    copy_between<typename Exec::memory_space, Kokkos::HostSpace>(exec, to, from, bytes);
    fence("isokern::core::upload", exec);
  }
}

}  // namespace

template <class Exec>
void copy_bytes(const Exec& exec, void* to, const void* from, std::size_t bytes,
                [[maybe_unused]] Direction way) {
  if (bytes == 0) return;
  if constexpr (has_host_memory<Exec>) {
    std::memmove(to, from, bytes);
  } else {
    const DefaultFloatingPoint mode;  // As in fence.
    using Device = typename Exec::memory_space;
    using Host = Kokkos::HostSpace;
    switch (way) {
      case Direction::to_device: return upload_bytes(exec, to, from, bytes);
      case Direction::to_host: return copy_between<Host, Device>(exec, to, from, bytes);
      case Direction::from_pinned: return copy_between<Device, Host>(exec, to, from, bytes);
      case Direction::on_device: return copy_between<Device, Device>(exec, to, from, bytes);
    }
  }
}

template <class Exec>
void fill_bytes(const Exec& exec, void* to, unsigned char value, std::size_t bytes) {
  if (bytes == 0) return;
  if constexpr (has_host_memory<Exec>) {
    std::memset(to, value, bytes);
  } else {
#if defined(KOKKOS_ENABLE_CUDA) && KOKKOS_VERSION < 30500
    // This Kokkos would launch a kernel with a thread for each byte.
    Gpu<Exec>::select(exec);
    Gpu<Exec>::require_success(cudaMemsetAsync(to, value, bytes, exec.cuda_stream()));
#else
    const auto lock = turn_to_launch();  // Kokkos may fill with a kernel.
    using Device = typename Exec::memory_space;
    Kokkos::deep_copy(exec, Bytes<Device>(static_cast<unsigned char*>(to), bytes), value);
#endif
  }
}

#define ISOKERN_INSTANTIATE(Exec)                                                    \
  template void copy_bytes(const Exec&, void*, const void*, std::size_t, Direction); \
  template void fill_bytes(const Exec&, void*, unsigned char, std::size_t);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::detail
