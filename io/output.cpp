#include "io/output.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <isokern/core/error.hpp>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "io/gzip.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

namespace fs = std::filesystem;

/// The temporary names in use, in a form that a signal handler may read. Any beyond these would
/// only be left behind by a signal.
std::array<std::atomic<const char*>, most_outputs + 16> unfinished;

/// Null if there is no room.
std::atomic<const char*>* list_unfinished(const char* name) {
  static std::atomic<std::size_t> next = 0;
  for (std::size_t tried = 0; tried < unfinished.size(); ++tried) {
    std::atomic<const char*>& slot = unfinished[next++ % unfinished.size()];
    if (const char* vacant = nullptr; slot.compare_exchange_strong(vacant, name)) return &slot;
  }
  return nullptr;
}

/// For a scope this thread takes no signal, and a handler on another deletes no file.
class SignalsWait {
 public:
  static inline std::atomic<int> scopes = 0;

  SignalsWait() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
    ++scopes;
  }
  SignalsWait(const SignalsWait&) = delete;
  SignalsWait& operator=(const SignalsWait&) = delete;
  ~SignalsWait() {
    --scopes;
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t before_{};
};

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

Output::Output() = default;

Output::Output(const std::string& path, int threads)
    : name_(path),
      packer_(path.ends_with(".gz") ? std::make_unique<GzipPacker>(threads) : nullptr) {
  descriptor_ = open_descriptor(path);
  if (descriptor_ < 0) throw InvalidArgument("cannot write " + name_ + ": " + std::strerror(errno));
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
  const std::string suffix = ".part" + std::to_string(std::random_device()()) + temporary_ending;
  target_ = target;
  temporary_ = target.parent_path() /
               (target.filename().string().substr(0, NAME_MAX - suffix.size()) + suffix);
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor >= 0) listing_ = list_unfinished(temporary_.c_str());
  return descriptor;
}

void Output::forget_temporary() {
  if (listing_ != nullptr) std::exchange(listing_, nullptr)->store(nullptr);
  temporary_.clear();
}

Output::~Output() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
  forget_temporary();
}

void Output::fail() const {
  throw std::system_error(errno, std::generic_category(), "cannot write " + name_);
}

void Output::write(std::string_view bytes) {
  constexpr std::size_t buffer_size = std::size_t{1} << 16;
  if (packer_) {
    packer_->add(bytes, waiting_);
  } else if (descriptor_ >= 0 && bytes.size() >= buffer_size) {
    write_through(std::exchange(waiting_, {}));
    write_through(bytes);
  } else {
    waiting_ += bytes;
  }
  if (descriptor_ < 0 || waiting_.size() < buffer_size) return;
  write_through(waiting_);
  waiting_.clear();
}

void Output::write_through(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) bytes.remove_prefix(count);
  }
}

void Output::write_at(std::int64_t offset, std::string_view bytes) {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) fail();
  write_through(bytes);
}

void Output::close() {
  if (descriptor_ < 0) return;
  if (packer_) std::exchange(packer_, nullptr)->finish(waiting_);
  write_through(waiting_);
  std::string().swap(waiting_);
  // EINVAL comes from a file system that has no such call.
  if (!temporary_.empty() && fsync(descriptor_) != 0 && errno != EINVAL) fail();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void Output::commit() {
  close();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  forget_temporary();
}

void commit_all(std::list<Output>& outputs) {
  for (Output& output : outputs) output.close();
  const SignalsWait uninterrupted;
  std::vector<const char*> created;
  try {
    for (Output& output : outputs) {
      const bool is_new = !output.temporary_.empty() && access(output.target_.c_str(), F_OK) != 0;
      output.commit();
      if (is_new) created.push_back(output.target_.c_str());
    }
  } catch (const std::system_error&) {
    for (const char* name : created) unlink(name);
    throw;
  }
}

void remove_unfinished_outputs() {
  while (SignalsWait::scopes > 0) sched_yield();
  for (const auto& slot : unfinished) {
    if (const char* name = slot.load()) unlink(name);
  }
}

}  // namespace isokern::io
