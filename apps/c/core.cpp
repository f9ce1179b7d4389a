#include <cstdio>
#include <exception>
#include <isokern/unweight/factor.hpp>
#include <thread>

#include "c/boundary.hpp"

namespace isokern::c {
namespace {

/// Never destroyed at exit, when Kokkos' own statics may be gone.
jobs::Runtime* runtime = nullptr;
std::thread::id owner;
bool finalized = false;
int handles = 0;

/// Of fixed size, so that reporting a lack of memory needs none.
thread_local char message[1024] = "";

isokern_status report(isokern_status status, const char* text) {
  std::snprintf(message, sizeof(message), "%s", text);
  return status;
}

void initialize(int threads) {
  constexpr int max_threads = 4096;
  detail::require(!finalized, "isokern_finalize has been called, and Kokkos cannot start again");
  detail::require(threads >= 0 && threads <= max_threads, "threads is ", threads,
                  ", expected 0 to ", max_threads);
  if (runtime != nullptr) return;
  runtime = new jobs::Runtime(threads);
  owner = std::this_thread::get_id();
}

void finalize() {
  require_running();
  detail::require(handles == 0, "destroy every handle before isokern_finalize; there are ",
                  handles);
  delete runtime;
  runtime = nullptr;
  finalized = true;
}

}  // namespace

isokern_status report_exception() noexcept {
  try {
    throw;
  } catch (const unweight::InvalidWeight& error) {
    return report(ISOKERN_INVALID_WEIGHT, error.what());
  } catch (const InvalidArgument& error) {
    return report(ISOKERN_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    if (jobs::is_out_of_memory(error)) return report(ISOKERN_OUT_OF_MEMORY, "out of memory");
    return report(ISOKERN_FAILED, error.what());
  } catch (...) {
    return report(ISOKERN_FAILED, "an unknown exception");
  }
}

void require_running() {
  detail::require(!finalized, "isokern_finalize has been called");
  detail::require(runtime != nullptr, "call isokern_initialize first");
  detail::require(owner == std::this_thread::get_id(),
                  "call isokern from the thread that called isokern_initialize");
}

jobs::Backend backend_named(const char* name) {
  return name == nullptr || *name == '\0' ? jobs::backends().back() : jobs::parse_backend(name);
}

Handle::Handle() {
  require_running();
  ++handles;
}

Handle::~Handle() { --handles; }

}  // namespace isokern::c

const char* isokern_message() { return isokern::c::message; }

isokern_status isokern_initialize(int threads) {
  return isokern::c::guarded([&] { isokern::c::initialize(threads); });
}

isokern_status isokern_finalize() { return isokern::c::guarded(isokern::c::finalize); }
