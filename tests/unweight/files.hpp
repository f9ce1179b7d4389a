#pragma once

// Small Les Houches files, and a fixture that unweights them.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <isokern/core/error.hpp>
#include <isokern/runtime/event_files.hpp>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "validation/reference/hepmc3.hpp"
#include "validation/reference/unweight.hpp"

namespace isokern::event_files {

inline std::string event(const std::string& weight, const std::string& extra = "") {
  return "<event>\n 1 1 " + weight + " 91 0.007 0.1\n 23 1 0 0 0 0 0 0 0 91 91 0 9\n" + extra +
         "</event>\n";
}

inline std::string opening(const std::string& cross_section, const std::string& header = "") {
  return "<LesHouchesEvents version=\"3.0\">\n" + header + "<init>\n 11 -11 45 45 0 0 0 0 4 1\n " +
         cross_section + " 0.001 5 1\n</init>\n";
}

inline const std::string closing = "</LesHouchesEvents>\n";

inline std::string file(const std::string& cross_section, const std::vector<std::string>& weights) {
  std::string text = opening(cross_section);
  for (const std::string& weight : weights) text += event(weight);
  return text + closing;
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// An event of a run that `text_of` writes.
struct Entry {
  double weight = 1;
  int process = 1;
  std::string extra = {};  ///< Lines after the particles.
  std::string attributes = {};
};

/// A run whose events are `cycle` again and again. Its `seed` sets their momenta.
struct RunText {
  std::vector<Entry> cycle = {};
  int events = 20;
  int strategy = -4;
  std::vector<std::string> processes = {"-1 -1 1 1"};
  std::string header = {};
  int seed = 1;
};

inline std::string text_of(const RunText& run) {
  std::string text = fmt::format(
      "<LesHouchesEvents version=\"3.0\">\n<header>\n{}</header>\n<init>\n 11 -11 45 45 0 0 0 0 {} "
      "{}\n {}\n</init>\n",
      run.header, run.strategy, run.processes.size(), fmt::join(run.processes, "\n "));
  for (int k = 0; k < run.events; ++k) {
    const Entry& entry = run.cycle[k % run.cycle.size()];
    text += fmt::format(
        "<event{}>\n 1 {} {} 91 0.007 0.1\n 23 1 0 0 0 0 {} {} 0 91 91 0 9\n{}</event>\n",
        entry.attributes, entry.process, entry.weight, run.seed, k, entry.extra);
  }
  return text + closing;
}

/// The number that follows each `label` in `text`.
inline std::vector<double> numbers_after(const std::string& text, const std::string& label) {
  std::vector<double> numbers;
  for (std::size_t at = 0; (at = text.find(label, at)) != std::string::npos;) {
    at += label.size();
    numbers.push_back(std::stod(text.substr(at, 40)));
  }
  return numbers;
}

inline double sum_of(const std::vector<double>& values) { return reference::rounded_sum(values); }
inline double mean_of(const std::vector<double>& values) {
  return sum_of(values) / static_cast<double>(values.size());
}

/// For all suites, since Kokkos starts only once.
class RunningKokkos : public testing::Environment {
  void SetUp() override { guard_.emplace(); }
  void TearDown() override { guard_.reset(); }

  std::optional<runtime::ScopeGuard> guard_;
};

class Files : public testing::Test {
 protected:
  /// Returns the output.
  std::string run_on(const std::vector<std::string>& paths) {
    request.inputs = paths;
    warnings.clear();
    request.warn = [this](const std::string& message) { warnings.push_back(message); };
    report = unweight_files(request, out);
    return test::read_file(report.outputs.front());
  }

  std::string run(const std::string& text, const std::string& second = "") {
    std::vector paths = {folder.write("in.lhe", text)};
    if (!second.empty()) paths.push_back(folder.write("second.lhe", second));
    return run_on(paths);
  }

  std::string refusal(const std::string& text, const std::string& second = "") {
    try {
      run(text, second);
      return "accepted";
    } catch (const InvalidArgument& error) {
      return error.what();
    }
  }

  [[nodiscard]] reference::HepMC3File written() const { return reference::read_with_hepmc3(out); }

  static inline const testing::Environment* const kokkos =
      testing::AddGlobalTestEnvironment(new RunningKokkos);
  test::TemporaryFolder folder;
  std::string out = folder.path() / "out.lhe";
  Request request;
  Report report;
  std::vector<std::string> warnings;
};

}  // namespace isokern::event_files
