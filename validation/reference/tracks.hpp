#pragma once

// Tracking in one event, by trying everything, in long double and with the C library's functions.
// It takes only plain records from the library.

#include <array>
#include <cstdint>
#include <isokern/pixel/track_types.hpp>
#include <vector>

namespace isokern::reference {

struct TrackHit {
  int layer = 0;
  int barrel_rank = -1;  ///< Its layer's place among those of the barrel; -1 in a disc.
  std::uint32_t module = pixel::invalid_module;
  std::uint32_t least_pixel = 0;
  int length = 0;
  std::array<double, 3> position{};
  double r = 0;
  /// Two independent errors, each as a vector of one standard deviation.
  std::array<std::array<double, 3>, 2> errors{};
};

bool passes_size_cuts(const TrackHit& inner, const TrackHit& outer, const pixel::SizeCuts& cuts);

std::vector<pixel::Connection> connect(const std::vector<TrackHit>& hits,
                                       const std::vector<pixel::Doublet>& doublets,
                                       const pixel::ConnectionOptions& options);

/// For each doublet, whether it is killed.
std::vector<std::uint8_t> fishbone(const std::vector<TrackHit>& hits,
                                   const std::vector<pixel::Doublet>& doublets,
                                   const std::vector<pixel::Connection>& connections,
                                   const pixel::FishboneOptions& options);

struct Ntuplet {
  std::vector<std::uint32_t> doublets;
  std::vector<std::uint32_t> hits;
  pixel::Fate fate = pixel::Fate::unselected;
};

/// Every path, however many there are, with the fate `shorter` or `good`. `killed` may be empty,
/// and the start layers must be listed.
std::vector<Ntuplet> follow_paths(const std::vector<TrackHit>& hits,
                                  const std::vector<pixel::Doublet>& doublets,
                                  const std::vector<pixel::Connection>& connections,
                                  const std::vector<std::uint8_t>& killed,
                                  const pixel::NtupletOptions& options);

/// Solves the dense normal equations, and carries their covariance to the beam by differences.
/// `as_cms` projects the hits' errors as if the track turned clockwise.
pixel::TrackFit fit_broken_line(std::vector<TrackHit> hits, const pixel::FitOptions& options,
                                bool as_cms);

/// The fate of each of `ntuplets`, which have these `fits`.
std::vector<pixel::Fate> select(const std::vector<TrackHit>& hits,
                                const std::vector<Ntuplet>& ntuplets,
                                const std::vector<pixel::TrackFit>& fits,
                                const pixel::QualityOptions& options);

}  // namespace isokern::reference
