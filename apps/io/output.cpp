#include "io/output.hpp"

#include <fcntl.h>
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

#include "io/cells.hpp"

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

}  // namespace

std::optional<int> descriptor_named(std::string_view path) {
  if (path.empty() || path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  constexpr std::string_view folder = "/dev/fd/";
  return path.starts_with(folder) ? parse_integer<int>(path.substr(folder.size())) : std::nullopt;
}

Output::Output(const std::string& path) : name_(path) {
  std::error_code unknown;
  int descriptor = -1;
  if (const auto inherited = descriptor_named(path)) {
    if (inherited == STDOUT_FILENO) name_ = "standard output";
    descriptor = dup(*inherited);
  } else if (fs::exists(path, unknown) && !fs::is_regular_file(path, unknown)) {
    descriptor = open(path.c_str(), O_WRONLY);
  } else {
    descriptor = create_temporary(path);
  }
  if (descriptor < 0) throw InvalidArgument("cannot write " + name_ + ": " + std::strerror(errno));
  file_ = gzdopen(descriptor, path.ends_with(".gz") ? "wb" : "wbT");
  if (file_ == nullptr) throw std::bad_alloc();
  gzbuffer(file_, 1U << 16);
}

int Output::create_temporary(const std::string& path) {
  std::error_code absent;
  const fs::path existing = fs::canonical(path, absent);
  target_ = absent ? path : existing.string();
  temporary_ = target_ + ".part" + std::to_string(std::random_device()());
  const int descriptor = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (descriptor < 0) return descriptor;
  replace_unfinished(nullptr, temporary_.c_str());
  if (!absent) fs::permissions(temporary_, fs::status(existing).permissions(), absent);
  return descriptor;
}

void Output::forget_temporary() {
  replace_unfinished(temporary_.c_str(), nullptr);
  temporary_.clear();
}

Output::~Output() {
  if (file_ != nullptr) gzclose(file_);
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
