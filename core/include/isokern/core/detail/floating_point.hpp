#pragma once

// The caller may flush subnormals, round another way or trap; the library's arithmetic must not.

#include <cfenv>
#include <isokern/core/detail/inline.hpp>
#include <utility>

namespace isokern::detail {

/// For the length of a scope, this thread rounds to nearest, keeps subnormals and traps on nothing.
/// Afterwards it has its own mode back, and no exception flag that it lacked. Scopes nest cheaply.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    if (outermost != nullptr) return;
    outermost = this;
    raised_ = std::fetestexcept(FE_ALL_EXCEPT);
    fegetmode(&callers_mode_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() {
    if (outermost != this) return;
    outermost = nullptr;
    restore();
  }

  /// `value`, worked out by now. A compiler does not know that arithmetic depends on the mode, and
  /// may put off a number that stays in a register until the scope has ended.
  template <class T>
  [[nodiscard]] T settled(T value) const {
    asm volatile("" : "+m"(value) : : "memory");
    return value;
  }

 private:
  friend class CallersFloatingPoint;
  static inline thread_local const DefaultFloatingPoint* outermost = nullptr;

  /// The flags go first, since one of x87's traps as soon as it is unmasked.
  void restore() const {
    if (const int added = std::fetestexcept(FE_ALL_EXCEPT) & ~raised_) std::feclearexcept(added);
    fesetmode(&callers_mode_);
  }

  femode_t callers_mode_{};
  int raised_ = 0;
};

/// For a function that a GPU may run too, which has only the one mode.
#ifdef ISOKERN_GPU_PASS
struct DefaultModeOnCpu {
  ISOKERN_INLINE DefaultModeOnCpu() {}
  template <class T>
  ISOKERN_INLINE T settled(T value) const {
    return value;
  }
};
#else
using DefaultModeOnCpu = DefaultFloatingPoint;
#endif

/// Suspends DefaultFloatingPoint. A new OpenMP thread inherits its creator's mode and goes on to
/// serve the caller's own regions, so it has to be created in the caller's mode.
class CallersFloatingPoint {
 public:
  CallersFloatingPoint() : suspended_(std::exchange(DefaultFloatingPoint::outermost, nullptr)) {
    if (suspended_ != nullptr) suspended_->restore();
  }
  CallersFloatingPoint(const CallersFloatingPoint&) = delete;
  CallersFloatingPoint& operator=(const CallersFloatingPoint&) = delete;
  ~CallersFloatingPoint() {
    if (suspended_ != nullptr) fesetmode(FE_DFL_MODE);
    DefaultFloatingPoint::outermost = suspended_;
  }

 private:
  const DefaultFloatingPoint* suspended_;
};

}  // namespace isokern::detail
