#include "io/catalogue/binary_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>

#include "io/error.hpp"
#include "io/fits/fits.hpp"
#include "io/hdf5/tables.hpp"
#include "io/npy/table.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

std::string list_of(const std::vector<BinaryTable*>& tables) {
  std::vector<std::string> names;
  for (const BinaryTable* table : tables) {
    const std::vector<std::string>& own = table->names;
    const bool has_title = own.size() > 1 && is_digit(own[0].front());
    names.push_back(has_title ? fmt::format("{} ({})", own[0], own[1]) : own[0]);
  }
  return fmt::to_string(fmt::join(names, ", ")).substr(0, 400);
}

}  // namespace

BinaryFile::BinaryFile(const InputFile& file, Source source, Format format)
    : source_(std::move(source)), hdu_(file.options.hdu) {
  const std::string& path = source_.path();
  std::optional<Source::Extent> extent = source_.extent();
  if (file.path == "-") extent.reset();
  if (format == Format::hdf5) {
    // That library opens a file only by its name.
    const auto open = [&](const std::string& name) { tables_ = hdf5_tables(path, name); };
    extent ? open(file.path) : static_cast<void>(copy_.emplace(source_, open));
  } else {
    if (!extent) {
      const int descriptor = copy_.emplace(source_).descriptor();
      extent = {descriptor, 0, lseek(descriptor, 0, SEEK_END)};
    }
    tables_ =
        format == Format::fits ? fits_tables(path, extent->descriptor) : npy_tables(path, *extent);
  }
  for (const auto& table : tables_) table->columns.ignore(file.options.ignored_columns);
}

std::vector<BinaryTable*> BinaryFile::choose(
    const std::function<bool(const Columns&)>& wanted) const {
  std::vector<BinaryTable*> all;
  all.reserve(tables_.size());
  for (const auto& table : tables_) all.push_back(table.get());
  if (all.front()->names.empty()) return all;
  const bool is_named = !hdu_.empty() && hdu_ != "all";
  std::vector<BinaryTable*> chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const BinaryTable* table) {
    const auto is_it = [&](const std::string& name) {
      return strcasecmp(name.c_str(), hdu_.c_str()) == 0;
    };
    return is_named ? std::ranges::any_of(table->names, is_it) : wanted(table->columns);
  });
  const auto has_names = [](const BinaryTable* table) { return table->columns.named(); };
  if (!is_named && std::ranges::any_of(chosen, has_names))
    std::erase_if(chosen, std::not_fn(has_names));
  // An array of two columns is taken for positions only if there is nothing else.
  if (!is_named && all.size() > 1 && std::ranges::none_of(chosen, has_names) && hdu_.empty()) {
    throw InputError(source_.path(), fmt::format("none of its tables ({}) has columns that are "
                                                 "called like positions; choose one with --hdu",
                                                 list_of(all)));
  }
  if (is_named && chosen.empty()) {
    throw InputError(source_.path(),
                     fmt::format("it has no table {}, only {}", hdu_, list_of(all)));
  }
  if (chosen.size() > 1 && hdu_ != "all") {
    throw InputError(source_.path(), fmt::format("several of its tables have positions: {}; choose "
                                                 "one with --hdu, or give --hdu all to join them",
                                                 list_of(chosen)));
  }
  return chosen.empty() ? std::vector{all.front()} : chosen;
}

}  // namespace isokern::io
