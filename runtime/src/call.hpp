#pragma once

#include <cstddef>
#include <isokern/core/workspace.hpp>
#include <isokern/runtime/backend.hpp>
#include <span>
#include <vector>

#include "kept.hpp"

namespace isokern::runtime {

/// One job on one backend: lends it a workspace, and brings the caller's arrays to its kernels.
template <class Exec>
class Call {
 public:
  Call(const Exec& exec, Schedule schedule);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  [[nodiscard]] const Exec& exec() const { return exec_; }
  [[nodiscard]] Workspace<Exec>& workspace() { return memory_->for_kernels; }

  /// An array with unset entries, for the rest of the call.
  template <class T>
  Array<T, Exec> temporary(std::size_t size) {
    return arrays_.template take<T>(size);
  }

  /// `values` where kernels can read them: in place, or else a copy.
  template <class T>
  Array<const T, Exec> input(std::span<const T> values) {
    if (is_in_place(std::as_bytes(values)))
      return Array<const T, Exec>(values.data(), values.size());
    const auto copy = temporary<T>(values.size());
    upload(std::as_bytes(values), copy.data());
    return copy;
  }

  /// The same for a job that can work in place: a copy is made in `room`.
  template <class T>
  const T* input(std::span<const T> values, T* room) {
    if (is_in_place(std::as_bytes(values))) return values.data();
    upload(std::as_bytes(values), room);
    return room;
  }

  /// Where kernels write `values`: in place, or else to what `finish` copies back.
  template <class T>
  Array<T, Exec> output(std::span<T> values) {
    if (is_in_place(std::as_bytes(values))) return Array<T, Exec>(values.data(), values.size());
    const auto room = temporary<T>(values.size());
    copy_back(room.data(), values);
    return room;
  }

  /// Has `finish` fill `to`, on the host, from the start of an allocation of the backend.
  template <class T>
  void copy_back(const T* from, std::span<T> to, bool is_pinned = false) {
    if (!to.empty()) downloads_.push_back({from, to.data(), to.size_bytes(), is_pinned});
  }

  /// Completes the outputs, and waits unless the caller's stream can.
  void finish();

 private:
  struct Copy {
    const void* from;
    void* to;
    std::size_t bytes;
    bool is_pinned;
  };
  struct Memory {
    explicit Memory(Schedule schedule) : for_kernels(schedule) {}

    Workspace<Exec> for_kernels;
    /// Every call that takes its pinned memory waits, so the next may write there at once.
    Workspace<Exec> for_arrays;
  };

  /// Throws InvalidArgument for a GPU's memory on a CPU backend.
  bool is_in_place(std::span<const std::byte> values);
  void upload(std::span<const std::byte> from, void* to);
  void download();

  Exec exec_;
  Lease<Memory> memory_;
  detail::WorkspaceScope<Exec> arrays_;
  std::vector<Copy> downloads_;
  bool must_wait_ = !OnStream::is_active();
};

}  // namespace isokern::runtime
