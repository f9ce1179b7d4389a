#include <array>
#include <isokern/core/detail/backends.hpp>
#include <isokern/core/detail/gpu.hpp>
#include <stdexcept>

namespace isokern::detail {

#ifdef KOKKOS_ENABLE_CUDA

using Cuda = Gpu<Kokkos::Cuda>;

void Cuda::select(const Exec& exec) { require_success(cudaSetDevice(exec.cuda_device())); }

void Cuda::require_success(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

Kokkos::Cuda Cuda::another_instance(const Exec& exec) {
  const auto lock = turn_to_launch();
#if KOKKOS_VERSION >= 30500
  return Kokkos::Experimental::partition_space(exec, 1)[0];
#else
  // This Kokkos cannot own a stream. Instances share a few, which last as long as the process.
  static std::array<cudaStream_t, 8> streams{};
  static std::size_t made = 0;
  cudaStream_t& stream = streams[made++ % streams.size()];
  select(exec);
  if (stream == nullptr) require_success(cudaStreamCreate(&stream));
  return Exec(stream);
#endif
}

// cudaMemcpyAsync does not promise to have read its source when it returns.
void Cuda::upload(const Exec& exec, void* to, const void* from, std::size_t bytes) {
  select(exec);
  const cudaStream_t stream = exec.cuda_stream();
#if CUDART_VERSION >= 13000
  // This call does, and spares a short copy the wait. It is slower for a long one, and refuses the
  // legacy stream.
  constexpr std::size_t short_copy = std::size_t{64} << 10;
  if (bytes <= short_copy && stream != nullptr && stream != cudaStreamLegacy) {
    cudaMemcpyAttributes read_at_once{};
    read_at_once.srcAccessOrder = cudaMemcpySrcAccessOrderDuringApiCall;
    std::size_t first_copy = 0;
    return require_success(
        cudaMemcpyBatchAsync(&to, &from, &bytes, 1, &read_at_once, &first_copy, 1, stream));
  }
#endif
  require_success(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream));
  fence("isokern::core::upload", exec);
}

Cuda::Overlap::Overlap(const Exec& exec, std::optional<Exec>& kept) : exec_(exec), kept_(kept) {
  select(exec);
  require_success(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
  require_success(cudaEventRecord(event_, exec.cuda_stream()));
}

// A failure here is a lost card, which the next Kokkos call reports.
Cuda::Overlap::~Overlap() {
  if (used_) {
    cudaEventRecord(event_, kept_->cuda_stream());
    cudaStreamWaitEvent(exec_.cuda_stream(), event_);
  }
  cudaEventDestroy(event_);
}

const Kokkos::Cuda& Cuda::Overlap::instance() {
  if (!used_) {
    if (!kept_) kept_ = another_instance(exec_);
    require_success(cudaStreamWaitEvent(kept_->cuda_stream(), event_));
    used_ = true;
  }
  return *kept_;
}

#endif

}  // namespace isokern::detail
