#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

struct gzFile_s;

namespace isokern::io {

/// The name at the end of the chain of links that starts at `path`; no file need have it yet.
std::string link_target(const std::string& path);

/// The open descriptor that `path` stands for, if any. A file behind one is written, never
/// replaced.
std::optional<int> descriptor_named(const std::string& path);

/// A file that appears whole or not at all, even after a power cut: it is written and synced under
/// a temporary name, which `commit` changes to the `link_target` of `path`. It takes over the
/// permissions of a file that it replaces. A name ending in .gz is compressed. An empty path or "-"
/// is standard output; that, pipes and devices are written directly.
class Output {
 public:
  /// Throws InvalidArgument if the file is read-only or cannot be created.
  explicit Output(const std::string& path);
  /// No file: what is written waits in memory, until it is taken.
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  /// Buffered. These three throw std::system_error, as on a full disk.
  void write(std::string_view bytes);
  /// Writes and syncs. Closing several outputs first lets none appear if one fails.
  void close();
  void commit();

  std::string take() { return std::exchange(waiting_, {}); }

 private:
  [[noreturn]] void fail() const;
  /// A descriptor, or -1 with errno set.
  int open_descriptor(const std::string& path);
  int create_temporary(const std::string& path, unsigned mode);
  void forget_temporary();

  std::string name_;
  std::string target_;
  std::string temporary_;
  std::string waiting_;
  gzFile_s* file_ = nullptr;
  int unsynced_ = -1;  ///< A descriptor of the temporary file that outlasts `file_`.
};

/// Deletes the temporary files of all uncommitted outputs. Safe in a signal handler.
void remove_unfinished_outputs();

}  // namespace isokern::io
