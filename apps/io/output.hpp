#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

struct gzFile_s;

namespace isokern::io {

/// The open descriptor that `path` stands for, if any. A file behind one is written, never
/// replaced.
std::optional<int> descriptor_named(std::string_view path);

/// A file that appears whole or not at all: it is written under a temporary name, which `commit`
/// changes to `path`. A name ending in .gz is compressed. An empty path or "-" is standard output;
/// that, pipes and devices are written directly.
class Output {
 public:
  /// Throws InvalidArgument if the file cannot be created.
  explicit Output(const std::string& path);
  /// No file: what is written waits in memory, until it is taken.
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  /// Buffered. These three throw std::system_error, as on a full disk.
  void write(std::string_view bytes);
  /// Writes what is buffered. Closing several outputs first lets none appear if one fails.
  void close();
  void commit();

  std::string take() { return std::exchange(waiting_, {}); }

 private:
  [[noreturn]] void fail() const;
  int create_temporary(const std::string& path);
  void forget_temporary();

  std::string name_;
  std::string target_;
  std::string temporary_;
  std::string waiting_;
  gzFile_s* file_ = nullptr;
};

/// Deletes the temporary files of all uncommitted outputs. Safe in a signal handler.
void remove_unfinished_outputs();

}  // namespace isokern::io
