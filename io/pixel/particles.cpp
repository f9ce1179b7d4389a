#include "io/pixel/particles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "io/pixel/cells.hpp"
#include "io/pixel/column_names.hpp"

namespace isokern::io {
namespace {

/// A column of momenta, perhaps absent.
class Momenta {
 public:
  Momenta(const Columns& columns, std::optional<std::size_t> column) : column_(column) {
    if (!column) return;
    const std::string unit = columns.unit_text(*column);
    per_gev_ = is_among(unit, {"MeV", "MeV/c"}) ? 1000 : 1;
    if (per_gev_ == 1 && !unit.empty() && !is_among(unit, {"GeV", "GeV/c"})) {
      throw InputError(columns.path(), fmt::format("column {} is in {}, expected GeV or MeV",
                                                   columns.name(*column), unit));
    }
  }

  /// In GeV; NaN if it is missing.
  double in(Row& row) const { return column_ ? row.number_or_nan(*column_) / per_gev_ : NAN; }

 private:
  std::optional<std::size_t> column_;
  double per_gev_ = 1;
};

}  // namespace

ParticleFiles::ParticleFiles(std::span<const InputFile> files, const RowOptions& options,
                             std::span<const std::optional<std::uint64_t>> numbers)
    : keys_(options) {
  for (std::size_t k = 0; k < files.size(); ++k) {
    Table table(files[k]);
    read(table, numbers.size() == files.size() ? numbers[k] : std::nullopt);
  }
  store_.close();
  Column<ParticleRow> rows;
  for (std::uint32_t event = 0; event < keys_.events.size(); ++event) {
    rows.clear();
    store_.read(event, rows);
    std::ranges::sort(rows, {}, &ParticleRow::id);
    const auto twice = std::ranges::adjacent_find(rows, [](const auto& one, const auto& next) {
      return one.id == next.id && one.id != pixel::noise && std::abs(one.pt - next.pt) > 0;
    });
    if (twice == rows.end()) continue;
    throw InputError(keys_.files.front().path,
                     fmt::format("particle {} has two values of pT in one event; remove one, or "
                                 "tell their events apart in a column 'event'",
                                 twice->id));
  }
}

void ParticleFiles::read(Table& table, std::optional<std::uint64_t> number) {
  const Columns& columns = table.columns();
  Roles roles(columns, keys_.options.columns);
  const std::size_t id = roles.require(
      "particle", {"particle_id", "particle", "track_id", "tkId", "sim_track_id", "id"});
  const bool has_vector =
      !roles.is_chosen("pt") &&
      (roles.is_chosen("px") || (columns.find({"px"}) && !columns.find({"pt"})));
  const auto needed = [&](bool is_needed, const char* role, Aliases names) {
    return is_needed ? std::optional(roles.require(role, names)) : std::nullopt;
  };
  const auto pt_column = needed(!has_vector, "pt", {"pt", "pt_estimate"});
  const Momenta pt(columns, pt_column);
  const Momenta px(columns, needed(has_vector, "px", {"px"}));
  const Momenta py(columns, needed(has_vector, "py", {"py"}));
  const auto eta = roles.find("eta", {"eta"});
  const Momenta pz(columns, eta ? std::nullopt : roles.find("pz", {"pz"}));
  const EventColumns events(table, roles);
  require_known_roles(keys_.options.columns, roles.report());
  keys_.start(table, events, number);
  table.need({id});
  table.read(
      [&](Row& row, Part& part) {
        if (pt.in(row) < 0) row.fail(pt_column.value_or(0), "is negative");
        const pixel::Particle particle =
            has_vector ? pixel::particle_with_momentum(0, px.in(row), py.in(row), pz.in(row))
                       : pixel::particle_with_momentum(0, pt.in(row), 0, pz.in(row));
        part.add(ParticleRow{events.event_of(row, part, keys_.options), row.id(id),
                             has_vector ? particle.pt : pt.in(row),
                             eta ? row.number_or_nan(*eta) : particle.eta});
      },
      [&](Parts parts) {
        const auto numbers = keys_.number_events(parts);
        ParticleRow* to =
            store_.extend(places_of(parts, sizeof(ParticleRow), 0).back(), table.workers()).data();
        for (std::size_t p = 0; p < parts.size(); ++p) {
          for (const ParticleRow& row : parts[p]->records<ParticleRow>())
            *to++ = {numbers[p][row.event], row.id, row.pt, row.eta};
        }
      });
  keys_.finish(table, roles);
}

std::vector<pixel::Particle> ParticleFiles::of(std::span<const std::uint32_t> events) const {
  Column<ParticleRow> rows;
  for (const std::uint32_t event : events) store_.read(event, rows);
  std::vector<pixel::Particle> particles;
  particles.reserve(rows.size());
  for (const ParticleRow& row : rows) particles.push_back({row.id, row.pt, row.eta});
  return particles;
}

}  // namespace isokern::io
