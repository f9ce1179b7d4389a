#include <algorithm>
#include <isokern/core/detail/launch.hpp>
#include <isokern/pixel/detector.hpp>

#include "check_arguments.hpp"

namespace isokern::pixel {

template <class Exec>
Detector<Exec>::Detector(const Exec& exec, std::span<const Module> modules)
    : size_(std::ssize(modules)) {
  const isokern::detail::Region region("isokern::pixel::detector");
  detail::check_modules(modules);
  std::vector<detail::Outline> outlines;
  outlines.reserve(modules.size());
  for (const Module& module : modules) {
    outlines.push_back({module.rows.pixels, module.cols.pixels, module.layer});
    least_outline_.rows = std::min(least_outline_.rows, module.rows.pixels);
    least_outline_.cols = std::min(least_outline_.cols, module.cols.pixels);
    layers_ = std::max(layers_, module.layer + 1);
  }
  // Positive where normals lie nearer to the x-y plane than to z.
  std::vector<double> leaning(layers_);
  for (const Module& module : modules) {
    const double normal_z = module.u[0] * module.v[1] - module.u[1] * module.v[0];
    leaning[module.layer] += 1 - 2 * normal_z * normal_z;
  }
  for (int layer = 0; layer < layers_; ++layer) {
    if (leaning[layer] > 0) barrel_layers_.push_back(layer);
  }
  modules_ = to_device(exec, modules);
  outlines_ = to_device(exec, outlines);
}

#define ISOKERN_INSTANTIATE(Exec) template class Detector<Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
