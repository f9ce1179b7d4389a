#include "io/output.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <isokern/core/error.hpp>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

namespace fs = std::filesystem;

/// The temporary names in use, in a form that a signal handler may read. A command has fewer
/// outputs than this; any beyond would only be left behind by a signal.
std::array<std::atomic<const char*>, 16> unfinished;

void replace_unfinished(const char* old_name, const char* new_name) {
  for (auto& slot : unfinished) {
    const char* expected = old_name;
    if (slot.compare_exchange_strong(expected, new_name)) return;
  }
}

std::optional<int> descriptor_spelled(std::string_view path) {
  if (path.empty() || path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (path.starts_with(folder)) return parse_integer<int>(path.substr(folder.size()));
  }
  return std::nullopt;
}

/// Root may write any file, but one that has no write bit was protected on purpose.
bool is_read_only(const std::string& path, const struct stat& file) {
  return (file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 ||
         faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0;
}

/// Gives a new file the owner, group, mode and access list of `old`, as far as this user and the
/// file system allow. A group that cannot be kept does not pass its rights to another.
void inherit_access(int descriptor, const std::string& old_path, const struct stat& old) {
  const bool same_group = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                          fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
  constexpr const char* access_list = "system.posix_acl_access";
  std::vector<char> entries(XATTR_SIZE_MAX);
  const ssize_t size = getxattr(old_path.c_str(), access_list, entries.data(), entries.size());
  if (size > 0) {
    fsetxattr(descriptor, access_list, entries.data(), size, 0);
  } else {
    fremovexattr(descriptor, access_list);
  }
  const mode_t group = old.st_mode & (same_group ? S_IRWXG : (old.st_mode & S_IRWXO) << 3);
  fchmod(descriptor, (old.st_mode & (S_IRWXU | S_IRWXO)) | group);
}

}  // namespace

std::string link_target(const std::string& path) {
  constexpr int most_links = 40;  // As in Linux, which reports a loop beyond.
  fs::path name = path;
  for (int links = 0; links < most_links && !descriptor_spelled(name.native()); ++links) {
    std::error_code no_link;
    const fs::path next = fs::read_symlink(name, no_link);
    if (no_link) break;
    name = (name.has_parent_path() ? name.parent_path() : ".") / next;
  }
  return name;
}

std::optional<int> descriptor_named(const std::string& path) {
  return descriptor_spelled(link_target(path));
}

Output::Output(const std::string& path) : name_(path) {
  const int descriptor = open_descriptor(path);
  if (descriptor < 0) throw InvalidArgument("cannot write " + name_ + ": " + std::strerror(errno));
  file_ = gzdopen(descriptor, path.ends_with(".gz") ? "wb" : "wbT");
  if (file_ == nullptr) throw std::bad_alloc();
  gzbuffer(file_, 1U << 16);
}

int Output::open_descriptor(const std::string& path) {
  if (const auto inherited = descriptor_named(path)) {
    if (inherited == STDOUT_FILENO) name_ = "standard output";
    return fcntl(*inherited, F_DUPFD_CLOEXEC, 0);
  }
  struct stat old{};
  if (stat(path.c_str(), &old) != 0) return errno == ENOENT ? create_temporary(path, 0666) : -1;
  if (!S_ISREG(old.st_mode)) return open(path.c_str(), O_WRONLY | O_CLOEXEC);
  detail::require(!is_read_only(path, old), "cannot write ", path,
                  ": it is read-only; choose another name, or allow writing with chmod");
  const int descriptor = create_temporary(path, 0600);
  if (descriptor >= 0) inherit_access(descriptor, path, old);
  return descriptor;
}

int Output::create_temporary(const std::string& path, unsigned mode) {
  // Absolute, since another thread may change the working directory.
  const fs::path target = fs::absolute(link_target(path));
  const std::string suffix = ".part" + std::to_string(std::random_device()());
  target_ = target;
  temporary_ = target.parent_path() /
               (target.filename().string().substr(0, NAME_MAX - suffix.size()) + suffix);
  unsynced_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (unsynced_ < 0) return -1;
  const int descriptor = fcntl(unsynced_, F_DUPFD_CLOEXEC, 0);
  if (descriptor >= 0) {
    replace_unfinished(nullptr, temporary_.c_str());
  } else {
    ::close(unsynced_);
    unlink(temporary_.c_str());
  }
  return descriptor;
}

void Output::forget_temporary() {
  replace_unfinished(temporary_.c_str(), nullptr);
  temporary_.clear();
}

Output::~Output() {
  if (file_ != nullptr) gzclose(file_);
  if (unsynced_ >= 0) ::close(unsynced_);
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  forget_temporary();
}

void Output::fail() const {
  throw std::system_error(errno, std::generic_category(), "cannot write " + name_);
}

void Output::write(std::string_view bytes) {
  if (name_.empty()) {
    waiting_ += bytes;
  } else if (gzfwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) {
    fail();
  }
}

void Output::close() {
  if (file_ != nullptr && gzclose(std::exchange(file_, nullptr)) != Z_OK) fail();
  if (unsynced_ < 0) return;
  // EINVAL comes from a file system that has no such call.
  if (fsync(unsynced_) != 0 && errno != EINVAL) fail();
  if (::close(std::exchange(unsynced_, -1)) != 0) fail();
}

void Output::commit() {
  close();
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  forget_temporary();
}

void remove_unfinished_outputs() {
  for (const auto& slot : unfinished) {
    if (const char* name = slot.load()) unlink(name);
  }
}

}  // namespace isokern::io
