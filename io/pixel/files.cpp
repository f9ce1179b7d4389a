#include "io/pixel/files.hpp"

#include <set>

#include "io/pixel/trackml.hpp"

namespace isokern::io {

std::vector<std::optional<std::uint64_t>> PixelFiles::numbers_in_names() const {
  std::vector<std::optional<std::uint64_t>> numbers;
  numbers.reserve(digis.size());
  for (const InputFile& file : digis) numbers.push_back(event_in_name(file.path));
  const std::set distinct(numbers.begin(), numbers.end());
  if (distinct.size() != numbers.size() || distinct.contains(std::nullopt) ||
      digi_options.parts != PartsAre::unstated) {
    numbers.assign(numbers.size(), std::nullopt);
  }
  return numbers;
}

}  // namespace isokern::io
