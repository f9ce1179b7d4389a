#include "scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/floating_point.hpp>

#include "io/error.hpp"
#include "io/lheh5/reader.hpp"
#include "variations.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;
namespace lheh5 = io::lheh5;

/// Under IDWTUP 1 and 2 the shower picks the process, so a file may mix them in any proportion.
bool processes_stand_apart(const lhe::Header& header) {
  const int strategy = std::abs(header.strategy);
  return (strategy == 1 || strategy == 2) && header.processes.size() > 1;
}

class PieceScan {
 public:
  PieceScan(const Scanner& scanner, Piece& piece, Findings& found)
      : scanner_(scanner),
        job_(scanner.job),
        piece_(piece),
        input_(scanner.survey.inputs[piece.input]),
        found_(found),
        apart_(processes_stand_apart(input_.header)) {}

  void read_text(io::Spool<char>* shortlists) {
    io::Source source(input_.path);
    const auto start =
        piece_.begin == 0 ? 0 : lhe::find_event_boundary(source, piece_.begin, piece_.end);
    if (!start) return;
    const std::optional<std::int64_t> stop =
        lhe::find_event_boundary(source, piece_.end, input_.size);
    if (!input_.packed) source.seek(*start);
    piece_.first_byte = *start;
    lhe::Reader reader(std::move(source), job_.allow_truncated, *start);

    std::optional<ShortlistWriter> shortlist;
    // The weights of processes that stand apart cannot yet be compared.
    if (shortlists != nullptr && input_.packed && !apart_) {
      shortlist.emplace(job_, scanner_.survey.seed, input_.size, *shortlists);
    }
    const auto first_index = static_cast<std::int64_t>(scanner_.survey.records.size());
    VariationCheck variations(job_, input_);
    for (lhe::Event event; reader.next(event);) {
      const lhe::EventHead head = lhe::read_head(event);
      if (shortlist) shortlist->offer(first_index + found_.scan.events(), head.weight, event);
      add_text(event, head);
      variations.add(event, head);
      const std::int64_t end = event.offset + std::ssize(event.text);
      piece_.bytes = end - *start;
      report(reader.source().bytes_taken());
      if (!stop || end < *stop) continue;
      found_.misaligned = end > *stop;
      return;
    }
    found_.misaligned = stop.has_value();
    found_.scan.ending = reader.ending();
    found_.epilogue = reader.epilogue();
    if (shortlist) piece_.shortlist = shortlist->finish();
  }

  void read_tables() {
    lheh5::Reader reader(input_.path);
    lheh5::Event event;
    for (std::int64_t row = piece_.begin; row < piece_.end; ++row) {
      reader.read_row(row, event);
      const double weight = event.weight();
      const double trials = event.row[lheh5::event_column::trials];
      const std::int64_t process = input_.process_of(event);
      if (weight == 0 && !job_.allow_zero_nominal &&
          std::ranges::any_of(event.variations(),
                              [](double value) { return std::abs(value) > 0; })) {
        reader.fail_at(row, zero_nominal_fault);
      }
      if (weight != 0 && scanner_.repeats.has_several_inputs()) {
        reader.read_particles(row, event);
        const std::vector<lhe::Particle> particles = lheh5::particles_of(event);
        scanner_.repeats.look_at(
            weight, process, particles.empty() ? 0 : particles.back().momentum[2],
            [&] { return std::vector(particles); }, found_.scan, found_.seen);
      }
      add(weight, std::isnan(trials) ? std::nullopt : std::optional(trials), process,
          weight != 0 ? event.rows_needed() : 0);
    }
  }

  void finish() {
    piece_.events = found_.scan.events();
    scanner_.progress.advance(piece_.cost - reported_);
  }

 private:
  void add_text(const lhe::Event& event, const lhe::EventHead& head) {
    const std::string_view lines = lhe::particle_lines(event, head);
    if (scanner_.repeats.has_several_inputs()) {
      const auto particles = [&] { return lhe::read_particles(lines, head); };
      scanner_.repeats.look_at(head.weight, head.process, lhe::read_last_pz(lines, head), particles,
                               found_.scan, found_.seen);
    }
    if (apart_ && !found_.processes.contains(head.process) &&
        input_.header.find(head.process) == nullptr) {
      lhe::fail_at(
          input_.path, event.offset,
          fmt::format("IDPRUP is {}, which <init> does not list; add it there", head.process));
    }
    add(head.weight, head.trials, head.process, head.particles);
  }

  void add(double weight, std::optional<double> trials, std::int64_t process, std::int64_t rows) {
    Scan& scan = found_.scan;
    scan.weights += weight;
    if (trials) scan.trials += *trials;
    scan.states_trials = scan.states_trials || trials.has_value();
    if (weight != 0) scan.smallest = std::min(scan.smallest, std::abs(weight));
    if (apart_) found_.processes[process] += weight;
    if (job_.writes_tables && weight != 0) {
      std::int64_t& most = found_.particle_rows[process];
      most = std::max(most, rows);
    }
    found_.records.push_back({weight, trials.value_or(1), process});
  }

  /// Now and then, since a gzip file is one piece however long it is.
  void report(std::int64_t position) {
    if (found_.scan.events() % 1024 != 0) return;
    const double share = static_cast<double>(position - piece_.begin) /
                         static_cast<double>(piece_.end - piece_.begin);
    const double done = piece_.cost * std::min(share, 1.0);
    scanner_.progress.advance(done - std::exchange(reported_, done));
  }

  const Scanner& scanner_;
  const Job& job_;
  Piece& piece_;
  const Input& input_;
  Findings& found_;
  bool apart_;
  double reported_ = 0;
};

}  // namespace

Findings Scanner::scan(Piece& piece, io::Spool<char>* shortlists) const {
  const detail::DefaultFloatingPoint mode;
  Findings found;
  PieceScan pass(*this, piece, found);
  try {
    survey.inputs[piece.input].tables ? pass.read_tables() : pass.read_text(shortlists);
  } catch (const io::InputError&) {
    found.fault = std::current_exception();
  }
  pass.finish();
  return found;
}

}  // namespace isokern::event_files
