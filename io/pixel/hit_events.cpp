#include "io/pixel/hit_events.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "io/error.hpp"
#include "io/pixel/cells.hpp"
#include "io/pixel/column_names.hpp"

namespace isokern::io {
namespace {

using ParticleOfHit = std::unordered_map<std::uint64_t, std::uint64_t>;

FileReport read_truth(const InputFile& file, ParticleOfHit& particles) {
  Table table(file);
  Roles roles(table.columns(), {"", {}});
  const std::size_t hit = roles.require("hit", {"hit_id"});
  const std::size_t particle = roles.require("particle", particle_names);
  table.for_each([&](Row& row) {
    if (!particles.try_emplace(row.id(hit), row.id(particle)).second)
      row.fail(hit, "is listed twice; give each event its own files");
  });
  return table.report(roles);
}

}  // namespace

HitEvents::HitEvents(const PixelFiles& files, const Geometry* geometry,
                     std::optional<double> units_per_cm)
    : geometry_(geometry), keys_(files.digi_options) {
  detail::require(files.links.empty() || files.links.size() == files.digis.size(),
                  "give --links once for each file of hits, as a table of hit_id,particle_id");
  const auto numbers = files.numbers_in_names();
  for (std::size_t k = 0; k < files.digis.size(); ++k) {
    const std::shared_ptr<Table> table = files.open(k);
    if (k == 0) {
      own_.file.path = table->path();
      own_.units_per_cm =
          units_per_cm.value_or(units_per_cm_of_hits(table->columns(), keys_.options.columns));
      const std::size_t x = Roles(table->columns(), keys_.options.columns).require("x", x_names);
      own_.states_unit = units_per_cm || !table->columns().unit_text(x).empty();
    }
    const Columns& columns = table->columns();
    const auto beside = files.beside.find(files.digis[k].path);
    const InputFile* truth = nullptr;
    if (!files.links.empty()) {
      // As with digis, a table may be given as its own links.
      if (files.links[k].path != files.digis[k].path) truth = &files.links[k];
    } else if (beside != files.beside.end() && columns.find({"hit_id"}) &&
               !columns.find(particle_names)) {
      if (const std::optional<InputFile>& own = beside->second.truth) truth = &*own;
    }
    read(*table, numbers[k], truth);
  }
  store_.close();
  list_ = list_events(keys_, nullptr);
  number_places();
  Column<HitRow> hits;
  for (std::uint32_t event = 0; !others_.empty() && event < keys_.events.size(); ++event) {
    hits.clear();
    store_.read(event, hits);
    others_.check(hits);
  }
}

void HitEvents::read(Table& table, std::optional<std::uint64_t> number, const InputFile* truth) {
  Roles roles(table.columns(), keys_.options.columns);
  const HitColumns at(roles, geometry_, detector().units_per_cm);
  const EventColumns events(table, roles);
  keys_.start(table, events, number);
  HitFields fields = at.fields();
  ParticleOfHit particles;
  if (truth != nullptr) {
    if (!fields.id)
      throw InputError(table.path(), "it has no column 'hit_id', by which its truth names hits");
    truth_files_.push_back(read_truth(*truth, particles));
    fields.particle = true;
  }
  if (!keys_.files.empty() && fields != fields_) {
    throw InputError(table.path(), fmt::format("its columns, or its truth, are not like those of "
                                               "{}; give files that are alike, or --ignore-column",
                                               keys_.files.front().path));
  }
  fields_ = fields;
  others_.watch_hits(table, roles);
  table.need(at.needed(roles));
  const std::uint32_t earlier_events = keys_.events.size();
  table.read(
      [&](Row& row, Part& part) {
        HitRow hit = at.values_of(row);
        hit.module = part.labels[1].number(Labels::bytes_of(at.place_of(row, hit)));
        hit.event = events.event_of(row, part, keys_.options);
        hit.tag = others_.fingerprint(row);
        if (truth != nullptr) {
          const auto found = particles.find(hit.id);
          hit.particle = found == particles.end() ? pixel::noise : found->second;
        }
        part.add(hit);
      },
      [&](Parts parts) { take(table.workers(), parts); });
  keys_.finish(table, roles);
  if (truth != nullptr && keys_.events.size() > earlier_events + 1) {
    throw InputError(table.path(),
                     fmt::format("it holds several events, but {} names hits alone; give each "
                                 "event its own files, or the hits a column 'particle_id'",
                                 truth->path));
  }
}

void HitEvents::take(Workers& workers, Parts parts) {
  const auto events = keys_.number_events(parts);
  const auto labels = merge_labels(workers, parts, 1, labels_);
  places_.resize(labels_.size());
  HitRow* to = store_.extend(places_of(parts, sizeof(HitRow), 0).back(), workers).data();
  for (std::size_t p = 0; p < parts.size(); ++p) {
    for (HitRow hit : parts[p]->records<HitRow>()) {
      hit.event = events[p][hit.event];
      hit.module = labels[p][hit.module];
      has_pt_ |= hit.pt > 0;
      if (fields_.sigmas) least_sigma_ = std::min({least_sigma_, hit.sigma_x, hit.sigma_y});
      const std::array<float, 2> r_and_z{std::sqrt(hit.x * hit.x + hit.y * hit.y), hit.z};
      places_[hit.module].add({.hits = 1, .least_r_and_z = r_and_z, .most_r_and_z = r_and_z});
      *to++ = hit;
    }
  }
}

void HitEvents::number_places() {
  std::vector<ModuleKey> keys = labels_.keys<ModuleKey>();
  if (geometry_ == nullptr) {
    std::set<LayerId> layers;
    std::set<std::uint64_t> ids;
    for (const ModuleKey& key : keys) {
      layers.emplace(key.volume, key.layer);
      own_.has_own_ids &= !fields_.module || ids.insert(key.module).second;
    }
    if (layers.size() > max_layers)
      throw InputError(own_.file.path,
                       fmt::format("it is past the limit of {} layers", max_layers));
    if (fields_.volume) own_.layer_ids.assign(layers.begin(), layers.end());
    ids.clear();
    for (ModuleKey& key : keys) {
      if (!own_.has_own_ids) key.module = packed_id(key, own_.file.path);
      ids.insert(key.module);
      key.layer = place_in(own_.layer_ids, LayerId(key.volume, key.layer)).value_or(key.layer);
      own_.layers = std::max(own_.layers, static_cast<int>(key.layer) + 1);
    }
    own_.ids.assign(ids.begin(), ids.end());
    for (ModuleKey& key : keys) key.module = place_in(own_.ids, key.module).value_or(0);
  }
  for (std::size_t k = 0; k < keys.size(); ++k) {
    places_[k].layer = static_cast<std::uint16_t>(keys[k].layer);
    places_[k].module = static_cast<std::uint32_t>(keys[k].module);
  }
}

std::vector<pixel::HitExtent> HitEvents::layer_extents() const {
  std::vector<pixel::HitExtent> layers(detector().layers);
  for (const Place& place : places_) layers[place.layer].add(place);
  return layers;
}

std::span<const Event> HitEvents::next(std::int64_t rows) {
  const auto rest = list_.rest();
  const std::size_t most = std::min(
      rest.size(), most_events(detector().ids.size() + detector().layers * pixel::phi_bins));
  std::size_t count = 0;
  for (std::int64_t taken = 0; taken < rows && count < most; ++count)
    taken += store_.size_of(rest[count].digis);
  return list_.take(count);
}

void HitEvents::load(std::span<const Event> events, bool with_pt, PixelBatch& batch) const {
  batch.events.assign(events.begin(), events.end());
  batch.module_ids = detector().ids;
  batch.pt.assign(events.size(), {});
  MeasuredHitTable& table = batch.hits = {};
  Column<HitRow> hits;
  for (std::size_t k = 0; k < events.size(); ++k) {
    hits.clear();
    store_.read(events[k].digis, hits);
    for (const HitRow& hit : hits) {
      const auto add = [](bool is_there, auto& column, auto value) {
        if (is_there) column.push_back(value);
      };
      table.layer.push_back(places_[hit.module].layer);
      table.x.push_back(hit.x);
      table.y.push_back(hit.y);
      table.z.push_back(hit.z);
      table.id.push_back(fields_.id ? hit.id : static_cast<std::uint64_t>(&hit - hits.data()));
      add(fields_.module, table.module, places_[hit.module].module);
      add(fields_.r, table.r, hit.r);
      add(fields_.iphi, table.iphi, hit.iphi);
      add(fields_.sigmas, table.sigma_x, hit.sigma_x);
      add(fields_.sigmas, table.sigma_y, hit.sigma_y);
      add(fields_.length, table.length, hit.length);
      add(fields_.least_pixel, table.least_pixel, hit.least_pixel);
      add(fields_.particle, table.particle, hit.particle);
      if (with_pt && hit.pt > 0) batch.pt[k].try_emplace(hit.particle, hit.pt);
    }
    table.event_offsets.push_back(std::ssize(table.x));
  }
}

}  // namespace isokern::io
