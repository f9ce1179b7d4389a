#pragma once

// What each family's C functions are built from.

#include <isokern/c/core.h>

#include <isokern/core/error.hpp>

#include "jobs/runtime.hpp"

namespace isokern::c {

/// Records the exception being handled as this thread's message, and returns its status.
isokern_status report_exception() noexcept;

/// Runs `body`, and turns what it throws into a status.
template <class Body>
isokern_status guarded(const Body& body) noexcept {
  try {
    body();
    return ISOKERN_OK;
  } catch (...) {
    return report_exception();
  }
}

/// Throws InvalidArgument unless the library is running, and on this thread.
void require_running();

template <class T>
T& non_null(T* pointer, const char* name) {
  detail::require(pointer != nullptr, name, " is a null pointer");
  return *pointer;
}

/// Null or empty is the fastest.
jobs::Backend backend_named(const char* name);

/// The base of every handle: while one exists, Kokkos is not stopped.
class Handle {
 public:
  Handle();
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();
};

}  // namespace isokern::c
