#pragma once

#include <array>
#include <isokern/sky/detail/summary.hpp>
#include <limits>
#include <span>
#include <vector>

namespace isokern::sky::detail {

/// A k-d tree of landmarks, on the host. A position that is repeated stands in it once.
class Neighbours {
 public:
  /// A disc that holds so many landmarks of an even scatter is empty once in 100,000 times.
  static constexpr int crowd = 12;

  struct Found {
    double chord_squared;
    std::size_t index;
  };

  explicit Neighbours(std::span<const Landmark> landmarks);

  [[nodiscard]] std::size_t size() const { return marks_.size(); }
  [[nodiscard]] std::span<const Landmark> landmarks() const { return marks_; }
  [[nodiscard]] const Landmark& operator[](std::size_t index) const { return marks_[index]; }

  /// The landmarks nearest to `point`, nearest first. There must be `Count` to be had.
  template <std::size_t Count>
  [[nodiscard]] std::array<Found, Count> nearest(const Vector<double>& point) const {
    std::array<Found, Count> found;
    found.fill({std::numeric_limits<double>::infinity(), 0});
    search(point, 0, size(), found);
    return found;
  }

 private:
  static constexpr std::size_t bucket = 8;

  void split(std::size_t first, std::size_t last);
  void search(const Vector<double>& point, std::size_t first, std::size_t last,
              std::span<Found> found) const;

  /// A run longer than a bucket has its median in the middle, along the axis noted there.
  std::vector<Landmark> marks_;
  std::vector<double Vector<double>::*> axes_;
};

}  // namespace isokern::sky::detail
