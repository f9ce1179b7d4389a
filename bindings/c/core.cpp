#include <atomic>
#include <cstdio>
#include <exception>
#include <isokern/unweight/factor.hpp>
#include <mutex>

#include "boundary.hpp"

namespace isokern::c {
namespace {

/// Never destroyed at exit, when Kokkos' own statics may be gone.
std::atomic<runtime::ScopeGuard*> guard = nullptr;
std::atomic<bool> finalized = false;
std::atomic<int> handles = 0;
std::mutex starting_or_stopping;

thread_local Call* current_call = nullptr;
thread_local void* this_threads_stream = nullptr;

/// Of fixed size, so that reporting a lack of memory needs none.
thread_local char message[1024] = "";

isokern_status report(isokern_status status, const char* text) {
  std::snprintf(message, sizeof(message), "%s", text);
  return status;
}

void initialize(int threads) {
  constexpr int max_threads = 4096;
  const std::scoped_lock lock(starting_or_stopping);
  detail::require(!finalized, "isokern_finalize has been called, and Kokkos cannot start again");
  detail::require(threads >= 0 && threads <= max_threads, "threads is ", threads,
                  ", expected 0 to ", max_threads);
  if (guard == nullptr) guard = new runtime::ScopeGuard(threads);
}

void finalize() {
  const std::scoped_lock lock(starting_or_stopping);
  require_running();
  detail::require(handles == 0, "destroy every handle before isokern_finalize; there are ",
                  handles.load());
  finalized = true;
  delete guard.exchange(nullptr);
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
    if (runtime::is_out_of_memory(error)) return report(ISOKERN_OUT_OF_MEMORY, "out of memory");
    return report(ISOKERN_FAILED, error.what());
  } catch (...) {
    return report(ISOKERN_FAILED, "an unknown exception");
  }
}

std::optional<runtime::OnStream> on_this_threads_stream() {
  if (this_threads_stream == nullptr || guard == nullptr) return std::nullopt;
  return std::optional<runtime::OnStream>(std::in_place,
                                          reinterpret_cast<std::uintptr_t>(this_threads_stream));
}

void require_running() {
  detail::require(!finalized, "isokern_finalize has been called");
  detail::require(guard != nullptr, "call isokern_initialize first");
}

runtime::Backend backend_named(const char* name) {
  return name == nullptr || *name == '\0' ? runtime::fastest() : runtime::parse_backend(name);
}

Handle::Handle() {
  require_running();
  ++handles;
}

Handle::~Handle() { --handles; }

Call::Call() { current_call = this; }

Call::~Call() { current_call = nullptr; }

void Call::hold(const Handle& handle) {
  Call& call = *current_call;
  if (call.first_.mutex() == &handle.in_use_) return;
  if (!call.first_) {
    call.first_ = std::unique_lock(handle.in_use_);
    return;
  }
  // Another thread may want the same two in the other order.
  call.first_.unlock();
  call.second_ = std::unique_lock(handle.in_use_, std::defer_lock);
  std::lock(call.first_, call.second_);
}

}  // namespace isokern::c

const char* isokern_message() { return isokern::c::message; }

/// For the Fortran module's own failures, since Fortran has no variable that is a thread's own.
extern "C" void isokern_detail_set_message(const char* text) {
  isokern::c::report(ISOKERN_FAILED, text);
}

isokern_status isokern_initialize(int threads) {
  return isokern::c::guarded([&] { isokern::c::initialize(threads); });
}

isokern_status isokern_use_stream(void* stream) {
  isokern::c::this_threads_stream = stream;
  const isokern_status status = isokern::c::guarded(isokern::c::require_running);
  if (status != ISOKERN_OK) isokern::c::this_threads_stream = nullptr;
  return status;
}

isokern_status isokern_release_memory() {
  return isokern::c::guarded([] {
    isokern::c::require_running();
    isokern::runtime::release_memory();
  });
}

isokern_status isokern_finalize() {
  isokern::c::this_threads_stream = nullptr;
  return isokern::c::guarded(isokern::c::finalize);
}
