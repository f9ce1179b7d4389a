#include "io/table/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "io/error.hpp"
#include "io/formats.hpp"
#include "io/table/part_parser.hpp"

namespace isokern::io {
namespace {

constexpr int rows_for_layout = 200;
constexpr std::size_t max_preamble_bytes = std::size_t{16} << 20;

/// The line that starts `offset` bytes on, with its end; empty if none does.
std::string_view peek_line(Source& source, std::size_t offset, std::int64_t number) {
  for (std::size_t room = 256;; room *= 4) {
    const std::string_view text = source.peek(offset + room).substr(offset);
    const LineLength length = first_line(text);
    if (text.substr(0, length.bare).find('\0') != std::string_view::npos)
      refuse_nul_bytes(source.path());
    if (length.bare > max_line_bytes) refuse_long_line(source.path(), number);
    if (length.whole < room) return text.substr(0, length.whole);
  }
}

struct FirstLines {
  std::vector<std::string> text;
  std::vector<std::size_t> starts{0};
};

FirstLines peek_lines(Source& source, const TableOptions& options) {
  FirstLines lines;
  for (int wanted = rows_for_layout; wanted > 0;) {
    std::string_view line =
        peek_line(source, lines.starts.back(), options.skip_rows + std::ssize(lines.starts));
    if (line.empty()) break;
    lines.starts.push_back(lines.starts.back() + line.size());
    line = line.substr(0, first_line(line).bare);
    drop_byte_order_mark(line);
    lines.text.emplace_back(line);
    const bool is_row = !is_comment(line, options.comment) ||
                        (line.size() > 1 && is_digit(line[1]) && wanted < rows_for_layout);
    if (is_row && !trim(line).empty()) --wanted;
    if (lines.starts.back() + lines.text.size() * sizeof(std::string) <= max_preamble_bytes)
      continue;
    if (wanted < rows_for_layout - 8) break;
    throw InputError(source.path(), "no table starts within the limit of 16 MiB");
  }
  return lines;
}

/// Whether `cells` are 0, 1, 2, ...: the header that pandas gives to columns without names.
bool count_from_zero(const Cells& cells) {
  std::size_t next = 0;
  return cells.size() > 1 && std::ranges::all_of(cells, [&](const std::string& cell) {
           return cell == std::to_string(next++);
         });
}

}  // namespace

void refuse_nul_bytes(const std::string& path) {
  throw InputError(path,
                   "it holds NUL bytes, as UTF-16 and binary files do; if it is text, give its "
                   "--encoding, such as UTF-16");
}

void skip_lines(Source& source, std::int64_t count) {
  for (std::int64_t line = 1; line <= count; ++line) {
    const std::size_t length = peek_line(source, 0, line).size();
    if (length == 0)
      throw InputError(source.path(),
                       fmt::format("it has only {} lines, fewer than are to be skipped", line - 1));
    source.skip(length);
  }
}

Table::Table(const InputFile& file, Source source)
    : source_(std::move(source)), options_(file.options), workers_(*file.workers) {
  require_plain_text(path(), source_.peek(signature_bytes));
  source_.decode_from(options_.encoding);
  skip_lines(source_, options_.skip_rows);
  FirstLines lines = peek_lines(source_, options_);
  if (options_.header == HeaderRow::first_line) {
    options_.header = HeaderRow::first;
    if (!lines.text.empty() && is_comment(lines.text[0], options_.comment)) {
      lines.text[0] = std::string(trim(trim(lines.text[0]).substr(options_.comment.size())));
    }
  }
  layout_ = detect_layout(path(), lines.text, options_);
  columns_ = Columns(path(), layout_.columns, layout_.names, layout_.units);
  if (layout_.names_may_be_data) columns_.doubt_names();
  columns_.ignore(options_.ignored_columns);
  if (options_.header == HeaderRow::detect && !columns_.named() && !layout_.sample.empty() &&
      count_from_zero(layout_.sample.front())) {
    doubt(
        "its first row, which counts from 0, is read as data; give --header yes if it is pandas' "
        "header");
  }
  source_.skip(lines.starts[layout_.body]);
  tally_.lines = options_.skip_rows + static_cast<std::int64_t>(layout_.body);
  if (const auto extent = source_.extent(); extent && !layout_.sample.empty()) {
    const std::size_t bytes_a_row =
        (lines.starts.back() - lines.starts[layout_.first_row]) / layout_.sample.size();
    expected_rows_ = extent->size / std::max<std::size_t>(bytes_a_row, 1);
  }
  has_rows_ = layout_.first_row < lines.text.size();
  lines.text.resize(layout_.first_row);
  preamble_ = std::move(lines.text);
}

std::vector<std::string_view> Table::sample(std::size_t column) const {
  std::vector<std::string_view> cells;
  for (const Cells& row : layout_.sample) {
    if (!options_.missing.has(row[column])) cells.emplace_back(row[column]);
  }
  return cells;
}

void Table::need(std::vector<std::size_t> columns, std::vector<std::size_t> names) {
  if (!options_.skip_missing) return;
  needed_ = std::move(columns);
  needed_names_ = std::move(names);
}

void Table::read(const std::function<void(Row&, Part&)>& parse,
                 const std::function<void(Parts)>& take) {
  read(parse, take, false);
}

void Table::for_each(const std::function<void(Row&)>& visit) {
  read([&](Row& row, Part&) { visit(row); }, [](Parts) {}, true);
}

void Table::read(const std::function<void(Row&, Part&)>& parse,
                 const std::function<void(Parts)>& take, bool in_order) {
  const TableForm form{columns_, options_, layout_, preamble_, needed_, needed_names_};
  const auto parse_text = [&](std::string_view text, Stop stop, Part& part) {
    return parse_rows(form, text, stop, part, parse);
  };
  tally_ = parse_in_chunks(source_, workers_, tally_,
                           {.parse = parse_text, .take = take, .in_order = in_order});
  check_whole_table();
}

void Table::check_whole_table() {
  if (tally_.rows > 1 && tally_.last_total != 0) {
    throw InputError(path(), tally_.last_row_line,
                     "the last row looks like one of totals; remove it");
  }
  if (tally_.doubtful_points.count != 0 && (tally_.signs & sign::sure_mark) == 0) {
    const std::uint64_t mixed = tally_.columns_with_points & tally_.columns_with_wholes;
    const std::string sign = fmt::format(
        "the points in column {} may mark decimals or thousands; give --decimal . or --decimal ,",
        columns_.name(std::countr_zero(mixed != 0 ? mixed : tally_.columns_with_points)));
    if (mixed != 0) throw InputError(path(), tally_.doubtful_points.line, sign);
    doubt(sign);
  }
  if (layout_.stated_rows && *layout_.stated_rows != tally_.rows) {
    throw InputError(path(), fmt::format("it states {} rows above the table but holds {}; if none "
                                         "are lost, pass over that count with --skip-rows",
                                         *layout_.stated_rows, tally_.rows));
  }
  if (tally_.commented_rows.count != 0) {
    doubt(fmt::format(
        "{} comments, the first on line {}, look like rows; give --comment none to read them",
        tally_.commented_rows.count, tally_.commented_rows.line));
  }
}

void Table::doubt(std::string_view sign) { doubts_.push_back(fmt::format("{}: {}", path(), sign)); }

void Table::take_in_order(std::string_view order) {
  if (!columns_.named()) return;
  doubt(
      fmt::format("'{}' is taken as a title, so the columns are read as {}; if it is a header, "
                  "choose the columns by option",
                  trim(fmt::to_string(fmt::join(layout_.names, " "))).substr(0, 80), order));
}

FileReport Table::report(const Roles& roles) const {
  FileReport made = roles.report();
  made.rows = tally_.rows;
  made.skipped = tally_.skipped.count;
  made.doubts = doubts_;
  return made;
}

}  // namespace isokern::io
