#include <algorithm>
#include <isokern/core/error.hpp>
#include <isokern/gp/expression.hpp>

namespace isokern::gp {

using isokern::detail::require;

Models::Models(Expression kernel, std::vector<double> rows)
    : kernels{std::move(kernel)}, parameters(std::move(rows)) {}

Models::Models(std::int64_t sensors, Expression kernel, double noise, double mean)
    : kernels{std::move(kernel)} {
  std::vector<double> row = kernels.front().stated();
  row[kernels.front().noise()] = noise;
  row[kernels.front().mean()] = mean;
  for (std::int64_t s = 0; s < sensors; ++s)
    parameters.insert(parameters.end(), row.begin(), row.end());
}

Models::Models(std::span<const Model> models) {
  std::vector<Kernel> used;
  parameters.reserve(4 * models.size());
  for (const auto& [kernel, variance, length, noise, mean] : models) {
    require(kernel >= Kernel::rbf && kernel <= Kernel::matern52, "sensor ", kernel_of.size(),
            ": kernel is ", static_cast<int>(kernel),
            ", which names no kernel that a Model can have");
    const auto place = std::ranges::find(used, kernel) - used.begin();
    if (place == std::ssize(used)) used.push_back(kernel);
    kernel_of.push_back(static_cast<std::int32_t>(place));
    parameters.insert(parameters.end(), {variance, length, noise, mean});
  }
  if (used.empty()) used.push_back(Model().kernel);
  if (used.size() == 1) kernel_of.clear();
  for (const Kernel kernel : used) kernels.emplace_back(kernel);
}

Models Models::of(std::span<const std::int64_t> sensors) const {
  Models chosen;
  chosen.kernels = kernels;
  for (const std::int64_t sensor : sensors) {
    if (!kernel_of.empty()) chosen.kernel_of.push_back(kernel_of[sensor]);
    std::ranges::copy(row(sensor), std::back_inserter(chosen.parameters));
  }
  return chosen;
}

void Models::validate(int dimensions) const {
  require(!kernels.empty(), "the models have no kernel");
  const Expression& first = kernels.front();
  for (const Expression& kernel : kernels) {
    require(std::ranges::equal(kernel.parameters(), first.parameters(), {}, &Parameter::name,
                               &Parameter::name),
            "the kernels ", first.text(), " and ", kernel.text(),
            " have different parameters, and so cannot share a bank");
    require(kernel.dimensions() == 0 || kernel.dimensions() == dimensions,
            "the kernel has lists of ", kernel.dimensions(), " values, but an input has ",
            dimensions, " coordinates");
  }
  require(parameters.size() % first.size() == 0, "there are ", parameters.size(),
          " parameters, expected ", first.size(), " for each sensor");
  if (!kernel_of.empty()) isokern::detail::require_size("kernel_of", kernel_of.size(), size());
  for (const std::int32_t place : kernel_of) {
    require(place >= 0 && place < std::ssize(kernels), "a sensor has kernel ", place, " of ",
            kernels.size());
  }
  for (std::int64_t sensor = 0; sensor < size(); ++sensor) {
    try {
      kernel(sensor).validate(row(sensor));
    } catch (const InvalidArgument& error) {
      require(false, "sensor ", sensor, ": ", error.what());
    }
  }
}

}  // namespace isokern::gp
