#pragma once

#include <isokern/distributed/communicator.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <list>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>

#include "io/output.hpp"
#include "io/workers.hpp"

namespace isokern::cli {

using Json = nlohmann::ordered_json;

/// The options that every command takes.
struct CommonArguments {
  std::optional<std::string> backend_name;  ///< Which runtime has it is not known while parsing.
  std::optional<runtime::Backend> backend;
  std::int64_t threads = 0;
  bool alone = false;
  std::string output;
  std::string summary;
  std::vector<std::string> inputs;  ///< The files and folders that it reads.
};

/// `text` with a mark in place of bytes that are not UTF-8.
std::string printable(const std::string& text);

/// One run of a command. Its files appear only when the command has returned.
/// Of several ranks, only the first has files and a summary.
class Invocation {
 public:
  Invocation(const std::string& command, const CommonArguments& arguments,
             const distributed::Communicator& ranks, int threads);

  [[nodiscard]] const distributed::Communicator& ranks() const { return ranks_; }
  [[nodiscard]] bool leads() const { return ranks_.rank() == 0; }

  /// Every rank must read the same files with these, in the same order.
  io::Workers& workers() { return workers_; }

  /// The backend asked for, or else the fastest.
  [[nodiscard]] runtime::Backend backend() const;
  [[nodiscard]] const CommonArguments& arguments() const { return arguments_; }

  /// The file after -o, or standard output.
  io::Output& output() { return outputs_.front(); }
  /// All files, with that one first.
  std::list<io::Output>& outputs() { return outputs_; }
  /// A further file, declared with Options::output.
  io::Output& open(const std::string& path);
  /// What the other ranks have written since the last of these calls follows in the files, in order
  /// of rank; or is dropped.
  void collect_outputs();
  void drop_other_ranks_outputs();

  /// Facts about the run: shown on standard error, and stored by --summary.
  Json& summary() { return summary_; }
  /// Facts that only --summary stores: too long to show, or already in the output.
  Json& stored_summary() { return stored_summary_; }
  /// Shown at once, and listed under "warnings" in the stored summary.
  void warn(const std::string& message);

  /// Stores how long the command has run so far, as the time that its reading took.
  void note_end_of_reading() {
    stored_summary_["reading_seconds"] = stopwatch_.seconds() - started_;
  }
  /// Call when the command starts.
  void start() { started_ = stopwatch_.seconds(); }
  void finish();

 private:
  runtime::Stopwatch stopwatch_;
  double started_ = 0;
  const distributed::Communicator& ranks_;
  CommonArguments arguments_;
  io::Workers workers_;
  std::list<io::Output> outputs_;
  std::set<int> descriptors_;
  io::Output* summary_file_ = nullptr;
  Json summary_;
  Json stored_summary_;
};

}  // namespace isokern::cli
