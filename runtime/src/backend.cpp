#include <cstring>
#include <isokern/core/detail/launch.hpp>
#include <isokern/runtime/backend.hpp>
#include <new>
#include <stdexcept>

#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

template <class Exec>
std::string describe_instance(const Exec& exec) {
  const int threads = detail::concurrency(exec);
  return "CPU, " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
}

#ifdef KOKKOS_ENABLE_CUDA
std::string describe_instance(const Kokkos::Cuda& exec) {
  const cudaDeviceProp& card = exec.cuda_device_prop();
  return std::string(card.name) + ", " + std::to_string(card.totalGlobalMem >> 20) + " MiB, sm_" +
         std::to_string(10 * card.major + card.minor);
}

/// Kokkos would abort.
void require_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("this build needs a GPU for every backend (") +
                           cudaGetErrorString(status) + "); without one, use a host build");
}
#endif

}  // namespace

std::vector<Backend> backends() {
  std::vector<Backend> built;
  ISOKERN_IF_SERIAL(built.push_back(Backend::serial);)
  ISOKERN_IF_OPENMP(built.push_back(Backend::openmp);)
  ISOKERN_IF_CUDA(built.push_back(Backend::cuda);)
  return built;
}

std::string_view name(Backend backend) {
  constexpr std::string_view names[] = {"serial", "openmp", "cuda"};
  return names[static_cast<int>(backend)];
}

Backend parse_backend(std::string_view text) {
  std::string built;
  for (const Backend backend : backends()) {
    if (name(backend) == text) return backend;
    built.append(built.empty() ? "" : ", ").append(name(backend));
  }
  throw InvalidArgument("this build has no backend '" + std::string(text) + "'; it has " + built);
}

std::string describe(Backend backend) {
  return on_backend(backend, [](const auto& exec) { return describe_instance(exec); });
}

std::string kokkos_version() { return detail::kokkos_version(); }

bool is_out_of_memory(const std::exception& error) {
  // Kokkos has no type of its own for this.
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
         (std::string_view(error.what()).starts_with("Kokkos") &&
          std::strstr(error.what(), "failed to allocate") != nullptr);
}

#ifdef KOKKOS_ENABLE_CUDA
bool is_on_gpu(const void* address) {
  cudaPointerAttributes where{};
  cudaPointerGetAttributes(&where, address);
  if (where.type == cudaMemoryTypeManaged) return true;
  if (where.type != cudaMemoryTypeDevice) return false;
  detail::require(where.device == cuda_device(), "an array is on GPU ", where.device,
                  ", but isokern runs on GPU ", cuda_device(), "; set CUDA_VISIBLE_DEVICES");
  return true;
}
std::uintptr_t cuda_stream() {
  return reinterpret_cast<std::uintptr_t>(Kokkos::Cuda().cuda_stream());
}
int cuda_device() { return Kokkos::Cuda().cuda_device(); }
#else
bool is_on_gpu(const void* /*address*/) { return false; }
std::uintptr_t cuda_stream() { return 0; }
int cuda_device() { return 0; }
#endif

void fetch_bytes(std::span<const std::byte> from, void* to) {
  const bool on_gpu = !from.empty() && is_on_gpu(from.data());
  on_backend(on_gpu ? Backend::cuda : backends().front(), [&](const auto& exec) {
    detail::copy_bytes(exec, to, from.data(), from.size(), detail::Direction::to_host);
    detail::fence("isokern::runtime::fetch", exec);
  });
}

ScopeGuard::ScopeGuard(int threads) : owns_kokkos_(!Kokkos::is_initialized()) {
  if (!owns_kokkos_) return;
  ISOKERN_IF_CUDA(require_gpu();)
  detail::initialize_quietly(threads);
}

ScopeGuard::~ScopeGuard() {
  if (owns_kokkos_) detail::finalize_kokkos();
}

}  // namespace isokern::runtime
