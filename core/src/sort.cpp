#include <algorithm>
#include <cstdint>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/scan.hpp>
#include <isokern/core/detail/sort.hpp>
#include <isokern/core/detail/test_knobs.hpp>
#include <isokern/core/error.hpp>
#include <utility>

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_radix_sort.cuh>
#endif

namespace isokern::detail {
namespace {

template <class Key, class Value>
struct Records {
  Key* keys;
  Value* values;
};

/// One pass of a least-digit-first radix sort. Each thread owns a contiguous chunk and a cursor for
/// each digit: it counts its digits there, or, once they are offsets, moves its records to them.
template <class Key, class Value, bool OnGpu>
struct RadixPass {
  /// A GPU has many threads, each with a short chunk.
  static constexpr int digit_bits = OnGpu ? 4 : 11;
  static constexpr std::int64_t digits = std::int64_t{1} << digit_bits;

  Records<Key, Value> from;
  Records<Key, Value> to;
  std::int64_t* cursors;
  std::int64_t size;
  std::int64_t chunks;
  int shift;
  bool counting;

  /// On a GPU they lie in the order of their scan, and on a CPU each thread's lie together.
  [[nodiscard]] ISOKERN_INLINE std::int64_t& cursor(std::int64_t chunk, std::int64_t digit) const {
    return cursors[OnGpu ? digit * chunks + chunk : chunk * digits + digit];
  }

  ISOKERN_INLINE void operator()(std::int64_t chunk) const {
    const std::int64_t end = size * (chunk + 1) / chunks;
    for (std::int64_t i = size * chunk / chunks; i < end; ++i) {
      const std::int64_t place = cursor(chunk, (from.keys[i] >> shift) % digits)++;
      if (counting) continue;
      to.keys[place] = from.keys[i];
      to.values[place] = from.values[i];
    }
  }
};

/// Sorts back and forth between the two buffers, and returns the one that holds the result.
template <class Key, class Value, class Exec>
Records<Key, Value> plain_sort(const Exec& exec, Records<Key, Value> from, Records<Key, Value> to,
                               std::int64_t size, int key_bits, WorkspaceScope<Exec>& scope) {
  using Pass = RadixPass<Key, Value, is_gpu<Exec>>;
  const auto chunks = std::clamp<std::int64_t>(size / (8 * Pass::digits), 1, concurrency(exec));
  const auto cursors = scope.template take<std::int64_t>(chunks * Pass::digits);
  for (int shift = 0; shift < key_bits; shift += Pass::digit_bits) {
    Pass pass{from, to, cursors.data(), size, chunks, shift, true};
    fill_zero(exec, cursors);
    for_each("isokern::core::sort_by_key::count", exec, chunks, pass);
    if constexpr (is_gpu<Exec>) {
      exclusive_sum<std::int64_t>(exec, cursors);
    } else {
      std::int64_t offset = 0;
      for (std::int64_t digit = 0; digit < Pass::digits; ++digit) {
        for (std::int64_t chunk = 0; chunk < chunks; ++chunk) {
          offset += std::exchange(pass.cursor(chunk, digit), offset);
        }
      }
    }
    pass.counting = false;
    for_each("isokern::core::sort_by_key::move", exec, chunks, pass);
    std::swap(from, to);
  }
  return from;
}

template <class Key, class Value, class Exec>
Records<Key, Value> radix_sort(const Exec& exec, Records<Key, Value> from, Records<Key, Value> to,
                               std::int64_t size, int key_bits, WorkspaceScope<Exec>& scope) {
  return plain_sort(exec, from, to, size, key_bits, scope);
}

#ifdef KOKKOS_ENABLE_CUDA
template <class Key, class Value>
Records<Key, Value> radix_sort(const Kokkos::Cuda& exec, Records<Key, Value> from,
                               Records<Key, Value> to, std::int64_t size, int key_bits,
                               WorkspaceScope<Kokkos::Cuda>& scope) {
  if (test_knobs.plain_sort) return plain_sort(exec, from, to, size, key_bits, scope);
  cub::DoubleBuffer<Key> keys(from.keys, to.keys);
  cub::DoubleBuffer<Value> values(from.values, to.values);
  std::size_t bytes = 0;
  const auto sort = [&](void* temporary) {
    Gpu<Kokkos::Cuda>::select(exec);
    Gpu<Kokkos::Cuda>::require_success(cub::DeviceRadixSort::SortPairs(
        temporary, bytes, keys, values, size, 0, key_bits, exec.cuda_stream()));
  };
  sort(nullptr);
  sort(scope.take<std::byte>(bytes).data());
  return {keys.Current(), values.Current()};
}
#endif

}  // namespace

template <class Key, class Value, class Exec>
void sort_by_key(const Exec& exec, Array<Key, Exec> keys, Array<Value, Exec> values, int key_bits,
                 Workspace<Exec>& workspace) {
  require_size("values", values.size(), keys.size());
  require(key_bits >= 0 && key_bits <= static_cast<int>(8 * sizeof(Key)), "key_bits is ", key_bits);
  if (keys.size() < 2 || key_bits == 0) return;
  WorkspaceScope<Exec> scope(exec, workspace);
  const auto spare_keys = scope.template take<Key>(keys.size());
  const auto spare_values = scope.template take<Value>(keys.size());
  const auto sorted = radix_sort(exec, Records<Key, Value>{keys.data(), values.data()},
                                 Records<Key, Value>{spare_keys.data(), spare_values.data()},
                                 static_cast<std::int64_t>(keys.size()), key_bits, scope);
  if (sorted.keys != keys.data()) copy(exec, spare_keys, keys);
  if (sorted.values != values.data()) copy(exec, spare_values, values);
}

#define ISOKERN_INSTANTIATE_FOR(Key, Value, Exec)                                               \
  template void sort_by_key<Key, Value>(const Exec&, Array<Key, Exec>, Array<Value, Exec>, int, \
                                        Workspace<Exec>&);
#define ISOKERN_INSTANTIATE(Exec)                             \
  ISOKERN_INSTANTIATE_FOR(std::uint32_t, std::uint32_t, Exec) \
  ISOKERN_INSTANTIATE_FOR(std::uint64_t, std::uint32_t, Exec) \
  ISOKERN_INSTANTIATE_FOR(std::uint64_t, std::uint64_t, Exec)
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::detail
