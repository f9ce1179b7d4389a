#include <thrust/device_vector.h>

#include "baselines/sky.hpp"

namespace isokern::baseline {
namespace {

using Counter = unsigned long long;
constexpr int threads = 256;

template <class Point>
struct DevicePairs {
  const Point* first;
  const Point* second;
  int first_size;
  int second_size;
  bool distinct_rows;
};

__global__ void global_atomics(DevicePairs<float3> pairs, int bins, Counter* counts) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= pairs.first_size) return;
  const float3 a = pairs.first[i];
  const float bins_per_radian = bins / 3.14159265F;
  for (int j = blockIdx.y; j < pairs.second_size; j += gridDim.y) {
    if (pairs.distinct_rows && j <= i) continue;
    const float3 b = pairs.second[j];
    const float cosine = fminf(fmaxf(fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z)), -1), 1);
    atomicAdd(counts + min(static_cast<int>(acosf(cosine) * bins_per_radian), bins - 1), 1);
  }
}

__global__ void float64_tiles(DevicePairs<UnitVector> pairs, const std::uint16_t* first_bin,
                              const double* upper_edges, int bins, Counter* counts) {
  __shared__ UnitVector tile[threads];
  extern __shared__ double edges[];
  auto* histogram = reinterpret_cast<unsigned*>(edges + bins);
  for (int bin = threadIdx.x; bin < bins; bin += threads) {
    edges[bin] = upper_edges[bin];
    histogram[bin] = 0;
  }
  const int i = blockIdx.x * threads + threadIdx.x;
  const UnitVector a = pairs.first[min(i, pairs.first_size - 1)];
  const int first_tile = (pairs.distinct_rows ? blockIdx.x : 0) + blockIdx.y;
  for (int start = first_tile * threads; start < pairs.second_size; start += gridDim.y * threads) {
    const int size = min(threads, pairs.second_size - start);
    __syncthreads();
    if (threadIdx.x < size) tile[threadIdx.x] = pairs.second[start + threadIdx.x];
    __syncthreads();
    if (i >= pairs.first_size) continue;
    for (int j = pairs.distinct_rows ? max(i + 1 - start, 0) : 0; j < size; ++j) {
      const UnitVector d{a.x - tile[j].x, a.y - tile[j].y, a.z - tile[j].z};
      const double chord_squared = fma(d.x, d.x, fma(d.y, d.y, d.z * d.z));
      int bin = first_bin[static_cast<int>(chord_squared * ChordTable::cells_per_unit)];
      while (chord_squared >= edges[bin]) ++bin;
      atomicAdd(histogram + bin, 1);
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += threads) {
    if (histogram[bin] != 0) atomicAdd(counts + bin, histogram[bin]);
  }
}

/// Uploads the points as `convert` gives them, and calls `launch(grid, pairs, counts)`.
template <class Point, class Convert, class Launch>
PairCounts run(const SkyPairs& pairs, int bins, Convert convert, Launch launch) {
  const auto upload = [&](std::span<const UnitVector> points) {
    std::vector<Point> converted(points.size());
    std::transform(points.begin(), points.end(), converted.begin(), convert);
    return thrust::device_vector<Point>(converted);
  };
  const auto first = upload(pairs.first);
  const auto second = upload(pairs.second);
  thrust::device_vector<Counter> counts(bins);
  launch(dim3((first.size() + threads - 1) / threads, 32),
         DevicePairs<Point>{first.data().get(), second.data().get(), int(first.size()),
                            int(second.size()), pairs.distinct_rows()},
         counts.data().get());
  PairCounts result(bins);
  thrust::copy(counts.begin(), counts.end(), result.begin());
  return result;
}

}  // namespace

PairCounts count_with_float64_tiles(const SkyPairs& pairs, const ChordTable& table) {
  const thrust::device_vector<std::uint16_t> first_bin(table.first_bin);
  const thrust::device_vector<double> upper_edges(table.upper_edges);
  const int bins = static_cast<int>(upper_edges.size());
  return run<UnitVector>(pairs, bins, std::identity(), [&](dim3 grid, auto points, Counter* out) {
    float64_tiles<<<grid, threads, bins * (sizeof(double) + sizeof(unsigned))>>>(
        points, first_bin.data().get(), upper_edges.data().get(), bins, out);
  });
}

PairCounts count_with_global_atomics(const SkyPairs& pairs, int bins) {
  const auto to_float = [](const UnitVector& p) { return make_float3(p.x, p.y, p.z); };
  return run<float3>(pairs, bins, to_float, [&](dim3 grid, auto points, Counter* out) {
    global_atomics<<<grid, threads>>>(points, bins, out);
  });
}

}  // namespace isokern::baseline
