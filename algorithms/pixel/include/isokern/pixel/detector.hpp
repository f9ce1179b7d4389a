#pragma once

#include <isokern/core/array.hpp>
#include <isokern/pixel/types.hpp>
#include <span>

namespace isokern::pixel {
namespace detail {

struct Access {
  template <class Detector>
  static const Outline* outlines(const Detector& detector) {
    return detector.outlines_.data();
  }
};

}  // namespace detail

/// A table of modules, numbered from 0, in the memory of `Exec`. To cluster without a geometry,
/// pass default Modules: each is as large as a module can be, and in layer 0.
template <class Exec>
class Detector {
 public:
  /// Throws InvalidArgument if a module has no pixels, a pitch that is not positive, a value that
  /// is not finite, or a broken chip.
  Detector(const Exec& exec, std::span<const Module> modules);

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(modules_.size()); }
  /// One more than the highest layer.
  [[nodiscard]] int layers() const { return layers_; }
  [[nodiscard]] const Module* modules() const { return modules_.data(); }

 private:
  friend struct detail::Access;
  Array<Module, Exec> modules_;
  Array<detail::Outline, Exec> outlines_;
  int layers_ = 0;
};

}  // namespace isokern::pixel
