#include "writing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "copy.hpp"
#include "description.hpp"
#include "io/lheh5/writer.hpp"
#include "names.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;
namespace lheh5 = io::lheh5;

/// Those that the inputs state, unless the events need more rows.
std::vector<lheh5::Multiplicity> multiplicities_of(const Survey& survey,
                                                   std::span<const lhe::Process> processes) {
  std::map<std::int64_t, lheh5::Multiplicity> stated;
  std::int64_t stated_rows = 0;
  for (const Input& input : survey.inputs) {
    for (std::size_t k = 0; k < input.multiplicities().size(); ++k) {
      const lheh5::Multiplicity& own = input.multiplicities()[k];
      if (own != lheh5::Multiplicity{}) stated.emplace(input.header.processes[k].id, own);
      stated_rows = std::max(stated_rows, own.rows());
    }
  }
  std::vector<lheh5::Multiplicity> all;
  for (const lhe::Process& process : processes) {
    lheh5::Multiplicity& own = all.emplace_back(stated[process.id]);
    const auto found = survey.particle_rows.find(process.id);
    const std::int64_t needed = found == survey.particle_rows.end() ? 0 : found->second;
    if (own == lheh5::Multiplicity{} || needed > stated_rows) own.leading_order = needed;
  }
  return all;
}

/// What all LHEH5 files of a job have in common.
lheh5::Plan common_plan(const Job& job, const Survey& survey,
                        std::span<const lhe::Process> processes) {
  const Input& first = survey.inputs.front();
  lheh5::Plan plan;
  plan.header = survey.header;
  if (first.tables) plan.contents.version = first.tables->version;
  if (first.tables && !survey.has_banner) plan.source = first.path;
  plan.contents.multiplicities = multiplicities_of(survey, processes);
  plan.contents.variations = first.columns.names(first.header);
  plan.contents.has_counter_terms = std::ranges::any_of(survey.inputs, [](const Input& input) {
    return input.tables && input.tables->has_counter_terms;
  });
  for (const std::string& name : plan.contents.variations) {
    detail::require(name != "weight" && std::ranges::count(lheh5::event_columns, name) == 0,
                    "a weight is named ", name,
                    ", as a column of LHEH5 is; rename it, or write Les Houches text");
  }
  std::vector<std::int64_t> ids;
  bool renumbered = false;
  for (const lhe::Process& process : processes) {
    ids.push_back(process.id);
    renumbered = renumbered || process.id != std::ssize(ids);
  }
  if (renumbered) {
    job.warn(fmt::format("LHEH5 counts its processes from 1; in that order, they are {:.200}",
                         fmt::to_string(fmt::join(ids, " "))));
  }
  return plan;
}

/// Rank 0's files, one after another.
class FileWriter {
 public:
  FileWriter(const Job& job, const Survey& survey, const Selection& selection,
             const Placement& placement, const std::vector<lhe::Process>& processes,
             std::span<const std::string> names, std::list<io::Output>& outputs)
      : job_(job),
        survey_(survey),
        selection_(selection),
        placement_(placement),
        processes_(processes),
        names_(names),
        outputs_(outputs) {
    if (job.writes_tables) plan_ = common_plan(job, survey, processes);
    if (job.split) outputs.pop_front();
    open_next();
  }

  void add(std::int64_t place, std::string_view bytes) {
    if (place != no_place && place / placement_.events_of_file == opened_) {
      close();
      open_next();
    }
    tables_ ? tables_->add(bytes) : output_->write(bytes);
  }

  void close() {
    tables_ ? tables_->finish() : output_->write(survey_.epilogue);
    output_->close();
  }

 private:
  void open_next() {
    output_ = job_.split ? &outputs_.emplace_back(names_[opened_], job_.workers->threads())
                         : &outputs_.front();
    detail::require(!job_.split || !output_->temporary_name().empty(), names_[opened_],
                    " is a pipe or device; remove it, or choose another name");
    const lhe::Description description =
        describe(job_, survey_, selection_, placement_, opened_, processes_);
    lhe::Restated header = lhe::restate(survey_.prologue, description);
    if (opened_++ == 0 && !header.outdated.empty()) {
      job_.warn(fmt::format("copied as they are, though they describe the input: {}",
                            fmt::join(header.outdated, ", ")));
    }
    if (!job_.writes_tables) return output_->write(header.prologue);
    plan_.prologue = std::move(header.prologue);
    plan_.contents.events = description.events;
    plan_.header.processes = description.processes;
    for (lhe::Process& process : plan_.header.processes) process.largest = description.smallest;
    if (plan_.source.empty()) plan_.header.strategy = description.strategy;
    tables_.emplace(plan_, *output_);
  }

  const Job& job_;
  const Survey& survey_;
  const Selection& selection_;
  const Placement& placement_;
  const std::vector<lhe::Process>& processes_;
  std::span<const std::string> names_;
  std::list<io::Output>& outputs_;
  lheh5::Plan plan_;
  std::int64_t opened_ = 0;
  io::Output* output_ = nullptr;
  std::optional<lheh5::Writer> tables_;
};

}  // namespace

std::vector<std::string> write_files(const Job& job, const Survey& survey,
                                     const Selection& selection, const Placement& placement,
                                     std::list<io::Output>& outputs) {
  std::vector<std::string> names =
      job.split ? split_names(job.output, std::ssize(placement.files)) : std::vector{job.output};
  require_apart(names, job.files_read());
  const std::vector<lhe::Process> processes = written_processes(job, survey, selection);
  ProcessRows process_rows;
  for (std::int64_t row = 0; const lhe::Process& process : processes)
    process_rows.emplace(process.id, ++row);

  std::optional<FileWriter> writer;
  if (job.ranks->rank() == 0)
    writer.emplace(job, survey, selection, placement, processes, names, outputs);
  copy_events(job, survey, placement, process_rows,
              [&](std::int64_t place, std::string_view bytes) {
                if (writer) writer->add(place, bytes);
              });
  if (writer) writer->close();
  return names;
}

}  // namespace isokern::event_files
