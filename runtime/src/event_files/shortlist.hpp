#pragma once

// Unpacking is most of what a gzip file costs. So the first pass sets aside the few events that can
// still be kept, and the second reads those in place of the file. No result depends on it.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <isokern/runtime/event_files.hpp>
#include <optional>
#include <queue>
#include <string>
#include <vector>

#include "io/lhe/reader.hpp"
#include "io/spool.hpp"

namespace isokern::event_files {

/// One input's part of a store that all share.
struct Shortlist {
  std::size_t begin = 0;
  std::size_t end = 0;
};

class ShortlistWriter {
 public:
  ShortlistWriter(const Request& request, std::uint64_t seed, std::int64_t file_size,
                  io::Spool<char>& store);

  /// `index` counts through all inputs.
  void offer(std::int64_t index, double weight, const io::lhe::Event& event);

  /// Empty if the file must be read again: the events did not fit, or no bound was known.
  [[nodiscard]] std::optional<Shortlist> finish() const;

 private:
  bool may_be_kept(std::int64_t index, double weight);

  const Request& request_;
  std::uint64_t seed_;
  io::Spool<char>& store_;
  std::size_t begin_;
  std::size_t limit_;
  bool complete_;
  double bound_ = 0;  ///< On this file's scale, the final threshold is no lower.
  std::priority_queue<double, std::vector<double>, std::greater<>> largest_keys_;
};

/// Calls `visit(index, event)` in order. An event that is listed only for what stands before it
/// has no text.
void replay(const io::Spool<char>& store, const Shortlist& list, const std::string& path,
            const std::function<void(std::int64_t, const io::lhe::Event&)>& visit);

}  // namespace isokern::event_files
