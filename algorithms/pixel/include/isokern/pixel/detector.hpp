#pragma once

#include <isokern/core/array.hpp>
#include <isokern/pixel/types.hpp>
#include <span>
#include <vector>

namespace isokern::pixel {
namespace detail {

struct Access {
  template <class Detector>
  static const Outline* outlines(const Detector& detector) {
    return detector.outlines_.data();
  }
  template <class Detector>
  static Outline least_outline(const Detector& detector) {
    return detector.least_outline_;
  }
};

}  // namespace detail

/// A table of modules, numbered from 0, in the memory of `Exec`.
template <class Exec>
class Detector {
 public:
  /// For clusters without a geometry, and so without hits: `modules` of the largest size, all in
  /// layer 0. It holds no memory.
  explicit Detector(std::int64_t modules) : size_(modules), layers_(1) {
    isokern::detail::require(modules >= 0 && modules <= max_batch_size, "a detector has ", modules,
                             " modules, expected 0 to ", max_batch_size);
  }

  /// Throws InvalidArgument if a module has no pixels, a pitch that is not positive, a value that
  /// is not finite, or a broken chip.
  Detector(const Exec& exec, std::span<const Module> modules);

  [[nodiscard]] std::int64_t size() const { return size_; }
  /// One more than the highest layer.
  [[nodiscard]] int layers() const { return layers_; }
  /// The layers in which the modules' normals are, on average, nearer to the x-y plane than to z.
  [[nodiscard]] const std::vector<int>& barrel_layers() const { return barrel_layers_; }
  /// Null without a geometry.
  [[nodiscard]] const Module* modules() const { return modules_.data(); }

 private:
  friend struct detail::Access;
  Array<Module, Exec> modules_;
  Array<detail::Outline, Exec> outlines_;
  /// The rows and columns that every module has.
  detail::Outline least_outline_{max_pixels_across, max_pixels_across, 0};
  std::int64_t size_ = 0;
  int layers_ = 0;
  std::vector<int> barrel_layers_;
};

}  // namespace isokern::pixel
