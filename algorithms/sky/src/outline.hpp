#pragma once

// A catalogue's landmarks as one comparison sees them, and how many of another's lie outside.

#include "landmarks.hpp"
#include "neighbours.hpp"

namespace isokern::sky::detail {

/// Fewer landmarks than this outline no footprint.
inline constexpr std::size_t least_outline = 16;
/// How many landmarks are tried against another catalogue's footprint.
inline constexpr std::size_t trials = 512;
/// The share of a sample outside its randoms that is doubtful, and that is no overlap.
inline constexpr double doubtful_outside = 0.02;
inline constexpr double disjoint_outside = 0.95;

/// What a comparison keeps of a position.
enum class Aspect {
  direction,  ///< A unit vector.
  volume,     ///< All of it.
  /// The others keep one number, as x. In a box the distance is that of the nearest image.
  distance,
  x,
  y,
  z,
};

inline bool is_one_number(Aspect aspect) {
  return aspect != Aspect::direction && aspect != Aspect::volume;
}

/// A catalogue and its part in the correlation.
struct Member {
  const CatalogueSummary& summary;
  const char* name;
  Vector<double> box;  ///< The sides, or 0 if there is none.
  std::span<const std::string> labels = {};

  [[nodiscard]] std::string label(int patch) const {
    return patch < std::ssize(labels) ? labels[patch] : std::to_string(patch);
  }
};

struct Outline : Member {
  /// A catalogue on the sky has only directions.
  Outline(const Member& member, Aspect seen);

  /// Names a landmark's position in a message.
  [[nodiscard]] std::string place(const Vector<double>& position) const;

  Aspect aspect;
  /// The step to which one number is rounded, so that values that differ by less are one.
  double step = 0;
  std::vector<Landmark> landmarks;  ///< In rising order, if they are one number.
  Neighbours map;
};

/// Whether a point is no farther from its `nearest` landmark than a crowd of the others are.
inline bool covers(const Neighbours& footprint, const Neighbours::Found& nearest) {
  const auto others = footprint.nearest<Neighbours::crowd + 1>(footprint[nearest.index].position);
  return nearest.chord_squared <= others.back().chord_squared;
}

/// Those of some landmarks that fail a test.
struct Strays {
  std::size_t tried = 0;
  std::size_t failed = 0;
  Vector<double> example{};

  void add(bool fails, const Vector<double>& point) {
    ++tried;
    if (fails && failed++ == 0) example = point;
  }
  [[nodiscard]] double share() const { return tried == 0 ? 0 : double(failed) / double(tried); }
  [[nodiscard]] std::string percentage() const {
    return joined((200 * failed + tried) / (2 * tried), "%");
  }
};

/// The landmarks of `sample` that lie outside `footprint` by more than `margin`.
Strays outside(Landmarks sample, const Neighbours& footprint, double margin = 0);

/// What a comparison finds doubtful, in a sentence or none for each way round.
struct Doubts {
  std::string of_sample;
  std::string of_randoms;
};

/// Compares the ranges of one number, such as the distance. Throws Mismatch if they are disjoint.
Doubts compare_ranges(const Outline& sample, const Outline& randoms);

/// Throws Mismatch if the rows of either lie amid those of another patch in the other.
void require_same_patches(const Member& sample_rows, const Member& random_rows);

}  // namespace isokern::sky::detail
