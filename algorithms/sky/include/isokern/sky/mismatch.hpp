#pragma once

#include <isokern/core/error.hpp>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/detail/summary.hpp>
#include <string>
#include <vector>

namespace isokern::sky {

/// The catalogues of one correlation do not belong together.
class Mismatch : public InvalidArgument {
 public:
  /// The way in which the catalogues disagree.
  enum class Kind {
    footprints,  ///< A sample and its randoms do not overlap.
    hours,       ///< They would if the RA of one of them were hours.
    rounding,    ///< Copies of a point are rounded too far apart for the bins.
    patches,     ///< A patch is one region in one catalogue, and another in the other.
  };

  Mismatch(Kind kind, const std::string& message) : InvalidArgument(message), kind_(kind) {}
  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

namespace detail {

/// None is null. For one sample, the last two are the first two again.
struct Samples {
  const CatalogueSummary* data;
  const CatalogueSummary* randoms;
  const CatalogueSummary* cross;
  const CatalogueSummary* cross_randoms;
  std::optional<std::array<double, 3>> box = {};  ///< That of the bins.
  std::span<const std::string> labels = {};       ///< For messages: of each patch number, or empty.
};

/// These throw Mismatch if a sample does not overlap its randoms; the second also if their patches
/// are not the same regions.
void require_overlap(const Samples& samples);
void require_overlap_and_same_patches(const Samples& samples);
/// Throws Mismatch if `bins` are too fine to leave out rounded copies of a point. `same_point` is
/// that of `CountOptions`, for the two `catalogues`.
void require_bins_beyond_rounding(double same_point, const Bins& bins, const char* catalogues);

/// Throws InvalidArgument unless each of some split randoms covers the footprint of the others, and
/// has positions of its own. There is a name for each.
void require_splittable(std::span<const CatalogueSummary* const> files,
                        std::span<const std::string> names,
                        const std::optional<std::array<double, 3>>& box);
[[noreturn]] void refuse_copy(const std::string& copy, const std::string& original);

/// As `require_overlap_and_same_patches`, and returns a sentence for each lesser mismatch.
std::vector<std::string> check(const Samples& samples);

/// A sentence if a catalogue is wider than its box or, unless it has randoms, leaves a part empty.
std::string doubt_of_box(const CatalogueSummary& catalogue, const char* name,
                         const std::array<double, 3>& box, bool has_randoms);

}  // namespace detail
}  // namespace isokern::sky
