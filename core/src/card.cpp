#include <algorithm>
#include <cstdlib>
#include <isokern/core/detail/card.hpp>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/gpu.hpp>
#include <isokern/core/detail/tensor_cores.hpp>
#include <isokern/core/error.hpp>

namespace isokern::detail {

#ifdef KOKKOS_ENABLE_CUDA

namespace {

/// The card that Kokkos will take, of `count`: the one that is named, or one for each rank in turn.
int card_to_take(int count) {
  if (const char* named = std::getenv("KOKKOS_DEVICE_ID")) return std::atoi(named);
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                               "MPI_LOCALRANKID", "SLURM_LOCALID", "PMI_LOCAL_RANK"}) {
    if (const char* rank = std::getenv(variable)) return std::atoi(rank) % count;
  }
  return 0;
}

std::string driver_fault(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver is installed";
  if (status != cudaErrorInsufficientDriver) return cudaGetErrorString(status);
  return "the driver serves CUDA " + std::to_string(driver / 1000) +
         ", but this build is of CUDA " + std::to_string(CUDART_VERSION / 1000);
}

/// Kokkos runs only on the generation that it was compiled for.
std::string generation_fault([[maybe_unused]] int card) {
#ifdef __CUDA_ARCH_LIST__
  int major = 0;
  int minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, card);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, card);
  constexpr int built = std::min({__CUDA_ARCH_LIST__}) / 10;
  if (built / 10 != major || built % 10 > minor) {
    return "this build is for sm_" + std::to_string(built) + ", but the card is sm_" +
           std::to_string(10 * major + minor);
  }
#endif
  return "";
}

}  // namespace

CardSearch find_card() {
  const DefaultFloatingPoint mode;  // The driver does arithmetic of its own.
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count)) return {.fault = driver_fault(status)};
  const int card = card_to_take(count);
  if (card < 0 || card >= count) {
    return {.fault = "there is no card number " + std::to_string(card)};
  }
  if (std::string fault = generation_fault(card); !fault.empty()) return {.fault = fault};
  // This makes the context, for which a card may be too full, or reserved by another process.
  const cudaError_t status = cudaSetDevice(card);
  return {card, status == cudaSuccess ? "" : cudaGetErrorString(status)};
}

std::string describe_card() {
  const cudaDeviceProp& card = Kokkos::Cuda().cuda_device_prop();
  return std::string(card.name) + ", " + std::to_string(card.totalGlobalMem >> 20) + " MiB, sm_" +
         std::to_string(10 * card.major + card.minor) +
         (has_exact_tensor_cores(Kokkos::Cuda()) ? ", with float64 tensor cores" : "");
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
  const auto lock = turn_to_launch();
  Cuda::select(Kokkos::Cuda());
  if (event == nullptr)
    Cuda::require_success(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  Cuda::require_success(cudaEventRecord(event, reinterpret_cast<cudaStream_t>(earlier)));
  Cuda::require_success(cudaStreamWaitEvent(reinterpret_cast<cudaStream_t>(later), event));
}

#else

CardSearch find_card() { return {}; }
std::string describe_card() { return "no GPU"; }
int card_number() { return 0; }
bool is_on_card(const void* /*address*/) { return false; }
std::uintptr_t card_stream() { return 0; }
void order_streams(std::uintptr_t /*earlier*/, std::uintptr_t /*later*/) {}

#endif

}  // namespace isokern::detail
