#include "io/table/layout.hpp"

#include <algorithm>
#include <set>

#include "io/catalogue/angles.hpp"
#include "io/error.hpp"
#include "io/table/ecsv.hpp"
#include "io/table/sample_rows.hpp"
#include "io/table/separator.hpp"

namespace isokern::io {
namespace {

/// The last row with the commonest pattern of values and text, and of those with most values.
const SampleRow& typical_row(SampleRows rows) {
  const SampleRows candidates = later_half(rows);
  const auto rank = [&](const SampleRow& row) {
    return std::tuple(row.values() > 0,
                      std::ranges::count(candidates, row.is_value, &SampleRow::is_value),
                      row.values());
  };
  return *std::max_element(
      candidates.rbegin(), candidates.rend(),
      [&](const SampleRow& a, const SampleRow& b) { return rank(a) < rank(b); });
}

/// Whether `row` has a value wherever `typical` has. Rows of text alone compare by length.
bool has_values_of(const SampleRow& typical, const SampleRow& row) {
  if (typical.values() == 0) return row.is_value == typical.is_value;
  for (std::size_t k = 0; k < typical.cells.size(); ++k) {
    if (typical.is_value[k] && (k >= row.cells.size() || !row.is_value[k])) return false;
  }
  // A title may end or start with a number, where a data row has one.
  return typical.values() > 1 || row.cells.size() == typical.cells.size();
}

/// How many names `row` has where `typical` has values.
int names_over_values(const SampleRow& row, const SampleRow& typical) {
  int count = 0;
  for (std::size_t k = 0; k < std::min(row.cells.size(), typical.cells.size()); ++k) {
    count += typical.is_value[k] && !row.is_value[k] && !row.cells[k].empty() ? 1 : 0;
  }
  return count;
}

/// Whether every cell but the empty ones is in brackets, or all say the same. Below a row that
/// names every column, a first cell that is empty or a dash, or one unit of angle is enough.
bool holds_units(const SampleRow& row, bool below_all_names) {
  const auto is_unit = [](const std::string& cell) { return parse_unit(cell).has_value(); };
  if (below_all_names && (row.cells.front().empty() || row.cells.front() == "-" ||
                          std::ranges::any_of(row.cells, is_unit))) {
    return true;
  }
  return std::ranges::all_of(row.cells, [&](const std::string& cell) {
    return cell.empty() || cell.find_first_of("([") == 0 || cell == row.cells.back();
  });
}

std::optional<std::int64_t> lone_integer(const SampleRow& row) {
  if (row.cells.size() != 1) return std::nullopt;
  const auto value = parse_integer<std::int64_t>(row.cells.front());
  return value >= 0 ? value : std::nullopt;
}

/// Whether `header`, which is `text`, leaves a first column of row numbers unnamed. Between spaces,
/// pandas and R write it so: with a space in front, or with quoted names.
bool skips_row_numbers(const SampleRow& header, std::string_view text, SampleRows below) {
  if (header.values() > 0 || header.cells.size() < 2 || text.find_first_of(" \"") != 0)
    return false;
  std::set<std::optional<std::int64_t>> seen{std::nullopt};
  return !below.empty() && std::ranges::all_of(below, [&](const SampleRow& row) {
    return row.width == header.cells.size() + 1 &&
           seen.insert(parse_integer<std::int64_t>(row.cells.front())).second;
  });
}

/// Whether a row above a table with no header is a row count or prose.
bool is_preamble(const SampleRow& row, const SampleRow& typical) {
  if (lone_integer(row)) return true;
  if (row.values() == 0)
    return row.width != typical.width || row.filled() == static_cast<std::ptrdiff_t>(row.width) ||
           row.filled() < 2 || names_over_values(row, typical) > 0;
  const bool cut_short =
      std::ranges::mismatch(row.is_value, typical.is_value).in1 == row.is_value.end();
  return !cut_short && row.width != typical.width && !row.is_value.front() &&
         row.values() < typical.values();
}

class HeaderFinder {
 public:
  HeaderFinder(const SampleLines& lines, char separator)
      : lines_(lines), rows_(lines.rows(separator)) {
    layout_.separator = separator;
    layout_.first_row = lines.text.size();
  }

  Layout run(HeaderRow stated) {
    if (rows_.empty()) return layout_;
    if (rows_.size() == 1 && lone_integer(rows_.front()) && lines_.options.may_state_rows &&
        stated == HeaderRow::detect) {
      layout_.stated_rows = lone_integer(rows_.front());
      layout_.body = lines_.text.size();
      return layout_;
    }
    const SampleRow& typical = typical_row(rows_);
    std::size_t preamble = 0;
    if (stated == HeaderRow::first && typical.values() > 0 &&
        has_values_of(typical, rows_.front())) {
      // The header that the user means may be a comment.
      layout_.columns = typical.cells.size();
      layout_.first_row = rows_.front().line;
      read_comment_header();
      if (!layout_.names.empty()) stated = HeaderRow::none;
    }
    if (stated == HeaderRow::first) preamble = take_header(0, typical);
    if (stated == HeaderRow::detect) preamble = find_header(typical);
    layout_.columns = layout_.names.empty() ? typical.cells.size() : layout_.names.size();
    // pandas calls columns without names 0, 1, 2.
    if (stated == HeaderRow::first && rows_.front().numbers == rows_.front().filled())
      layout_.names.clear();
    part_at(preamble, stated == HeaderRow::detect && lines_.options.may_state_rows);
    if (layout_.names.empty() && stated == HeaderRow::detect) read_comment_header();
    return layout_;
  }

 private:
  [[nodiscard]] bool names_columns(const SampleRow& row, const SampleRow& typical) const {
    if (row.values() > 0 || row.is_rule()) return false;
    if (typical.values() > 0 && names_over_values(row, typical) == 0) return false;
    return layout_.separator == blanks ? row.cells.size() == typical.cells.size()
                                       : row.filled() >= 2;
  }

  /// Whether row `k` gives the units of the one above it, as in VizieR's tables.
  [[nodiscard]] bool gives_units(std::size_t k, const SampleRow& typical) const {
    if (k == 0 || k >= rows_.size() || rows_[k - 1].line + 1 != rows_[k].line) return false;
    const SampleRow& row = rows_[k];
    if (row.values() == 0 && row.cells.front().empty() && names_over_values(row, typical) > 0)
      return true;
    if (!names_columns(row, typical)) return false;
    return (k + 1 < rows_.size() && rows_[k + 1].is_rule()) ||
           holds_units(rows_[k], rows_[k - 1].cells.size() >= typical.cells.size());
  }

  /// Takes the names from row `k`, and returns the row after it, its units and a rule below them.
  std::size_t take_header(std::size_t k, const SampleRow& typical) {
    const SampleRow& row = rows_[k++];
    layout_.names = layout_.header = row.cells;
    if (skips_row_numbers(row, lines_.text[row.line], SampleRows(rows_).subspan(k)))
      layout_.names.emplace(layout_.names.begin());
    // A logger may write a further row below the units, with how each value was taken.
    const bool has_two =
        k < rows_.size() && names_columns(rows_[k], typical) && gives_units(k + 1, typical);
    if (typical.values() > 0 && (has_two || gives_units(k, typical))) {
      const Cells& units = rows_[k].cells;
      k += has_two ? 2 : 1;
      for (std::size_t c = 0; c < std::min(units.size(), layout_.names.size()); ++c) {
        layout_.names[c] +=
            units[c].find_first_of("([") == 0 || units[c].empty() ? units[c] : "[" + units[c] + "]";
      }
    }
    return k < rows_.size() && rows_[k].is_rule() ? k + 1 : k;
  }

  /// The header is the last row of names above the first row of data. Returns the row after it.
  std::size_t find_header(const SampleRow& typical) {
    const auto like_typical = [&](const SampleRow& row) { return has_values_of(typical, row); };
    const std::size_t first_typical = std::ranges::find_if(rows_, like_typical) - rows_.begin();
    const bool spaced = layout_.separator == blanks;
    // Where no cell is a value, the first full row is the header.
    for (std::size_t k = first_typical + (typical.values() == 0 ? 1 : 0); k-- > 0;) {
      const bool has_row_numbers =
          skips_row_numbers(rows_[k], lines_.text[rows_[k].line], SampleRows(rows_).subspan(k + 1));
      if (!names_columns(rows_[k], typical) && !has_row_numbers) continue;
      const bool is_below_names = k > 0 && names_columns(rows_[k - 1], typical);
      if (is_below_names && gives_units(k, typical)) continue;
      if (is_below_names && rows_[k - 1].width == typical.width &&
          rows_[k - 1].filled() >= rows_[k].filled() && gives_units(k + 1, typical))
        continue;
      if (std::ranges::count(SampleRows(rows_).first(k), rows_[k].cells, &SampleRow::cells) > 0)
        continue;
      layout_.names_may_be_prose = spaced;
      return take_header(k, typical);
    }
    std::size_t k = 0;
    while (k < first_typical && is_preamble(rows_[k], typical)) ++k;
    // Some names may look like values, as the band 3.6, the element Na and a sensor 101 do.
    const SampleRow& row = rows_[k];
    const int names = names_over_values(row, typical);
    if (names == 0 || row.is_value.front() || row.cells.size() != typical.cells.size() ||
        row.cells.size() < 3)
      return k;
    layout_.names_may_be_data = names == 1;
    return take_header(k, typical);
  }

  void part_at(std::size_t preamble, bool may_state_rows) {
    for (std::size_t line = 0; line < rows_.front().line; ++line) {
      if (lines_.text[line].find_first_of("|\\") == 0) layout_.body = line + 1;
    }
    for (const SampleRow& row : SampleRows(rows_).first(preamble)) {
      const auto count = may_state_rows ? lone_integer(row) : std::nullopt;
      if (count) layout_.stated_rows = count;
      if (!count && row.cells != layout_.header && row.values() == 0)
        layout_.above.push_back(row.cells);
      layout_.body = row.line + 1;
    }
    if (preamble < rows_.size()) layout_.first_row = rows_[preamble].line;
    layout_.starts_with_names = true;
    for (const SampleRow& row : SampleRows(rows_).subspan(preamble)) {
      if (row.is_value.front() && !lines_.options.missing.has(row.cells.front()))
        layout_.starts_with_names = false;
      if (row.width < layout_.columns || row.cells == layout_.header ||
          std::ranges::count(layout_.above, row.cells) > 0)
        continue;
      layout_.sample.emplace_back(row.cells).resize(layout_.columns);
    }
  }

  /// IPAC's tables have names, types and units in rows between bars, and spaces between cells.
  bool read_ipac_header() {
    std::vector<Cells> barred;
    for (const std::string& line : lines_.text.first(layout_.first_row)) {
      if (line.starts_with('|')) barred.push_back(lines_.row(line.substr(1), '|').cells);
    }
    if (barred.empty() || barred.front().size() != layout_.columns) return false;
    layout_.names = barred.front();
    if (barred.size() > 2 && barred[2].size() <= layout_.columns) layout_.units = barred[2];
    return true;
  }

  /// Takes the names from the last comment above the rows that has one word for each column.
  void read_comment_header() {
    if (read_ipac_header()) return;
    for (std::size_t line = layout_.first_row; line-- > 0;) {
      if (!is_comment(lines_.text[line], lines_.options.comment)) continue;
      const std::string text(trim(lines_.text[line]).substr(lines_.options.comment.size()));
      for (const char separator : {',', ';', '\t', blanks}) {
        const SampleRow row = lines_.row(text, separator);
        if (row.cells.size() != layout_.columns || row.values() > 0 || row.is_rule()) continue;
        layout_.names = row.cells;
        layout_.names_may_be_prose = true;
        return;
      }
    }
  }

  const SampleLines& lines_;
  std::vector<SampleRow> rows_;
  Layout layout_;
};

std::optional<EcsvHeader> read_ecsv_header(const std::string& path,
                                           std::span<const std::string> lines) {
  if (lines.empty() || !lines.front().starts_with("# %ECSV")) return std::nullopt;
  std::string yaml;
  for (const std::string& line : lines.subspan(1)) {
    if (!line.empty() && line.front() != '#') break;
    if (line.starts_with("# ")) yaml.append(line, 2).append("\n");
  }
  return parse_ecsv_header(path, yaml);
}

}  // namespace

Cells cells_of_comment(std::string_view line, std::string_view mark, char separator) {
  std::string text(trim(line).substr(mark.size()));
  std::vector<std::string_view> cells;
  split(text, separator, cells);
  return {cells.begin(), cells.end()};
}

bool is_numbered_row(std::string_view line, char separator) {
  if (line.size() < 2 || line[0] != '#' || !is_digit(line[1])) return false;
  const Cells cells = cells_of_comment(line, "#", separator);
  const auto is_number = [](const std::string& cell) {
    return parse_number(cell, true).has_value();
  };
  return std::ranges::all_of(cells.front(), is_digit) &&
         std::ranges::count_if(cells, is_number) > 1;
}

Layout detect_layout(const std::string& path, std::span<const std::string> text,
                     const TableOptions& options) {
  const std::optional<EcsvHeader> ecsv = read_ecsv_header(path, text);
  SampleLines lines{text, options, false};
  if (lines.rows(blanks).size() < 2) lines.has_numbered_rows = true;
  const char separator = options.separator != 0 ? options.separator
                         : ecsv                 ? ecsv->delimiter
                                                : choose_separator(lines);
  const HeaderRow header =
      ecsv && options.header == HeaderRow::detect ? HeaderRow::first : options.header;
  Layout layout = HeaderFinder(lines, separator).run(header);
  if (lines.has_numbered_rows != layout.starts_with_names) {
    lines.has_numbered_rows = layout.starts_with_names;
    layout = HeaderFinder(lines, separator).run(header);
  }
  if (!options.names.empty()) {
    layout.names = options.names;
    layout.columns = options.names.size();
    for (Cells& row : layout.sample) row.resize(layout.columns);
  }
  for (std::size_t k = 0; ecsv && k < layout.names.size(); ++k) {
    const auto unit = ecsv->units.find(layout.names[k]);
    layout.units.push_back(unit == ecsv->units.end() ? "" : unit->second);
  }
  return layout;
}

}  // namespace isokern::io
