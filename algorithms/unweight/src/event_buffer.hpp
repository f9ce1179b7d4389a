#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <isokern/core/workspace.hpp>

#include "key.hpp"

namespace isokern::detail {

/// Unset memory for `count` objects in `Space`.
template <class T, class Space>
class Storage {
 public:
  Storage() = default;
  template <class Exec>
  Storage(const Exec& exec, std::size_t count)
      : bytes_(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "isokern::unweight::stream"),
               count * sizeof(T)) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(bytes_.data()); }

 private:
  Kokkos::View<std::byte*, Space> bytes_;
};

/// Memory for a list of events, which only grows.
template <class Space>
class EventBuffer {
 public:
  /// Growing loses the contents, and at least doubles the capacity.
  template <class Exec>
  void reserve(const Exec& exec, std::int64_t events) {
    if (events <= capacity_) return;
    const std::int64_t capacity = std::max(events, 2 * capacity_);
    fence("isokern::unweight::grow", exec);
    *this = {};
    index_ = {exec, static_cast<std::size_t>(capacity)};
    weight_ = {exec, static_cast<std::size_t>(capacity)};
    capacity_ = capacity;
  }

  [[nodiscard]] std::int64_t capacity() const { return capacity_; }
  [[nodiscard]] EventList list() const { return {index_.data(), weight_.data()}; }

 private:
  Storage<std::int64_t, Space> index_;
  Storage<double, Space> weight_;
  std::int64_t capacity_ = 0;
};

/// Does not wait for `exec`.
template <class Exec>
void copy_events(const Exec& exec, EventList to, const std::int64_t* index, const double* weight,
                 std::int64_t count, Direction way) {
  copy_bytes(exec, to.index, index, count * sizeof(*index), way);
  copy_bytes(exec, to.weight, weight, count * sizeof(*weight), way);
}

template <class Exec>
void copy_events(const Exec& exec, EventList to, EventList from, std::int64_t count,
                 Direction way) {
  copy_events(exec, to, from.index, from.weight, count, way);
}

template <class Exec>
EventList take_events(WorkspaceScope<Exec>& scope, std::int64_t count) {
  return {scope.template take<std::int64_t>(count).data(),
          scope.template take<double>(count).data()};
}

}  // namespace isokern::detail
