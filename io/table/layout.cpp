#include "io/table/layout.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "io/table/angles.hpp"

namespace isokern::io {
namespace {

/// A line that is neither blank nor a comment, without its trailing empty cells.
struct Row {
  std::size_t line = 0;
  std::size_t width = 0;  ///< With those cells.
  std::vector<std::string> cells;
  std::vector<bool> is_value;  ///< A number, a date or the like: what no column is called.
  std::ptrdiff_t numbers = 0;

  [[nodiscard]] std::ptrdiff_t values() const { return std::ranges::count(is_value, true); }
  [[nodiscard]] std::ptrdiff_t filled() const {
    return std::ssize(cells) - std::ranges::count(cells, "");
  }
  [[nodiscard]] bool is_rule() const {
    return std::ranges::all_of(cells, [](const std::string& cell) {
      return cell.find_first_not_of("-=") == std::string::npos;
    });
  }
};
using Rows = std::span<const Row>;

bool is_date_or_missing(std::string_view cell) {
  const std::string key = name_key(cell);
  const bool date_or_time = cell.find_first_of("0123456789") == 0 &&
                            cell.find_first_not_of("0123456789-+/:. TZ") == std::string_view::npos;
  return date_or_time || key == "na" || key == "null" || key == "none";
}

Row to_row(std::string line, char separator) {
  std::vector<std::string_view> cells;
  split(line, separator, cells);
  Row row;
  row.width = cells.size();
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  for (const std::string_view cell : cells) {
    // Between spaces, `RA (deg)` is one name.
    if (separator == blanks && !row.cells.empty() && !row.is_value.back() &&
        cell.find_first_of("([") == 0) {
      row.cells.back().append(cell);
      continue;
    }
    row.cells.emplace_back(cell);
    const bool number = parse_number(cell, separator != ',').has_value();
    row.is_value.push_back(number || is_date_or_missing(cell));
    row.numbers += number ? 1 : 0;
  }
  return row;
}

std::vector<Row> to_rows(std::span<const std::string> lines, char separator) {
  std::vector<Row> rows;
  for (std::size_t line = 0; line < lines.size(); ++line) {
    if (is_comment(lines[line])) continue;
    Row row = to_row(lines[line], separator);
    row.line = line;
    if (!row.cells.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

/// The rows least likely to be titles.
Rows later_half(Rows rows) { return rows.subspan(rows.size() / 2); }

/// Whether each row is several numbers and nothing else.
bool holds_only_numbers(std::span<const std::string> lines, char separator) {
  const auto rows = to_rows(lines, separator);
  return std::ranges::all_of(later_half(rows), [](const Row& row) {
    return row.numbers > 1 && row.numbers == row.filled();
  });
}

/// The delimiter that sets the most numbers apart. Blanks come last, as text cells hold them too.
char choose_separator(std::span<const std::string> lines) {
  char best = blanks;
  std::pair<std::ptrdiff_t, std::ptrdiff_t> best_score;
  for (const char separator : {'\t', ';', ',', blanks}) {
    if (separator == blanks && best_score.first > 0) break;
    const auto rows = to_rows(lines, separator);
    decltype(best_score) score;
    for (const Row& row : later_half(rows)) {
      if (row.filled() < 2) continue;
      score.first += row.numbers;
      score.second = 1;
    }
    if (score > best_score) {
      best = separator;
      best_score = score;
    }
  }
  // Decimal commas between spaces: 10,5 20,25.
  if (best == ',' && !holds_only_numbers(lines, ',') && holds_only_numbers(lines, blanks))
    return blanks;
  return best;
}

/// The last row with the commonest pattern of values and text.
const Row& typical_row(Rows rows) {
  const Rows candidates = later_half(rows);
  return *std::max_element(candidates.rbegin(), candidates.rend(), [&](const Row& a, const Row& b) {
    return std::ranges::count(candidates, a.is_value, &Row::is_value) <
           std::ranges::count(candidates, b.is_value, &Row::is_value);
  });
}

/// Whether `row` has a value wherever `typical` has. Rows of text alone compare by length.
bool has_values_of(const Row& typical, const Row& row) {
  if (typical.values() == 0) return row.is_value == typical.is_value;
  for (std::size_t k = 0; k < typical.cells.size(); ++k) {
    if (typical.is_value[k] && (k >= row.cells.size() || !row.is_value[k])) return false;
  }
  // A title may end or start with a number, where a data row has one.
  return typical.values() > 1 || row.cells.size() == typical.cells.size();
}

/// Whether every cell but the empty ones is in brackets, or all say the same. Below a row that
/// names every column, a first cell that is empty or a dash, or one unit of angle is enough.
bool holds_units(const Row& row, bool below_all_names) {
  const auto is_unit = [](const std::string& cell) { return parse_unit(cell).has_value(); };
  if (below_all_names && (row.cells.front().empty() || row.cells.front() == "-" ||
                          std::ranges::any_of(row.cells, is_unit))) {
    return true;
  }
  return std::ranges::all_of(row.cells, [&](const std::string& cell) {
    return cell.empty() || cell.find_first_of("([") == 0 || cell == row.cells.back();
  });
}

std::optional<std::int64_t> lone_integer(const Row& row) {
  if (row.cells.size() != 1) return std::nullopt;
  const auto value = parse_integer<std::int64_t>(row.cells.front());
  return value >= 0 ? value : std::nullopt;
}

/// Whether the last of `rows` is the header of a joined file: data follow an earlier copy of it.
bool repeats_after_data(Rows rows) {
  const auto first = std::ranges::find(rows, rows.back().cells, &Row::cells);
  return std::any_of(first, rows.end(), [](const Row& row) { return row.values() > 0; });
}

/// Takes the names from the last row of `above` that can be a header, and returns how many rows
/// that accounts for. A row of units and a rule of dashes may follow it, as in VizieR's tables.
std::size_t read_header(Rows above, std::size_t width, Layout& layout) {
  const auto names_columns = [&](const Row& row) {
    if (row.values() > 0 || row.is_rule()) return false;
    return layout.separator == blanks ? row.cells.size() == width : row.filled() >= 2;
  };
  for (std::size_t end = above.size(); end > 0; --end) {
    const Row& row = above[end - 1];
    if (!names_columns(row) || repeats_after_data(above.first(end))) continue;
    layout.names = row.cells;
    layout.names_may_be_prose = layout.separator == blanks;
    const bool ruled = end < above.size() && above[end].is_rule();
    const bool follows_names =
        end >= 2 && names_columns(above[end - 2]) && above[end - 2].line + 1 == row.line;
    if (follows_names && (ruled || holds_units(row, above[end - 2].cells.size() >= width))) {
      layout.names = above[end - 2].cells;
      for (std::size_t k = 0; k < std::min(row.cells.size(), layout.names.size()); ++k) {
        const std::string& unit = row.cells[k];
        layout.names[k] += unit.find_first_of("([") == 0 || unit.empty() ? unit : "[" + unit + "]";
      }
    }
    return ruled ? end + 1 : end;
  }
  return 0;
}

/// Whether `row` starts with two names, and has one where `typical` has a value. Its later names
/// may look like values, as the band 3.6 and the element Na do.
bool is_mixed_header(const Row& row, const Row& typical) {
  const std::size_t width = typical.cells.size();
  if (width < 3 || row.cells.size() != width || row.filled() != std::ssize(row.cells)) return false;
  const auto names = std::ranges::find(row.is_value, true) - row.is_value.begin();
  return names >= 2 &&
         std::count(typical.is_value.begin(), typical.is_value.begin() + names, true) > 0;
}

/// Whether `header`, which is `text`, leaves a first column of row numbers unnamed. Between spaces,
/// pandas and R write it so: with a space in front, or with quoted names.
bool skips_row_numbers(const Row& header, std::string_view text, Rows below) {
  if (header.values() > 0 || header.cells.size() < 2 || text.find_first_of(" \"") != 0)
    return false;
  std::set<std::optional<std::int64_t>> seen{std::nullopt};
  return std::ranges::all_of(below, [&](const Row& row) {
    return row.width == header.cells.size() + 1 &&
           seen.insert(parse_integer<std::int64_t>(row.cells.front())).second;
  });
}

/// Takes the names from the last comment of `lines`, if it has one word for each column.
void read_comment_header(std::span<const std::string> lines, Layout& layout) {
  const auto comment = std::find_if(lines.rbegin(), lines.rend(), is_comment);
  if (comment == lines.rend()) return;
  const std::string text = comment->substr(comment->find('#') + 1);
  for (const char separator : {',', ';', '\t', blanks}) {
    const Row row = to_row(text, separator);
    if (row.cells.size() != layout.columns || row.values() > 0) continue;
    layout.names = row.cells;
    layout.names_may_be_prose = true;
    return;
  }
}

/// Astropy's ECSV states a column's unit in comments: `# - {name: ra, unit: rad, datatype: ...}`,
/// or `# - name: ra` and then `#   unit: rad`.
void add_ecsv_units(std::span<const std::string> lines, Layout& layout) {
  if (lines.empty() || !lines.front().starts_with("# %ECSV")) return;
  std::string comments;
  for (const std::string& line : lines) comments.append(line).append("\n");
  for (std::string& name : layout.names) {
    for (const std::string& lead :
         {"# - {name: " + name + ", unit: ", "# - name: " + name + "\n#   unit: "}) {
      const std::size_t at = comments.find(lead);
      if (at == std::string::npos) continue;
      const std::string rest = comments.substr(at + lead.size());
      name.append("[").append(rest.substr(0, rest.find_first_of(",}\n"))).append("]");
    }
  }
}

/// Whether a row above a table with no header is a row count or prose.
bool is_preamble(const Row& row, const Row& typical) {
  if (lone_integer(row) || row.values() == 0) return true;
  const bool cut_short =
      std::ranges::mismatch(row.is_value, typical.is_value).in1 == row.is_value.end();
  return !cut_short && row.width != typical.width && !row.is_value.front() &&
         row.values() < typical.values();
}

}  // namespace

Layout detect_layout(std::span<const std::string> lines) {
  Layout layout;
  layout.separator = choose_separator(lines);
  layout.first_row = lines.size();
  const auto rows = to_rows(lines, layout.separator);
  if (rows.empty()) return layout;
  if (rows.size() == 1 && lone_integer(rows.front())) {
    layout.stated_rows = lone_integer(rows.front());
    return layout;
  }

  const Row& typical = typical_row(rows);
  const auto like_typical = [&](const Row& row) { return has_values_of(typical, row); };
  const std::size_t first_typical = std::ranges::find_if(rows, like_typical) - rows.begin();
  // Where no cell is a value, the first full row is the header.
  const bool all_text = typical.values() == 0;
  const Rows above = Rows(rows).first(first_typical + (all_text ? 1 : 0));
  std::size_t preamble = read_header(above, typical.cells.size(), layout);
  if (preamble == 0 && first_typical > 0) {
    const Row& last = rows[first_typical - 1];
    const bool spaced = layout.separator == blanks;
    if (spaced && skips_row_numbers(last, lines[last.line], Rows(rows).subspan(first_typical))) {
      layout.names = last.cells;
      layout.names.emplace(layout.names.begin());
      layout.names_may_be_prose = true;
    } else if (!spaced && first_typical == 1 && is_mixed_header(last, typical)) {
      layout.names = last.cells;
      layout.names_may_be_data = true;
    }
    if (!layout.names.empty()) preamble = first_typical;
  }
  if (preamble == 0) {
    while (preamble < first_typical && is_preamble(rows[preamble], typical)) ++preamble;
  }
  for (const Row& row : Rows(rows).first(preamble)) {
    if (const auto count = lone_integer(row)) layout.stated_rows = count;
  }
  if (preamble < rows.size()) layout.first_row = rows[preamble].line;
  layout.columns = layout.names.empty() ? typical.cells.size() : layout.names.size();
  if (layout.names.empty()) read_comment_header(lines.first(layout.first_row), layout);
  add_ecsv_units(lines.first(layout.first_row), layout);
  return layout;
}

}  // namespace isokern::io
