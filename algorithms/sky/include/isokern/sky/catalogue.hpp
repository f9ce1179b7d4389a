#pragma once

#include <cstdint>
#include <isokern/core/array.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/sky/detail/edges.hpp>
#include <isokern/sky/detail/summary.hpp>
#include <isokern/sky/detail/tree.hpp>
#include <isokern/sky/patches.hpp>
#include <optional>
#include <utility>

namespace isokern::sky {

/// A catalogue's rows, in the memory of `Exec`. Each column is any View of rank 1. The positions
/// are one of these, and the other columns of position stay empty:
///   on the sky   ra and dec
///   in space     ra, dec and distance;  ra, dec, redshift and omega_m;  or x, y and z
template <class Exec>
struct Points {
  StridedArray<const double, Exec> ra = {};   ///< Degrees, of any sign, up to 1e9 in size.
  StridedArray<const double, Exec> dec = {};  ///< Degrees, from -90 to 90.
  /// Empty for weights of 1. Otherwise each is 0, or of either sign and from 1e-100 to 1e100 in
  /// size.
  StridedArray<const double, Exec> weight = {};
  /// Empty, or each row's jackknife patch, from 0 up to but not including `max_patches`.
  StridedArray<const std::int32_t, Exec> patch = {};
  StridedArray<const double, Exec> distance = {};  ///< From 0 to 1e30.
  /// From 0 to `max_redshift`. It stands for its `comoving_distance` with `omega_m`.
  StridedArray<const double, Exec> redshift = {};
  std::optional<double> omega_m = {};
  /// Up to 1e30 in size. The observer, if the bins have one, is at the origin.
  StridedArray<const double, Exec> x = {};
  StridedArray<const double, Exec> y = {};
  StridedArray<const double, Exec> z = {};
};

// GCC 12 crashes if it first meets those defaults while it weighs a conversion, as in
// `return {exec, {ra, dec}, workspace}`. So it meets them here.
#define ISOKERN_SETTLE_DEFAULTS(Exec) static_assert(sizeof(Points<Exec>{}) != 0);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_SETTLE_DEFAULTS)
#undef ISOKERN_SETTLE_DEFAULTS

/// Patches of the points, such as a sample's randoms; see the constructors. Points with ra and dec
/// are cut on the sky, whatever their distance. Those with x, y and z are cut in space, within the
/// periodic `box` if there is one. Waits for `exec`.
template <class Exec>
Patches make_patches(const Exec& exec, const Points<Exec>& points, std::int64_t count,
                     const std::optional<std::array<double, 3>>& box = {});

/// The patch of each point, for `Points::patch`. The points may have another form than those that
/// were cut, but patches in space need points in space. Waits for `exec`.
template <class Exec>
Array<std::int32_t, Exec> label_patches(const Exec& exec, const Patches& patches,
                                        const Points<Exec>& points);

/// Points sorted for counting, to be used any number of times: those on the sky with bins of angle,
/// and those in space with any other. It keeps no reference to its input.
template <class Exec>
class Catalogue {
 public:
  static constexpr std::int64_t max_size = 4'000'000'000;

  /// An empty catalogue.
  Catalogue() = default;
  /// Sorts `points`, as `assign` does.
  Catalogue(const Exec& exec, const Points<Exec>& points, Workspace<Exec>& workspace) {
    assign(exec, points, workspace);
  }
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;
  /// Leaves `other` empty, and free to be assigned again.
  Catalogue(Catalogue&& other) noexcept { *this = std::move(other); }
  Catalogue& operator=(Catalogue&& other) noexcept {
    size_ = std::exchange(other.size_, 0);
    coordinates_ = std::exchange(other.coordinates_, {});
    weights_ = std::exchange(other.weights_, {});
    balls_ = std::exchange(other.balls_, {});
    summary_ = std::exchange(other.summary_, {});
    tree_ = std::exchange(other.tree_, {});
    groups_ = std::exchange(other.groups_, {});
    return *this;
  }
  ~Catalogue() = default;

  /// Replaces the points, reusing the memory where it is enough. Waits for `exec`.
  /// A bad point throws InvalidArgument, which names it, and leaves the catalogue as it was.
  void assign(const Exec& exec, const Points<Exec>& points, Workspace<Exec>& workspace);

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] const detail::CatalogueSummary& summary() const { return summary_; }

 private:
  friend struct detail::Access;
  template <class Positions>
  void sort(const Exec& exec, const Positions& positions, const Points<Exec>& points,
            Workspace<Exec>& workspace);

  std::int64_t size_ = 0;
  Array<double, Exec> coordinates_;
  Array<std::int64_t, Exec> weights_;
  Array<detail::Ball, Exec> balls_;
  detail::CatalogueSummary summary_;
  detail::Tree tree_;
  std::vector<detail::GroupBounds> groups_;  ///< Only in space.
};

}  // namespace isokern::sky
