#pragma once

#include <cstdint>
#include <isokern/core/detail/hash.hpp>

namespace isokern::generators {

/// splitmix64's numbers from 0 to 1, which a few lines of NumPy draw again for another program.
class SplitMix {
 public:
  explicit SplitMix(std::uint64_t state) : state_(state) {}

  double operator()() {
    const std::uint64_t bits = detail::hashed(0, state_);
    state_ += 0x9e3779b97f4a7c15;
    return static_cast<double>(bits >> 11) * 0x1p-53;
  }

 private:
  std::uint64_t state_;
};

}  // namespace isokern::generators
