#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"
#include "io/table/options.hpp"

namespace isokern::io {

/// A file that is a table or one of Patatrack's binary files, as its first bytes tell.
struct OpenFile {
  OpenFile(const InputFile& its_file) : file(its_file), source(its_file.path) {}
  OpenFile(const std::string& path) : OpenFile(InputFile(path)) {}
  OpenFile(InputFile its_file, Source its_source)
      : file(std::move(its_file)), source(std::move(its_source)) {}

  [[nodiscard]] bool is_binary();

  InputFile file;
  Source source;
};

/// Little-endian records, read in order. Failures throw an InputError that names the byte.
class BinaryInput {
  static_assert(std::endian::native == std::endian::little);

 public:
  /// `format` names what the file is taken for, in messages.
  BinaryInput(Source source, std::string format);

  [[nodiscard]] const std::string& path() const { return source_.path(); }
  /// Of the next byte; in a gzip file, as it is when unpacked.
  [[nodiscard]] std::int64_t offset() const { return offset_; }
  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] bool at_end();
  void require_end();

  /// `what` names the record, in the message for a file that ends within it.
  template <class T>
  T take(std::string_view what) {
    T value;
    fill({reinterpret_cast<char*>(&value), sizeof(T)}, what);
    return value;
  }

  /// Memory grows with what the file really holds, however high `count` is.
  template <class T>
  void append(std::vector<T>& values, std::size_t count, std::string_view what) {
    while (count > 0) {
      const std::size_t now = std::min(count, (std::size_t{1} << 20) / sizeof(T));
      values.resize(values.size() + now);
      fill({reinterpret_cast<char*>(values.data() + values.size() - now), now * sizeof(T)}, what);
      count -= now;
    }
  }

  /// The bytes from `at` on cannot be right, for the reason `cause`.
  [[noreturn]] void refuse(std::int64_t at, std::string_view cause) const;

 private:
  void fill(std::span<char> bytes, std::string_view what);
  [[noreturn]] void fail(std::int64_t at, std::string_view message) const;

  Source source_;
  std::string format_;
  std::int64_t offset_ = 0;
};

}  // namespace isokern::io
