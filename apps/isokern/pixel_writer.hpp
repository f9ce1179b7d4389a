#pragma once

#include <isokern/runtime/pixel.hpp>
#include <string>
#include <vector>

#include "invocation.hpp"
#include "pixel_rows.hpp"

namespace isokern::cli {

/// The further outputs of `isokern pixel`; empty if not asked for.
struct PixelPaths {
  std::string digis;
  std::string errors;
  std::string repeats;
  std::string labels;
  std::string shares;
  std::string hits;
  std::string doublets;
  std::string dump;
  std::string tracks;
  std::string efficiency;
};

/// Writes the tables of `isokern pixel`. Clusters, hits and tracks are numbered within their event,
/// so that no output depends on where batches end. Each row ends with what else tells its event
/// apart.
class PixelWriter {
 public:
  /// Opens the files and writes their headers.
  PixelWriter(Invocation& invocation, const PixelPaths& paths, const PixelLayout& layout);

  /// `matches` has an entry for each track, if there are particles.
  void write(const io::PixelBatch& batch, const runtime::PixelResultsInPlace& results,
             std::span<const pixel::TrackMatch> matches) const;
  /// Call once, at the end.
  void write_efficiency(const pixel::TrackQuality& quality) const;

 private:
  using Print = void (EventRows::*)(std::string&) const;

  io::Workers& workers_;
  PixelLayout layout_;
  std::vector<std::pair<io::Output*, Print>> tables_;
  io::Output* efficiency_;
};

}  // namespace isokern::cli
