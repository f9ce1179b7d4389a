#pragma once

#include <array>
#include <cstdint>
#include <isokern/sky/detail/tree.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace isokern::sky {

/// The most patches of a jackknife.
inline constexpr std::int32_t max_patches = 4096;

namespace detail {
/// A plane that parts a run of patches. Points that come before `pivot` go to the first half.
struct Cut {
  Vector<double> normal;
  Vector<double> pivot;
};

struct Division {
  bool in_space = false;
  Vector<double> box = {};     ///< The sides, or 0 if there is none.
  std::vector<Cut> cuts = {};  ///< Entry p parts patch p - 1 from patch p; entry 0 is unused.
};
}  // namespace detail

/// A division of the sphere, or of space, into compact patches. Arrays are on the host, and angles
/// in degrees; lengths that differ, or a position that `Points` does not allow, throw
/// InvalidArgument. `make_patches` and `label_patches` do the same for `Points`, in parallel.
class Patches {
 public:
  /// Cuts the points across their longest axis, again and again, into `count` patches that differ
  /// by at most one point, repeated positions aside. The order of the rows does not matter.
  /// Rows whose `weight`, if there is one, is 0 take no part. Throws InvalidArgument unless `count`
  /// is from 1 to `max_patches`, and at most the other rows.
  Patches(std::span<const double> ra, std::span<const double> dec, std::int64_t count,
          std::span<const double> weight = {});
  /// The same in space. In a periodic `box`, a point has the patch of its images.
  Patches(std::span<const double> x, std::span<const double> y, std::span<const double> z,
          std::int64_t count, std::span<const double> weight = {},
          const std::optional<std::array<double, 3>>& box = {});
  explicit Patches(detail::Division division) : division_(std::move(division)) {}

  /// The patch of each point, from 0. Throws InvalidArgument for patches in space.
  [[nodiscard]] std::vector<std::int32_t> label(std::span<const double> ra,
                                                std::span<const double> dec) const;
  /// Patches on the sky go by a point's direction from the origin.
  [[nodiscard]] std::vector<std::int32_t> label(std::span<const double> x,
                                                std::span<const double> y,
                                                std::span<const double> z) const;

  [[nodiscard]] const detail::Division& division() const { return division_; }

 private:
  detail::Division division_;
};

}  // namespace isokern::sky
