#pragma once

// The prologue of a Les Houches file: what it states, and how it is made to state something else.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/lhe/origin.hpp"

namespace isokern::io::lhe {

struct Process {
  double cross_section = 0;  ///< XSECUP.
  double error = 0;          ///< XERRUP.
  double largest = 0;        ///< XMAXUP.
  std::int64_t id = 0;       ///< LPRUP.
};

/// As it stands in `<init>`, with the line end before it.
std::string process_line(const Process& process);

struct Header {
  bool has_init = false;
  std::array<double, 4> beams{};  ///< IDBMUP, then EBMUP.
  std::array<double, 4> pdfs{};   ///< PDFGUP, then PDFSUP; 0 or less names none.
  int strategy = 0;               ///< IDWTUP.
  std::vector<Process> processes;
  /// Declared by `<weight id=...>` or `<weightinfo name=...>`, in order.
  std::vector<std::string> weight_ids;
  /// For each of them, its other attributes and its text.
  std::vector<std::string> weight_descriptions;
  std::string event_norm;  ///< From a MadGraph run card, in lower case.
  double events = 0;       ///< `neve` of `<xsecinfo>`, or 0.
  double trials = 0;       ///< Its `ntries`: the attempts that those events took.
  Origin origin;

  /// False if XSECUP is missing or one of the generators' placeholders: 0, -1, or 1 +- 1.
  [[nodiscard]] bool states_cross_section() const;
  [[nodiscard]] double cross_section() const;
  [[nodiscard]] double error() const;
  /// Null if the process is not listed.
  [[nodiscard]] const Process* find(std::int64_t id) const;
};

/// Throws InputError if `<init>` is malformed. One without any process lines is accepted.
Header parse_header(const std::string& path, std::string_view prologue);

/// What a prologue is to say about the events that follow it.
struct Description {
  int strategy = 0;
  std::vector<Process> processes;  ///< Those of the prologue, in order, then any further ones.
  std::string_view event_norm;     ///< In MadGraph's words.
  std::int64_t events = 0;
  double smallest = 0;  ///< Of |XWGTUP|.
  double largest = 0;
  double mean = 0;
  bool negative = false;
  Origin origin = {};
};

struct Restated {
  std::string prologue;
  std::vector<std::string> outdated;  ///< The names of fields that could not be updated.
};

/// `prologue`, already parsed once, with only those words changed that `description` contradicts.
/// A missing root tag or `<init>` is added, with beams of 0.
Restated restate(std::string_view prologue, const Description& description);

}  // namespace isokern::io::lhe
