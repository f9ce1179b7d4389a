#include "io/lhe/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/lhe/reader.hpp"
#include "io/lhe/text.hpp"
#include "io/table/cells.hpp"

namespace isokern::io::lhe {
namespace {

constexpr std::array<std::string_view, 10> run_fields = {"IDBMUP", "IDBMUP", "EBMUP",  "EBMUP",
                                                         "PDFGUP", "PDFGUP", "PDFSUP", "PDFSUP",
                                                         "IDWTUP", "NPRUP"};
constexpr std::array<std::string_view, 4> process_fields = {"XSECUP", "XERRUP", "XMAXUP", "LPRUP"};

template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    visit(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

/// A setting in a line of a header; the name is as `name_key` gives it.
struct Setting {
  std::string name;
  std::string_view value;
};

/// Reads `# Max wgt : 0.9` and `100 = nevents` of MadGraph, and `numevts 100` of POWHEG.
Setting read_setting(std::string_view line) {
  line = trim(line.substr(0, line.find_first_of("!<")));
  if (line.starts_with('#')) {
    const std::size_t colon = std::min(line.find(':'), line.size() - 1);
    std::string_view after = line.substr(colon + 1);
    return {name_key(trim(line.substr(0, colon))), take_word(after)};
  }
  const std::size_t equals = line.find('=');
  std::string_view before = line.substr(0, equals);
  const std::string_view first = take_word(before);
  if (equals == none) return {name_key(first), take_word(before)};
  std::string_view after = line.substr(equals + 1);
  return {name_key(take_word(after)), first};
}

void read_init(const std::string& path, std::string_view prologue, std::string_view words,
               Header& header) {
  const auto take = [&](std::string_view field, bool whole) {
    const std::string_view word = take_word(words);
    if (word.empty()) {
      fail_at(path, word.data() - prologue.data(),
              fmt::format("<init> ends before {}; its first line has ten numbers, and that of each "
                          "process four",
                          field));
    }
    const double value = parse_real(word).value_or(NAN);
    if (!(std::abs(value) <= (whole ? 2e9 : 1e100)) || (whole && value != std::trunc(value))) {
      fail_at(path, word.data() - prologue.data(),
              fmt::format("{} in <init> is '{}', expected a {} number", field, word.substr(0, 40),
                          whole ? "whole" : "finite"));
    }
    return value;
  };
  std::array<double, run_fields.size()> run{};
  for (std::size_t k = 0; k < run.size(); ++k) run[k] = take(run_fields[k], k >= 8);
  header.has_init = true;
  std::copy_n(run.begin(), header.beams.size(), header.beams.begin());
  std::copy_n(run.begin() + header.beams.size(), header.pdfs.size(), header.pdfs.begin());
  header.strategy = static_cast<int>(run[8]);
  if (std::string_view rest = words; take_word(rest).empty()) return;
  while (static_cast<double>(header.processes.size()) < run[9]) {
    header.processes.push_back({take(process_fields[0], false), take(process_fields[1], false),
                                take(process_fields[2], false),
                                static_cast<std::int64_t>(take(process_fields[3], true))});
  }
}

/// Adds the weight that is declared at `at`, and has `id` as an attribute's value.
void add_weight(std::string_view prologue, std::size_t at, std::string_view id, Header& header) {
  const std::string_view tag = tag_at(prologue, at);
  const bool has_text = !tag.ends_with("/>");
  const auto id_begin = static_cast<std::size_t>(id.data() - tag.data());
  std::string_view before = tag.substr(0, tag.rfind('=', id_begin));
  take_word(before);
  before = before.substr(0, before.find_last_of("'\"") + 1);
  std::string_view after = tag.substr(id_begin + id.size() + 1);
  after = after.substr(0, after.find_last_of("'\"") + 1);
  header.weight_ids.emplace_back(id);
  header.weight_descriptions.emplace_back(
      trim(fmt::format("{} {} {}", before, after, has_text ? content_at(prologue, at) : "")));
}

/// Collects replacements in any order.
class Restater {
 public:
  Restater(std::string_view prologue, const Description& description)
      : prologue_(prologue), before_(parse_header({}, prologue)), now_(description) {
    after_.processes = description.processes;
  }

  void settings() {
    for_each_line(prologue_, [&](std::string_view line) {
      const auto [name, value] = read_setting(line);
      if (name == "eventnorm" && !value.empty()) word(value, now_.event_norm);
      if (!parse_real(value)) return;
      if (name == "nevents" || name == "numevts" || name == "numberofevents") {
        integer(value, now_.events);
      }
      if (name == "integratedweight" && total_changes()) real(value, after_.cross_section());
      if (name == "maxwgt") real(value, now_.largest);
      if (name == "unitwgt") real(value, now_.smallest);
      if (name == "averagewgt") real(value, now_.mean);
      if (name == "truncatedwgt" && parse_real(value) != 0) outdated_.emplace_back("Truncated wgt");
    });
  }

  void cross_section_tags() {
    for (std::size_t at = 0; (at = prologue_.find("<xsecinfo", at)) != none; ++at) {
      const std::string_view tag = tag_at(prologue_, at);
      if (const auto value = attribute(tag, "neve")) integer(*value, now_.events);
      if (const auto value = attribute(tag, "maxweight")) real(*value, now_.largest);
      if (const auto value = attribute(tag, "meanweight")) real(*value, now_.mean);
      if (const auto value = attribute(tag, "negweights"))
        word(*value, now_.negative ? "yes" : "no");
      if (const auto value = attribute(tag, "varweights")) {
        word(*value, now_.smallest < now_.largest ? "yes" : "no");
      }
      if (const auto value = attribute(tag, "ntries")) integer(*value, now_.events);
      if (total_changes()) total_in(tag);
    }
  }

  void init(std::string_view words) {
    const std::size_t stated_processes = before_.processes.size();
    for (int k = 0; k < 8; ++k) take_word(words);
    integer(take_word(words), now_.strategy);
    integer(take_word(words), std::ssize(now_.processes));
    for (std::size_t k = 0; k < stated_processes; ++k) {
      real(take_word(words), now_.processes[k].cross_section);
      real(take_word(words), now_.processes[k].error);
      real(take_word(words), now_.processes[k].largest);
      take_word(words);
    }
    add_processes(words.substr(std::min(words.find_first_of("\r\n"), words.size()), 0),
                  stated_processes);
  }

  /// The comment follows `</init>`, since pylhe allows only one before the header.
  void origin(std::size_t after_init) {
    word(prologue_.substr(after_init, 0), format_origin(now_.origin));
    if (const std::string_view old = origin_comment(prologue_); !old.empty()) word(old, "");
  }

  void add_init() {
    const std::string_view end = prologue_.substr(prologue_.size());
    word(end, fmt::format("<init>\n 0 0 0 0 0 0 0 0 {} {}", now_.strategy, now_.processes.size()));
    add_processes(end, 0);
    word(end, "\n</init>");
    origin(prologue_.size());
    word(end, "\n");
  }

  Restated finish(std::string start) {
    std::ranges::stable_sort(edits_, {}, [](const Edit& edit) { return edit.old.data(); });
    Editor editor(prologue_, start);
    const char* edited = prologue_.data();
    for (const Edit& edit : edits_) {
      if (edit.old.data() < edited) continue;
      editor.replace(edit.old, edit.replacement);
      edited = edit.old.data() + edit.old.size();
    }
    editor.finish();
    return {std::move(start), outdated_};
  }

 private:
  struct Edit {
    std::string_view old;
    std::string replacement;
  };

  [[nodiscard]] bool total_changes() const {
    return before_.cross_section() != after_.cross_section() || before_.error() != after_.error();
  }
  void total_in(std::string_view tag) {
    if (const auto variation = attribute(tag, "weightname"); variation && !variation->empty()) {
      outdated_.push_back(fmt::format("totxsec of {}", *variation));
      return;
    }
    if (const auto value = attribute(tag, "totxsec")) real(*value, after_.cross_section());
    if (const auto value = attribute(tag, "xsecerr")) real(*value, after_.error());
  }

  void word(std::string_view old, std::string_view with) {
    edits_.push_back({old, std::string(with)});
  }
  void integer(std::string_view old, std::int64_t value) {
    if (parse_real(old) != static_cast<double>(value)) word(old, std::to_string(value));
  }
  void real(std::string_view old, double value) {
    if (parse_real(old) != value) word(old, format_real(value));
  }
  void add_processes(std::string_view where, std::size_t first) {
    for (std::size_t k = first; k < now_.processes.size(); ++k) {
      word(where, process_line(now_.processes[k]));
    }
  }

  std::string_view prologue_;
  Header before_;
  Header after_;  ///< Only its processes are set.
  const Description& now_;
  std::vector<Edit> edits_;
  std::vector<std::string> outdated_;
};

}  // namespace

std::string process_line(const Process& process) {
  return fmt::format("\n {} {} {} {}", format_real(process.cross_section),
                     format_real(process.error), format_real(process.largest), process.id);
}

bool Header::states_cross_section() const {
  return std::ranges::any_of(processes, [](const Process& process) {
    const double value = process.cross_section;
    return value != 0 && !(value == -1 && (process.error <= 0 || process.error == 1)) &&
           !(value == 1 && process.error == 1);
  });
}

double Header::cross_section() const {
  double sum = 0;
  for (const Process& process : processes) sum += process.cross_section;
  return sum;
}

double Header::error() const {
  double squares = 0;
  for (const Process& process : processes) squares += process.error * process.error;
  return std::sqrt(squares);
}

const Process* Header::find(std::int64_t id) const {
  const auto process = std::ranges::find(processes, id, &Process::id);
  return process == processes.end() ? nullptr : &*process;
}

Header parse_header(const std::string& path, std::string_view prologue) {
  Header header;
  if (const std::size_t init = find_outside_header(prologue, "init"); init != none) {
    read_init(path, prologue, content_at(prologue, init), header);
  }
  for (std::size_t at = 0; (at = next_tag(prologue, at)) != none; ++at) {
    const auto value_of = [&](std::string_view tag, std::string_view name) {
      return is_tag(prologue, at, tag) ? attribute(tag_at(prologue, at), name) : std::nullopt;
    };
    if (const auto id = value_of("weight", "id")) add_weight(prologue, at, *id, header);
    if (const auto name = value_of("weightinfo", "name")) add_weight(prologue, at, *name, header);
    if (const auto trials = value_of("xsecinfo", "ntries")) {
      header.trials = parse_real(trim(*trials)).value_or(0);
      header.events = parse_real(trim(value_of("xsecinfo", "neve").value_or(""))).value_or(0);
    }
  }
  for_each_line(prologue, [&](std::string_view line) {
    const Setting setting = read_setting(line);
    if (setting.name == "eventnorm") header.event_norm = name_key(setting.value);
  });
  header.origin = parse_origin(prologue);
  return header;
}

Restated restate(std::string_view prologue, const Description& description) {
  Restater restater(prologue, description);
  restater.settings();
  restater.cross_section_tags();
  if (const std::size_t init = find_outside_header(prologue, "init"); init != none) {
    restater.init(content_at(prologue, init));
    const std::size_t end = std::min(find_outside_header(prologue, "/init"), prologue.size());
    restater.origin(end + tag_at(prologue, end).size());
  } else {
    restater.add_init();
  }
  const bool has_root = find_outside_header(prologue, "LesHouchesEvents") != none;
  return restater.finish(has_root ? "" : "<LesHouchesEvents version=\"1.0\">\n");
}

}  // namespace isokern::io::lhe
