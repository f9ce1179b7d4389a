#include "baselines/cub_unweight.hpp"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <stdexcept>

#include "unweight/src/key.hpp"

namespace isokern::baseline {
namespace {

constexpr int block = 256;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
using Owned = std::unique_ptr<T[], cudaError_t (*)(void*)>;

template <class T>
Owned<T> on_device(std::size_t count) {
  T* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)));
  return {data, cudaFree};
}

template <class T>
Owned<T> pinned(std::size_t count) {
  T* data = nullptr;
  check(cudaMallocHost(&data, count * sizeof(T)));
  return {data, cudaFreeHost};
}

struct Event {
  ThreeFactors factors;
  std::int64_t first_index;

  __host__ __device__ KeptEvent operator()(int i) const {
    return {first_index + i, factors.a[i] * factors.b[i] * factors.c[i]};
  }
};

struct Magnitude {
  Event event;
  __host__ __device__ double operator()(int i) const { return fabs(event(i).weight); }
};

struct Hit {
  const double* largest;

  __device__ bool operator()(const KeptEvent& event) const {
    return fabs(event.weight) > *largest * detail::event_draw(0, event.index);
  }
};

__global__ void write_keys(Event event, double* keys, int* order) {
  const int i = blockIdx.x * block + threadIdx.x;
  if (i >= event.factors.size) return;
  keys[i] = detail::event_key(0, i, event(i).weight);
  order[i] = i;
}

__global__ void read_all(ThreeFactors factors, unsigned long long* largest_bits) {
  double largest = 0;
#pragma unroll 2
  for (int i = blockIdx.x * block + threadIdx.x; i < factors.size / 2; i += gridDim.x * block) {
    const double2 a = reinterpret_cast<const double2*>(factors.a)[i];
    const double2 b = reinterpret_cast<const double2*>(factors.b)[i];
    const double2 c = reinterpret_cast<const double2*>(factors.c)[i];
    largest = fmax(largest, fmax(a.x * b.x * c.x, a.y * b.y * c.y));
  }
  for (int step = 16; step > 0; step /= 2) {
    largest = fmax(largest, __shfl_xor_sync(0xffffffff, largest, step));
  }
  if (threadIdx.x % 32 == 0) atomicMax(largest_bits, __double_as_longlong(largest));
}

}  // namespace

struct CubUnweighter::Buffers {
  int capacity;
  std::size_t temporary_bytes = std::size_t{4} * capacity + (1 << 20);
  Owned<char> temporary = on_device<char>(temporary_bytes);
  Owned<double> largest = on_device<double>(1);
  Owned<int> count = pinned<int>(1);
  Owned<KeptEvent> kept = on_device<KeptEvent>(capacity);
  Owned<KeptEvent> kept_on_host = pinned<KeptEvent>(std::min(capacity, 1 << 20));
  Owned<double> keys = on_device<double>(std::size_t{2} * capacity);
  Owned<int> order = on_device<int>(std::size_t{2} * capacity);
  const int* sorted = nullptr;
};

CubUnweighter::CubUnweighter(int capacity) : buffers_(std::make_unique<Buffers>(capacity)) {}
CubUnweighter::~CubUnweighter() = default;

int CubUnweighter::select(const ThreeFactors& factors, std::int64_t first_index) {
  return select_into(buffers_->kept.get(), factors, first_index);
}

std::span<const KeptEvent> CubUnweighter::select_to_host(const ThreeFactors& factors,
                                                         std::int64_t first_index) {
  KeptEvent* host = buffers_->kept_on_host.get();
  return {host, host + select_into(host, factors, first_index)};
}

int CubUnweighter::select_into(KeptEvent* kept, const ThreeFactors& factors,
                               std::int64_t first_index) {
  Buffers& b = *buffers_;
  const Event event{factors, first_index};
  const thrust::counting_iterator<int> places(0);
  check(cub::DeviceReduce::Max(b.temporary.get(), b.temporary_bytes,
                               thrust::make_transform_iterator(places, Magnitude{event}),
                               b.largest.get(), factors.size));
  check(cub::DeviceSelect::If(b.temporary.get(), b.temporary_bytes,
                              thrust::make_transform_iterator(places, event), kept, b.count.get(),
                              factors.size, Hit{b.largest.get()}));
  check(cudaStreamSynchronize(nullptr));
  return b.count[0];
}

std::span<const KeptEvent> CubUnweighter::download(int count) {
  KeptEvent* host = buffers_->kept_on_host.get();
  check(cudaMemcpy(host, buffers_->kept.get(), count * sizeof(KeptEvent), cudaMemcpyDeviceToHost));
  return {host, host + count};
}

void CubUnweighter::sort(const ThreeFactors& factors) {
  Buffers& b = *buffers_;
  cub::DoubleBuffer<double> keys(b.keys.get(), b.keys.get() + b.capacity);
  cub::DoubleBuffer<int> order(b.order.get(), b.order.get() + b.capacity);
  write_keys<<<(factors.size + block - 1) / block, block>>>({factors, 0}, keys.Current(),
                                                            order.Current());
  check(cub::DeviceRadixSort::SortPairsDescending(b.temporary.get(), b.temporary_bytes, keys, order,
                                                  factors.size));
  check(cudaStreamSynchronize(nullptr));
  b.sorted = order.Current();
}

std::vector<int> CubUnweighter::first_in_order(int count) {
  std::vector<int> host(count);
  check(cudaMemcpy(host.data(), buffers_->sorted, count * sizeof(int), cudaMemcpyDeviceToHost));
  return host;
}

double CubUnweighter::read(const ThreeFactors& factors) {
  double* largest = buffers_->largest.get();
  check(cudaMemsetAsync(largest, 0, sizeof(double)));
  read_all<<<4096, block>>>(factors, reinterpret_cast<unsigned long long*>(largest));
  double host = 0;
  check(cudaMemcpy(&host, largest, sizeof(double), cudaMemcpyDeviceToHost));
  return host;
}

}  // namespace isokern::baseline
