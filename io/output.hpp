#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace isokern::io {

class GzipPacker;

/// Ends the name of an output until it is committed. A killed process leaves such files.
inline constexpr const char* temporary_ending = ".isokern";

/// The most files that one job may write.
inline constexpr std::int64_t most_outputs = 100'000;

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
  /// Throws InvalidArgument if the file is read-only or cannot be created. So many `threads`
  /// compress it.
  explicit Output(const std::string& path, int threads = 1);
  /// No file: what is written waits in memory, until it is taken.
  Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  /// Buffered. These throw std::system_error, as on a full disk.
  void write(std::string_view bytes);
  /// In place of `write`, for a file that has a `temporary_name`.
  void write_at(std::int64_t offset, std::string_view bytes);
  /// Writes and syncs.
  void close();
  void commit();

  /// Empty if it is written directly.
  [[nodiscard]] const std::string& temporary_name() const { return temporary_; }

  /// Nothing, if it is a file.
  std::string take() { return name_.empty() ? std::exchange(waiting_, {}) : std::string(); }

 private:
  friend void commit_all(std::list<Output>& outputs);

  [[noreturn]] void fail() const;
  /// A descriptor, or -1 with errno set.
  int open_descriptor(const std::string& path);
  int create_temporary(const std::string& path, unsigned mode);
  void write_through(std::string_view bytes) const;
  void forget_temporary();

  std::string name_;
  std::string target_;
  std::string temporary_;
  std::string waiting_;
  std::unique_ptr<GzipPacker> packer_;
  int descriptor_ = -1;
  std::atomic<const char*>* listing_ = nullptr;  ///< The name that a signal would delete.
};

/// Commits all once every one is synced; no signal comes between them. If one cannot be renamed,
/// those that replaced no file are deleted.
void commit_all(std::list<Output>& outputs);

/// Deletes the temporary files of all uncommitted outputs. Safe in a signal handler.
void remove_unfinished_outputs();

}  // namespace isokern::io
