#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"
#include "io/table/chunks.hpp"
#include "io/table/layout.hpp"
#include "io/table/roles.hpp"
#include "io/table/row.hpp"

namespace isokern::io {

inline constexpr std::size_t max_line_bytes = buffer_bytes(1U << 20);

/// A text table, whose rows are read once; docs/input.md lists the forms it takes. Failures throw
/// InputError.
///
///     Table table(path);
///     const std::size_t charge = table.columns().require({"charge", "adc"});
///     table.for_each([&](Row& row) { charges.push_back(row.number(charge)); });
class Table {
 public:
  explicit Table(const InputFile& file) : Table(file, Source(file.path)) {}
  Table(const InputFile& file, Source source);

  [[nodiscard]] const std::string& path() const { return source_.path(); }
  [[nodiscard]] const TableOptions& options() const { return options_; }
  [[nodiscard]] Workers& workers() const { return workers_; }
  /// A file with neither header nor rows has no columns.
  [[nodiscard]] const Columns& columns() const { return columns_; }
  /// Whether the column names may really be a title: a comment, or words between spaces.
  [[nodiscard]] bool names_may_be_prose() const { return layout_.names_may_be_prose; }
  /// The lines above the first row: comments, titles and the header.
  [[nodiscard]] std::span<const std::string> preamble() const { return preamble_; }
  [[nodiscard]] bool has_rows() const { return has_rows_; }
  /// The cells of a column in the first rows, but for those that are missing.
  [[nodiscard]] std::vector<std::string_view> sample(std::size_t column) const;
  /// About how many rows there are; 0 if the size of the file does not tell.
  [[nodiscard]] std::size_t expected_rows() const { return expected_rows_; }

  /// With `skip_missing`, a row is left out if one of `columns` is missing, or one of `names`
  /// empty.
  void need(std::vector<std::size_t> columns, std::vector<std::size_t> names = {});

  /// `parse` makes records of a row. It runs on several threads, as a copy for each part, and may
  /// see a row twice, or a line that is none. `take` then gets the parts that count, in order.
  void read(const std::function<void(Row&, Part&)>& parse, const std::function<void(Parts)>& take);
  /// Calls `visit` once for each row, in order.
  void for_each(const std::function<void(Row&)>& visit);

  /// Says that the columns are taken to be `order`, which is a doubt if they have names.
  void take_in_order(std::string_view order);

  /// After reading.
  [[nodiscard]] const Tally& tally() const { return tally_; }
  [[nodiscard]] FileReport report(const Roles& roles) const;

 private:
  void read(const std::function<void(Row&, Part&)>& parse, const std::function<void(Parts)>& take,
            bool in_order);
  void check_whole_table();
  void doubt(std::string_view sign);

  Source source_;
  TableOptions options_;
  Workers& workers_;
  std::vector<std::string> preamble_;
  Layout layout_;
  Columns columns_;
  bool has_rows_ = false;
  std::size_t expected_rows_ = 0;
  std::vector<std::size_t> needed_;
  std::vector<std::size_t> needed_names_;
  Tally tally_;
  std::vector<std::string> doubts_;
};

/// Passes over `count` lines.
void skip_lines(Source& source, std::int64_t count);

[[noreturn]] void refuse_nul_bytes(const std::string& path);

}  // namespace isokern::io
