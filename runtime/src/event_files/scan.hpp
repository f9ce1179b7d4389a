#pragma once

// The first pass over one piece.

#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <string>

#include "repeats.hpp"
#include "survey.hpp"

namespace isokern::event_files {

struct Findings {
  Scan scan;
  std::map<std::int64_t, unweight::Statistics> processes;  ///< As in Input.
  std::map<std::int64_t, std::int64_t> particle_rows;      ///< As in Survey.
  RepeatFinder::Seen seen;
  io::Spool<WeightRecord> records;
  std::optional<std::string> epilogue;  ///< If the piece ends a text.

  /// Its events do not end where those of the next piece were taken to begin.
  bool misaligned = false;
  /// An InputError. It is a true one only if no earlier piece is misaligned.
  std::exception_ptr fault;
};

/// What all pieces of a job are scanned with.
struct Scanner {
  const Job& job;
  const Survey& survey;
  const RepeatFinder& repeats;
  Progress& progress;

  /// On any thread. Also sets what the first pass finds of `piece`. Its shortlist goes to
  /// `shortlists`, unless that is null; the survey must then hold the records of all earlier
  /// events.
  Findings scan(Piece& piece, io::Spool<char>* shortlists) const;
};

}  // namespace isokern::event_files
