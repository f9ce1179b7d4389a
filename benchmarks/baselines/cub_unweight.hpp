#pragma once

// Unweighting as one would write it with CUB, on the default stream. Each call waits for the
// device.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace isokern::baseline {

struct KeptEvent {
  std::int64_t index;
  double weight;
};

/// Three factors of `size` events each, on the device.
struct ThreeFactors {
  const double* a;
  const double* b;
  const double* c;
  int size;
};

class CubUnweighter {
 public:
  explicit CubUnweighter(int capacity);
  ~CubUnweighter();

  /// A max reduction, then a selection at that maximum. Returns how many events stay on the device.
  int select(const ThreeFactors& factors, std::int64_t first_index);
  /// Copies them to pinned memory.
  std::span<const KeptEvent> download(int count);
  /// Selects straight into pinned memory, and so waits once.
  std::span<const KeptEvent> select_to_host(const ThreeFactors& factors, std::int64_t first_index);

  /// Sorts all keys; the sample is then the first entries of the order.
  void sort(const ThreeFactors& factors);
  std::vector<int> first_in_order(int count);

  /// Reads every value once, 16 bytes at a time, and returns the largest product.
  double read(const ThreeFactors& factors);

 private:
  int select_into(KeptEvent* kept, const ThreeFactors& factors, std::int64_t first_index);

  struct Buffers;
  std::unique_ptr<Buffers> buffers_;
};

}  // namespace isokern::baseline
