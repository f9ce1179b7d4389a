#pragma once

#include <isokern/runtime/pixel.hpp>
#include <string>

#include "invocation.hpp"
#include "io/pixel/events.hpp"

namespace isokern::cli {

/// The further outputs of `isokern pixel`; empty if not asked for.
struct PixelPaths {
  std::string repeats;
  std::string labels;
  std::string shares;
  std::string hits;
  std::string doublets;
  std::string dump;
};

/// Writes the tables of `isokern pixel`. Clusters and hits are numbered within their event, so
/// that no output depends on where batches end. Each row ends with what else tells its event apart.
class PixelWriter {
 public:
  /// Opens the files and writes their headers.
  PixelWriter(Invocation& invocation, const PixelPaths& paths, const io::PixelEvents& events);

  void write(const io::PixelBatch& batch, const runtime::PixelResults& results,
             const std::vector<pixel::LayerPair>& pairs) const;

 private:
  io::Workers& workers_;
  const io::PixelEvents& events_;
  io::Output* clusters_;
  io::Output* repeats_;
  io::Output* labels_;
  io::Output* shares_;
  io::Output* hits_;
  io::Output* doublets_;
  io::Output* dump_;
};

}  // namespace isokern::cli
