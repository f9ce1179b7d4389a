#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/lheh5/tables.hpp"

namespace isokern::io::lheh5 {

/// Reads an LHEH5 file in bounded memory; in rising order of events is quickest. Several may work
/// on several threads. Failures throw InputError, as the layout before version 2 does.
class Reader {
 public:
  explicit Reader(const std::string& path);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  [[nodiscard]] const Contents& contents() const;
  /// What would precede the events in Les Houches text. Its processes are the rows of `procInfo`.
  [[nodiscard]] std::string prologue() const;

  /// Sets all of `event` but its particles. If its weight is 0, only the weights and the trials
  /// mean anything.
  void read_row(std::int64_t index, Event& event);
  /// Adds them, to an event that has a weight.
  void read_particles(std::int64_t index, Event& event);

  /// Throws InputError for an event.
  [[noreturn]] void fail_at(std::int64_t index, const std::string& message) const;

 private:
  struct File;

  std::string path_;
  std::unique_ptr<File> file_;
};

}  // namespace isokern::io::lheh5
