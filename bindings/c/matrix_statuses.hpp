#pragma once

#include <isokern/c/linalg.h>

#include <cstdint>
#include <cstring>
#include <isokern/core/error.hpp>
#include <isokern/linalg/types.hpp>
#include <isokern/runtime/backend.hpp>
#include <span>
#include <vector>

namespace isokern::c {

/// Calls `work(statuses)`. C may align its struct less than the library's is, and then gets a copy.
template <class Work>
void with_statuses(std::span<isokern_matrix_status> given, const Work& work) {
  static_assert(sizeof(isokern_matrix_status) == sizeof(linalg::Status));
  if (reinterpret_cast<std::uintptr_t>(given.data()) % alignof(linalg::Status) == 0) {
    return work(std::span(reinterpret_cast<linalg::Status*>(given.data()), given.size()));
  }
  detail::require(!runtime::is_on_gpu(given.data()),
                  "on a GPU, status must start at a multiple of 8 bytes");
  std::vector<linalg::Status> aligned(given.size());
  work(std::span(aligned));
  std::memcpy(given.data(), aligned.data(), given.size_bytes());
}

}  // namespace isokern::c
