#pragma once

#include <algorithm>
#include <cstddef>
#include <isokern/core/array.hpp>
#include <isokern/core/schedule.hpp>
#include <optional>
#include <vector>

namespace isokern {
namespace detail {

/// A stack of buffers. The k-th one in use is always the same allocation, enlarged when too small,
/// so a repeated call finds all it needs and memory checkers still see each array's end.
template <class Space>
struct BufferStack {
  std::vector<Kokkos::View<std::byte*, Space>> buffers;
  std::size_t in_use = 0;

  template <class Exec>
  std::byte* push(const Exec& exec, std::size_t bytes) {
    if (in_use == buffers.size()) buffers.emplace_back();
    auto& buffer = buffers[in_use];
    if (buffer.size() < bytes) {
      const std::size_t size = std::max(bytes, buffer.size() + buffer.size() / 4);
      if (buffer.size() != 0) fence("isokern::core::workspace::grow", exec);
      buffer = {};
      buffer = Kokkos::View<std::byte*, Space>(
          Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "isokern::core::workspace"), size);
    }
    ++in_use;
    return buffer.data();
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto& buffer : buffers) total += buffer.size();
    return total;
  }
};

template <class Exec>
class WorkspaceScope;

}  // namespace detail

/// Temporary memory that the caller owns and lends to the library. It only grows, so a repeated
/// call allocates nothing. Use it with one execution-space instance at a time, and destroy it
/// before Kokkos is finalised.
template <class Exec>
class Workspace {
 public:
  Workspace() = default;
  /// Calls that get this workspace follow `schedule`.
  explicit Workspace(Schedule schedule) : schedule_(schedule) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  Workspace(Workspace&&) noexcept = default;
  Workspace& operator=(Workspace&&) noexcept = default;
  ~Workspace() = default;

  [[nodiscard]] Schedule schedule() const { return schedule_; }

  /// The memory held.
  [[nodiscard]] std::size_t bytes() const { return device_.bytes() + pinned_.bytes(); }

 private:
  friend class detail::WorkspaceScope<Exec>;
  detail::BufferStack<typename Exec::memory_space> device_;
  detail::BufferStack<detail::PinnedSpace<Exec>> pinned_;
  std::optional<Exec> second_instance_;
  Schedule schedule_ = Schedule::tuned;
};

namespace detail {

/// Calls `tuned()` where the backend and `schedule` allow, and else `plain()`. `tuned` takes
/// `exec` as an `auto` parameter, so that it is compiled only for a backend that can run it.
template <class Exec, class Tuned, class Plain>
auto by_schedule([[maybe_unused]] const Exec& exec, [[maybe_unused]] Schedule schedule,
                 [[maybe_unused]] const Tuned& tuned, const Plain& plain) {
  if constexpr (has_tuned_schedule<Exec>) {
    if (schedule == Schedule::tuned) return tuned(exec);
  }
  return plain();
}

/// A function's temporaries, returned to the workspace at the end of its scope. Scopes nest; only
/// the innermost may take. Kernels may still be running then: later users queue behind them.
template <class Exec>
class WorkspaceScope {
 public:
  WorkspaceScope(const Exec& exec, Workspace<Exec>& workspace)
      : exec_(exec),
        workspace_(workspace),
        device_mark_(workspace.device_.in_use),
        pinned_mark_(workspace.pinned_.in_use) {}
  WorkspaceScope(const WorkspaceScope&) = delete;
  WorkspaceScope& operator=(const WorkspaceScope&) = delete;
  ~WorkspaceScope() {
    workspace_.device_.in_use = device_mark_;
    workspace_.pinned_.in_use = pinned_mark_;
  }

  [[nodiscard]] const Exec& exec() const { return exec_; }
  [[nodiscard]] Schedule schedule() const { return workspace_.schedule_; }

  /// An array with unset entries.
  template <class T>
  Array<T, Exec> take(std::size_t size) {
    return Array<T, Exec>(reinterpret_cast<T*>(workspace_.device_.push(exec_, size * sizeof(T))),
                          size);
  }

  template <class T>
  Array<T, Exec> take_zeroed(std::size_t size) {
    const auto array = take<T>(size);
    fill_zero(exec_, array);
    return array;
  }

  /// A copy of the contiguous host range `host`.
  template <class Range>
  Array<typename Range::value_type, Exec> take_copy(const Range& host) {
    const auto array = take<typename Range::value_type>(host.size());
    upload(exec_, host, array);
    return array;
  }

  /// Unset host memory that kernels can address. The host is not ordered with them: fence first.
  template <class T>
  std::span<T> take_pinned(std::size_t size) {
    return {reinterpret_cast<T*>(workspace_.pinned_.push(exec_, size * sizeof(T))), size};
  }

  /// A place to keep an instance for work that overlaps the caller's, since one is slow to make.
  std::optional<Exec>& second_instance() { return workspace_.second_instance_; }

 private:
  Exec exec_;
  Workspace<Exec>& workspace_;
  std::size_t device_mark_;
  std::size_t pinned_mark_;
};

}  // namespace detail
}  // namespace isokern
