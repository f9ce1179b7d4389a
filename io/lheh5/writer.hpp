#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "io/lhe/header.hpp"
#include "io/lheh5/tables.hpp"
#include "io/output.hpp"

namespace isokern::io::lheh5 {

/// All of a file but its events.
struct Plan {
  Contents contents;
  std::string prologue;  ///< As it is to stand in Les Houches text.
  /// Its processes are numbered from 1 in the file, whatever their ids. The weights' unit is
  /// `largest`.
  lhe::Header header;
  std::string
      source;  ///< If not empty, an LHEH5 file whose further datasets and attributes are copied.
};

/// Appends the bytes of `event` as Writer::add takes them.
void pack(const Event& event, std::string& out);

/// Writes a file that Pythia's reader takes: every event has as many rows of particles as the
/// largest multiplicity, and the tables are not compressed. It has no timestamps.
class Writer {
 public:
  /// `output` must have a `temporary_name`.
  Writer(const Plan& plan, Output& output);

  /// Takes each of the plan's events, in order.
  void add(std::string_view packed);
  void finish();

 private:
  struct Table {
    std::size_t bytes_of_event = 0;  ///< 0 if the file does not have it.
    std::int64_t offset = 0;         ///< Of the bytes that wait.
    std::string waiting = {};
  };

  void flush(Table& table);

  Output& output_;
  std::int64_t rows_of_event_ = 0;
  std::int64_t added_ = 0;
  std::array<Table, 4> tables_;  ///< In the order of the members of an Event.
};

}  // namespace isokern::io::lheh5
