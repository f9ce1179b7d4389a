#pragma once

// What each family's C functions are built from.

#include <isokern/c/core.h>

#include <algorithm>
#include <cstdint>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/options.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

namespace isokern::c {

/// Records the exception being handled as this thread's message, and returns its status.
isokern_status report_exception() noexcept;

/// The base of every handle: while one exists, Kokkos is not stopped.
class Handle {
 public:
  Handle();
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle();

 private:
  friend class Call;
  mutable std::mutex in_use_;
};

/// Where a handle keeps results that its caller reads after the call, by when another thread's call
/// may have begun.
template <class Results>
class ForEachThread {
 public:
  Results& own() { return results_[std::this_thread::get_id()]; }

 private:
  std::map<std::thread::id, Results> results_;
};

/// The scope of a C function on one thread. Calls on one handle take turns.
class Call {
 public:
  Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// Reserves `handle` for the rest of this thread's call, which may hold two.
  static void hold(const Handle& handle);

 private:
  detail::DefaultFloatingPoint mode_;
  std::unique_lock<std::mutex> first_;
  std::unique_lock<std::mutex> second_;
};

/// None unless the thread has named one.
std::optional<runtime::OnStream> on_this_threads_stream();

/// Runs `body`, and turns what it throws into a status.
template <class Body>
isokern_status guarded(const Body& body) noexcept {
  const Call call;
  try {
    const std::optional<runtime::OnStream> ordered = on_this_threads_stream();
    body();
    return ISOKERN_OK;
  } catch (...) {
    return report_exception();
  }
}

/// Throws InvalidArgument unless the library is running.
void require_running();

template <class T>
T& non_null(T* pointer, const char* name) {
  detail::require(pointer != nullptr, name, " is a null pointer");
  return *pointer;
}

template <class T>
std::span<T> array(T* values, std::int64_t count, const char* name) {
  detail::require(count >= 0, name, " is said to have ", count, " entries");
  return {count == 0 ? values : &non_null(values, name), static_cast<std::size_t>(count)};
}

/// Empty if `values` is null.
template <class T>
std::span<T> optional_array(T* values, std::int64_t count) {
  return array(values, values != nullptr ? count : 0, "an array");
}

/// The enumerator numbered `value`. C numbers them as the library does.
template <class Enum>
Enum choice(int value, const char* name) {
  detail::require(value >= 0 && value < std::ssize(runtime::words_for<Enum>), "there is no ", name,
                  " ", value);
  return static_cast<Enum>(value);
}

/// Whether C's `constants` are the numbers of all of `Enum`'s choices.
template <class Enum, std::size_t Count>
constexpr bool names_all(const std::pair<int, Enum> (&constants)[Count]) {
  return Count == runtime::words_for<Enum>.size() &&
         std::ranges::all_of(constants, [](const auto& pair) {
           return pair.first == static_cast<int>(pair.second);
         });
}

/// Throws InvalidArgument unless it is that, or ISOKERN_FLOAT64.
inline bool is_float32(int precision) {
  detail::require(precision == ISOKERN_FLOAT64 || precision == ISOKERN_FLOAT32,
                  "there is no precision ", precision);
  return precision == ISOKERN_FLOAT32;
}

/// Null or empty is the fastest.
runtime::Backend backend_named(const char* name);

/// Sets `*handle` to a new one that `fill` has completed, or to null.
template <class T, class Fill>
isokern_status create(T** handle, const Fill& fill) {
  return guarded([&] {
    non_null(handle, "the handle's address") = nullptr;
    auto made = std::make_unique<T>();
    fill(*made);
    *handle = made.release();
  });
}

template <class T>
T& created(T* handle, const char* name) {
  require_running();
  detail::require(handle != nullptr, "the ", name, " has not been created");
  Call::hold(*handle);
  return *handle;
}

template <class T>
isokern_status destroy(T* handle) {
  return guarded([&] {
    if (handle != nullptr) require_running();
    delete handle;
  });
}

}  // namespace isokern::c
