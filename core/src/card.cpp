#include <isokern/core/detail/card.hpp>
#include <isokern/core/detail/gpu.hpp>
#include <isokern/core/error.hpp>
#include <stdexcept>

namespace isokern::detail {

#ifdef KOKKOS_ENABLE_CUDA

void require_card() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("this build needs a GPU for every backend (") +
                           cudaGetErrorString(status) + "); without one, use a host build");
}

std::string describe_card() {
  const cudaDeviceProp& card = Kokkos::Cuda().cuda_device_prop();
  return std::string(card.name) + ", " + std::to_string(card.totalGlobalMem >> 20) + " MiB, sm_" +
         std::to_string(10 * card.major + card.minor);
}

int card_number() { return Kokkos::Cuda().cuda_device(); }

bool is_on_card(const void* address) {
  cudaPointerAttributes where{};
  cudaPointerGetAttributes(&where, address);
  if (where.type == cudaMemoryTypeManaged) return true;
  if (where.type != cudaMemoryTypeDevice) return false;
  require(where.device == card_number(), "an array is on GPU ", where.device,
          ", but isokern runs on GPU ", card_number(), "; set CUDA_VISIBLE_DEVICES");
  return true;
}

std::uintptr_t card_stream() {
  return reinterpret_cast<std::uintptr_t>(Kokkos::Cuda().cuda_stream());
}

void order_streams(std::uintptr_t earlier, std::uintptr_t later) {
  using Cuda = Gpu<Kokkos::Cuda>;
  // CUDA itself orders the legacy default stream with every blocking one.
  static const bool ours_blocks = [] {
    unsigned flags = 0;
    Cuda::require_success(cudaStreamGetFlags(Kokkos::Cuda().cuda_stream(), &flags));
    return (flags & cudaStreamNonBlocking) == 0;
  }();
  const auto is_legacy = [](std::uintptr_t stream) {
    return stream == 0 || reinterpret_cast<cudaStream_t>(stream) == cudaStreamLegacy;
  };
  if (earlier == later || (ours_blocks && (is_legacy(earlier) || is_legacy(later)))) return;
  // A wait takes the event as it stands, so one serves every call.
  static cudaEvent_t event = nullptr;
  const auto lock = Cuda::turn_to_launch();
  Cuda::select(Kokkos::Cuda());
  if (event == nullptr)
    Cuda::require_success(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  Cuda::require_success(cudaEventRecord(event, reinterpret_cast<cudaStream_t>(earlier)));
  Cuda::require_success(cudaStreamWaitEvent(reinterpret_cast<cudaStream_t>(later), event));
}

#else

void require_card() {}
std::string describe_card() { return "no GPU"; }
int card_number() { return 0; }
bool is_on_card(const void* /*address*/) { return false; }
std::uintptr_t card_stream() { return 0; }
void order_streams(std::uintptr_t /*earlier*/, std::uintptr_t /*later*/) {}

#endif

}  // namespace isokern::detail
