#pragma once

// Gives kernels that need packed arrays the caller's own where they are packed, and else copies.

#include <isokern/core/views.hpp>
#include <isokern/core/workspace.hpp>

namespace isokern::detail {

template <class T, class Exec>
Array<const T, Exec> packed(const Strided<const T>& input, WorkspaceScope<Exec>& scope) {
  if (input.is_packed()) return Array<const T, Exec>(input.data, input.size());
  const auto copy = scope.template take<T>(input.size());
  copy_strided(scope.exec(), input, input.packed_at(copy.data()));
  return copy;
}

template <class T, class Space, class Exec>
Array<const T, Exec> packed(const StridedArrayIn<const T, Space>& input,
                            WorkspaceScope<Exec>& scope) {
  return packed(strided<const T>(input), scope);
}

/// Where kernels write an output, which is complete once `copy_back` has been queued.
template <class T, class Exec>
class PackedOutput {
 public:
  PackedOutput(const Strided<T>& output, WorkspaceScope<Exec>& scope)
      : exec_(scope.exec()), output_(output), room_(output.data, output.size()) {
    require(!output.repeats_entries(), "an output has a stride of 0");
    if (!output.is_packed()) room_ = scope.template take<T>(output.size());
  }
  PackedOutput(const StridedArray<T, Exec>& output, WorkspaceScope<Exec>& scope)
      : PackedOutput(strided<T>(output), scope) {}

  [[nodiscard]] const Array<T, Exec>& array() const { return room_; }
  /// Null if the output is empty.
  [[nodiscard]] T* data() const { return room_.size() != 0 ? room_.data() : nullptr; }

  void copy_back() const {
    if (output_.is_packed()) return;
    copy_strided(exec_, output_.packed_at(room_.data()).read_only(), output_);
  }

 private:
  const Exec& exec_;
  Strided<T> output_;
  Array<T, Exec> room_;
};

}  // namespace isokern::detail
