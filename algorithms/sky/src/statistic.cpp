#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/statistic.hpp>
#include <map>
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

void require_same_cut(const Statistic& first, const Statistic& second) {
  const auto [fewer, more] = std::minmax({first.patches.size(), second.patches.size()});
  core::require(fewer == more, "a joint covariance needs the same patches, but one statistic has ",
                fewer, " and another ", more);
  core::require(first.cut == second.cut || (second.cut == 0 && first.patches == second.patches),
                "a joint covariance needs the same patches, but these were cut from different "
                "randoms; give the rows of all jobs their patches, such as HEALPix pixels");
}

/// In the order in which they first appear.
std::vector<std::string> united_labels(std::span<const Statistic> parts) {
  std::vector<std::string> labels;
  std::map<std::string, std::size_t> holders;
  for (const Statistic& part : parts) {
    for (const std::string& label : part.patches) {
      if (holders[label]++ == 0) labels.push_back(label);
    }
  }
  const auto is_rare = [&](const std::string& label) { return holders[label] < parts.size(); };
  const auto rare = std::ranges::count_if(labels, is_rare);
  if (rare == 0) return labels;
  core::require(2 * rare < std::ssize(labels),
                "a joint covariance needs mostly the same patches, but ", rare, " of the ",
                labels.size(), " are not in every statistic, such as patch ",
                *std::ranges::find_if(labels, is_rare), "; label the rows of all jobs alike");
  return labels;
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
  const Statistic& most_cut = *std::ranges::max_element(parts, {}, &Statistic::cut);
  Statistic all{.cut = most_cut.cut};
  for (const Statistic& part : parts) {
    require_whole(part);
    if (all.cut != 0) require_same_cut(most_cut, part);
    all.values.insert(all.values.end(), part.values.begin(), part.values.end());
  }
  all.patches = united_labels(parts);
  all.samples.reserve(all.patches.size() * all.values.size());
  for (const std::string& label : all.patches) {
    for (const Statistic& part : parts) {
      const std::size_t size = part.values.size();
      const std::size_t patch = std::ranges::find(part.patches, label) - part.patches.begin();
      const auto sample = patch == part.patches.size()
                              ? std::span(part.values)
                              : std::span(part.samples).subspan(patch * size, size);
      all.samples.insert(all.samples.end(), sample.begin(), sample.end());
    }
  }
  return all;
}

}  // namespace isokern::sky
