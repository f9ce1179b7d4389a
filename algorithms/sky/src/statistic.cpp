#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/statistic.hpp>
#include <numeric>

namespace isokern::sky {
namespace {

namespace core = isokern::detail;

void require_whole(const Statistic& statistic) {
  core::require_size("samples", statistic.samples.size(),
                     statistic.patches.size() * statistic.values.size());
}

/// How far each sample of one value is from their mean.
std::vector<double> deviations(const Statistic& statistic, std::size_t value) {
  std::vector<double> row(statistic.patches.size());
  for (std::size_t patch = 0; patch < row.size(); ++patch) {
    row[patch] = statistic.samples[patch * statistic.values.size() + value];
  }
  const double mean = std::accumulate(row.begin(), row.end(), 0.0) / double(row.size());
  for (double& sample : row) sample -= mean;
  return row;
}

double covariance_of(std::span<const double> first, std::span<const double> second) {
  const auto patches = static_cast<double>(first.size());
  const double sum = std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
  return core::canonical(sum * (patches - 1) / patches);
}

}  // namespace

void detail::require_two_patches(std::size_t patches) {
  core::require(patches >= 2, "a jackknife needs at least 2 patches, but there are ", patches);
}

std::vector<double> Statistic::errors() const {
  const core::DefaultFloatingPoint mode;
  detail::require_two_patches(patches.size());
  require_whole(*this);
  std::vector<double> errors(values.size());
  for (std::size_t k = 0; k < errors.size(); ++k) {
    const std::vector<double> row = deviations(*this, k);
    errors[k] = core::canonical(std::sqrt(covariance_of(row, row)));
  }
  return errors;
}

std::vector<double> Statistic::covariance() const {
  const core::DefaultFloatingPoint mode;
  detail::require_two_patches(patches.size());
  require_whole(*this);
  const std::size_t size = values.size();
  core::require(size <= max_covariance_size, "a covariance matrix of ", size,
                " bins is past the limit of ", max_covariance_size);
  std::vector<std::vector<double>> rows(size);
  std::vector<double> matrix(size * size);
  for (std::size_t i = 0; i < size; ++i) {
    rows[i] = deviations(*this, i);
    for (std::size_t j = 0; j <= i; ++j) {
      matrix[i * size + j] = matrix[j * size + i] = covariance_of(rows[i], rows[j]);
    }
  }
  return matrix;
}

Statistic joint(std::span<const Statistic> parts) {
  core::require(!parts.empty(), "a joint covariance needs at least one statistic");
  Statistic all{.patches = parts.front().patches};
  for (const Statistic& part : parts) {
    require_whole(part);
    core::require(part.patches.size() == all.patches.size(),
                  "a joint covariance needs the same patches, but one statistic has ",
                  all.patches.size(), " and another ", part.patches.size());
    const auto [own, other] = std::ranges::mismatch(all.patches, part.patches);
    if (own != all.patches.end()) {
      throw InvalidArgument(
          "a joint covariance needs the same patches, but one statistic has patch " + *own +
          " where another has " + *other);
    }
    core::require(all.cut == 0 || part.cut == 0 || all.cut == part.cut,
                  "a joint covariance needs the same patches, but these were cut from different "
                  "randoms; give the rows of all jobs their patches, such as HEALPix pixels");
    all.cut = std::max(all.cut, part.cut);
    all.values.insert(all.values.end(), part.values.begin(), part.values.end());
  }
  all.samples.reserve(all.patches.size() * all.values.size());
  for (std::size_t patch = 0; patch < all.patches.size(); ++patch) {
    for (const Statistic& part : parts) {
      const std::size_t size = part.values.size();
      const auto sample = std::span(part.samples).subspan(patch * size, size);
      all.samples.insert(all.samples.end(), sample.begin(), sample.end());
    }
  }
  return all;
}

}  // namespace isokern::sky
