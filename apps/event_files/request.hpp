#pragma once

#include <cstdint>
#include <functional>
#include <isokern/distributed/communicator.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/runtime.hpp"

namespace isokern::event_files {

/// How the weights of a file give its cross section.
enum class Norm {
  average,  ///< Their mean.
  sum,      ///< Their sum.
  unit,     ///< Not at all: only XSECUP does.
  trials    ///< Their sum over that of the events' `trials`; for inputs only.
};

inline std::string_view name(Norm norm) {
  constexpr std::string_view names[] = {"average", "sum", "unit", "trials"};
  return names[static_cast<int>(norm)];
}

/// The arguments of `isokern unweight`.
struct Request {
  std::vector<std::string> inputs;
  jobs::Backend backend = jobs::Backend::serial;
  std::uint64_t seed = 0;
  std::optional<std::int64_t> events;
  std::optional<double> max_overweight;
  Norm norm = Norm::average;
  std::optional<Norm> input_norm;
  bool allow_truncated = false;
  std::int64_t batch = 1 << 16;
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// Gets the share of the work that is done.
  std::function<void(double)> progress = [](double) {};
  /// They share the files; only rank 0 writes.
  const distributed::Communicator* ranks = &distributed::alone();
};

}  // namespace isokern::event_files
