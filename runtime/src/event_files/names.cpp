#include "names.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include "io/error.hpp"
#include "io/lhe/reader.hpp"
#include "io/lhe/text.hpp"
#include "io/output.hpp"
#include "io/table/cells.hpp"

namespace isokern::event_files {
namespace {

namespace fs = std::filesystem;
namespace lhe = io::lhe;
using detail::require;

fs::path without_gz(const fs::path& path) {
  return path.extension() == ".gz" ? fs::path(path).replace_extension() : path;
}

std::string extension_of(const fs::path& path) {
  return io::name_key(without_gz(path).extension().string());
}

/// A banner, which has no events, is not one.
bool holds_events(const fs::path& path) {
  constexpr std::size_t opening_bytes = 4096;
  std::optional<io::Source> source;
  std::string_view start;
  try {
    start = source.emplace(path).peek(opening_bytes);
  } catch (const io::InputError&) {
    // Such as events.lhe.xz, whose events would be missed.
    if (path.filename().string().find(".lhe.") != lhe::none) throw;
    return false;
  }
  io::drop_byte_order_mark(start);
  std::size_t at = start.find_first_not_of(" \t\r\n");
  if (at == lhe::none || start[at] != '<') return false;
  if (start.substr(at).starts_with("<?xml")) ++at;
  at = lhe::next_tag(start, at);
  if (at == lhe::none ||
      !(lhe::is_tag(start, at, "event") || lhe::is_tag(start, at, "LesHouchesEvents")))
    return false;
  lhe::Event event;
  return lhe::Reader(std::move(*source), true).next(event);
}

/// As G3 and G3.1 may, and run.inc hardly does.
bool may_name_folder(const fs::path& path) {
  return path.extension().string().find_first_not_of(".0123456789") == lhe::none;
}

/// The device and the inode; nothing if there is no such file.
std::optional<std::pair<dev_t, ino_t>> identity_of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return std::nullopt;
  return std::pair(file.st_dev, file.st_ino);
}

std::vector<std::string> event_files_in(const std::string& folder) {
  std::vector<std::string> paths;
  try {
    fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink);
    for (; entry != end(entry); ++entry) {
      const fs::path& path = entry->path();
      if (path.filename().string().starts_with('.') || path.extension() == io::temporary_ending) {
        entry.disable_recursion_pending();
      } else if (!entry->exists() && may_name_folder(path)) {
        throw io::InputError(
            path,
            "this link leads nowhere, and any events behind it would be missed; mend or remove it");
      } else if (!entry->is_directory() && (extension_of(path) == "lhe" || names_tables(path) ||
                                            (entry->is_regular_file() && holds_events(path)))) {
        paths.push_back(path);
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw io::InputError(folder,
                         "cannot list all that this folder holds: " + error.code().message());
  }
  if (paths.empty())
    throw io::InputError(folder, "there is no event file in this folder, or below it");
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

bool names_tables(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == "h5" || extension == "hdf5" || extension == "lheh5";
}

std::vector<std::string> with_folders_listed(std::span<const std::string> inputs) {
  std::vector<std::string> files;
  for (const std::string& input : inputs) {
    if (std::error_code unknown; fs::is_directory(input, unknown)) {
      std::ranges::move(event_files_in(input), std::back_inserter(files));
    } else {
      files.push_back(input);
    }
  }
  return files;
}

std::vector<std::string> split_names(const std::string& path, std::int64_t count) {
  const std::string stem = without_gz(path).replace_extension().string() + "_";
  const std::string ending = path.substr(stem.size() - 1);
  const std::size_t digits = std::max<std::size_t>(std::to_string(count).size(), 4);
  std::vector<std::string> names;
  for (std::int64_t k = 1; k <= count; ++k)
    names.push_back(fmt::format("{}{:0{}}{}", stem, k, digits, ending));

  const std::string prefix = fs::path(stem).filename();
  std::error_code unlisted;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(fs::absolute(stem).parent_path(), unlisted)) {
    const std::string name = entry.path().filename();
    if (name.size() < prefix.size() + 4 + ending.size() || !name.starts_with(prefix) ||
        !name.ends_with(ending))
      continue;
    const std::string number =
        name.substr(prefix.size(), name.size() - prefix.size() - ending.size());
    const std::string other = fmt::format("{}{}{}", stem, number, ending);
    require(number.find_first_not_of("0123456789") != lhe::none ||
                std::ranges::binary_search(names, other),
            other, " would pass for one of the ", count,
            " new files, and is none of them; remove it, or choose another name");
  }
  return names;
}

void require_apart(std::span<const std::string> outputs, std::span<const std::string> inputs) {
  std::set<std::pair<dev_t, ino_t>> read;
  for (const std::string& input : inputs) {
    if (const auto identity = identity_of(input)) read.insert(*identity);
  }
  for (const std::string& output : outputs) {
    const auto identity = identity_of(output);
    require(!identity || !read.contains(*identity), "the output ", output,
            " would replace an input; choose another name");
  }
}

}  // namespace isokern::event_files
