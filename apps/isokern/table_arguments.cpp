#include "table_arguments.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <isokern/core/error.hpp>

#include "io/table/cells.hpp"

namespace isokern::cli {
namespace {

using detail::require;

char parse_separator(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space" || text == "spaces") return io::blanks;
  if (text == "comma" || text == "semicolon") return text == "comma" ? ',' : ';';
  require(
      text.size() == 1 && text != "\"" && text != "\n" && text != "\r" && !io::is_digit(text[0]),
      "--separator is '", text, "', expected one character, tab or space");
  return text[0];
}

char parse_decimal(const std::string& text) {
  require(text == "." || text == "," || text == "point" || text == "comma", "--decimal is '", text,
          "', expected . or ,");
  return text == "." || text == "point" ? '.' : ',';
}

void set_header(const std::string& text, io::TableOptions& options) {
  options.header = text == "yes" ? io::HeaderRow::first : io::HeaderRow::none;
  options.names.clear();
  if (const auto line = io::parse_integer<std::int32_t>(text)) {
    require(*line >= 1, "--header is ", text,
            ", but lines count from 1; give no for a table without one");
    options.header = io::HeaderRow::first_line;
    options.skip_rows += *line - 1;
  } else if (text != "yes" && text != "no" && text != "none") {
    options.names = Options::split_list(text);
    require(options.names.size() > 1, "--header is '", text,
            "', expected yes, no, the number of a line, or NAME,NAME,...");
  }
}

}  // namespace

void TableArguments::add(Options& options, const std::string& name, const std::string& placeholder,
                         const std::string& help) {
  options.repeated(name, given_[name], help)
      .shown_as(placeholder)
      .in_group("Reading text (write FILE=VALUE to set one file alone)");
}

void TableArguments::declare_for_text(Options& options) {
  add(options, "--separator", "CHAR|tab|space",
      "Split the cells of a row at this character (default: detected)");
  add(options, "--decimal", ".|,",
      "Read this as the decimal mark; the other mark may then group thousands (default: detected)");
  add(options, "--skip-rows", "N", "Skip this many lines at the top of the file");
  add(options, "--comment", "MARK|none", "Treat what follows this mark as a comment (default: #)");
  add(options, "--missing", "WORD,...|none",
      "Also treat these words as missing values, beside empty cells, NA, NaN and the like; none "
      "makes those usual words ordinary text");
  add(options, "--encoding", "NAME",
      "Read text in this encoding, such as UTF-16 or CP1252 (default: UTF-8)");
}

void TableArguments::declare(Options& options) {
  declare_for_text(options);
  add(options, "--header", "yes|no|LINE|NAME,...",
      "Say whether the first row names the columns, give the number of the line that does, or give "
      "the names (default: detected)");
  add(options, "--ignore-column", "COL,...", "Read the table as if it lacked these columns");
  options.flag("--skip-missing", skip_missing_,
               "Skip rows that lack a needed value, and count them in the summary, in place of "
               "refusing the file");
}

void TableArguments::declare_hdu(Options& options) {
  add(options, "--hdu", "N|NAME|all",
      "Read this table of a FITS file, or this group or dataset of an HDF5 file (default: the one "
      "with positions)");
}

void TableArguments::declare_date_format(Options& options) {
  add(options, "--date-format", "PATTERN",
      "Read dates by this pattern, such as '%d/%m/%y %H:%M' (default: detected)");
}

std::vector<std::string> TableArguments::values(const std::string& name, const std::string& path,
                                                const Invocation& invocation) const {
  const auto found = given_.find(name);
  if (found == given_.end()) return {};
  std::vector<std::string> general;
  std::vector<std::string> own;
  for (const std::string& value : found->second) {
    const auto is_for = [&](const std::string& input) { return value.starts_with(input + "="); };
    if (is_for(path)) {
      own.push_back(value.substr(path.size() + 1));
    } else if (std::ranges::none_of(invocation.arguments().inputs, is_for)) {
      general.push_back(value);
    }
  }
  general.insert(general.end(), own.begin(), own.end());
  return general;
}

io::InputFile TableArguments::file(const std::string& path, Invocation& invocation) const {
  const auto all = [&](const char* name) { return values(name, path, invocation); };
  io::TableOptions options{.skip_missing = skip_missing_};
  for (const std::string& text : all("--separator")) options.separator = parse_separator(text);
  for (const std::string& text : all("--decimal")) options.decimal = parse_decimal(text);
  for (const std::string& text : all("--skip-rows")) {
    options.skip_rows = io::parse_integer<std::int32_t>(text).value_or(-1);
    require(options.skip_rows >= 0, "--skip-rows is '", text, "', expected a whole number from 0");
  }
  if (const auto headers = all("--header"); !headers.empty()) set_header(headers.back(), options);
  for (const std::string& text : all("--comment"))
    options.comment = text == "none" ? "" : io::trim(text);
  for (const std::string& text : all("--missing")) {
    for (const std::string& word : Options::split_list(text)) options.missing.add(word);
  }
  for (const std::string& text : all("--ignore-column"))
    std::ranges::copy(Options::split_list(text), std::back_inserter(options.ignored_columns));
  for (const std::string& text : all("--encoding")) options.encoding = text;
  for (const std::string& text : all("--date-format")) options.date_format = text;
  for (const std::string& text : all("--hdu")) options.hdu = text;
  return {path, std::move(options), invocation.workers()};
}

std::vector<io::InputFile> TableArguments::files(std::span<const std::string> paths,
                                                 Invocation& invocation) const {
  std::vector<io::InputFile> all;
  std::map<std::pair<dev_t, ino_t>, std::string> seen;
  for (const std::string& path : paths) {
    if (struct stat found{}; stat(path.c_str(), &found) == 0 && S_ISREG(found.st_mode)) {
      const auto [first, is_new] = seen.try_emplace({found.st_dev, found.st_ino}, path);
      require(is_new, path, " is the same file as ", first->second,
              ", so its rows would count twice; leave one out");
    }
    all.push_back(file(path, invocation));
  }
  return all;
}

void declare_role(Options& options, io::ColumnChoices& choices, const std::string& role,
                  const std::string& help) {
  options
      .parsed(choices.option_for(role), help,
              [&choices, role](const std::string& text) {
                choices.by_role[role] = Options::split_list(text);
              })
      .shown_as("COL")
      .in_group("Columns (by name, by number from 1, or none)");
}

void declare_roles(Options& options, const std::string& name, io::ColumnChoices& choices,
                   const std::string& help) {
  choices.option = name + " {}=COL";
  const auto store = [&choices, name](const std::string& text) {
    for (const std::string& item : Options::split_list(text)) {
      const std::size_t sign = item.find('=');
      require(sign != std::string::npos, name, " has '", item, "', expected ROLE=COL");
      choices.by_role[item.substr(0, sign)] = {item.substr(sign + 1)};
    }
  };
  options.parsed(name, help, store)
      .shown_as("ROLE=COL,...")
      .in_group("Columns (by name, by number from 1, or none)");
}

void summarise_files(std::span<const io::FileReport> files, const std::string& holding,
                     Invocation& invocation) {
  for (const io::FileReport& file : files) {
    for (const std::string& doubt : file.doubts) invocation.warn(doubt);
    Json entry{{"file", file.path}, {"of", holding}, {"rows", file.rows}};
    if (file.skipped != 0) entry["skipped"] = file.skipped;
    Json& roles = entry["columns"] = Json::object();
    for (const auto& [role, column] : file.roles) {
      // A role that several columns share lists them.
      if (roles.contains(role) && !roles[role].is_array()) roles[role] = Json::array({roles[role]});
      roles.contains(role) ? roles[role].push_back(column)
                           : static_cast<void>(roles[role] = column);
    }
    if (!file.unused.empty()) entry["unused"] = file.unused;
    invocation.summary()["files"].push_back(std::move(entry));
    if (file.skipped != 0)
      invocation.summary()["skipped_rows"] =
          invocation.summary().value("skipped_rows", std::int64_t{0}) + file.skipped;
  }
}

}  // namespace isokern::cli
