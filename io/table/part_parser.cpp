#include "io/table/part_parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/error.hpp"
#include "io/table/table.hpp"

namespace isokern::io {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool all_empty(std::span<const std::string_view> cells) {
  return std::ranges::all_of(cells, &std::string_view::empty);
}

/// Whether `cells` are `row`, and then only empty ones.
bool repeats(std::span<const std::string_view> cells, const Cells& row) {
  return !row.empty() && cells.size() >= row.size() &&
         std::equal(row.rbegin(), row.rend(), cells.first(row.size()).rbegin()) &&
         all_empty(cells.subspan(row.size()));
}

/// A bit for each word that starts a row of totals, and 0 for any other cell.
std::uint32_t bit_of_total(std::string_view cell) {
  if (cell.empty() || cell.front() <= '9' || is_digit(cell.back())) return 0;
  if (cell.ends_with(':')) cell.remove_suffix(1);
  std::uint32_t bit = 1;
  for (const std::string_view word :
       {"total", "totals", "grand total", "subtotal", "sum", "mean", "average"}) {
    if (spells(cell, word)) return bit;
    bit *= 2;
  }
  return 0;
}

class PartParser {
 public:
  PartParser(const TableForm& form, std::string_view text, Stop stop, Part& part)
      : form_(form),
        path_(form.columns.path()),
        separator_(form.layout.separator),
        rest_(text),
        stop_(stop),
        part_(part),
        row_(form.columns, form.options, separator_, part),
        has_quotes_(text.find('"') != npos),
        has_nul_(text.find('\0') != npos),
        has_returns_(text.find('\r') != npos) {}

  std::string_view run(const std::function<void(Row&, Part&)>& parse) {
    Tally& tally = part_.tally;
    while (true) {
      const std::string_view start = rest_;
      const std::int64_t lines = tally.lines;
      std::string_view line;
      if (!next_line(line)) return rest_;
      std::string_view comment = form_.options.comment;
      if (!line.empty() && (line.front() <= ' ' || comment.starts_with(line.front())) &&
          is_comment(line, comment)) {
        if (!is_row_despite_mark(line)) continue;
        comment = {};
      }
      if (!has_quotes_ || line.find('"') == npos) {
        split_unquoted(line, separator_, row_.cells, comment);
      } else if (!split_quoted(line, comment)) {
        tally.lines = lines;
        return start;
      }
      if (!is_data()) continue;
      tally.last_row_line = tally.lines;
      tally.last_total = bit_of_total(row_.cells.front()) & ~tally.totals;
      tally.totals |= tally.last_total;
      if (lacks_a_value()) {
        part_.skip_row();
      } else {
        parse(row_, part_);
      }
      ++tally.rows;
    }
  }

 private:
  /// False if the rest of the text is not known to be a whole line.
  bool next_line(std::string_view& line) {
    const std::size_t feed = has_returns_ ? 0 : std::min(rest_.find('\n'), rest_.size());
    const LineLength length =
        has_returns_ ? first_line(rest_) : LineLength{feed, std::min(feed + 1, rest_.size())};
    line = rest_.substr(0, length.bare);
    if (has_nul_ && line.find('\0') != npos) refuse_nul_bytes(path_);
    if (length.bare > max_line_bytes) refuse_long_line(path_, row_.line() + 1);
    if (length.whole == rest_.size() &&
        (rest_.empty() || (stop_ == Stop::anywhere && rest_.back() != '\n')))
      return false;
    rest_.remove_prefix(length.whole);
    ++part_.tally.lines;
    drop_byte_order_mark(line);  // Files joined with cat have several.
    return true;
  }

  bool is_row_despite_mark(std::string_view line) {
    const std::string& mark = form_.options.comment;
    const Cells cells = cells_of_comment(line, mark, separator_);
    const bool is_ecsv = !form_.layout.units.empty();
    if (is_ecsv && line.find("unit:") != npos && std::ranges::count(form_.preamble, line) == 0) {
      throw InputError(
          path_, row_.line(),
          "this header has other units than the first; give the joined files one by one");
    }
    const Cells words =
        cells.size() == form_.columns.size() ? cells : cells_of_comment(line, mark, blanks);
    check_order_of_names(form_.columns, std::vector<std::string_view>(words.begin(), words.end()),
                         row_.line());
    const Layout& layout = form_.layout;
    if (layout.header.empty() && !words.empty() && words == layout.names &&
        row_.line() > form_.options.skip_rows + std::ssize(form_.preamble)) {
      part_.tally.headers.add(part_.tally.lines);
    }
    if (!layout.starts_with_names || cells.size() != form_.columns.size()) return false;
    if (is_numbered_row(line, separator_)) return true;
    const auto is_number = [](const std::string& cell) {
      return parse_number(cell, true).has_value();
    };
    if (line.find_first_of(" \t") > mark.size() && std::ranges::any_of(cells, is_number)) {
      part_.tally.commented_rows.add(part_.tally.lines);
    }
    return false;
  }

  /// A quoted cell may hold line breaks. False if it is still open where the text stops.
  bool split_quoted(std::string_view line, std::string_view comment) {
    if (split(unquoted_.assign(line), separator_, row_.cells, comment)) return true;
    const std::int64_t first = row_.line();
    const bool stands_alone = row_.cells.back().empty() || row_.cells.back().front() == separator_;
    std::string joined(line);
    for (std::string_view more;
         joined.size() <= max_line_bytes && row_.cells.size() <= form_.columns.size();) {
      if (!next_line(more)) {
        if (stop_ != Stop::at_file_end) return false;
        break;
      }
      joined.append("\n").append(more);
      if (stands_alone && static_cast<std::size_t>(std::ranges::count(more, separator_)) + 1 ==
                              form_.columns.size()) {
        throw InputError(
            path_, first,
            "a quote stands alone here, and would make the next rows part of one cell; remove it");
      }
      if (std::ranges::count(more, '"') % 2 == 1 &&
          split(unquoted_.assign(joined), separator_, row_.cells, comment))
        return true;
    }
    throw InputError(path_, first, "a quote opens here and is never closed");
  }

  /// False for an empty row, and for one that a joined file repeats from the top.
  bool is_data() {
    const std::span<const std::string_view> cells = row_.cells;
    if (all_empty(cells)) return false;
    if (repeats(cells, form_.layout.header)) {
      part_.tally.headers.add(part_.tally.lines);
      return false;
    }
    if (std::ranges::any_of(form_.layout.above,
                            [&](const Cells& row) { return repeats(cells, row); }))
      return false;
    const std::size_t expected = form_.columns.size();
    if (cells.size() >= expected && all_empty(cells.subspan(expected))) return true;
    throw InputError(
        path_, row_.line(),
        fmt::format("the row '{}' has {} cells, expected {}; {}, or correct the layout with "
                    "--separator, --header or --comment",
                    fmt::to_string(fmt::join(cells, " | ")).substr(0, 80), cells.size(), expected,
                    cells.size() < expected ? "complete or remove it"
                                            : "quote any cell that holds the separator"));
  }

  [[nodiscard]] bool lacks_a_value() const {
    return std::ranges::any_of(form_.needed, [&](std::size_t k) { return row_.is_missing(k); }) ||
           std::ranges::any_of(form_.needed_names, [&](std::size_t k) {
             return form_.options.missing.is_empty_or_added(row_.text(k));
           });
  }

  const TableForm& form_;
  const std::string& path_;
  char separator_;
  std::string_view rest_;
  Stop stop_;
  Part& part_;
  Row row_;
  std::string unquoted_;
  // Few texts have these, and one search of all is cheaper than one of each line.
  bool has_quotes_;
  bool has_nul_;
  bool has_returns_;
};

}  // namespace

std::string_view parse_rows(const TableForm& form, std::string_view text, Stop stop, Part& part,
                            std::function<void(Row&, Part&)> parse) {
  return PartParser(form, text, stop, part).run(parse);
}

void refuse_long_line(const std::string& path, std::int64_t line) {
  throw InputError(path, line, "the line is longer than the limit of 1 MiB");
}

}  // namespace isokern::io
