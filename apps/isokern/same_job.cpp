#include "same_job.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <isokern/core/detail/hash.hpp>
#include <isokern/core/error.hpp>
#include <map>
#include <string_view>

#include "io/output.hpp"

namespace isokern::cli {
namespace {

using detail::require;
using distributed::Communicator;
using Role = Argument::Role;

constexpr const char* advice = "ranks share one job, so give --alone if each has a job of its own";

/// What must be the same on every rank, in words.
std::vector<std::string> describe(const Options& options) {
  std::vector<std::string> parts{"version " ISOKERN_VERSION,
                                 "the command " + options.command_name()};
  for (const auto& [role, option, value] : options.arguments()) {
    if (option == "--backend" || option == "--threads") continue;
    const bool is_file = role == Role::output && !io::descriptor_named(value);
    const std::string shown =
        is_file ? std::filesystem::absolute(value).lexically_normal().string() : value;
    parts.push_back(role == Role::input ? fmt::format("a file for {}", option)
                                        : fmt::format("{} {}", option, shown));
  }
  parts.emplace_back("no further argument");
  return parts;
}

void require_same_arguments(const Communicator& ranks, const Options& options) {
  // The lists end alike, so a rank fails before its list and that of rank 0 fall out of step.
  for (const std::string& own : describe(options)) {
    std::string first = own;
    first.resize(ranks.each(std::ssize(own)).front());
    ranks.broadcast(std::span(first), 0);
    require(own == first, "rank ", ranks.rank(), " has ", own, " where rank 0 has ", first, "; ",
            advice);
  }
}

/// Not a CRC, which can be blind to a change in a file that holds the same CRC, as gzip does.
std::int64_t digest_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> block(1 << 20);
  std::uint64_t digest = 0;
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    const std::string_view bytes(block.data(), file.gcount());
    digest = detail::hashed(digest, std::hash<std::string_view>()(bytes));
  }
  require(file.eof(), path, ": ", std::strerror(errno));
  return static_cast<std::int64_t>(digest);
}

/// Ranks that find a file at the same place have the very same file.
struct Copy {
  std::array<std::uint64_t, 3> place;  ///< Node, device and inode.
  std::int64_t size;
};

Copy find_copy(const Launch& launch, const std::string& path) {
  const int rank = launch.ranks().rank();
  require(path != "-", "several ranks cannot all read standard input; save it as a file");
  struct stat file{};
  const bool found = stat(path.c_str(), &file) == 0;
  const std::string cause = std::strerror(errno);
  require(found, path, ": ", cause, rank == 0 ? "" : " on rank " + std::to_string(rank));
  require(S_ISREG(file.st_mode), path,
          " is a pipe or device, which several ranks cannot all read; save it as a file");
  return {{static_cast<std::uint64_t>(launch.node()), file.st_dev, file.st_ino}, file.st_size};
}

/// For each rank, the one that reads its copy. Ranks with the same copy take it in `turn`.
std::vector<int> choose_readers(std::span<const Copy> copies, std::size_t turn) {
  std::map<decltype(Copy::place), std::vector<int>> holders;
  for (int rank = 0; rank < std::ssize(copies); ++rank) holders[copies[rank].place].push_back(rank);
  std::vector<int> readers;
  for (const Copy& copy : copies) {
    readers.push_back(holders[copy.place][turn % holders[copy.place].size()]);
  }
  return readers;
}

void require_same_inputs(const Launch& launch, const std::vector<std::string>& paths) {
  const Communicator& ranks = launch.ranks();
  const auto require_same = [&](bool same, const std::string& path) {
    require(same, path, " is not the same file on rank ", ranks.rank(), " as on rank 0; ", advice);
  };
  std::vector<std::vector<int>> readers;
  for (const std::string& path : paths) {
    const std::vector<Copy> copies = ranks.join(std::array{find_copy(launch, path)});
    require_same(copies[ranks.rank()].size == copies.front().size, path);
    readers.push_back(choose_readers(copies, readers.size()));
  }
  // No message passes in this loop, so that the ranks read their files at the same time.
  std::vector<std::int64_t> own(paths.size());
  for (std::size_t k = 0; k < paths.size(); ++k) {
    const bool one_copy = std::ranges::count(readers[k], readers[k].front()) == ranks.size();
    if (!one_copy && readers[k][ranks.rank()] == ranks.rank()) own[k] = digest_of(paths[k]);
  }
  for (std::size_t k = 0; k < paths.size(); ++k) {
    const std::vector<std::int64_t> digests = ranks.each(own[k]);
    require_same(digests[readers[k][ranks.rank()]] == digests[readers[k].front()], paths[k]);
  }
}

}  // namespace

void require_same_job(const Launch& launch, const Options& options) {
  if (launch.ranks().size() == 1) return;
  require_same_arguments(launch.ranks(), options);
  std::vector<std::string> paths;
  for (const Argument& argument : options.arguments()) {
    if (argument.role == Role::input) paths.push_back(argument.value);
  }
  require_same_inputs(launch, paths);
}

}  // namespace isokern::cli
