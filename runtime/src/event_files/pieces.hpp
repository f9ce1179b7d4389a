#pragma once

// Threads and ranks share the inputs in pieces: ranges of a plain text's bytes, ranges of LHEH5's
// rows, or whole gzip files.

#include <atomic>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "input.hpp"
#include "job.hpp"
#include "shortlist.hpp"

namespace isokern::event_files {

struct Piece {
  std::int64_t input = 0;
  /// Rows or bytes. A text's piece runs from the first boundary between events in its range to the
  /// first beyond it, and is empty if its range has none.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  double cost = 0;  ///< In the time that a byte of plain text takes.

  // The first pass finds these.
  std::int64_t events = 0;
  std::int64_t first_byte = 0;
  std::int64_t bytes = 0;  ///< Of its events, unpacked.
  std::optional<Shortlist> shortlist = {};
};

/// This rank's, in order; they follow those of the ranks before. With `whole_texts`, no text is
/// cut.
std::vector<Piece> own_pieces(const Job& job, std::span<const Input> inputs, bool whole_texts);

/// Reports one pass over some pieces, which is half of a job.
class Progress {
 public:
  Progress(const Job& job, std::span<const Piece> pieces, double before);

  /// From any thread. Once the job's `progress` has thrown, this throws the same on all.
  void advance(double cost);

 private:
  const Job& job_;
  double before_;
  double total_ = 0;
  std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<double> done_ = 0;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr reason_;
};

}  // namespace isokern::event_files
