#pragma once

#include <cstdint>
#include <functional>
#include <isokern/distributed/communicator.hpp>
#include <isokern/runtime/backend.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::event_files {

/// How the weights of a file give its cross section.
enum class Norm {
  average,         ///< Their mean.
  sum,             ///< Their sum.
  unit,            ///< Not at all: only XSECUP does.
  trials,          ///< Their sum over that of the events' `trials`; for inputs only.
  process_average  ///< The sum of the processes' own means, as under IDWTUP 1; for inputs only.
};

/// What several inputs are to each other.
enum class Combine {
  average,  ///< Runs of one process, which count by the attempts behind their events.
  add       ///< Channels or different processes, whose cross sections add up.
};

inline std::string_view name(Norm norm) {
  constexpr std::string_view names[] = {"average", "sum", "unit", "trials", "process-average"};
  return names[static_cast<int>(norm)];
}

/// In picobarns.
struct CrossSection {
  double value = 0;
  double error = 0;
};

/// The arguments of `isokern unweight`.
struct Request {
  std::vector<std::string> inputs;
  runtime::Backend backend = runtime::Backend::serial;
  std::optional<std::uint64_t> seed;  ///< By default it is derived from the inputs' content.
  std::optional<std::int64_t> events;
  std::optional<double> max_overweight;
  Norm norm = Norm::average;
  std::optional<Norm> input_norm;
  /// By default inputs are averaged, and refused if they are plainly not one process.
  std::optional<Combine> combine;
  /// Scales the kept weights so that their mean magnitude is the inputs'.
  bool rescale = true;
  bool allow_truncated = false;
  /// Drops events of weight 0 although their variations are not 0.
  bool allow_zero_nominal = false;
  std::int64_t batch = 1 << 16;
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// Gets the share of the work that is done.
  std::function<void(double)> progress = [](double) {};
  /// They share the files; only rank 0 writes.
  const distributed::Communicator* ranks = &distributed::alone();
};

}  // namespace isokern::event_files
