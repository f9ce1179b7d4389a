#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>

namespace isokern::bench {

/// The most that Kokkos has held at once, of what it allocated while this exists. One at a time.
class PeakMemory {
 public:
  PeakMemory() {
    held = 0;
    peak = 0;
    Kokkos::Tools::Experimental::set_allocate_data_callback(
        [](auto, const char*, const void*, std::uint64_t size) {
          held += static_cast<std::int64_t>(size);
          peak = std::max(peak, held);
        });
    Kokkos::Tools::Experimental::set_deallocate_data_callback(
        [](auto, const char*, const void*, std::uint64_t size) {
          held -= static_cast<std::int64_t>(size);
        });
  }
  PeakMemory(const PeakMemory&) = delete;
  PeakMemory& operator=(const PeakMemory&) = delete;
  ~PeakMemory() {
    Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(nullptr);
  }

  [[nodiscard]] std::int64_t bytes() const { return peak; }

 private:
  static inline std::int64_t held = 0;
  static inline std::int64_t peak = 0;
};

}  // namespace isokern::bench
