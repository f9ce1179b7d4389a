#pragma once

#include <algorithm>
#include <isokern/core/array.hpp>
#include <vector>

namespace isokern::bench::linalg {

/// `copies` of `values`, one after another, in a backend's memory.
template <class Exec, class Real>
Array<Real, Exec> repeated(const std::vector<Real>& values, std::size_t copies) {
  const auto array = allocate<Real>(Exec(), "operand", values.size() * copies);
  isokern::detail::upload(Exec(), values, array);
  for (std::size_t done = values.size(); done < array.size(); done *= 2) {
    isokern::detail::copy_bytes(Exec(), array.data() + done, array.data(),
                                std::min(done, array.size() - done) * sizeof(Real),
                                isokern::detail::Direction::on_device);
  }
  return array;
}

}  // namespace isokern::bench::linalg
